"""A group's LD50, or the bound on it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scattergate.stats.kill import notes
from scattergate.stats.kill.cultures import Culture
from scattergate.stats.kill.fit import Fit, fit_curve
from scattergate.stats.kill.intervals import reach_of_mean, spread_of_batches
from scattergate.stats.kill.tuning import NOISE, POOR_FIT, STEEP_PART


@dataclass(frozen=True)
class Figure:
    """A value with its 90% interval. A bound has no `value` and one end. A single batch gives no ends."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def is_bound(self) -> bool:
        return self.value is None and (self.low is not None or self.high is not None)


@dataclass(frozen=True)
class Curve:
    """`cultures` are all of the group's, and `fitted` those behind the `fit`. Without enough of them it is None."""

    cultures: Sequence[Culture]
    fitted: Sequence[Culture]
    fit: Fit | None
    ld50: Figure
    slope: float | None
    notes: tuple[notes.CurveNote, ...]

    @property
    def batches(self) -> tuple[str, ...]:
        return self.fit.batches if self.fit else ()

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and the highest amount that was fitted, above zero."""
        return _span(self.fitted)

    def ld50_in(self, batch: str) -> Figure:
        """A batch's own, with the group's shape."""
        assert self.fit is not None
        lowest, highest = _span([culture for culture in self.fitted if culture.batch == batch])
        log_ld50 = self.fit.log_ld50s[self.batches.index(batch)]
        if log_ld50 > math.log(highest):
            return Figure(low=highest)
        if log_ld50 < math.log(lowest):
            return Figure(high=lowest)
        return Figure(math.exp(log_ld50))


def curve_of(cultures: Sequence[Culture]) -> Curve:
    by_batch: dict[str, list[Culture]] = defaultdict(list)
    for culture in cultures:
        if culture.percent is not None:
            by_batch[culture.batch].append(culture)
    usable = {batch: own for batch, own in by_batch.items() if sum(culture.amount > 0 for culture in own) > 1}
    if not usable:
        return Curve(cultures, (), None, Figure(), None, (notes.TooFewAmounts(),))
    remarks: list[notes.CurveNote] = []
    sparse = dict.fromkeys(culture.batch for culture in cultures if culture.batch not in usable)
    if sparse:
        remarks.append(notes.BatchesTooSparse(tuple(sparse)))
    beside = _batches_beside(usable)
    if beside:
        remarks.append(notes.BatchesBeside(beside))

    fitted = []
    for batch, own in usable.items():
        if batch not in beside:
            fitted += own
    fit = fit_curve(fitted)
    ld50 = _ld50(fit, *_span(fitted))
    if len(fit.batches) == 1 and not ld50.is_bound:
        remarks.append(notes.OneBatch((ld50.low, ld50.high) if ld50.low and ld50.high else None))
        ld50 = Figure(ld50.value)
    curve = Curve(cultures, fitted, fit, ld50, None, ())
    gap = _gap_around(curve)
    remarks += _doubts(curve, fit)
    if gap and not ld50.is_bound:
        remarks.append(notes.NoPointOnTheFall(gap))
    slope = None if gap or ld50.is_bound else fit.shape.slope
    return replace(curve, slope=slope, notes=tuple(remarks))


def _span(cultures: Sequence[Culture]) -> tuple[float, float]:
    amounts = [culture.amount for culture in cultures if culture.amount]
    return min(amounts), max(amounts)


def _batches_beside(by_batch: dict[str, list[Culture]]) -> tuple[str, ...]:
    """Those that were not given the doses that matter. They are chosen by their doses, never by their own results."""
    spans = {batch: _span(own) for batch, own in by_batch.items()}
    if len(set(spans.values())) == 1:
        return ()
    pooled = []
    for own in by_batch.values():
        pooled += [Culture("", culture.amount, 1, culture.percent, culture.error) for culture in own]
    ld50 = math.exp(fit_curve(pooled).log_ld50)
    beside = tuple(batch for batch, (lowest, highest) in spans.items() if not lowest <= ld50 <= highest)
    return beside if len(beside) < len(spans) else ()


def _ld50(fit: Fit, lowest: float, highest: float) -> Figure:
    centre = fit.log_ld50
    reach = reach_of_mean(fit.log_ld50s, [fit])
    if centre > math.log(highest):
        return Figure(low=_bound(fit, highest, -1))
    if centre < math.log(lowest):
        return Figure(high=_bound(fit, lowest, 1))
    low = math.exp(centre - reach.below) if math.isfinite(reach.below) else None
    high = math.exp(centre + reach.above) if math.isfinite(reach.above) else None
    if low is None or high is None:
        return Figure(None, low, high)
    return Figure(math.exp(centre), low, high)


def _bound(fit: Fit, edge: float, inwards: int) -> float | None:
    """The last amount tested, or as far inside it as the LD50 could still lie.

    How far beyond the edge a batch lies is a guess, so for their spread all such batches stand at the edge.
    """
    depths = (inwards * (fit.log_ld50s - math.log(edge))).clip(0)
    noise = fit.noise.above if inwards > 0 else fit.noise.below
    shared = fit.shared.above if inwards > 0 else fit.shared.below
    by_measurement = inwards * (fit.log_ld50 - math.log(edge)) + math.hypot(noise, NOISE.model_share**0.5 * shared)
    depth = max(by_measurement, depths.mean() + spread_of_batches(depths))
    if not math.isfinite(depth):
        return None
    return edge * math.exp(inwards * depth)


def _is_steep(fit: Fit, amounts: Sequence[float]) -> np.ndarray:
    survival = fit.shape.survival(np.log(amounts) - fit.log_ld50)
    return (survival > fit.shape.plateau + STEEP_PART[0]) & (survival < STEEP_PART[1])


def _neighbours(curve: Curve, fit: Fit) -> tuple[float, float]:
    """The fitted amounts next below and above the LD50."""
    amounts = {culture.amount for culture in curve.fitted}
    below = [amount for amount in amounts if amount and math.log(amount) <= fit.log_ld50]
    above = [amount for amount in amounts if amount and math.log(amount) > fit.log_ld50]
    return max(below, default=0.0), min(above, default=math.inf)


def _gap_around(curve: Curve) -> tuple[float, float] | None:
    """None if the curve was measured on its way down, or nearly so."""
    assert curve.fit is not None
    fit = curve.fit
    for culture in curve.fitted:
        share = (culture.percent or 0) / 100 / max(fit.tops[fit.batches.index(culture.batch)], 1e-9)
        if culture.amount and fit.shape.plateau + STEEP_PART[0] / 2 < share < STEEP_PART[1]:
            return None
    return _neighbours(curve, fit)


def _doubts(curve: Curve, fit: Fit) -> list[notes.CurveNote]:
    doubts: list[notes.CurveNote] = []
    below, above = _neighbours(curve, fit)
    missing = [culture.amount for culture in curve.cultures if culture.percent is None and culture.amount]
    bending = []
    for amount, is_steep in zip(missing, _is_steep(fit, missing), strict=True):
        if is_steep or below <= amount <= above:
            bending.append(amount)
    if bending:
        doubts.append(notes.MissingWhereItBends(tuple(sorted(set(bending))), len(bending)))
    with_untreated = {culture.batch for culture in curve.fitted if not culture.amount}
    assumed = tuple(batch for batch in fit.batches if batch not in with_untreated)
    if assumed:
        doubts.append(notes.UntreatedAssumed(assumed))
    if fit.scatter > POOR_FIT:
        doubts.append(notes.PoorFit())
    return doubts
