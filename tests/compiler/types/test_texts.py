import random

import pytest

import pymr
from pymr._native import objects
from tests.compiler.cases import check_exact, check_native

SAMPLES = """
TEXTS = ["", "a", "hello, world", "caf\\xe9", "\\u20ac5 \\U0001f600!", "x\\ud83d\\ude00\\0",
         "ab" * 40, "\\u4e2d\\u6587 and more " * 30]
DATA = [text.encode("utf-8", "surrogatepass") for text in TEXTS]
"""


def natively(f, items):
    results = pymr.map(f, items, engine="native")
    assert pymr.last_run().native == len(items), pymr.last_run()
    return results


def test_operators():
    check_native(
        """
        s = TEXTS[n]; len(s), bool(s), s[1:], s[:-1], s[2:5], s[-3:], s[5:2], s[130:-130]
        s = TEXTS[n]; s[::-1], s[1::3], s[-2:0:-2]
        s = TEXTS[n]; [s[i] for i in range(-len(s), len(s))], list(s), list(reversed(s))
        s = TEXTS[n]; [ord(c) for c in s], [chr(ord(c) + 200) for c in s]
        s = TEXTS[n]; s + "!", "\\xe9" + s, s + s, s * n, (n - 2) * s
        s = TEXTS[n]; [(s == t, s != t + "", s < t, s >= t[:-1]) for t in TEXTS]
        s = TEXTS[n]; s == "hello, world", s != "caf\\xe9", s == "", s[:1] == "a", s == 1, s == b""
        b = DATA[n]; len(b), b[1:], b[::-2], list(b), b + b"\\xff", b * 2, b < b"b", b == b"a"
        """,
        SAMPLES,
    )


def test_computed_text_in_containers():
    check_native(
        """
        s = TEXTS[n]; {s[i : i + 2]: i for i in range(len(s))}
        s = TEXTS[n]; list({s[i : i + 3] for i in range(len(s))}), set(s), frozenset(DATA[:n])
        s = TEXTS[n]; list({(s[i:], i % 2) for i in range(min(9, len(s)))})
        s = TEXTS[n]; sorted(s[i:] for i in range(len(s))), max(TEXTS[: n + 1])
        s = TEXTS[n]; collections.Counter(s).most_common(3)
        {"a": 1, b"a": 2, 3: 3}.get([TEXTS[1] + "", DATA[1][:], 3, None][n % 4])
        [None if k % 3 else TEXTS[k][1:] if k else k for k in range(n)]
        """,
        SAMPLES,
    )


def test_the_hash_of_this_python_is_reproduced():
    assert objects.hash_key() != objects.NULL


def test_adding_to_one_text_twice_leaves_both_sums_whole():
    def f(n):
        start = "a" * n + "b" + "c"
        first, second = start + "x", start + "y"
        return start, first, second, first + first

    assert natively(f, range(50)) == list(map(f, range(50)))


def test_text_survives_collections_and_garbage_is_freed():
    def f(n):
        kept, text = {}, ""
        for i in range(30_000):
            garbage = "x" * 50_000 + chr(200 + i % 7)
            text += garbage[-1]
            if i % 1000 == n:
                kept[garbage[-3:] + text[-5:]] = text[-40:]
        return kept, len(text), text[20_000]

    assert natively(f, range(2)) == list(map(f, range(2)))


@pytest.mark.parametrize("seed", range(3))
def test_a_long_captured_text_is_indexed_by_character(seed):
    draw = random.Random(seed)
    text = "".join(draw.choices("a\xe9€\U0001f600", [30, 1, seed, seed], k=100_000))
    starts = [*draw.sample(range(len(text)), 500), 0, len(text) - 1]

    def f(i):
        return text[i], text[i : i + 300][150:], len(text[i:])

    assert natively(f, starts) == list(map(f, starts))


def test_a_captured_text_that_changes_is_neither_stale_nor_compiled_each_time():
    def f(s):
        return s == wanted, wanted + s, not wanted

    for wanted in ["a", "b", "", "\xe9", "a"]:
        assert natively(f, ["a", "b"]) == [f("a"), f("b")]
    from pymr._jobs.history import record_for

    assert len(record_for(f).catalog._kernels) == 2


def test_text_that_existed_before_the_call_comes_back_as_itself():
    items = ["".join(["it", "em"]), "\xe9" * 500, b"bytes" * 2]
    assert list(map(id, natively(lambda s: s[:], items))) == list(map(id, items))


def test_is():
    check_native("TEXTS[n] is TEXTS[n - 1], TEXTS[n] is not TEXTS[n] + '.'", SAMPLES)
    check_exact("s = TEXTS[n]; s is s[:], s[1:] is s[1:], s is s.lower()", SAMPLES)


def test_short_slices_do_not_keep_their_long_texts():
    def f(text):
        tails = [(text + str(i))[-6:] for i in range(7000)]
        return tails, {tail: tail[1:] for tail in tails}

    # Together the long texts would pass the limit on an item's memory.
    items = ["\xe9" * 100_000]
    assert natively(f, items) == list(map(f, items))


def test_long_keys_that_share_a_buffer_stay_apart():
    def f(text):
        counts = {}
        for i in [0, 0, 1, 0, 2, 2, 1]:
            counts[text[i:]] = counts.get(text[i:], 0) + 1
            text += "."
            counts[text[i:-1]] += 1
        return counts

    items = ["ab" * 600, "c" * 2000]
    assert natively(f, items) == list(map(f, items))


def test_a_message_that_is_never_read_still_fails_to_format():
    check_exact(
        """
        try:
            int("x")
        except ValueError as error:
            f"{error!s:d}" if n % 2 else "%d" % str(error)
        return 1

        "%f" % Half.A
        """,
        """
        class Half(enum.IntEnum):
            A = 1
            def __float__(self): return 0.5
        """,
    )
