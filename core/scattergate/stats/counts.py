"""A sample's figures against its plate count or its stain."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scattergate.model.validation import Agreement, GroupAgreement
from scattergate.model.viability import Viability


@dataclass(frozen=True)
class Comparison:
    """One sample's figures and what was measured, in percent. Any of them may be missing."""

    measured: float | None
    live_percent: float | None
    viability: Viability | None


def against_counts(comparisons: Iterable[Comparison]) -> GroupAgreement:
    """A count above 100 is scored as 100."""
    live_errors = []
    viabilities = []
    for comparison in comparisons:
        if comparison.measured is None:
            continue
        measured = min(comparison.measured, 100)
        if comparison.live_percent is not None:
            live_errors.append(abs(comparison.live_percent - measured))
        if comparison.viability is not None:
            viabilities.append((comparison.viability, measured))
    live = Agreement(len(live_errors), _mean(live_errors))
    return GroupAgreement(_with_intervals(viabilities), live)


def _with_intervals(pairs: list[tuple[Viability, float]]) -> Agreement:
    if not pairs:
        return Agreement(samples=0)
    errors = []
    widths = []
    covered = 0
    for viability, measured in pairs:
        errors.append(abs(viability.percent - measured))
        widths.append(viability.high - viability.low)
        if viability.low <= measured <= viability.high:
            covered += 1
    return Agreement(len(pairs), _mean(errors), covered, _mean(widths))


def _mean(points: list[float]) -> float | None:
    if not points:
        return None
    return round(float(np.mean(points)), 1)
