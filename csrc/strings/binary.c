/* Bytes from numbers, bytes as hex and base64, and their CRC. */
#include <pthread.h>

#include "codecs.h"

pymr_str pymr_bytes_pack(pymr_heap *heap, const pymr_list *list) {
    size_t size = (size_t)list->length;
    pymr_buffer *buffer = pymr_buffer_new(heap, size);
    if (!buffer)
        return PYMR_NO_STR;
    const int64_t *numbers = (const void *)list->items;
    for (size_t i = 0; i < size; i++)
        pymr_room(buffer)[i] = (char)numbers[i];
    return pymr_buffer_seal(buffer, size, false);
}

int64_t pymr_bytes_unpack(pymr_heap *heap, pymr_list *list, pymr_str data) {
    int64_t size = (int64_t)pymr_size(data);
    if (!pymr_list_reserve(heap, list, list->length + size))
        return 0;
    int64_t *numbers = (int64_t *)(void *)list->items + list->length;
    const uint8_t *bytes = (const uint8_t *)pymr_bytes(data);
    for (int64_t i = 0; i < size; i++)
        numbers[i] = bytes[i];
    list->length += size;
    return 1;
}

pymr_str pymr_int_to_bytes(pymr_heap *heap, int64_t word, int64_t is_negative, int64_t length,
                           int64_t is_little, int64_t is_signed) {
    uint64_t magnitude = (uint64_t)(is_negative ? ~word : word);
    int64_t bits = magnitude ? 64 - __builtin_clzll(magnitude) + is_signed : 0;
    if ((is_negative && !is_signed) || (bits + 7) / 8 > length)
        return pymr_refusal();
    /* Whether -1 fits in no bytes depends on the version. */
    pymr_buffer *buffer = is_negative && !length ? NULL : pymr_buffer_new(heap, (size_t)length);
    if (!buffer)
        return PYMR_NO_STR;
    memset(pymr_room(buffer), is_negative ? 0xFF : 0, (size_t)length);
    for (int64_t i = 0; i < length && i < PYMR_WORD; i++)
        pymr_room(buffer)[is_little ? i : length - 1 - i] = (char)(word >> 8 * i);
    return pymr_buffer_seal(buffer, (size_t)length, false);
}

pymr_str pymr_bytes_hex(pymr_heap *heap, pymr_str data, int64_t separator) {
    static const char digits[] = "0123456789abcdef";
    size_t count = pymr_size(data), step = separator < 0 ? 2 : 3;
    pymr_buffer *buffer = pymr_buffer_new(heap, step * count);
    if (!buffer)
        return PYMR_NO_STR;
    const uint8_t *bytes = (const uint8_t *)pymr_bytes(data);
    char *at = pymr_room(buffer);
    for (size_t i = 0; i < count; i++, at += step)
        memcpy(at, (char[]){digits[bytes[i] >> 4], digits[bytes[i] & 15], (char)separator}, 3);
    return pymr_buffer_seal(buffer, count ? step * (count - 1) + 2 : 0, false);
}

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* The value of each digit, and -1 for any other byte. */
static int8_t hex_values[256], base64_values[256];
/* What a byte adds to the CRC, if so many more follow it. */
static uint32_t remainders[PYMR_WORD][256];

static void fill_tables(void) {
    memset(hex_values, -1, sizeof hex_values);
    memset(base64_values, -1, sizeof base64_values);
    for (int8_t value = 0; value < 16; value++)
        hex_values[(int)"0123456789abcdef"[value]] = hex_values[(int)"0123456789ABCDEF"[value]] =
            value;
    for (int8_t value = 0; value < 64; value++)
        base64_values[(int)base64_digits[value]] = value;
    for (uint32_t byte = 0; byte < 256; byte++)
        for (uint32_t bit = 0, remainder = byte; bit < 8 * PYMR_WORD; bit++)
            remainders[bit / 8][byte] = remainder = remainder >> 1 ^ (remainder & 1) * 0xEDB88320u;
}

static void need_tables(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
}

pymr_str pymr_bytes_fromhex(pymr_heap *heap, pymr_str text, int64_t skips_spaces) {
    need_tables();
    size_t count = pymr_size(text), size = 0;
    pymr_buffer *buffer = pymr_buffer_new(heap, count / 2);
    if (!buffer)
        return PYMR_NO_STR;
    const uint8_t *digits = (const uint8_t *)pymr_bytes(text);
    for (size_t i = 0; i < count; i++) {
        if (skips_spaces && pymr_is_byte_space(digits[i]))
            continue;
        int high = hex_values[digits[i]], low = ++i < count ? hex_values[digits[i]] : -1;
        if ((high | low) < 0)
            return pymr_refusal();
        pymr_room(buffer)[size++] = (char)(high << 4 | low);
    }
    return pymr_buffer_seal(buffer, size, false);
}

pymr_str pymr_base64_encode(pymr_heap *heap, pymr_str data, int64_t ends_the_line) {
    size_t count = pymr_size(data), size = (count + 2) / 3 * 4, padding = (3 - count % 3) % 3;
    pymr_buffer *buffer = pymr_buffer_new(heap, size + 1);
    if (!buffer)
        return PYMR_NO_STR;
    const char *bytes = pymr_bytes(data);
    char *at = pymr_room(buffer);
    for (size_t i = 0; i < count; i += 3) {
        uint32_t bits = __builtin_bswap32((uint32_t)pymr_leading_bytes(bytes + i, count - i));
        for (int shift = 26; shift >= 8; shift -= 6)
            *at++ = base64_digits[bits >> shift & 63];
    }
    memset(at - padding, '=', padding);
    *at = '\n';
    return pymr_buffer_seal(buffer, size + (ends_the_line != 0), false);
}

pymr_str pymr_base64_decode(pymr_heap *heap, pymr_str text, int64_t is_strict) {
    need_tables();
    pymr_buffer *buffer = pymr_buffer_new(heap, pymr_size(text) / 4 * 3 + 2);
    if (!buffer)
        return PYMR_NO_STR;
    const uint8_t *digits = (const uint8_t *)pymr_bytes(text);
    size_t size = 0, count = 0, padding = 0;
    uint32_t bits = 0;
    for (size_t i = 0; i < pymr_size(text); i++) {
        int value = base64_values[digits[i]];
        if (value >= 0 && !padding) {
            bits = bits << 6 | (uint32_t)value;
            if (count++ % 4)
                pymr_room(buffer)[size++] = (char)(bits >> (-count % 4 * 2));
        } else if (digits[i] == '=') {
            padding++;
        } else if (is_strict || (digits[i] != '\n' && digits[i] != '\r')) {
            return PYMR_NO_STR;
        }
    }
    return padding > 2 || (count + padding) % 4 ? PYMR_NO_STR
                                                : pymr_buffer_seal(buffer, size, false);
}

int64_t pymr_crc32(pymr_heap *heap, pymr_str data, int64_t start) {
    (void)heap;
    need_tables();
    const char *at = pymr_bytes(data), *end = at + pymr_size(data);
    uint32_t crc = ~(uint32_t)start;
    for (; end - at >= PYMR_WORD; at += PYMR_WORD) {
        uint64_t word = pymr_leading_bytes(at, PYMR_WORD) ^ crc;
        crc = 0;
        for (int i = 0; i < PYMR_WORD; i++)
            crc ^= remainders[PYMR_WORD - 1 - i][word >> 8 * i & 0xFF];
    }
    for (; at < end; at++)
        crc = crc >> 8 ^ remainders[0][(crc ^ (uint8_t)*at) & 0xFF];
    return ~crc;
}
