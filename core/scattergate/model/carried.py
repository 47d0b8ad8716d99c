"""The parent that a model carries as plain shapes. It needs no FlowKit, and is aligned with the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from scattergate.errors import InputError
from scattergate.files.record import checksum_of
from scattergate.files.sample import Sample
from scattergate.model.card import StoredParent
from scattergate.model.drift import kinds_of
from scattergate.model.parent import Blocks, MaskFunction, Parent, as_parent
from scattergate.model.predictor import Predictor

# 12 MB. A larger file is read twice, so that memory does not grow with it.
_MOST_HELD_VALUES = 3_000_000


@dataclass(frozen=True, eq=False)
class CarriedParent(Parent):
    """`factors` are what a run's channels are multiplied by, to bring them to where the shapes were drawn."""

    record: StoredParent
    factors: Mapping[str, float] = field(default_factory=dict)

    def __call__(self, sample: Sample) -> np.ndarray:
        channels = self.record.channels
        mask = np.empty(sample.event_count, bool)
        for rows, block in sample.blocks(sample.model_columns(channels)):
            mask[rows] = self.holds(block, channels)
        return mask

    def with_blocks(self, sample: Sample, channels: Sequence[str]) -> tuple[np.ndarray, Blocks]:
        """An ordinary file is read only once, if those channels are enough."""
        if not 0 < sample.event_count * len(channels) <= _MOST_HELD_VALUES or set(self.record.channels) - set(channels):
            return super().with_blocks(sample, channels)
        blocks = list(sample.blocks(sample.model_columns(channels)))
        return np.concatenate([self.holds(block, channels) for _, block in blocks]), blocks

    def holds(self, events: np.ndarray, channels: Sequence[str]) -> np.ndarray:
        """For raw events of [n, channels]."""
        by_channel = {}
        for channel in self.record.channels:
            values = events[:, channels.index(channel)].astype(float)
            by_channel[channel] = values * self.factor_of(channel) if self.factors else values
        is_inside = np.ones(len(events), bool)
        with np.errstate(invalid="ignore", over="ignore"):
            for shape in self.record.shapes:
                is_inside &= shape.holds([by_channel[channel] for channel in shape.channels]) != shape.keeps_outside
        return is_inside

    def factor_of(self, channel: str) -> float:
        """A gain moves a detector's area and height alike, so one that the model does not read follows the other."""
        if channel in self.factors:
            return self.factors[channel]
        (kind,) = kinds_of([channel])
        for other, other_kind in zip(self.factors, kinds_of(list(self.factors)), strict=True):
            if other_kind.detector == kind.detector and "W" not in (kind.measure, other_kind.measure):
                return self.factors[other]
        return 1.0

    def aligned(self, factors: Mapping[str, float]) -> Self:
        return replace(self, factors=factors)

    def stored(self, samples: Sequence[Sample]) -> StoredParent:
        return self.record

    @property
    def path(self) -> list[str]:
        return list(self.record.path)

    @property
    def identity(self) -> str:
        return checksum_of(self.record.gatingml.encode())


def carried_parent(model: Predictor) -> CarriedParent | None:
    stored = model.card.parent
    if stored is None or not stored.shapes:
        return None
    return CarriedParent(stored, model.factors)


def parent_for(model: Predictor, given: Parent | MaskFunction | str | None) -> Parent:
    """What a caller passed for a model's parent. None means the one that it was trained in."""
    if given is not None or model.card.parent is None:
        return as_parent(given)
    carried = carried_parent(model)
    if carried is None:
        raise InputError(
            f"This model was trained inside the parent {model.card.parent}, and reports on that population. Pass "
            "parent=scattergate_flowkit.stored_parent(model), or parent=scattergate_flowkit.drawn_gate(file, name)."
        )
    return carried
