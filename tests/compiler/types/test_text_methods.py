"""Each method of str and bytes gives what the interpreter gives, on awkward text."""

import random
import sys

import pytest

import pymr
from benchmarks.exactness import fingerprint
from tests.compiler.oracle import define, interpret

ALPHABETS = [
    "ab",
    "ab ",
    "aB1_ ,\t\n\r-+",
    "abcdefghijklmnopqrstuvwxyzAZ@[`{  09\0\x1c\x1f\x0b\x7f",
    "a\xe9 \x85\xa0\u1680\u2003\u2028\u2029\u2019\u3000\u3042\xa9\r\n",
    "aA \xdf\u0149\u01c5\ufb03\u1fb7\xb5\u0663\xb2\xbd\U00010400\U0001f600\ud800\udc80\t",
    "\u03a3\u03a3\u03b1A '.1\u02b0",
]
LENGTHS = [0, 1, 1, 2, 3, 5, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 700]
PRELUDE = "import base64, binascii, io, string, unicodedata, zlib\n"


def random_rows(kind, count=250):
    """A text, a part that is often in it, and two small numbers."""
    rng = random.Random(17)
    for _ in range(count):
        alphabet = rng.choice(ALPHABETS)
        text = "".join(rng.choices(alphabet, k=rng.choice(LENGTHS)))
        other = "".join(rng.choices(alphabet, k=3))
        if kind is bytes:
            text, other = (each.encode("utf-8", "surrogatepass") for each in (text, other))
        start = rng.randrange(len(text) + 1)
        part = rng.choice([text[start:], other])[: rng.choice([0, 1, 1, 1, 2, 3, 40])]
        yield text, part, rng.randrange(-4, 9), rng.choice([-70, -2, 0, 1, 3, 7, 20, 70])


def check(table, kind=str, module="", rows=None, is_native=True):
    """Each line is an expression of `s`, `t`, `i` and `j`. `L` makes a literal of their kind."""
    cases = [line.strip() for line in table.strip().splitlines()]
    cases = [case.replace('L"', 'b"' if kind is bytes else '"') for case in cases]
    source = [PRELUDE, module, "def f(case, s, t, i, j):\n  try:"]
    source += (f"    if case == {k}: return {case}" for k, case in enumerate(cases))
    for error in ("UnicodeEncodeError", "UnicodeDecodeError", "ValueError", "LookupError"):
        source.append(f"  except {error}: return {error!r}")
    source.append("  except TypeError: return 1j\n  except OverflowError: return 2j")
    f = define("\n".join(source))
    rows = [(k, *row) for row in rows or random_rows(kind) for k in range(len(cases))]
    outcomes = pymr.map(f, *zip(*rows, strict=True), engine="native", on_error="return")
    run = pymr.last_run()
    for row, outcome in zip(rows, outcomes, strict=True):
        assert fingerprint(outcome) == fingerprint(interpret(f, row)), (cases[row[0]], row)
    assert run.native == len(rows) if is_native else run.native, run.reason


both_kinds = pytest.mark.parametrize("kind", [str, bytes])


@both_kinds
def test_searches_find_what_python_finds(kind):
    table = """
        t in s, s.find(t), s.rfind(t), s.count(t), s.startswith(t), s.endswith(t)
        s.find(t, i), s.rfind(t, i, j), s.count(t, i, j), s.find(t, None, j)
        s.startswith(t, i, j), s.endswith((t, L"ab", L"b "), i), s.startswith(L"a"), s.endswith(())
        s.index(t, i), s.rindex(t)
        s.partition(t), s.rpartition(t), s.removeprefix(t), s.removesuffix(t), s.removesuffix(L"b")
        s.startswith(tuple(s.split()[1:])), s.endswith((t, None))
        s.find(None)
    """
    check(table, kind)


def test_bytes_are_searched_for_numbers():
    check("j + 90 in s, s.find(97 + i), s.count(32)\ns.index(j * 5)", bytes)


def test_searches_stay_exact_where_most_places_nearly_match():
    rng, rows = random.Random(1), []
    for _ in range(400):
        unit = "".join(rng.choices("ab", k=rng.randrange(1, 5)))
        text = "".join(rng.choices([unit, "a", "b"], [60, 1, 1], k=600))
        start = rng.randrange(len(text))
        rows.append((text, text[start : start + rng.randrange(20, 200)], 0, 0))
    check("s.find(t), s.rfind(t), s.count(t), s.find(t[:9] + 'b' + t[10:])", rows=rows)


