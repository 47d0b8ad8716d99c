"""How shapes vary at one viability: the floor, plus what the training tubes show."""

from collections.abc import Sequence

import numpy as np

from scattergate.model.drift import FLOOR, Drift, drifted
from scattergate.model.spacing import spread_over
from scattergate.model.variation import CONTROLS, Variation
from scattergate.training.cultures import Culture, ShapeMeter
from scattergate.training.tuning import VARIATION


def fit_variation(
    cultures: Sequence[Culture], meter: ShapeMeter, channels: Sequence[str], rng: np.random.Generator
) -> Variation:
    examples = spread_over(cultures, VARIATION.example_cultures)
    event = _chance_per_event(examples, meter, rng)
    drift = Drift.of(channels)
    gains = np.sum([_effect_of(direction, examples, meter) for direction in drift.gains], axis=0)
    flow = _effect_of(drift.flow, examples, meter)
    size = _effect_of(drift.size, examples, meter)
    # A few batches cannot show how much of their controls' variation a whole run shares, so it is halved.
    of_controls = _spread_within([_control_shapes(cultures, control) for control in CONTROLS]) / 2
    of_aliquots = _spread_within([culture.shapes for culture in cultures])
    return Variation(
        day=event / FLOOR.day_cells + FLOOR.day_gain**2 * gains + FLOOR.day_flow**2 * flow + of_controls,
        culture=event / FLOOR.culture_cells + FLOOR.culture_size**2 * size + of_controls,
        tube=event / FLOOR.tube_cells + FLOOR.tube_gain**2 * gains + of_aliquots,
        event=event,
        gains=gains,
    )


def mean_controls(cultures: Sequence[Culture]) -> np.ndarray:
    """[CONTROLS, shape]"""
    return np.array([_control_shapes(cultures, control).mean(axis=0) for control in CONTROLS])


def _control_shapes(cultures: Sequence[Culture], control: str) -> np.ndarray:
    return np.array([culture.shape for culture in cultures if culture.control == control])


def _spread_within(groups: Sequence[np.ndarray]) -> np.ndarray:
    """The pooled covariance of rows about the mean of their group. It is zero if no group has two."""
    deviations = np.concatenate([group - group.mean(axis=0) for group in groups])
    return deviations.T @ deviations / max(len(deviations) - len(groups), 1)


def _chance_per_event(cultures: Sequence[Culture], meter: ShapeMeter, rng: np.random.Generator) -> np.ndarray:
    """By the bootstrap. It gives every number of a shape its scale, and their correlations, for any instrument."""
    draws = []
    for culture in cultures:
        rows = rng.integers(len(culture.events), size=(VARIATION.draws // len(cultures), VARIATION.draw_events))
        draws.append(meter.signals.shape(culture.events[rows], meter.p_live(culture.events)[rows]))
    covariance = _spread_within(draws) * VARIATION.draw_events
    return covariance + np.diag(VARIATION.ridge * covariance.diagonal() + VARIATION.least_variance)


def _effect_of(direction: np.ndarray, cultures: Sequence[Culture], meter: ShapeMeter) -> np.ndarray:
    """The covariance that one natural log of drift gives a shape."""
    step = VARIATION.drift_step
    slopes = []
    for culture in cultures:
        events = culture.events[: VARIATION.drift_events]
        raised = meter.shape(drifted(events, step * direction))
        lowered = meter.shape(drifted(events, -step * direction))
        slopes.append((raised - lowered) / (2 * step))
    # The gate answers a drift more strongly in some cultures than in others, and this keeps that spread.
    return np.transpose(slopes) @ slopes / len(slopes)
