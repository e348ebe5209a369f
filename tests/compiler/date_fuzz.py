"""Random dates, formats and mutated texts, compiled and interpreted.

python -m tests.compiler.date_fuzz [--seed N] [--count N]
"""

import argparse
import random
import sys
import warnings
from datetime import UTC, date, datetime, time, timedelta, timezone

import pymr

_NOISE = [*"0123456789" * 3, *" \t\x1c:-+.,TZzW/%ap'", "\0", "\u0663", "\u017f", "\xa0", "\u6708"]
_MARKS = [
    "",
    "",
    "",
    " ",
    " ",
    "  ",
    "-",
    "/",
    ":",
    ".",
    "T",
    "%%",
    "1",
    "\u6708",
    "\xe9",
    "'",
    "(",
]
_READ = [*"YYYmmddHHMMSSyIfjbBaApzwu" * 4, *"ZZUeq"]
_WRITTEN = [*_READ, *"GVWUFTReZ" * 2, "-d", "-j", "-H", "-y", "c", ":z", "-", "\0"]
_ROWS_TO_A_FORMAT = 200


def moment(rng):
    year = rng.choice([rng.randint(1, 9999), rng.choice([1, 9999]), *[rng.randint(1960, 2070)] * 4])
    start = date(year, 1, 1).toordinal() + rng.choice([0, 59, 364, *[rng.randrange(365)] * 3])
    offset = rng.choice([1800 * rng.randint(-47, 47)] * 5 + [rng.randint(-86399, 86399)])
    zone = rng.choice([None, UTC, timezone(timedelta(seconds=offset))])
    fraction = rng.choice([0, 500_000, rng.randrange(10**6)])
    clock = time(rng.randrange(24), rng.randrange(60), rng.choice([0, rng.randrange(60)]), fraction)
    made = datetime.combine(date.fromordinal(start), clock, zone)
    return made.replace(fold=1) if rng.random() < 0.05 else made


def form(rng, letters):
    chosen = rng.choices(letters, k=rng.randint(1, 7))
    chosen = chosen if rng.random() < 0.05 else dict.fromkeys(chosen)
    return "".join(f"%{letter}{rng.choice(_MARKS)}" for letter in chosen)


def mutated(rng, text):
    while rng.random() < 0.45:
        at = rng.randint(0, len(text))
        head, tail = text[:at], text[at:]
        text = rng.choice(
            [
                head + tail[1:],
                head + rng.choice(_NOISE) + tail,
                head + rng.choice(_NOISE) + tail[1:],
                head + tail.replace("0", rng.choice(["", " "]), 1),
                head + tail.swapcase(),
                head,
            ]
        )
    return text


def amount(rng):
    scale = 10 ** rng.randint(0, 7)
    return rng.choice(
        [rng.uniform(-1, 1) * scale, rng.randint(-scale, scale) / 2, rng.randint(-99, 99) / 2e6]
    )


def delta(rng):
    scale = 10 ** rng.randint(0, 17)
    return timedelta(microseconds=rng.randint(-scale, scale))


# ---- Each check is a function to compile, and one that makes some rows for it. ----


def strptime(text, form):
    try:
        return datetime.strptime(text, form)
    except ValueError:
        return None


def strptime_rows(rng):
    chosen = form(rng, _READ)
    return [(mutated(rng, moment(rng).strftime(chosen)), chosen) for _ in range(_ROWS_TO_A_FORMAT)]


def fromisoformat(text, kind):
    try:
        if kind == 0:
            return date.fromisoformat(text)
        return time.fromisoformat(text) if kind == 1 else datetime.fromisoformat(text)
    except ValueError:
        return None


def fromisoformat_rows(rng):
    kind, value = rng.randrange(4), moment(rng)
    spec = rng.choice(["auto", "hours", "minutes", "milliseconds"])
    day, clock = value.date().isoformat(), value.timetz().isoformat(spec)
    day = rng.choice([day, day, day.replace("-", "")])
    clock = rng.choice(
        [clock, clock.replace(":", ""), clock.replace("+00:00", "Z"), clock.replace(".", ",123")]
    )
    return [(mutated(rng, [day, clock, f"{day}T{clock}", f"{day} {clock}"][kind]), kind)]


