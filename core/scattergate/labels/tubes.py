"""A sample's events, drawn into memory with their labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from scattergate.files.entry import Entry
from scattergate.files.output import percent
from scattergate.files.sample import Sample
from scattergate.labels.draws import InParent
from scattergate.labels.source import UNLABELLED, Labels
from scattergate.model.parent import AllEvents, Parent, PopulationPath

# Beyond this, more events change no figure, and the cost of training would grow with them.
_ALL_EVENTS = 1_500_000
_FEWEST_PER_SAMPLE = 2_000
_OUTSIDE_EVENTS = 3_000


@dataclass(frozen=True, eq=False)
class Tube:
    """`events` are finite events of the parent in random order, and `rows` are their places in the sample.

    `outside` are a few events from outside the parent. A tube with labels has the members of its `populations` and
    `scatter_gates`, as its parent gives them.
    """

    entry: Entry
    sample: Sample
    parent_events: int
    rows: np.ndarray
    events: np.ndarray
    labels: np.ndarray
    outside: np.ndarray
    populations: Mapping[PopulationPath, np.ndarray | None] = field(default_factory=dict)
    scatter_gates: Mapping[str, np.ndarray] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.sample.name

    def scaled(self, factors: np.ndarray) -> "Tube":
        return replace(self, events=self.events * factors, outside=self.outside * factors)

    @property
    def stain_percent(self) -> float | None:
        """The share of labelled events that are live."""
        known = self.labels[self.labels != UNLABELLED]
        if not len(known):
            return None
        return percent(np.mean(known == 0))


def draw_tube(
    entry: Entry, source: InParent, parent: Parent, channels: list[str], labels: Labels | None, sample_count: int
) -> Tube:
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
    outside = events[:0] if isinstance(parent, AllEvents) else _outside(source, channels)
    tube = Tube(entry, sample, parent_events, rows, events[order], np.full(len(rows), UNLABELLED, np.int8), outside)
    if labels and entry.stained:
        return _labelled(tube, parent, labels)
    return tube


def _outside(source: InParent, channels: list[str]) -> np.ndarray:
    rows = np.flatnonzero(~source.mask)
    events = source.sample.take(source.sample.model_columns(channels), rows[:: len(rows) // _OUTSIDE_EVENTS + 1])
    return events[np.isfinite(events).all(axis=1)]


def _labelled(tube: Tube, parent: Parent, labels: Labels) -> Tube:
    all_labels = labels.of(tube.sample)
    populations = {}
    for path, members in parent.below(tube.sample, labels.channels, labels.gate, all_labels == 0).items():
        populations[path] = None if members is None else members[tube.rows]
    scatter_gates = {}
    for name, members in parent.scatter_gates(tube.sample).items():
        if not labels.gate or name != labels.gate.name:
            scatter_gates[name] = members[tube.rows]
    return replace(tube, labels=all_labels[tube.rows], populations=populations, scatter_gates=scatter_gates)
