"""One pass over a sample's events."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from scattergate.files.sample import Sample
from scattergate.model.curve import MeanProbability
from scattergate.model.parent import Blocks, Parent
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
    """Some events. `rows` are the finite ones in the parent, and `kept` picks those of them that are kept."""

    events: np.ndarray
    rows: np.ndarray
    kept: slice

    def kept_events(self) -> np.ndarray:
        return self.events.take(self.rows[self.kept], axis=0)


def measure(model: Predictor, sample: Sample, parent: Parent) -> Measurement:
    columns = sample.model_columns(model.channels)
    in_parent, blocks = parent.with_blocks(sample, model.channels)
    class_counts = np.zeros(len(model.classes), int)
    sum_p = 0.0
    kept_events = [np.empty((0, len(columns)), np.float32)]
    kept_p = [np.empty(0, np.float32)]
    for block in _blocks(blocks, in_parent):
        p_live, counts = _gate_block(model, block.events, block.rows)
        class_counts += counts
        sum_p += float(p_live.sum())
        kept_events.append(block.kept_events())
        kept_p.append(p_live[block.kept])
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
    in_parent, blocks = parent.with_blocks(sample, channels)
    for block in _blocks(blocks, in_parent):
        kept_events.append(block.kept_events())
    return np.concatenate(kept_events)


def _blocks(blocks: Blocks, in_parent: np.ndarray) -> Iterator[_Block]:
    # An odd stride does not fall in step with events that alternate.
    stride = max(1, int(np.count_nonzero(in_parent)) // _KEPT_EVENTS) | 1
    rows_so_far = 0
    for span, events in blocks:
        rows = _finite_rows(events, in_parent[span])
        yield _Block(events, rows, slice(-rows_so_far % stride, None, stride))
        rows_so_far += len(rows)


def _finite_rows(block: np.ndarray, in_parent: np.ndarray) -> np.ndarray:
    finite = np.isfinite(block)
    if finite.all():  # Ten times faster than asking row by row.
        return np.flatnonzero(in_parent)
    return np.flatnonzero(in_parent & finite.all(axis=1))


def _gate_block(model: Predictor, block: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The live probability of each of `rows`, and how many of them are in each class."""
    if len(model.classes) > 2:
        p_class = model.predict_classes(block).take(rows, axis=0)
        return p_class[:, 0], np.bincount(model.calls(p_class), minlength=len(model.classes))
    p_live = model.predict(block).take(rows)
    live = np.count_nonzero(p_live >= model.threshold)
    return p_live, np.array([live, len(rows) - live])