@both_kinds
def test_splits_and_joins_make_pythons_pieces(kind):
    table = """
        s.split(), s.split(None, i), s.split(maxsplit=j), s.rsplit(), s.rsplit(None, i)
        s.split(t), s.split(sep=t, maxsplit=j), s.rsplit(t), s.rsplit(t, i)
        s.splitlines(), s.splitlines(keepends=True)
        s.split()[2], s.split(L" ")[0]
        (p := s.split())[1], p[3]
        (q := s.split(L"a"))[1], len(q), q[-1]
        s.split() + [i, (i, j, 0.5)], t.join((s.split() + [None])[:-1])
        t.join(s.split()), t.join((s, t)), L"".join(w[:1] for w in s.split()), t.join([])
    """
    check(table, kind)


@both_kinds
def test_edits_make_pythons_text(kind):
    table = """
        s.strip(), s.lstrip(), s.rstrip(None), s.strip(t), s.lstrip(t), s.rstrip(L"a ")
        s.replace(t, L"x"), s.replace(t, L"", i), s.replace(L"a", t), s.replace(t, s[:9], j)
        s.center(j), s.ljust(j), s.rjust(i, L"*"), s.zfill(j), s.expandtabs(), s.expandtabs(i)
        s.center(j + i, t)
        s.replace(t, t + t, count=i)
        list(map(type(s).strip, s.split(L"a"))), sorted(s.split(), key=type(s).lower)
    """
    check(table, kind)


CASES = "s.lower(), s.upper(), s.title(), s.capitalize(), s.swapcase()"
CLASSES = "s.isalnum(), s.isalpha(), s.isdigit(), s.isspace(), s.isascii()"
CLASSES += ", s.islower(), s.isupper(), s.istitle()"
OF_STR = "s.casefold(), s.isdecimal(), s.isnumeric(), s.isprintable()"


@both_kinds
def test_cases_and_classes_are_pythons(kind):
    check(f"{CASES}\n{CLASSES}\n[({CLASSES}) for s in (t, s.title(), s.upper())]", kind)


def test_single_characters_agree_with_longer_text():
    table = f"""
        [({CLASSES}) for s in s]
        [({OF_STR}) for s in s]
        [(c.lower(), c.upper(), c.swapcase(), c.title()) for c in s]
        [(c in "aeiou", c in "\\0 az~", c in "", c in "\\xe9a", c in t) for c in s]
    """
    check(table)


def test_every_character_has_the_interpreters_case_and_class():
    codes = [c for c in range(sys.maxunicode + 1) if c < 0x3100 or c % 97 == 0]
    rows = [(chr(c), "", 0, 0) for c in codes]
    planes = "".join(map(chr, range(0x3100, 0x20000)))
    rows += [(" ".join(planes), "", 0, 0)]
    source = f"def f(s): return {CASES}, {CLASSES}, {OF_STR}, len(s.split()), len(s.splitlines())"
    f, items = define(source), [row[0] for row in rows]
    assert pymr.map(f, items, engine="native") == list(map(f, items))
    assert pymr.last_run().native == len(items)


def test_what_the_tables_cannot_tell_is_left_to_the_interpreter():
    texts = ["a\u0301\u03a3", "a\xbb\u03a3", "a\u03a3\u0301b", "a\u03a3\xbb", "\u0130", "_a1", "1a"]
    table = "s.lower()\ns.isidentifier()\n[c.lower() for c in s]\nt.join([s, i])"
    check(table, rows=[(text, "", 0, 0) for text in texts], is_native=False)


HANDLERS = ["strict", "ignore", "replace", "surrogateescape", "surrogatepass", "backslashreplace"]
ENCODINGS = ["UTF-8", "ascii", "latin-1"]


def test_encoding_follows_each_error_handler():
    handlers = [*HANDLERS, "xmlcharrefreplace"]
    table = [f"s.encode({e!r}, errors={h!r})" for e in ENCODINGS for h in handlers]
    check(
        "\n".join([*table, "s.encode(), bytes(s, 'utf8'), bytes(s, encoding='utf8')", "bytes(s)"])
    )


