"""From a sample's events to what it brings to its run."""

from dataclasses import replace

import msgspec
import numpy as np

from scattergate.model.curve import Curve, MeanProbability
from scattergate.model.distribution import medians
from scattergate.model.drift import FLOOR, Drift, drifted
from scattergate.model.landmarks import Landmarks
from scattergate.model.predictor import Predictor
from scattergate.model.viability import Evidence, Shape, Target

# The same events are gated with and without a drift, so few show its effect.
_DRIFTED_EVENTS = 1_000


def counts_plates(model: Predictor) -> bool:
    """Whether the model's viability stands for plate counts."""
    return model.card.viability is not None and model.card.viability.target is Target.PLATE_COUNT


def for_plate_counts(model: Predictor) -> Predictor:
    """Aligning removes the day but adds the reference's own variation, so it is left out where the run allows."""
    if model.alignment and not model.alignment.sets_gains:
        return replace(model, alignment=None)
    return model


def count_evidence(model: Predictor, events: np.ndarray) -> Evidence | None:
    """None unless the model counts plates. `events` are raw and finite, and at least `LIMITS.fewest_events`."""
    estimator = model.card.viability
    if not isinstance(estimator, Curve | Landmarks) or not counts_plates(model):
        return None
    model = for_plate_counts(model)
    p_live = model.predict(events)
    if isinstance(estimator, Curve):
        estimate = estimator.estimate(_on_any_day(model, events, p_live))
        return msgspec.structs.replace(estimate, misfit_as_live=_misfit_of_medians(model, events))
    return Shape(estimator.signals.shape(model.aligned(events), p_live).tolist(), len(events))


def fits_estimator(evidence: Evidence | None, model: Predictor) -> bool:
    """For evidence that was read from a file."""
    if not isinstance(evidence, Shape):
        return True
    estimator = model.card.viability
    return isinstance(estimator, Landmarks) and len(evidence.values) == estimator.signals.shape_size


def _on_any_day(model: Predictor, events: np.ndarray, p_live: np.ndarray) -> MeanProbability:
    """A curve's own interval knows only the days of its training. This adds the floor under a day's effect."""
    some_events = events[:: len(events) // _DRIFTED_EVENTS + 1]
    unchanged = model.predict(some_events).mean()
    variance = 0.0
    for change in Drift.of(model.channels).at_floor():
        variance += (model.predict(drifted(some_events, change)).mean() - unchanged) ** 2
    for cells in FLOOR.day_cells, FLOOR.culture_cells, FLOOR.tube_cells, len(events):
        variance += p_live.var() / cells
    if model.alignment:
        variance *= 2  # The reference varies as much, and passes that on to every tube.
    return MeanProbability(float(p_live.mean()), float(variance) ** 0.5)


def _misfit_of_medians(model: Predictor, events: np.ndarray) -> float:
    """Of its live controls, a model with a curve records only the medians."""
    known = model.card.distribution
    if known is None:
        return 0.0
    changes = Drift.of(model.channels).at_floor()
    covariance = changes.T @ changes + FLOOR.day_gain**2 * np.eye(len(model.channels))
    offsets = np.log(medians(model.aligned(events)) / known.untreated[0])
    return float(offsets @ np.linalg.solve(covariance, offsets) / len(offsets))
