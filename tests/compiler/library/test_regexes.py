import re
import warnings

import pytest

import pymr
from tests.compiler.cases import check_exact, check_native

MODULE = r"""
import fnmatch, re
from collections import namedtuple

TEXTS = ["", "ab 12", "é1=ü22, x=", "Ab-ab\nAB", "a,b;;c", " x ", "𝒳y 3.5e7", "aab abb"]
WORD, PAIR = re.compile(r"\w+"), re.compile(r"(?P<key>\w+)(?:=(?P<value>\w+)?)?( )?")
EMPTY, BYTES = re.compile(r"a*|,"), re.compile(rb"(\w)(\d)?")
SPARSE = re.compile(r"(a)?(b)?(A)?(é)?(\d)?(,)?( )?(x)?(𝒳)?(y)?")
RULES = [("word", re.compile(r"[^\W\d]+")), ("number", re.compile(r"\d+")),
         ("space", re.compile(r"\s+")), ("sign", re.compile(r"[=-]")), ("other", re.compile("."))]
BY_NAME = {"word": WORD, "pair": PAIR}
find, SUFFIX, LONG, WORDS = WORD.search, "b+", "a" + "|zz" * 100, ["ab", "x"]
SOURCES = ["a", r"\d", "^$", "é|,", "B$"]
NAMED = {"a": "b", "x": r"\d"}
EDITS = [(f"({source})", r"\1\1") for source in SOURCES]
Record = namedtuple("Record", "a b c d e")

class Lexer:
    def __init__(self):
        self.word = WORD

LEXER = Lexer()

def shown(m):
    return m and (m.span(), m.group(), m.pos, m.endpos)

def tokens(text):
    at = 0
    while at < len(text):
        for name, pattern in RULES:
            if m := pattern.match(text, at):
                yield name, m[0]
                at = m.end()
                break

def record(n):
    a, b, c, d, e, *_ = SPARSE.match(TEXTS[n]).groups()
    return Record(a, b, c, d, e and int(e))
"""


def test_patterns_find_what_re_finds():
    check_native(
        r"""
        s = TEXTS[n]; shown(WORD.match(s)), shown(WORD.fullmatch(s)), shown(find(s))
        shown(WORD.search(TEXTS[n], n - 3)), shown(WORD.search(TEXTS[n], endpos=n, pos=-1))
        s = TEXTS[n]; WORD.findall(s, 1), PAIR.findall(s), EMPTY.findall(s), re.findall("(a)?b", s)
        [shown(m) for m in EMPTY.finditer(TEXTS[n], 1, 99)]
        found = list(WORD.finditer(TEXTS[n])); [m.start() for m in reversed(found)]
        found = WORD.finditer(TEXTS[n]); shown(next(found, None)), len(list(found))
        BYTES.findall(TEXTS[n].encode()), BYTES.sub(rb"\2\1", TEXTS[n].encode())
        list(tokens(TEXTS[n]))
        BY_NAME["word" if n % 2 else "pair"].sub("", TEXTS[n]), LEXER.word.findall(TEXTS[n])
        PAIR.pattern, PAIR.flags, PAIR.groups, isinstance(find(TEXTS[n]), re.Match)
        """,
        MODULE,
    )


def test_matches_describe_their_groups():
    check_native(
        r"""
        m = PAIR.search(TEXTS[n]); m and (m.groups(), m.groups(""), m.groups(0), m.group(2, "key"))
        m = PAIR.search(TEXTS[n]); m and (m.groupdict(), m.groupdict(default="-"), m.regs)
        m = PAIR.search(TEXTS[n]); m and (m[n % 4], m.span(n % 4), m.start("value"), m.end(True))
        m = PAIR.search(TEXTS[n]); m and (m.lastindex, m.lastgroup, m.lastgroup and m[m.lastgroup])
        m = PAIR.search(TEXTS[n]); m and (m.string, m.re is PAIR, m.expand(r"\g<value>\n\1"))

        try:
            return PAIR.search(TEXTS[n]).group(n), PAIR.search(TEXTS[n])["nobody"]
        except (IndexError, AttributeError) as error:
            return isinstance(error, IndexError)
        """,
        MODULE,
    )


