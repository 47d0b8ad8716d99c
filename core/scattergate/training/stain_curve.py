"""Fitting the line from mean probability to a stain's live share, and its interval from held-out events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from scattergate.model.curve import Curve
from scattergate.model.viability import Scope, Target
from scattergate.training.tuning import STAIN_CURVE

KNOTS = np.linspace(0, 1, 201)
"""The mean live probabilities at which a curve is stored."""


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
