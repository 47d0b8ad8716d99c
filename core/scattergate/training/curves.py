"""Fitting the viability curve, and its interval from held-out errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit, stdtrit

from scattergate.model.card import MAX_POPULATIONS
from scattergate.model.viability import Curve, Probabilities, Scope, Target
from scattergate.training.tuning import COUNT_CURVE, STAIN_CURVE

KNOTS = np.linspace(0, 1, 201)
"""The mean live probabilities at which a curve is stored."""


@cache
def _candidate_shapes() -> np.ndarray:
    """[shapes, KNOTS]: sigmoids, which suit kill curves, and lines, which suit mixtures."""
    middles, slopes = np.meshgrid(np.linspace(0, 1, 101), np.geomspace(3, 40, 24))
    sigmoids = expit((KNOTS - middles.reshape(-1, 1)) * slopes.reshape(-1, 1))
    # Each line rises from 0 to 1 between two of these levels, at least 8 apart.
    first_levels, last_levels = np.triu_indices(51, 8)
    starts = first_levels[:, None] / 50
    ends = last_levels[:, None] / 50
    lines = np.clip((KNOTS - starts) / (ends - starts), 0, 1)
    return np.vstack([sigmoids, lines])


@dataclass(frozen=True)
class CountFit:
    """A curve at KNOTS, with the relative width of its interval on each side, and the counted means, sorted."""

    value: np.ndarray
    below: np.ndarray
    above: np.ndarray
    counted_means: np.ndarray
    anchors: np.ndarray

    def scaled_error(self, mean_p: float, share: float) -> float:
        """A sample's error, in units of the interval's shape."""
        error = share - np.interp(mean_p, KNOTS, self.value)
        side = self.above if error > 0 else self.below
        return float(error / np.interp(mean_p, KNOTS, side))

    def curve(self, size: float, scope: Scope) -> Curve:
        low = self.value - np.maximum(size * self.below, COUNT_CURVE.least_half_width)
        high = self.value + np.maximum(size * self.above, COUNT_CURVE.least_half_width)
        # Far from any counted sample, all that is known is that the curve runs between its neighbours there.
        to_nearest_count = np.abs(KNOTS[:, None] - self.counted_means).min(axis=1)
        is_far = to_nearest_count > COUNT_CURVE.guide_margin * np.ptp(self.counted_means)
        counts_below = np.searchsorted(self.counted_means, KNOTS[is_far])
        low_of_neighbour_below = np.r_[0, np.interp(self.counted_means, KNOTS, low)]
        high_of_neighbour_above = np.r_[np.interp(self.counted_means, KNOTS, high), 1]
        low[is_far] = low_of_neighbour_below[counts_below]
        high[is_far] = high_of_neighbour_above[counts_below]
        return Curve(
            target=Target.PLATE_COUNT,
            scope=scope,
            value=_stored(self.value),
            low=_stored(np.minimum(low, self.value)),
            high=_stored(np.maximum(high, self.value)),
            anchors=_stored(self.anchors),
        )


def fit_counts(means: np.ndarray, shares: np.ndarray, weights: np.ndarray, top: float, anchors: np.ndarray) -> CountFit:
    """`top` is the share of untreated cells that form colonies, at which the curve levels off."""
    shapes = _candidate_shapes()
    nearest_knots = np.rint(means * (len(KNOTS) - 1)).astype(int)
    errors = (top * shapes[:, nearest_knots] - shares) ** 2 @ weights + 1e-12
    # Curves that fit about equally well are averaged, so that a gap between doses is bridged without a cliff.
    support = (errors.min() / errors) ** len(means)
    value = top * support @ shapes / support.sum()
    noise = np.sqrt(COUNT_CURVE.noise_at_zero**2 + COUNT_CURVE.noise_at_full**2 * value)
    shift = COUNT_CURVE.day_shift * np.ptp(means)
    below = np.hypot(noise, np.interp(KNOTS - shift, KNOTS, value) - value)
    above = np.hypot(noise, np.interp(KNOTS + shift, KNOTS, value) - value)
    return CountFit(value, below, above, np.sort(means), anchors)


def interval_size(errors: np.ndarray, plates: np.ndarray, is_treated: np.ndarray, batches: int) -> float:
    """The multiple of the interval's shape that should cover 90% of new errors. `plates` sums to the plate counts."""

    def size(chosen: np.ndarray, freedom: float) -> float:
        typical_error = np.sqrt(np.average(errors[chosen] ** 2, weights=plates[chosen]))
        return stdtrit(max(freedom, 1), 0.95) * typical_error

    everything = np.ones(len(errors), bool)
    widest = size(everything, plates.sum())
    if is_treated.any():
        # Controls are easy, and must not narrow the interval of the samples that people ask about.
        widest = max(widest, size(is_treated, plates.sum()))
    if batches > 1:
        # The errors of one batch share its day, so many plates cannot make up for few days.
        widest = max(widest, size(everything, batches + 1))
        # But the final model averages over one more day than those that made the errors.
        widest *= np.sqrt((1 + 1 / batches) / (1 + 1 / (batches - 1)))
    return float(widest)


def anchors_of(probabilities: Sequence[np.ndarray]) -> np.ndarray:
    anchors = []
    for p_live in probabilities[:: len(probabilities) // MAX_POPULATIONS + 1]:
        summary = Probabilities.of(p_live)
        anchors.append([summary.mean, *summary.shares])
    return np.array(anchors)


@dataclass(frozen=True)
class LabelledGroup:
    """The events of one fold, with the probabilities of a model that did not see them."""

    is_live: np.ndarray
    p_live: np.ndarray


def stain_curve(groups: Sequence[LabelledGroup], scope: Scope) -> Curve | None:
    """A mixture's mean probability is linear in its live share, so this is a line.

    Its interval comes from how each class's mean varies between the groups. None if scatter says too little.
    """
    live = [group.p_live[group.is_live] for group in groups]
    dead = [group.p_live[~group.is_live] for group in groups]
    all_live = np.concatenate(live)
    all_dead = np.concatenate(dead)
    if not len(all_live) or not len(all_dead):
        return None
    gap = all_live.mean() - all_dead.mean()
    if gap < STAIN_CURVE.least_gap:
        return None
    share = ((KNOTS - all_dead.mean()) / gap).clip(0, 1)
    from_classes = share * _class_margin(live, gap) + (1 - share) * _class_margin(dead, gap)
    half_width = np.hypot(from_classes, STAIN_CURVE.sample_spread)
    low = _stored(share - half_width)
    high = _stored(share + half_width)
    return Curve(Target.STAIN, scope, _stored(share), low, high, anchors=np.empty(0))


def _class_margin(groups: Sequence[np.ndarray], gap: float) -> float:
    """How far a new sample of this class alone may be read from the truth, as a share."""
    means = np.array([p_live.mean() for p_live in groups if len(p_live) >= STAIN_CURVE.fewest_in_group])
    count = len(means)
    if count < 2:
        return STAIN_CURVE.unknown_spread
    variance = ((means - np.concatenate(groups).mean()) ** 2).sum() / (count - 1)
    return stdtrit(count - 1, 0.95) * np.sqrt(variance * (1 + 1 / count)) / gap


def _stored(shares: np.ndarray) -> np.ndarray:
    return shares.clip(0, 1).round(4)
