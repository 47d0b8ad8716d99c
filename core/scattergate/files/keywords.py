"""Numbers in FCS keywords, which instruments fill in loosely."""

import math

from msgspec import Struct

# No amplifier comes near this, and a float overflows beyond it.
_MOST_DECADES = 38


class Amplification(Struct, frozen=True):
    """The two numbers of $PnE. 0 decades is linear."""

    decades: float = 0.0
    lowest: float = 0.0


def is_unset(text: str) -> bool:
    """Whether a keyword's value says that there is none."""
    return text.strip().upper() in ("", "NA", "N/A", "NAN")


def number_in(text: str | None, default: float) -> float:
    """A keyword's number.

    Args:
        text: The keyword's value. Instruments write NA, or nothing, where they have no number.
        default: The answer for those.
    """
    try:
        value = float(text or "")
    except ValueError:
        return default
    return value if math.isfinite(value) else default


def amplification_in(text: str) -> Amplification | None:
    """What a $PnE says, or None where it cannot be understood.

    Args:
        text: The keyword's value.
    """
    parts = [number_in(part, math.nan) for part in text.split(",")]
    if is_unset(text) or all(part == 0 for part in parts):
        return Amplification()
    if len(parts) != 2:
        return None
    decades, lowest = parts
    if 0 <= decades <= _MOST_DECADES and 0 <= lowest <= 10**_MOST_DECADES:
        return Amplification(decades, lowest)
    return None


def is_marked_log(text: str) -> bool:
    """Whether a $PnE says anything other than linear."""
    amplification = amplification_in(text)
    return amplification is None or amplification.decades > 0
