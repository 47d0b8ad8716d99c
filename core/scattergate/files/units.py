"""Doses and times as people write them: a number, with or without a unit."""

import re
import unicodedata

from msgspec import Struct

_NUMBER = r"[+-]?(?:\d(?:[\d.,]|[\s']\d{3}(?!\d))*|[.,]\d+)(?:[eE][+-]?\d+)?"
_UNIT = r"(?:[^\W\d_]|[%°/(]).*"
NUMBER_AND_UNIT = re.compile(rf"(?P<number>{_NUMBER})(?P<space>\s*)(?P<unit>{_UNIT})?")
_PREFIXES = {"k": 1e3, "": 1.0, "d": 1e-1, "c": 1e-2, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
_TAKE_A_PREFIX = {"M": "mol/L", "mol": "mol", "g": "g", "L": "L", "l": "L", "Gy": "Gy", "J": "J", "U": "U", "V": "V"}
_SECONDS = {
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?": 3_600,
    "d|days?": 86_400,
    "wks?|weeks?": 604_800,
}
_LONE_SYMBOLS = ("%", "x", "X")


class Unit(Struct, frozen=True):
    """Units of one `kind` can be compared, through their `size`. A bare number's kind is ""."""

    kind: str
    size: float = 1.0


class Amount(Struct, frozen=True):
    """A number in a unit."""

    number: float
    unit: Unit

    def in_units_of(self, size: float) -> float:
        """The number in another unit of its kind, rounded so that 0.1 M is exactly 100 mM.

        Args:
            size: That unit's size.
        """
        return float(f"{self.number * self.unit.size / size:.12g}")


def read_amount(cell: str, *, decimal_comma: bool = False) -> Amount | None:
    """The amount in a cell, or None where it holds anything else.

    Args:
        cell: Such as `20mM`, `0,5 h` or `3`.
        decimal_comma: Whether `1,250` is known to be 1.25. Otherwise it could be 1250, and is no amount.
    """
    match = NUMBER_AND_UNIT.fullmatch(cell.strip().replace("\N{MINUS SIGN}", "-"))
    if match is None:
        return None
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", match["number"]) and not decimal_comma:
        return None
    try:
        number = float(re.sub(r"[\s']", "", match["number"]).replace(",", "."))
    except ValueError:
        return None
    unit = _unit(match["unit"] or "", spaced=bool(match["space"]))
    if unit is None:
        return None
    return Amount(number, unit)


def written_unit(cell: str) -> str:
    """The unit of an amount as the cell spells it, or "" for a bare number."""
    match = NUMBER_AND_UNIT.fullmatch(cell.strip())
    return (match["unit"] or "") if match else ""


def split_heading(heading: str) -> tuple[str, str]:
    """What a column measures and its unit, such as `H2O2` and `mM` for `H2O2_mM` or `H2O2 (mM)`. Either may be ""."""
    bracketed = re.fullmatch(r"(.*?)[\s_]*[(\[](.+)[)\]]", heading)
    if bracketed:
        return bracketed[1], bracketed[2].strip()
    words = re.split(r"[\s_]+", re.sub(r"[\s_]per[\s_]|(?<=g)_(?=[mu]?[lL]$)", "/", heading))
    last = "%" if words[-1].lower() in ("percent", "pct") else words[-1]
    above = _plain_spelling(last).partition("/")[0]
    if above and _simple_unit(above):
        return " ".join(words[:-1]), last
    return " ".join(words), ""


def _plain_spelling(written: str) -> str:
    # NFKC makes one letter of the two that keyboards give for micro.
    text = unicodedata.normalize("NFKC", written.replace("\N{MASCULINE ORDINAL INDICATOR}", "°"))
    return text.replace("\N{GREEK SMALL LETTER MU}", "u").replace(" ", "")


def _unit(written: str, *, spaced: bool) -> Unit | None:
    text = _plain_spelling(written)
    above, _, below = text.partition("/")
    unit = _simple_unit(above)
    if unit is not None and below:
        divisor = _simple_unit(below) or Unit(below)
        return Unit(f"{unit.kind}/{divisor.kind}", unit.size / divisor.size)
    if unit is not None:
        return unit
    # 5C, 293T and 3T3 are names of wells, clones and cell lines.
    if not spaced and (len(text) == 1 or re.search(r"\d", text)):
        return None
    return Unit(text)


def _simple_unit(text: str) -> Unit | None:
    if not text or text in _LONE_SYMBOLS:
        return Unit(text.lower())
    # Hours and MIN are times, but a lone capital is molar or the row of a plate.
    time_name = text.lower() if len(text) > 1 else text
    for names, seconds in _SECONDS.items():
        if re.fullmatch(names, time_name):
            return Unit("time", seconds)
    for symbol, kind in _TAKE_A_PREFIX.items():
        prefix = text.removesuffix(symbol)
        if text.endswith(symbol) and prefix in _PREFIXES:
            return Unit(kind, _PREFIXES[prefix])
    return None
