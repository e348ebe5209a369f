"""Reads dates and times as people write them, and refuses to guess between day and month."""

import contextlib
import re
from datetime import datetime, time

_LOOKS_LIKE_A_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/]\d\d?[-/]\d\d|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d$"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d|[A-Za-z]{3,9} \d\d?,? \d{4}"
)
_CLOCK = re.compile(r"[ T](?=\d\d?:)")
_DAY_FORMATS = (
    "%Y %m %d",
    *(f"{start} {year}" for year in ("%Y", "%y") for start in ("%d %m", "%m %d", "%d %b", "%d %B")),
    "%b %d %Y",
    "%B %d %Y",
)
_CLOCK_FORMATS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")


class AmbiguousDate(ValueError):
    """Day and month could be either way round."""


def read_date(text: str, date_format: str | None) -> datetime | None:
    """The moment that the text names, or None if it is no date."""
    text = text.strip()
    if date_format and (readings := _readings(text, (date_format,))):
        return readings.pop()
    if not _LOOKS_LIKE_A_DATE.match(text):
        return None
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(text)
    day, *clock = _CLOCK.split(text, maxsplit=1)
    readings = _readings(re.sub(r"[-/., ]+", " ", day), _DAY_FORMATS)
    if len(readings) > 1:
        raise AmbiguousDate(
            f"{text!r} could be day first or month first: "
            f"say which with --date-format, such as {_day_first(text)}"
        )
    time_of_day = read_time(clock[0]) if clock else time.min
    if not readings or time_of_day is None:
        return None
    return datetime.combine(readings.pop(), time_of_day)


def read_time(text: str) -> time | None:
    readings = _readings(text.strip(), _CLOCK_FORMATS)
    return readings.pop().time() if readings else None


def _readings(text: str, formats: tuple[str, ...]) -> set[datetime]:
    readings = set()
    for each in formats:
        with contextlib.suppress(ValueError):
            readings.add(datetime.strptime(text, each))
    return readings


def _day_first(text: str) -> str:
    fields = iter(("%d", "%m", "%Y" if re.search(r"\d{4}", text) else "%y", "%H", "%M", "%S"))
    return repr(re.sub(r"\d+", lambda _: next(fields, "%f"), text))
