"""What someone looks at before and after training: the gates and the level that it would find, and single tubes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scattergate.errors import ScattergateError
from scattergate.files.entry import Entry
from scattergate.files.fcs.spillover import compensated
from scattergate.files.sample import Sample
from scattergate.labels.draws import InParent
from scattergate.labels.stain import Dye, Stain, settle
from scattergate.model.carried import CarriedParent
from scattergate.model.parent import Parent
from scattergate.model.predictor import Predictor
from scattergate.model.shapes import PolygonShape
from scattergate.model.spacing import spread_over
from scattergate.stats.metrics import CallScores, call_scores
from scattergate.training.channels import choose_channels
from scattergate.training.experiment import glances
from scattergate.training.found_parent import found_parent
from scattergate.training.opened import Opened

# A level hardly moves with more tubes than these, and someone is waiting for it.
_TUBES_FOR_A_LEVEL = 12


@dataclass(frozen=True)
class Pooled:
    """Some events of every sample that can be read, in the scatter `channels` that all of them have."""

    events: np.ndarray
    channels: list[str]

    @classmethod
    def of(cls, opened: Sequence[Opened]) -> "Pooled":
        channels = choose_channels([item.sample for item in opened], None)
        return cls(np.concatenate([tube.events for tube in glances(list(opened), channels)]), channels)

    def values(self, channel: str) -> np.ndarray:
        return self.events[:, self.channels.index(channel)]

    def found_gates(self) -> dict[str, PolygonShape]:
        """Cells and Singlets as training finds them, by name. There may be none."""
        parent = found_parent(self.events, self.channels)
        if not isinstance(parent, CarriedParent):
            return {}
        shapes = zip(parent.record.path, parent.record.shapes, strict=True)
        return {name: shape for name, shape in shapes if isinstance(shape, PolygonShape)}


def readable(entries: Sequence[Entry]) -> tuple[list[Opened], dict[int, str]]:
    """The samples that open, and by each other entry's position why it does not."""
    opened = []
    causes = {}
    for position, entry in enumerate(entries):
        try:
            opened += [Opened(entry, sample) for sample in entry.open()]
        except ScattergateError as error:
            causes[position] = error.template
    return opened, causes


def preview_stain(opened: Sequence[Opened], parent: Parent, dye: Dye, channels: Sequence[str]) -> Stain:
    """From a few of the stained samples. Raises `InputError` if no level is given and none is found."""
    stained = [item for item in opened if item.entry.stained] or opened
    tubes = []
    for item in spread_over(stained, _TUBES_FOR_A_LEVEL):
        tubes.append(InParent(item.sample, parent(item.sample), item.entry.control == "live"))
    return settle(dye, tubes, channels).stains[0]


def chain_members(polygons: Mapping[str, PolygonShape], events: "Pooled | TubeView") -> list[np.ndarray]:
    """For each polygon, the events that lie in it and in all those before it."""
    masks: list[np.ndarray] = []
    for polygon in polygons.values():
        with np.errstate(invalid="ignore"):
            inside = polygon.holds([events.values(channel) for channel in polygon.channels])
        masks.append(inside & masks[-1] if masks else inside)
    return masks


@dataclass(frozen=True)
class GateCounts:
    """`against_labels` is None for a tube that has none."""

    cells: int
    kept: int
    against_labels: CallScores | None


@dataclass(frozen=True, eq=False)
class TubeView:
    """One sample. What has been read or worked out is kept, so that another threshold or channel is quick."""

    sample: Sample
    parent: Parent
    model: Predictor | None = None
    _values: dict[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def _scatter(self) -> dict[int, np.ndarray]:
        """By position. Reading one channel of a file takes as long as reading all of these."""
        columns = [self.sample.channels.index(name) for name in self.sample.scatter]
        events = np.empty((len(columns), self.sample.event_count), np.float32)
        for rows, block in self.sample.blocks(columns):
            events[:, rows] = block.T
        return dict(zip(columns, events, strict=True))

    def _held(self, channels: Sequence[str]) -> np.ndarray | None:
        """Raw events of [n, channels], or None unless all of these are scatter."""
        columns = self.sample.model_columns(channels)
        if not set(columns) <= set(self._scatter):
            return None
        return np.array([self._scatter[column] for column in columns]).T

    def values(self, channel: str) -> np.ndarray:
        """Of every event. Other channels than scatter are compensated, where the sample's own matrix covers them."""
        column = self.sample.column(channel)
        if column in self._scatter:
            return self._scatter[column]
        if channel not in self._values:
            self._values[channel] = compensated(self.sample, channel)
        return self._values[channel]

    @cached_property
    def in_parent(self) -> np.ndarray:
        if isinstance(self.parent, CarriedParent):
            channels = self.parent.record.channels
            events = self._held(channels)
            if events is not None:
                # Blocks stay in the processor's cache, which is twice as fast.
                blocks = [self.parent.holds(events[rows], channels) for rows in self.sample.block_rows()]
                return np.concatenate([np.empty(0, bool), *blocks])
        return self.parent(self.sample)

    @cached_property
    def p_live(self) -> np.ndarray:
        assert self.model is not None
        events = self._held(self.model.channels)
        return self.model.predict(self.sample if events is None else np.ascontiguousarray(events))

    def is_kept(self, threshold: float) -> np.ndarray:
        return self.p_live >= np.float32(threshold)

    def is_live_by(self, channel: str, level: float) -> np.ndarray:
        return self.values(channel) <= level

    def counts(self, threshold: float, is_live: np.ndarray | None) -> GateCounts:
        cells = self.in_parent & np.isfinite(self.p_live)
        is_kept = self.is_kept(threshold)[cells]
        scores = None if is_live is None else call_scores(is_live[cells], is_kept)
        return GateCounts(len(is_kept), int(np.count_nonzero(is_kept)), scores)