def test_decoding_follows_each_error_handler():
    rng, edges = random.Random(2), bytes.fromhex("00417f808f909fa0bfc0c1c2dfe0e1edeff0f1f4f5ff")
    rows = [(bytes(rng.choices(edges, k=rng.randrange(7))), b"", 0, 0) for _ in range(800)]
    table = [f"s.decode({e!r}, {h!r})" for e in ENCODINGS for h in HANDLERS]
    check("\n".join([*table, "s.decode()[::-1]"]), bytes, rows=[*rows, *random_rows(bytes, 60)])


def test_translating_reads_captured_tables_and_those_that_the_item_makes():
    module = "TABLE = str.maketrans({'a': 'xy', 'b': None, 'A': 233, '\\xe9': 'e', ' ': ''})"
    table = """
        s.translate(TABLE), s.translate({}), s.translate({97: t, 98: j + 90})
        s.translate(str.maketrans(t, t[::-1], "1 ")), str.maketrans({"a": t, 5: None})
        s.translate(str.maketrans(t, "z")), s.translate(str.maketrans("", "", string.punctuation))
        s.translate("0123456789" * 10), s.translate([None, t, 65] * 33)
    """
    check(table, module=module)
    check("s.translate(bytes.maketrans(t, t[::-1])), s.translate(None, t)\ns.translate(t)", bytes)


def test_bytes_become_numbers_hex_and_base64_and_come_back():
    table = """
        s.hex(), s.hex(":"), bytes.fromhex(s.hex(" ").upper()), binascii.hexlify(t, b"-")
        bytes.fromhex(t.decode("latin-1")), binascii.unhexlify(s.hex())
        binascii.b2a_base64(s), base64.b64decode(base64.b64encode(s)), base64.urlsafe_b64encode(s)
        base64.urlsafe_b64decode(base64.urlsafe_b64encode(s))
        binascii.a2b_base64(binascii.b2a_base64(s)), zlib.crc32(s), binascii.crc32(s, j)
        int.from_bytes(s[:7]), int.from_bytes(s[:8], "little", signed=True), int.from_bytes([1, 2])
        (j**5).to_bytes(i, "little"), (j * j).to_bytes(length=2)
        (j * 2**40 + j).to_bytes(i + 5, signed=True), (j + 125).to_bytes(signed=True)
        bytes(i), bytes(), bytes(s), bytes(b ^ 1 for b in s), bytes(range(j)), bytes(reversed(s))
        bytes([j, i * 40, True])
    """
    check(table, bytes)


def test_irregular_base64_and_tables_are_left_to_the_interpreter():
    rng = random.Random(3)
    rows = [("".join(rng.choices("Qz==\n!", k=n % 9)), "", n % 2, 0) for n in range(600)]
    table = """
        binascii.a2b_base64(s, strict_mode=i)
        s.translate({81: -1}), s.translate({"Q": "x"})
        s.translate({81: int}), s.translate({81.0: "x"})
        s.translate({122: b"x"})
    """
    check(table, rows=rows, is_native=False)


def test_an_item_builds_text_in_its_own_buffers():
    module = """
def edited(s, t, i, j):
    array = bytearray(t)
    array.append(j)
    array += s
    array.extend(b // 2 for b in t)
    array[i] ^= 1
    array[1:3] = t
    array += array[::-2]
    del array[:1]
    return bytes(array), array.decode("latin-1"), len(array), sum(array), array.pop()

def written(s, t):
    text, data = io.StringIO(), io.BytesIO()
    counts = [text.write(word.decode("latin-1")) + data.write(word) for word in s.split()]
    before = text.getvalue()
    text.write("\\r\\n")
    return counts, before, text.getvalue(), data.getvalue()
"""
    check("edited(s, t, i, j)\nwritten(s, t)\nbytes(bytearray(i)[1:])", bytes, module)
    check("bytearray(t).__setitem__(i, j)", bytes)
    check(
        "s.hex((t, t))\ns.translate(t, None)\nbytearray(s)\n[io.BytesIO()][i > 0:] and 1\ns",
        bytes,
        is_native=False,
    )


def test_unicodedata():
    table = """
        unicodedata.category(s), unicodedata.combining(s), unicodedata.normalize("NFKD", s + t)
        unicodedata.normalize("NFC", s + "\\xe9\\u02ff")
    """
    check(table, rows=[(chr(code), "e", 0, 0) for code in range(128)])
