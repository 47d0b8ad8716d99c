"""A sample's events, drawn into memory with their labels."""

from dataclasses import dataclass, replace

import numpy as np

from scattergate.files.entry import Entry
from scattergate.files.output import percent
from scattergate.files.sample import Sample
from scattergate.labels.draws import InParent
from scattergate.labels.source import UNLABELLED, Labels

# Beyond this, more events change no figure, and the cost of training would grow with them.
_ALL_EVENTS = 1_500_000
_FEWEST_PER_SAMPLE = 2_000


@dataclass(frozen=True, eq=False)
class Tube:
    """`events` are finite events of the parent in random order, and `rows` are their places in the sample."""

    entry: Entry
    sample: Sample
    parent_events: int
    rows: np.ndarray
    events: np.ndarray
    labels: np.ndarray

    @property
    def name(self) -> str:
        return self.sample.name

    @property
    def stain_percent(self) -> float | None:
        """The share of labelled events that are live."""
        known = self.labels[self.labels != UNLABELLED]
        if not len(known):
            return None
        return percent(np.mean(known == 0))


def draw_tube(entry: Entry, source: InParent, channels: list[str], labels: Labels | None, sample_count: int) -> Tube:
    """One of `sample_count` tubes that are held in memory together. One that gives no labels counts as unstained."""
    sample = source.sample
    if labels and sample in labels.left_out:
        entry = replace(entry, stained=False)
    rng = np.random.default_rng(0)
    rows = np.flatnonzero(source.mask)
    parent_events = len(rows)
    most = max(_ALL_EVENTS // sample_count, _FEWEST_PER_SAMPLE)
    if parent_events > most:
        rows = rows[np.sort(rng.choice(parent_events, most, replace=False))]
    events = sample.take(sample.model_columns(channels), rows)
    order = rng.permutation(np.flatnonzero(np.isfinite(events).all(axis=1)))
    rows = rows[order]
    event_labels = np.full(len(rows), UNLABELLED, np.int8)
    if labels and entry.stained:
        event_labels = labels.of(sample)[rows]
    return Tube(entry, sample, parent_events, rows, events[order], event_labels)
