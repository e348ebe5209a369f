"""Generated matchers against `re`."""

import random
import re
import sys

import pytest

import pymr
from pymr._native import unicode
from tests.compiler.patterns import oracle
from tests.compiler.patterns.fuzz import check_batch
from tests.compiler.patterns.oracle import differences, kernel_for
from tests.support import interrupted


def check(sources, subjects, mode="search"):
    cases = [(re.compile(source), mode) for source in sources]
    rows = [(case, each, 0, len(each)) for case in range(len(cases)) for each in subjects]
    assert differences(cases, rows) == []


@pytest.mark.parametrize("seed", range(8))
def test_random_patterns_match_as_in_re(seed):
    assert check_batch(seed, patterns=20, subjects=100) == []


def test_optimised_matchers_match_as_in_re(monkeypatch):
    monkeypatch.setenv("PYMR_FORM", "scalar")
    assert check_batch(8, patterns=12, subjects=200) == []


def test_a_character_that_only_starts_like_one_option_goes_on_to_the_next():
    check(["(?:\u20ac1|\xe9)", "(?:\u20ac1)*\xe9"], ["\xe9", "\u20ac1\xe9", "\u20ac\xe9"], "match")


def test_classes_take_the_characters_that_re_does():
    codes = [*range(0x3100), *random.Random(0).sample(range(sys.maxunicode + 1), 2000)]
    sources = [r"\w", r"[^\d\s]", r"(?a)\W", r"x?\b", "(?i)[a-z]", "(?i)[^\xb5-\u0200]"]
    check([*sources, "(?i)[\u1e00-\U00010410]"], [*map(chr, codes), *unicode.cased()], "match")


def test_backreferences_ignore_case_as_in_re():
    others = str.lower, str.upper, str.title, str.casefold
    subjects = [each + other(each) for each in unicode.cased() for other in others]
    check([r"(?i)(.)\1", r"(?ia)(.)\1"], subjects, "match")


def test_long_runs_end_at_the_right_byte():
    subjects = [
        "a" * before + odd + "a" * after + ";"
        for before in (0, 31, 32, 33, 47, 48, 64, 200)
        for odd in ("", "\xe9", "\u20ac", " ", "\n")
        for after in (0, 1, 40)
    ]
    intricate = "[acegikmoqsuwy\xe9]+"
    check(
        [r"\w+", r".*;", r"(\S{33,70})(.*?);", r"(?s).{48}", r"(?<=\w{40});", intricate], subjects
    )


def test_hundreds_of_words_are_tried_in_order():
    rng = random.Random(0)
    words = ["".join(rng.choices("aks\xe9", k=rng.randint(1, 7))) for _ in range(2000)]
    subjects = ["".join(rng.choices("akKs\u017f\xe9\xc9 ", k=9)) for _ in range(300)]
    options = "|".join(words)
    check([f"({options})", rf"(?i)\b({options})\b", f"(?:{options}|[0-9]+){{2}}$"], subjects)


def test_deep_backtracking_stays_native():
    subject = "ab" * 200_000
    check([r"(?:(a)|(b))*ab(a)b", r"(a|ab|b)*?$", r"(?:ab){150000,}a"], [subject], "match")


def test_a_stack_at_its_limit_hands_the_item_back(monkeypatch):
    f = kernel_for([(re.compile(r"a|(?:()b?){100000000}"), "match")])
    pymr.map(f, [0], ["aa"], [0], [2], engine="native")
    # The interpreter gets another pattern, since `re` would take gigabytes.
    monkeypatch.setattr(oracle, "_CASES", [*oracle._CASES[:-1], (re.compile("(c)"), "match")])
    outcomes = pymr.map(f, [0, 0], ["aa", "c"], [0, 0], [2, 1], engine="native")
    assert [outcome[:4] for outcome in outcomes] == [(0, 1, -1, -1), (0, 1, 0, 1)]


def test_a_search_finds_the_run_before_a_literal():
    rng = random.Random(0)
    subjects = ["".join(rng.choices("aaa1 @@\xe9\u20ac", k=rng.randint(0, 12))) for _ in range(500)]
    subjects += [each.encode("ascii", "ignore").decode() * 9 for each in subjects]
    check([r"(\w+)@1", r"a*@a", r"a{3,}?@", "[a1]+\u20aca", r"[^@]*@@", r"(?i)\d+A@"], subjects)


def test_a_search_does_not_start_again_inside_a_leading_run():
    """`re` takes hours over this."""
    f, size = kernel_for([(re.compile(r"(\w+)\s"), "search")]), 3_000_000
    assert pymr.map(f, [0], ["a" * size], [0], [size], engine="native") == [(-1,) * 10]


@pytest.mark.parametrize(
    ("source", "size"), [(r"(a|aa)+b", 200), (r"a*a*a*a*a*a*b", 5000), (r"a[^b]*b", 30_000_000)]
)
def test_a_runaway_pattern_hears_ctrl_c(source, size):
    f = kernel_for([(re.compile(source), "search")])
    pymr.map(f, [0], ["ab"], [0], [2], engine="native")
    subjects = ["a" * size]
    with interrupted():
        pymr.map(f, [0], subjects, [0], [size], engine="native")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (rb"(?L)\w", "locale"),
        (r"(?a:\W)", "ASCII"),
        (r"(?:(a)x|b)++", "possessive"),
        (r"(a(?(1)b|c))", "tests a group"),
        ("(" * 60 + ")" * 60, "too deeply"),
        ("|".join(rf"{n}\d+x" for n in range(3000)), "too large"),
        (r"\d+x" * 1000, "too large"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_irregular_and_huge_patterns_are_refused(source, reason):
    f = kernel_for([(re.compile(source), "search")])
    assert reason in str(pymr.explain(f, [0], [source[:0]], [0], [0]))
