"""Check digits, CRCs and hashes of integers."""

from benchmarks.corpus.entries import entry, ints

MASK64 = (1 << 64) - 1
WORD = ints(0, 2**63 - 1)


def crc_of_byte(crc):
    for _ in range(8):
        crc = crc >> 1 ^ 0xEDB88320 if crc & 1 else crc >> 1
    return crc


CRC_TABLE = [crc_of_byte(byte) for byte in range(256)]


@entry(ints(10**15, 10**16 - 1), loop_heavy=True)
def luhn_is_valid(number):
    total = 0
    double = False
    while number:
        digit = number % 10
        if double:
            digit *= 2
            if digit > 9:
                digit -= 9
        total += digit
        double = not double
        number //= 10
    return total % 10 == 0


@entry(WORD, loop_heavy=True)
def crc16(word):
    crc = 0xFFFF
    for shift in range(56, -8, -8):
        crc ^= (word >> shift & 0xFF) << 8
        for _ in range(8):
            crc = (crc << 1 ^ 0x1021 if crc & 0x8000 else crc << 1) & 0xFFFF
    return crc


@entry(ints(1, 2**31 - 1), loop_heavy=True)
def adler32_of_stream(state):
    a, b = 1, 0
    for _ in range(128):
        state = (state * 1103515245 + 12345) & 0x7FFFFFFF
        a = (a + (state >> 16 & 0xFF)) % 65521
        b = (b + a) % 65521
    return b << 16 | a


@entry(WORD)
def crc32(word):
    crc = 0xFFFFFFFF
    for byte in word.to_bytes(8, "little"):
        crc = CRC_TABLE[(crc ^ byte) & 0xFF] ^ crc >> 8
    return crc ^ 0xFFFFFFFF


@entry(WORD)
def fnv1a(word):
    h = 0xCBF29CE484222325
    for i in range(8):
        h ^= word >> 8 * i & 0xFF
        h = (h * 0x100000001B3) & MASK64
    return h


@entry(WORD)
def splitmix_uniform(state):
    z = (state + 0x9E3779B97F4A7C15) & MASK64
    z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & MASK64
    z = ((z ^ z >> 27) * 0x94D049BB133111EB) & MASK64
    return ((z ^ z >> 31) >> 11) / 2**53


@entry(WORD, ints(2, 1000))
def jump_hash(key, buckets):
    bucket, candidate = -1, 0
    while candidate < buckets:
        bucket = candidate
        key = (key * 2862933555777941757 + 1) & MASK64
        candidate = int((bucket + 1) * (2**31 / ((key >> 33) + 1)))
    return bucket


@entry(ints(978 * 10**9, 980 * 10**9 - 1))
def isbn_check_digit(number):
    digits = [number // 10**i % 10 for i in reversed(range(12))]
    return -(sum(digits[::2]) + 3 * sum(digits[1::2])) % 10


@entry(WORD, WORD)
def hamming_distance(a, b):
    return (a ^ b).bit_count()
