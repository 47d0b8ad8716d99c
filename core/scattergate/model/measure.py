"""One pass over a sample's events."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from scattergate.files.sample import Sample
from scattergate.model.curve import MeanProbability
from scattergate.model.parent import Parent
from scattergate.model.predictor import Predictor

# Enough for shares that are good to a hundredth, which is all that the checks need.
_KEPT_EVENTS = 5_000


class Measurement(Struct, frozen=True, eq=False):
    """Counts cover the whole parent. `events` (raw) and `p_live` are an evenly spaced few thousand of its events."""

    parent_events: int
    not_finite: int
    class_counts: np.ndarray
    mean_p: float
    events: np.ndarray
    p_live: np.ndarray

    def mean_probability(self) -> MeanProbability:
        return MeanProbability(self.mean_p, float(self.p_live.std() / self.parent_events**0.5))


class _Block(Struct, frozen=True, eq=False):
    """Some events. `rows` are the finite ones in the parent, and `kept_rows` those of them that are kept."""

    events: np.ndarray
    rows: np.ndarray
    kept_rows: np.ndarray


def measure(model: Predictor, sample: Sample, parent: Parent) -> Measurement:
    columns = sample.model_columns(model.channels)
    in_parent = parent(sample)
    class_counts = np.zeros(len(model.classes), int)
    sum_p = 0.0
    kept_events = [np.empty((0, len(columns)), np.float32)]
    kept_p = [np.empty(0, np.float32)]
    for block in _blocks(sample, columns, in_parent):
        p_live, counts = _gate_block(model, block.events, block.rows)
        class_counts += counts
        sum_p += float(p_live[block.rows].sum())
        kept_events.append(block.events[block.kept_rows])
        kept_p.append(p_live[block.kept_rows])
    parent_events = int(class_counts.sum())
    return Measurement(
        parent_events=parent_events,
        not_finite=int(np.count_nonzero(in_parent)) - parent_events,
        class_counts=class_counts,
        mean_p=sum_p / max(parent_events, 1),
        events=np.concatenate(kept_events),
        p_live=np.concatenate(kept_p),
    )


def spread_of_events(sample: Sample, channels: Sequence[str], parent: Parent) -> np.ndarray:
    """The `events` of a measurement, without the cost of gating the sample."""
    columns = sample.model_columns(channels)
    kept_events = [np.empty((0, len(columns)), np.float32)]
    for block in _blocks(sample, columns, parent(sample)):
        kept_events.append(block.events[block.kept_rows])
    return np.concatenate(kept_events)


def _blocks(sample: Sample, columns: Sequence[int], in_parent: np.ndarray) -> Iterator[_Block]:
    # An odd stride does not fall in step with events that alternate.
    stride = max(1, int(np.count_nonzero(in_parent)) // _KEPT_EVENTS) | 1
    rows_so_far = 0
    for span, events in sample.blocks(columns):
        rows = _finite_rows(events, in_parent[span])
        yield _Block(events, rows, rows[-rows_so_far % stride :: stride])
        rows_so_far += len(rows)


def _finite_rows(block: np.ndarray, in_parent: np.ndarray) -> np.ndarray:
    finite = np.isfinite(block)
    if finite.all():  # Ten times faster than asking row by row.
        return np.flatnonzero(in_parent)
    return np.flatnonzero(in_parent & finite.all(axis=1))


def _gate_block(model: Predictor, block: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every event's live probability, and how many of `rows` are in each class."""
    if len(model.classes) > 2:
        p_class = model.predict_classes(block)
        return p_class[:, 0], np.bincount(model.calls(p_class[rows]), minlength=len(model.classes))
    p_live = model.predict(block)
    live = np.count_nonzero(p_live[rows] >= model.threshold)
    return p_live, np.array([live, len(rows) - live])
