import pymr
from benchmarks.exactness import fingerprint

TEXTS = [
    *("0", "7", "12345678", "123456789", "-5", " +1_0\n", "", "1_", "1__0", "x", "007", "1:", "/"),
    *("0x_1f", "0X", "0b12", "0o17", "0_0", "z", "1\x00", "\x1c1", "-9223372036854775808"),
    *(
        "\u0661\u0662",
        "\xa05\u2003",
        "\xb2",
        "\uff11.\uff15",
        "-0",
        "1.",
        ".",
        "1e-2",
        "1e",
        "1_0.5",
    ),
    *("-Infinity", "nan", "infinit", "1e400", "4.9e-324", "0." + "0" * 400 + "1" * 900 + "e400"),
]


def _or_none(read, *args):
    try:
        return read(*args)
    except ValueError:
        return None


def _readings(text, raw, base):
    of_str = _or_none(int, text), _or_none(int, text, base), _or_none(float, text)
    digits = [_or_none(int, character) for character in text]
    return of_str, digits, _or_none(int, raw, base), _or_none(float, raw)


def test_int_and_float_read_what_python_reads():
    rows = [
        (text, text.encode(), base)
        for text in TEXTS
        for base in (0, 1, 2, 10, 16, 36)
        if len(text) < 12 or base <= 10
    ]
    found = pymr.starmap(_readings, rows, engine="native")
    assert pymr.last_run().native == len(rows)
    assert fingerprint(found) == fingerprint([_readings(*row) for row in rows])


def test_what_outgrows_a_word_or_pythons_limit_is_left_to_the_interpreter():
    texts = [str(2**63), str(1 - 2**63), str(2 - 2**63), str(10**30), "0" * 5000, "5"]
    found = pymr.map(lambda text: _or_none(int, text), texts, engine="native")
    assert found == [_or_none(int, text) for text in texts]
