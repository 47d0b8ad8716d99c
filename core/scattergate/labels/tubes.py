"""A sample's events, drawn into memory with their labels."""

from dataclasses import dataclass

import numpy as np

from scattergate.files.entry import Entry
from scattergate.files.sample import Sample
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
    def stain_share(self) -> float | None:
        known = self.labels[self.labels != UNLABELLED]
        return float(np.mean(known == 0)) if len(known) else None


def draw(
    entry: Entry, sample: Sample, mask: np.ndarray, channels: list[str], labels: Labels | None, samples: int
) -> Tube:
    rng = np.random.default_rng(0)
    rows = np.flatnonzero(mask)
    parent_events, most = len(rows), max(_ALL_EVENTS // samples, _FEWEST_PER_SAMPLE)
    if len(rows) > most:
        rows = rows[np.sort(rng.choice(len(rows), most, replace=False))]
    events = sample.take(sample.model_columns(channels), rows)
    order = rng.permutation(np.flatnonzero(np.isfinite(events).all(axis=1)))
    rows = rows[order]
    known = labels.of(sample)[rows] if labels and entry.stained else np.full(len(rows), UNLABELLED, np.int8)
    return Tube(entry, sample, parent_events, rows, events[order], known)
