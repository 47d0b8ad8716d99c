"""Two groups' LD50s against each other, within the batches that both were in."""

import math
from dataclasses import dataclass

import numpy as np

from scattergate.stats.kill import notes
from scattergate.stats.kill.intervals import reach_of_mean
from scattergate.stats.kill.ld50 import Curve, Figure, curve_of


@dataclass(frozen=True)
class Ratio:
    """One group's LD50 over another's. `note` says why it has no interval."""

    figure: Figure
    batches: int
    note: notes.CurveNote | None = None

    @property
    def differs(self) -> bool | None:
        """At the level of 90%. None where that could not be tested."""
        if self.note:
            return None
        return (self.figure.low or 0) > 1 or (self.figure.high or math.inf) < 1


def ratio_of(curve: Curve, other: Curve) -> Ratio:
    """Days differ in culture, reagents and instrument, so batches that only one group was in take no part."""
    if not {culture.batch for culture in curve.cultures} & {culture.batch for culture in other.cultures}:
        return Ratio(Figure(), 0, notes.NoSharedBatch())
    while set(curve.batches) != set(other.batches):
        shared = set(curve.batches) & set(other.batches)
        curve = _within(curve, shared)
        other = _within(other, shared)
    if curve.fit is None or other.fit is None:
        return Ratio(Figure(), 0, notes.NoRatio())
    count = len(curve.batches)
    if curve.ld50.value is None or other.ld50.value is None:
        return _from_bounds(curve.ld50, other.ld50, count)
    value = curve.ld50.value / other.ld50.value
    if count == 1:
        return Ratio(Figure(value), count, notes.OneSharedBatch())
    others = dict(zip(other.batches, other.fit.log_ld50s, strict=True))
    differences = curve.fit.log_ld50s - np.array([others[batch] for batch in curve.batches])
    reach = reach_of_mean(differences, [curve.fit], [other.fit])
    if math.isinf(reach.below + reach.above):
        return Ratio(Figure(), count, notes.NoRatio())
    return Ratio(Figure(value, value * math.exp(-reach.below), value * math.exp(reach.above)), count)


def _within(curve: Curve, batches: set[str]) -> Curve:
    if set(curve.batches) == batches:
        return curve
    return curve_of([culture for culture in curve.cultures if culture.batch in batches])


def _from_bounds(ld50: Figure, other: Figure, count: int) -> Ratio:
    if count == 1:
        return Ratio(Figure(), count, notes.OneSharedBatch())
    if ld50.low and other.high:
        return Ratio(Figure(low=ld50.low / other.high), count)
    if ld50.high and other.low:
        return Ratio(Figure(high=ld50.high / other.low), count)
    return Ratio(Figure(), count, notes.NoRatio())
