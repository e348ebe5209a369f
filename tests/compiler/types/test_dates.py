"""Dates, times, timedeltas and timezones, against the `datetime` module."""

import locale
import sys
import warnings
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

import pytest

import pymr
from tests.compiler import date_fuzz
from tests.compiler.cases import check_exact, check_native

MODULE = """
from datetime import UTC, date, datetime, time, timedelta, timezone
parse = datetime.fromisoformat
INDIA = timezone(timedelta(hours=5, minutes=30), "IST")
START, DUE = datetime(2020, 2, 27, 22, 30, 1, 5), date(2024, 2, 29)
HOLIDAYS = {date(2024, 3, k): k for k in (1, 3)}
EVENTS = [START, START.replace(tzinfo=INDIA, fold=1), DUE, time(1, 2, tzinfo=UTC)]
EVENTS += [timedelta(-1), INDIA]

class Day(date):
    pass

def attempt(f):
    try:
        return f()
    except (ValueError, TypeError, OverflowError, ZeroDivisionError) as error:
        return type(error)
"""


def test_dates_are_made_compared_and_shown_natively():
    check_native(
        """
        attempt(lambda: date(2023 + n % 2, 2, 25 + n)), attempt(lambda: time(20 + n, fold=n % 3))
        attempt(lambda: START.replace(day=25 + n, second=55 + n, tzinfo=INDIA, fold=1))
        attempt(lambda: date.max - timedelta(3 - n)), attempt(lambda: timedelta(1) / (n - 1))
        attempt(lambda: timezone(timedelta(hours=20 + n))), datetime.fromordinal(n + 1)
        attempt(lambda: START.replace(tzinfo=UTC if n % 2 else None) < START)
        START == None, DUE != n, attempt(lambda: DUE < n), DUE in [DUE + timedelta(n % 2)]
        datetime.combine(DUE, time(n), INDIA).tzinfo is INDIA
        parse(f"2020-01-01T0{n}Z").tzinfo is UTC
        week = (DUE + timedelta(n)).isocalendar(); year, _, day = week; week, week.week, year, day
        f"{START + n * timedelta(hours=1):%d %b %H}|{DUE}|{timedelta(n)}", str([DUE, time(n)])
        EVENTS[n % 6], bool(timedelta(n)), sum([timedelta(n)] * 3, timedelta())
        divmod(timedelta(n), timedelta(hours=5))
        """,
        MODULE,
    )


def test_dates_are_keys_and_sort_keys_and_sets_keep_their_order():
    check_native(
        """
        HOLIDAYS.get(DUE + timedelta(n))
        collections.Counter(DUE + timedelta(k) for k in numbers(n))
        list({DUE + timedelta(k) for k in numbers(n)}), {timedelta(hours=-k) for k in numbers(n)}
        list({(START + timedelta(k), time(k)) for k in numbers(n)}), list(set(EVENTS[:n]))
        {datetime(2020, 1, 1, k, tzinfo=timezone(timedelta(hours=k % 3))): k for k in range(n)}
        sorted(numbers(n), key=lambda k: DUE - timedelta(k))
        max([START - timedelta(k) for k in range(n + 1)])
        sorted(START.replace(tzinfo=timezone(timedelta(hours=k * k % 7))) for k in numbers(n))
        """,
        MODULE,
    )


def test_what_is_not_covered_stays_exact():
    check_exact(
        """
        type(Day.fromordinal(n + 1)), Day(2020, 1, n)
        attempt(lambda: date(2**31 * n, 13, 1))
        DUE == datetime(2024, 2, 29 - n)
        date.isoformat(START), date.__eq__(START, START + timedelta(hours=n))
        attempt(lambda: sorted([START, START.replace(tzinfo=UTC if n else None)]))
        attempt(lambda: sorted([UTC] * n))
        timezone(timedelta(hours=n)) is timezone(timedelta(hours=n))
        timezone(timedelta(microseconds=n))
        START.replace(tzinfo=INDIA).strftime("%Z"), repr(INDIA)
        timedelta.max - timedelta(n), timedelta(10**8 * n)
        START.timestamp(), datetime.fromtimestamp(n)
        """,
        MODULE,
    )


