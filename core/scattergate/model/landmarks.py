"""Viability against plate counts: each landmark's count is weighed by how well it explains a sample's shape."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from scattergate.model.signals import Signals
from scattergate.model.variation import CONTROLS, ControlOffset, Variation
from scattergate.model.viability import NORMAL_90, Estimate, Scope, Shape, Target

MOST_LANDMARKS = 2_000
# Student's t with few degrees of freedom: a tube that is far from every landmark favours none of them much.
_FREEDOM = 4
# The numbers of a shape are less independent than any covariance says, so their evidence is discounted.
_TRUST = 0.7
# Counts are weighed as square roots of shares, on which one plate's noise is the same at every level.
_ROOTS = np.linspace(0, 1, 201)
# That noise is logistic, with the 90% interval of a normal distribution. This is its scale for a deviation of 1.
_LOGISTIC_SCALE = NORMAL_90 / 2.944
_NEGLIGIBLE_WEIGHT = 1e-4
# With this added to a count of two to four numbers, chance takes their misfit past 2 as rarely as a whole shape's.
_SLACK_FOR_FEW_NUMBERS = 5
# More events than this make a shape no surer, beside the differences between tubes.
_PLENTY_OF_EVENTS = 4_096


class Landmarks(Struct, frozen=True, eq=False, tag="landmarks", tag_field="kind"):
    """The shapes that samples can have: counted cultures, points between them, and their mixtures with killed cells.

    shapes:          [landmarks, shape], on an average day.
    roots:           the square root of each one's count, as a share.
    doubts:          the standard deviation of that root, where it lies between counts.
    weights:         how often a sample is expected to be each.
    likeness:        [landmarks, CONTROLS]: how much of a control's culture effect each shares.
    controls:        [CONTROLS, shape], on an average day.
    untreated_share: the count of the live controls.
    count_noise:     the standard deviation of the root of a low plate count, at a given shape.
    """

    target: Target
    scope: Scope
    signals: Signals
    variation: Variation
    shapes: np.ndarray
    roots: np.ndarray
    doubts: np.ndarray
    weights: np.ndarray
    likeness: np.ndarray
    controls: np.ndarray
    untreated_share: Annotated[float, Meta(ge=0, le=1)]
    count_noise: Annotated[float, Meta(gt=0, le=1)]

    def __post_init__(self) -> None:
        count = self.roots.size
        size = self.signals.shape_size
        is_whole = (
            0 < count <= MOST_LANDMARKS
            and self.roots.shape == self.doubts.shape == self.weights.shape == (count,)
            and self.shapes.shape == (count, size)
            and self.likeness.shape == (count, len(CONTROLS))
            and self.controls.shape == (len(CONTROLS), size)
            and self.weights.min() > 0
            and self.likeness.min() >= 0
            and self.likeness.sum(axis=1).max() <= 1
            and self.variation.is_whole(size)
        )
        if not is_whole:
            raise ValueError("the landmarks have the wrong shape")


def count_variance(share: np.ndarray | float) -> np.ndarray | float:
    """That of a count's root, against a low count's. A high one also carries the noise of the control's plate."""
    return 1 + share


class _Expected(Struct, frozen=True, eq=False):
    """Each landmark in one run: what whitens a tube's shape about it, its own shape whitened, and its log spread."""

    whitening: np.ndarray
    whitened: np.ndarray
    log_spread: np.ndarray


class Reader:
    """Reads the tubes of one run.

    Args:
        landmarks: The model's.
        controls: The shapes of the run's controls, by their kind.
        unknown_gains: Whether the shapes are of events that a reference has aligned.
    """

    def __init__(self, landmarks: Landmarks, controls: Mapping[str, Sequence[Shape]], unknown_gains: bool) -> None:
        self._landmarks = landmarks
        self._variation = landmarks.variation.with_unknown_gains() if unknown_gains else landmarks.variation
        self._controls = [self._offset(kind, shapes) for kind, shapes in controls.items() if shapes]
        self._expected_by_events: dict[int, _Expected] = {}

    def read(self, shape: Shape) -> Estimate:
        expected = self._expected(shape.events)
        offsets = expected.whitening @ np.array(shape.values) - expected.whitened
        distances = np.einsum("ij,ij->i", offsets, offsets)
        size = len(shape.values)
        log_likelihood = -(_FREEDOM + size) / 2 * np.log1p(distances / _FREEDOM) - expected.log_spread
        weights = self._landmarks.weights * np.exp(_TRUST * (log_likelihood - log_likelihood.max()))
        low, median, high = self._counts_at([0.05, 0.5, 0.95], weights / weights.sum())
        return Estimate(median, low, high, float(distances.min() / size), self.misfit_as("live", shape))

    def misfit_as(self, control: str, shape: Shape) -> float:
        """Like `Estimate.misfit`, but against the training controls of this kind alone."""
        offset = self._offset(control, [shape]).offset
        covariance = self._variation.total(shape.events)
        of_shape = offset @ np.linalg.solve(covariance, offset) / len(offset)
        # Cells of another size would be lost among the many numbers that do not depend on size.
        signals = len(self._landmarks.signals.columns)
        of_size = offset[:signals] @ np.linalg.solve(covariance[:signals, :signals], offset[:signals])
        return float(max(of_shape, of_size / (signals + _SLACK_FOR_FEW_NUMBERS)))

    def _offset(self, control: str, shapes: Sequence[Shape]) -> ControlOffset:
        """Several controls count as one good tube, since they may be of several cultures or times."""
        mean_shape = np.mean([shape.values for shape in shapes], axis=0)
        in_training = self._landmarks.controls[CONTROLS.index(control)]
        return ControlOffset(control, mean_shape - in_training, min(shape.events for shape in shapes))

    def _expected(self, events: int) -> _Expected:
        # Rounded down to a power of two, so that a run's tubes share the work.
        events = min(1 << (events.bit_length() - 1), _PLENTY_OF_EVENTS)
        if events not in self._expected_by_events:
            offsets, covariances = self._variation.given(self._controls, self._landmarks.likeness, events)
            factors = np.linalg.cholesky(covariances)
            log_spread = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
            whitening = np.linalg.inv(factors)
            whitened = whitening @ (self._landmarks.shapes + offsets)[..., None]
            self._expected_by_events[events] = _Expected(whitening, whitened[..., 0], log_spread)
        return self._expected_by_events[events]

    def _counts_at(self, quantiles: list[float], weights: np.ndarray) -> list[float]:
        """As shares, of the count that a plate would give."""
        landmarks = self._landmarks
        matters = weights > _NEGLIGIBLE_WEIGHT
        roots = landmarks.roots[matters]
        noise = landmarks.count_noise * np.sqrt(count_variance(roots**2))
        scales = _LOGISTIC_SCALE * np.hypot(landmarks.doubts[matters], noise)
        deviations = (_ROOTS - roots[:, None]) / scales[:, None]
        logistic = (1 + np.tanh(deviations / 2)) / 2
        cumulative = weights[matters] @ logistic / weights[matters].sum()
        return np.square(np.interp(quantiles, cumulative, _ROOTS)).tolist()