def strftime(value, form):
    return value.strftime(form), format(value.date(), form), value.timetz().strftime(form)


def strftime_rows(rng):
    chosen = form(rng, _WRITTEN)
    return [(moment(rng), chosen) for _ in range(10)]


def shown(text, span):
    value = datetime.fromisoformat(text)
    clock = value.timetz().replace(fold=value.day % 2)
    texts = (
        str(value),
        value.isoformat("_", "milliseconds"),
        str(clock),
        str(span),
        value.strftime("%Z"),
    )
    return texts, repr(datetime.combine(value, clock)), repr(clock), repr(value.date()), repr(span)


def shown_rows(rng):
    return [(moment(rng).isoformat(), delta(rng))]


def calendar(a, b, span):
    week = a.isocalendar()
    fields = (
        a.year,
        a.month,
        a.day,
        a.hour,
        a.minute,
        a.second,
        a.microsecond,
        a.fold,
        a.toordinal(),
    )
    hashes = hash(a), hash(a.date()), hash(a.timetz()), hash(span)
    facts = fields, hashes, week, date.fromisocalendar(week[0], week[1], week[2]), a == b
    try:
        moved = a + span, a.date() - span, b.replace(year=a.year, day=a.day)
        return facts, moved, a - b, a < b, a.timetz() >= b.timetz()
    except (OverflowError, TypeError, ValueError) as error:
        return facts, type(error)


def calendar_rows(rng):
    return [(moment(rng), moment(rng), delta(rng))]


def rounding(a, b, x, y, n):
    made = timedelta(seconds=x, microseconds=y), timedelta(y, milliseconds=x, minutes=n)
    try:
        return made, a.total_seconds(), a.days, a.seconds, a * x, a / y, a / n, a // n, a / b, a % b
    except ZeroDivisionError:
        return made


def rounding_rows(rng):
    return [(delta(rng), delta(rng), amount(rng), amount(rng), rng.randint(-8, 8))]


def timestamps(value, zone, seconds):
    return value.timestamp(), value.astimezone(zone), datetime.fromtimestamp(seconds, zone)


def timestamps_rows(rng):
    value, zone = moment(rng), moment(rng).tzinfo or UTC
    return [(value.replace(tzinfo=value.tzinfo or UTC), zone, amount(rng) * rng.choice([1, 1000]))]


# With its share of the rows.
CHECKS = {
    strptime: (strptime_rows, 0.45),
    fromisoformat: (fromisoformat_rows, 0.25),
    strftime: (strftime_rows, 0.08),
    shown: (shown_rows, 0.04),
    calendar: (calendar_rows, 0.06),
    rounding: (rounding_rows, 0.08),
    timestamps: (timestamps_rows, 0.04),
}


def _outcome(function, row):
    try:
        return function(*row)
    except Exception as error:
        return error


def run(seed, count):
    """For each check: its rows, how many ran natively, and those that differ."""
    rng, report = random.Random(seed), {}
    for function, (make, share) in CHECKS.items():
        rows = []
        while len(rows) < count * share:
            rows += make(rng)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            results = pymr.map(
                function, *zip(*rows, strict=True), engine="native", on_error="return"
            )
            native = pymr.last_run().native
            faults = [
                (row, result)
                for row, result in zip(rows, results, strict=True)
                if repr(result) != repr(_outcome(function, row))
            ]
        report[function.__name__] = len(rows), native, faults
    return report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--count", type=int, default=10**6)
    args = parser.parse_args()
    print(f"seed {args.seed}")
    report = run(args.seed, args.count)
    for name, (count, native, faults) in report.items():
        print(
            f"{name}: {count} rows, {native} native, {len(faults)} differ", *faults[:3], sep="\n  "
        )
    return any(faults for _, _, faults in report.values())


if __name__ == "__main__":
    sys.exit(main())
