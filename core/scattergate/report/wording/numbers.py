"""Figures as they are written in sentences and tables."""

import math

from scattergate.model.viability import Viability


def counted(count: int, one: str, several: str) -> str:
    noun = one if count == 1 else several
    return f"{count} {noun}"


def share(percent: float) -> str:
    """A whole percent, or two digits where that would hide a small one."""
    return f"{percent:.2g}" if percent < 10 else f"{percent:.0f}"


def estimated(percent: float) -> str:
    """Unlike a count, an estimate is never good to more than a tenth of a point."""
    return f"{round(percent, 1):g}" if percent < 10 else f"{percent:.0f}"


def interval(low: float, high: float) -> str:
    return f"{estimated(low)} to {estimated(high)}"


def below(limit: float) -> str:
    """The limit is rounded up, so that the words stay true."""
    return f"below {math.ceil(limit)}%"


def viability_cell(viability: Viability | None, is_below_resolution: bool) -> float | str | None:
    """For a table that people read."""
    if viability is None:
        return None
    if is_below_resolution:
        return below(viability.high)
    return viability.percent


def viability_text(viability: Viability, is_below_resolution: bool, interval_label: str = "") -> str:
    if is_below_resolution:
        return below(viability.high)
    return f"{estimated(viability.percent)}% ({interval_label}{interval(viability.low, viability.high)})"
