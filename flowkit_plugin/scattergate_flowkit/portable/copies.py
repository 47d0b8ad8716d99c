"""What the forms that copy a gate with polygons share: their events, and how they are scored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from scattergate.errors import InputError
from scattergate.files.sample import MemorySample, Sample
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.gating import members
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import Tree
from scattergate_flowkit.portable.settings import SAMPLING


@dataclass(frozen=True, kw_only=True)
class GateCopy(ABC):
    """Polygons that copy a gate, and how well they do on events that were not used to fit them.

    Attributes:
        agreement: The share of scored events on which the polygons and the gate agree.
        largest_shift: The most by which they differ in the share of one sample that they hold.
        scored_events: How many events are behind those figures.
    """

    agreement: float = 0.0
    largest_shift: float = 0.0
    scored_events: int = 0

    @property
    @abstractmethod
    def polygons(self) -> int:
        """How many are written."""

    @abstractmethod
    def _alone(self, gate: ScatterGate) -> tuple[Tree, GatePath]:
        """A hierarchy of nothing but the copy, and the population in it that stands for the gate."""

    def scored(self, gate: ScatterGate, scoring: Sequence[np.ndarray]) -> Self:
        """With new figures, from FlowKit and the polygons as they are written.

        Args:
            gate: The gate that was copied.
            scoring: Each sample's events, as [n, channels] in the order of the model's channels.
        """
        drawn, path = self._alone(gate)
        events = np.concatenate(scoring)
        in_gate = gate.members(events)
        in_polygons = members(drawn, MemorySample(pd.DataFrame(events, columns=gate.get_dimension_ids())))[path]

        gained = in_polygons.astype(int) - in_gate
        sample_ends = np.cumsum([len(sample_events) for sample_events in scoring])
        shifts = [abs(float(part.mean())) for part in np.split(gained, sample_ends[:-1])]
        agreement = float(np.mean(in_gate == in_polygons))
        return replace(self, agreement=agreement, largest_shift=max(shifts), scored_events=len(events))

    def __str__(self) -> str:
        noun = "polygon" if self.polygons == 1 else "polygons"
        return (
            f"{self.polygons} {noun}, in agreement with the network on "
            f"{self.agreement:.1%} of {self.scored_events:,} events not used in the fit. "
            f"No sample's live percent moves by more than {100 * self.largest_shift:.1f} points."
        )


def fitting_and_scoring(
    gate: ScatterGate, samples: Sequence[tuple[Sample, np.ndarray]], rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """At most half of each sample's events, pooled, and for each sample some of the others.

    Args:
        gate: The gate to copy.
        samples: Each with the mask of the gate's parent.
        rng: The source of chance.
    """
    fitting = []
    scoring = []
    for sample, in_parent in samples:
        fit_count = min(int(np.count_nonzero(in_parent)) // 2, SAMPLING.fit_events // len(samples) + 1)
        events = _random_events(gate, sample, in_parent, fit_count + SAMPLING.scored_events, rng)
        fitting.append(events[:fit_count])
        if len(events) > fit_count:
            scoring.append(events[fit_count:])
    if sum(len(events) for events in fitting) < SAMPLING.fewest_events // 2:
        raise InputError(
            f"A form of polygons is fitted to events, and needs {SAMPLING.fewest_events} in the parent. Add samples."
        )
    return np.concatenate(fitting), scoring


def _random_events(
    gate: ScatterGate, sample: Sample, in_parent: np.ndarray, most: int, rng: np.random.Generator
) -> np.ndarray:
    """Finite events from the parent, in random order."""
    rows = np.flatnonzero(in_parent)
    chosen = np.sort(rng.choice(rows, min(len(rows), most), replace=False))
    events = rng.permutation(sample.take(sample.model_columns(gate.model.channels), chosen))
    return events[np.isfinite(events).all(axis=1)]