def test_optional_groups_do_not_multiply_paths():
    check_native(
        r"""
        SPARSE.match(TEXTS[n]).groups()
        a, b, c, d, e, f, g, h, i, j = SPARSE.match(TEXTS[n]).groups(); j, i, h, g, f, e, d, c, b, a
        m = SPARSE.match(TEXTS[n]); [m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8] or 0, m[9]]
        m = SPARSE.match(TEXTS[n]); {"a": m[1], "b": m[2], "c": m[3], "d": m[4], "e": m[5], "n": n}
        m = SPARSE.match(TEXTS[n]); {1: m[1], n: m[2], m[7]: m[3], 4: m[4], 5: m[5], 6: m[6]}
        r = record(n); r, r.b, r[-1], [r][0].e, len(r), list(r), r._asdict(), r._replace(a=1)
        m = SPARSE.match(TEXTS[n]); Record(m[1], m[2], m[3], m[4], m[5]).c
        Record(*SPARSE.match(TEXTS[n]).groups()[:5])
        """,
        MODULE,
    )


def test_a_sparse_tuple_is_a_tuple_in_every_use():
    check_exact(
        r"""
        repr(record(n)), str(SPARSE.match(TEXTS[n]).groups())
        record(n) == record(1)
        record(n)[1:]
        record(n)[:]
        record(n) + (1,)
        record(n) * 2
        tuple(record(n))
        copy.deepcopy(record(n))
        {record(n): 1, tuple(record(1)): 2}
        "%s %s %s %s %s" % record(n)
        max(0, *[len(x or "") for x in record(n)[:4]])
        isinstance(record(n), Record), None in record(n), record(n).count(None)
        """,
        MODULE,
    )


def test_splitting_and_replacing_keep_res_edge_cases():
    check_native(
        r"""
        EMPTY.split(TEXTS[n]), PAIR.split(TEXTS[n]), WORD.split(TEXTS[7], maxsplit=n - 2)
        EMPTY.sub("-", TEXTS[n]), EMPTY.subn("é", TEXTS[7], n - 2), WORD.sub(TEXTS[n], "a b")
        PAIR.sub(r"<\g<value>\\\1\t\g<0>>", TEXTS[n]), re.sub(r"\b", "|", TEXTS[n], count=3)
        WORD.sub(lambda m: m[0].upper() if m.start() else None, TEXTS[n])
        seen = []; WORD.subn(lambda m: seen.append(m.end()) or "", TEXTS[n], count=1), seen
        """,
        MODULE,
    )


def test_patterns_may_be_built_from_constants():
    check_native(
        r"""
        re.findall("^a" + SUFFIX, TEXTS[n], re.I | re.M), re.split(f"({SUFFIX})", TEXTS[n], flags=2)
        re.compile(rf"{re.escape(SUFFIX)}|{LONG}").findall(TEXTS[n]), re.findall(WORD, TEXTS[n])
        re.findall(r"\b(%s)" % "|".join(WORDS), TEXTS[n]), re.findall("{}".format(LONG), TEXTS[n])
        re.findall(r"\d{%d}" % 2, TEXTS[n]), re.findall(" A ".strip().lower() * 2, TEXTS[n])
        fnmatch.fnmatch(TEXTS[n], "*[b2]"), fnmatch.fnmatchcase(TEXTS[n], "a?*")
        re.escape(TEXTS[n]), re.escape(TEXTS[n].encode()), re.escape(bytes(range(128)).decode())
        """,
        MODULE,
    )


