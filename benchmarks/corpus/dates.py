"""Calendars and clocks."""

import calendar
import math

from benchmarks.corpus.entries import entry, floats, ints

MONTH_DAYS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
HOLIDAYS = {1, 96, 121, 185, 359, 360}
YEAR, MONTH, DAY = ints(1900, 2100), ints(1, 12), ints(1, 28)


def is_leap(year):
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


@entry(YEAR, MONTH, DAY)
def day_of_year(year, month, day):
    if not 1 <= month <= 12:
        raise ValueError(f"no month {month}")
    return sum(MONTH_DAYS[: month - 1]) + day + (month > 2 and is_leap(year))


@entry(YEAR, MONTH, DAY)
def zeller_weekday(year, month, day):
    if month < 3:
        month += 12
        year -= 1
    century, rest = divmod(year, 100)
    return (day + 13 * (month + 1) // 5 + rest + rest // 4 + century // 4 + 5 * century) % 7


@entry(ints(1583, 4000))
def easter(year):
    golden = year % 19
    century = year // 100
    epact = (century - century // 4 - (8 * century + 13) // 25 + 19 * golden + 15) % 30
    moon = epact - (epact // 28) * (1 - (29 // (epact + 1)) * ((21 - golden) // 11))
    offset = moon - (year + year // 4 + moon + 2 - century + century // 4) % 7
    month = 3 + (offset + 40) // 44
    return month, offset + 28 - 31 * (month // 4)


@entry(ints(0, 2 * 10**9))
def civil_time(timestamp):
    days, seconds = divmod(timestamp, 86_400)
    year = 1970
    while days >= 365 + is_leap(year):
        days -= 365 + is_leap(year)
        year += 1
    for month, length in enumerate(MONTH_DAYS, start=1):
        if month == 2 and is_leap(year):
            length += 1
        if days < length:
            break
        days -= length
    return year, month, days + 1, seconds // 3600, seconds // 60 % 60


@entry(YEAR, MONTH, ints(1, 31), ints(-60, 60))
def add_months(year, month, day, months):
    year, month = divmod(year * 12 + month - 1 + months, 12)
    last = MONTH_DAYS[month] + (1 if month == 1 and calendar.isleap(year) else 0)
    return year, month + 1, min(day, last)


@entry(ints(1, 180), ints(181, 365))
def working_days(first, last):
    return sum(1 for day in range(first, last + 1) if day % 7 < 5 and day not in HOLIDAYS)


@entry(ints(0, 20_000), ints(1, 250), loop_heavy=True)
def add_business_days(day, count):
    while count > 0:
        day += 1
        if (day + 3) % 7 < 5:
            count -= 1
    return day


@entry(ints(0, 200_000), loop_heavy=True)
def year_of_day(days):
    year = 1600
    while True:
        leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
        length = 366 if leap else 365
        if days < length:
            return year
        days -= length
        year += 1


@entry(floats(-75, 75), ints(1, 365))
def daylight_hours(latitude, day):
    declination = math.radians(23.44) * math.sin(math.tau * (day - 81) / 365)
    x = -math.tan(math.radians(latitude)) * math.tan(declination)
    if abs(x) >= 1:
        return 0 if x > 0 else 24
    return 2 * math.degrees(math.acos(x)) / 15
