"""Numbers as people write them, with either decimal mark."""

import datetime
import re
from typing import Any

POINT = "."
COMMA = ","

_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def _number_pattern(decimal_mark: str, thousands_mark: str) -> re.Pattern[str]:
    # One separator throughout, or the decimals of 24 438,463 would pass for a third group.
    grouped = rf"[1-9]\d{{0,2}}(?P<separator>[{thousands_mark} '])\d{{3}}((?P=separator)\d{{3}})*"
    return re.compile(rf"[+-]?(\d*|{grouped})([{decimal_mark}]\d*)?([eE][+-]?\d+)?")


_PATTERNS = {POINT: _number_pattern(POINT, COMMA), COMMA: _number_pattern(COMMA, POINT)}


def bare_number(cell: str) -> str:
    """A cell without its percent sign, the quote that makes it text, and typographic signs."""
    text = cell.replace("\N{MINUS SIGN}", "-").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return " ".join(text.split()).lstrip("'").rstrip("% ")


def possible_marks(text: str) -> list[str]:
    """The decimal marks under which a text is a number."""
    return [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text)]


def is_ambiguous(text: str) -> bool:
    """Whether a text is like 1.000 or 1,250, whose value depends on the decimal mark."""
    return bool(_THOUSANDS_OR_DECIMALS.fullmatch(text))


def with_point(text: str, decimal_mark: str) -> str:
    """A number without thousands separators, and with a decimal point.

    Args:
        text: The number as it was written.
        decimal_mark: The mark that it uses.
    """
    return re.sub(rf"[^\d{decimal_mark}eE+-]", "", text).replace(COMMA, POINT)


def cell_text(value: Any) -> str:
    """A typed cell, from a workbook or a DataFrame, as a person would write it."""
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if not isinstance(value, float):
        return str(value)
    text = f"{value:.15g}"
    if is_ambiguous(text):
        # Three decimals could be read as thousands.
        return f"{text}0"
    return text
