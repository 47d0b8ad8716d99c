"""Dates as instruments and people spell them."""

import datetime
import re
from collections.abc import Mapping, Sequence

# Not from `calendar`, whose names follow the computer's language.
MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")

_TIME_OF_DAY = re.compile(r"(?<=\d)(T\d\d|[ ,]+\d{1,2}:\d\d).*")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")
_SIX_DIGITS = re.compile(r"^(\d\d)(\d\d)(\d\d)$")
_FIELD = re.compile(r"[0-9]+|[^\W\d_]+")
_MONTH_NAME = re.compile(
    "JAN(UARY)?|FEB(RUARY)?|MAR(CH)?|APR(IL)?|MAY|JUNE?|JULY?|AUG(UST)?|SEP(T|TEMBER)?|OCT(OBER)?|(NOV|DEC)(EMBER)?"
)
# No list-mode file is older, so a two-digit year below this is in the 2000s.
_FIRST_YEAR = 1970


def acquisition_date(keywords: Mapping[str, str]) -> str:
    """The day on which a sample was recorded, or "" where its keywords do not say.

    Args:
        keywords: In lower case and without `$`. FCS 3.2 has $BEGINDATETIME in place of $DATE.
    """
    for keyword in ("date", "begindatetime"):
        text = keywords.get(keyword, "")
        # Instruments write NA, or nothing, where they have no date.
        if re.search(r"\d", text):
            return canonical_date(text)
    return ""


def canonical_date(text: str) -> str:
    """A date as DD-MON-YYYY in capitals, so that two spellings of one day compare equal.

    Args:
        text: Such as `23-Aug-02`, `2013-Jul-19` or `2024-02-14T10:00:00Z`. A spelling that is unknown, or that could
            be two days (`01/02/2024`), is only trimmed and put in capitals.
    """
    written = text.strip().upper()
    days = _possible_days(written)
    if len(days) != 1:
        return written
    day = days.pop()
    return f"{day.day:02d}-{MONTHS[day.month - 1]}-{day.year}"


def iso_date(text: str) -> str:
    """As 2024-02-14, which sorts and which spreadsheets keep. What is no sure date stays as it is."""
    days = _possible_days(text.strip().upper())
    return days.pop().isoformat() if len(days) == 1 else text


def readings_of_dates(cells: Sequence[str]) -> list[list[str]]:
    """A column as ISO dates, in each order of day, month and year that all its cells allow. Empty cells stay so."""
    fields = {cell: _SIX_DIGITS.findall(cell) or [_fields(cell)] for cell in set(cells) if cell}
    if not fields or any(len(found[0]) != 3 for found in fields.values()):
        return []
    readings = []
    for order in (0, 1, 2), (2, 1, 0), (2, 0, 1):
        days = {cell: _day(*(found[0][place] for place in order)) for cell, found in fields.items()}
        if all(days.values()):
            readings.append([str(days.get(cell, "")) for cell in cells])
    return readings


def _possible_days(text: str) -> set[datetime.date]:
    fields = _fields(text)
    if len(fields) != 3:
        return set()
    first, second, third = fields
    if len(first) == 4 and first.isdigit():
        readings = [_day(first, second, third)]
    else:
        readings = [_day(third, second, first), _day(third, first, second)]
    if len(third) <= 2 and "".join(fields).isdigit():
        # The standard fixes the order of 23-Aug-02, and nothing fixes that of 23-08-02.
        readings.append(_day(first, second, third))
    return {day for day in readings if day is not None}


def _fields(text: str) -> list[str]:
    date = _TIME_OF_DAY.sub("", text.strip().upper())
    compact = _COMPACT.fullmatch(date)
    if compact:
        return list(compact.groups())
    return _FIELD.findall(date)


def _day(year: str, month: str, day: str) -> datetime.date | None:
    if len(year) not in (2, 4):
        return None
    try:
        return datetime.date(_year_number(year), _month_number(month), int(day))
    except (ValueError, OverflowError):
        return None


def _year_number(year: str) -> int:
    if len(year) == 4:
        return int(year)
    return _FIRST_YEAR + (int(year) - _FIRST_YEAR) % 100


def _month_number(month: str) -> int:
    if _MONTH_NAME.fullmatch(month):
        return MONTHS.index(month[:3]) + 1
    return int(month)