def test_a_loop_may_go_over_the_sources_of_patterns():
    check_native(
        r"""
        {name: re.findall(source, TEXTS[n]) for name, source in NAMED.items()}
        re.findall(r"\d" if n % 2 else "a", TEXTS[n]), re.findall("|".join(NAMED), TEXTS[n])
        re.findall("|".join(map(re.escape, WORDS)), TEXTS[n])
        re.findall("|".join(re.escape(word) + "?" for word in WORDS), TEXTS[n])
        sources = ["a", "b+", "é"]; [re.findall(source, TEXTS[n]) for source in sources]
        [re.sub(a, b, TEXTS[n]) for a, b in iter([("(a)", r"\1\1"), ("b", "")])]
        [i for i, source in enumerate(SOURCES) if re.search(source, TEXTS[n])]

        s = TEXTS[n]
        for source, template in EDITS:
            s = re.sub(source, template, s)
        return s
        """,
        MODULE,
    )


def test_a_list_of_sources_may_change():
    check_exact(
        r"""
        xs = ["a", "b"]; xs[0] = "x" if n % 2 else "a"; [re.findall(x, TEXTS[n]) for x in xs]
        xs = ["a", "b"]; xs += ["x"] * (n % 2); [re.findall(x, TEXTS[n]) for x in xs]
        xs = ["a", "b", "x"]; [(re.findall(x, TEXTS[n]), n % 2 and xs.pop()) for x in xs]
        """,
        MODULE,
    )


def test_what_re_refuses_is_refused():
    check_exact(
        r"""
        WORD.match(TEXTS[n].encode())
        shown(re.compile("").match(TEXTS[n], 2, 1))
        re.match("(", TEXTS[n])
        shown(re.match(WORD, TEXTS[n], re.I))
        WORD.sub(r"\1", TEXTS[n])
        WORD.sub(b"", TEXTS[n])
        WORD.sub(lambda m: n, TEXTS[n])
        WORD.sub("\\" * n, TEXTS[n])
        re.findall(TEXTS[n], "ab 12")
        re.findall("a", TEXTS[n], n & 2)
        """,
        MODULE,
    )


def test_a_pattern_that_warns_still_warns():
    re.purge()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(FutureWarning):
            pymr.map(lambda s: s and re.findall("[[a]", s), ["", "a"], engine="native")


@pytest.mark.parametrize(
    "use",
    [
        lambda box: lambda s: box[0].findall(s),
        lambda box: lambda s: [pattern.findall(s) for pattern in box],
        lambda box: lambda s: box[len(s) % 2].findall(s),
        lambda box: lambda s: re.findall(box[0].pattern + "?", s),
    ],
)
def test_a_kernel_notices_that_its_pattern_is_replaced(use):
    box, lines = [None, re.compile("c")], ["ab AB", "abab"]
    f = use(box)
    for box[0] in re.compile("a"), re.compile("b"):
        assert pymr.map(f, lines, engine="native") == [f(line) for line in lines]
        assert pymr.last_run().native == len(lines)


def test_only_the_truth_of_a_match_is_native():
    lines, search = ["a1", "b", "é22"] * 10, re.compile(r"\d").search
    assert pymr.filter(search, lines, engine="native") == [*filter(search, lines)]
    assert pymr.last_run().native == len(lines)
    matches = pymr.map(search, lines, engine="native")
    assert [m and m.span() for m in matches] == [m and m.span() for m in map(search, lines)]
    assert pymr.linear_search(lines[1:], where=search, engine="native").position == 1
    assert pymr.last_run().native


def test_a_pattern_and_a_template_follow_their_captures():
    def f(text):
        return re.sub(rf"\d{{{count}}}", template, text), re.compile("q+")

    items = ["a12345", "é6"]
    for count, template in [(2, "x"), (3, "y"), (1, "z"), (2, r"<\g<0>>")]:  # noqa: B007
        results = pymr.map(f, items, engine="native")
        assert results == list(map(f, items)) and results[0][1] is re.compile("q+")
        assert pymr.last_run().native == 2


@pytest.mark.parametrize("name", ["match", "fullmatch", "search", "prefixmatch"])
def test_each_way_to_match_is_native(name):
    if not hasattr(re, name):
        pytest.skip("it is new in Python 3.15")
    function, method = getattr(re, name), getattr(re.compile("a+"), name)
    results = pymr.map(lambda s: (function("a+", s)[0], method(s)[0]), ["aa"], engine="native")
    assert (results, pymr.last_run().native) == ([("aa", "aa")], 1)