def test_random_dates_formats_and_texts():
    for name, (count, native, faults) in date_fuzz.run(seed=1, count=12_000).items():
        assert not faults, name
        assert native > count / 2, name


def test_a_zone_that_existed_comes_back_as_itself():
    zones = [timezone(timedelta(hours=1), name) for name in "ab"]
    moments = [datetime(2020, 1, 1, tzinfo=zone) for zone in zones]
    for zone in zones * 2:
        pairs = pymr.map(
            lambda d, z=zone: (d + timedelta(1), d.astimezone(z)), moments, engine="native"
        )
        assert pymr.last_run().native == 2
        assert [id(d.tzinfo) for pair in pairs for d in pair] == [
            id(z) for own in zones for z in (own, zone)
        ]


def test_other_zones_are_passed_on_and_interpreted():
    class Seasonal(tzinfo):
        def utcoffset(self, moment):
            return timedelta(hours=moment.month)

    moments = [datetime(2020, 5, 1, tzinfo=zone) for zone in (UTC, Seasonal(), None)]
    assert pymr.map(lambda d: d.utcoffset(), moments, engine="native") == [
        d.utcoffset() for d in moments
    ]
    assert pymr.last_run().native == 2
    assert pymr.map(lambda d: [d], moments, engine="native")[1][0] is moments[1]
    assert pymr.last_run().native == 3


def test_a_mapper_joins_equal_moments_under_the_first():
    def pairs(n):
        moment = datetime(2020, 1, 1, n % 5, fold=n % 2)
        yield moment.date() + timedelta(n % 3), 1
        yield (moment, "naive"), 1
        yield moment.replace(tzinfo=timezone(timedelta(hours=n % 4))), 1

    expected = pymr.serial.map_reduce(pairs, "sum", range(200))
    assert repr(pymr.map_reduce(pairs, "sum", range(200), engine="native")) == repr(expected)
    assert pymr.last_run().native == 200


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="it is an error")
def test_a_day_without_a_year_warns_as_it_does_in_the_loop():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        pymr.map(lambda s: datetime.strptime(s, "%d~%m"), ["1~2"], engine="native")
    assert bool(caught) == (sys.version_info >= (3, 13)) != bool(pymr.last_run().native)


def test_names_are_interpreted_once_the_locale_is_another(monkeypatch):
    def month(n):
        return date(2020, n, 1).strftime("%b")

    if locale.setlocale(locale.LC_TIME) != "C":
        pytest.skip("needs the C locale")
    pymr.map(month, range(1, 13), engine="native")
    assert pymr.last_run().native == 12
    monkeypatch.setattr("_locale.setlocale", lambda *_: "fr_FR.UTF-8")
    pymr.map(month, range(1, 13), engine="native")
    assert pymr.last_run().native == 0


def test_a_captured_moment_may_change_between_calls():
    moments = [datetime(2020, 1, day) for day in range(1, 9)]
    for cutoff in [*moments[2:5], moments[0].replace(tzinfo=UTC)]:
        results = pymr.map(lambda d, c=cutoff: (d == c, c), moments, engine="native")
        assert repr(results) == repr([(d == cutoff, cutoff) for d in moments])
        assert pymr.last_run().native == len(moments)


def test_a_date_s_operator_comes_before_that_of_a_subclass_on_its_right():
    check_exact(
        """
        date(2020, 1, 1 + n) + LATER
        datetime(2020, 1, 1 + n) - LATER
        timedelta(n) * TWICE
        """,
        """
        from datetime import date, datetime, timedelta
        class Later(timedelta):
            def __radd__(self, other): return "added"
            def __rsub__(self, other): return "subtracted"
        class Twice(int):
            def __rmul__(self, other): return "multiplied"
        LATER, TWICE = Later(1), Twice(2)
        """,
    )
