"""The portable form: polygons on real scatter channels, joined by Boolean gates, that mimic a model's gate."""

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
from scattergate_flowkit.hierarchy.tree import ROOT, Node, Tree
from scattergate_flowkit.portable.branches import Branch, split_count
from scattergate_flowkit.portable.mimic import fit_mimic
from scattergate_flowkit.portable.polygons import Drawing, LogAxes
from scattergate_flowkit.portable.settings import SAMPLING


@dataclass(frozen=True)
class Portable:
    """A tree of lines that copies a gate, and how well it does on events that were not used to fit it.

    Attributes:
        tree: The lines.
        axes: Those on which they are straight.
        agreement: The share of scored events on which the polygons and the gate agree.
        largest_shift: The most by which they differ in the share of one sample that they hold.
        scored_events: How many events are behind those figures.
    """

    tree: Branch
    axes: LogAxes
    agreement: float = 0.0
    largest_shift: float = 0.0
    scored_events: int = 0

    @classmethod
    def fit(cls, gate: ScatterGate, samples: Sequence[tuple[Sample, np.ndarray]]) -> Self:
        """Fits the form to at most half of each sample's events, and scores it on others.

        Args:
            gate: The gate to copy.
            samples: Each with the mask of the gate's parent.
        """
        rng = np.random.default_rng(0)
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
                f"The portable form is fitted to events, and needs {SAMPLING.fewest_events} in the parent. Add samples."
            )

        events = np.concatenate(fitting)
        axes = LogAxes.around(events)
        points = _filled_out(axes.points(events), rng)
        tree = fit_mimic(points.clip(0, 1), gate.members(axes.raw(points)))
        return cls(tree, axes).scored(gate, scoring)

    def scored(self, gate: ScatterGate, scoring: Sequence[np.ndarray]) -> Self:
        """With new figures, from FlowKit and the polygons as they are written, not from the tree behind them.

        Args:
            gate: The gate that was copied.
            scoring: Each sample's events, as [n, channels] in the order of the model's channels.
        """
        path = (*ROOT, gate.gate_name)
        drawn = self.replacing(Tree((Node(path, gate),)), path)
        events = np.concatenate(scoring)
        in_gate = gate.members(events)
        in_polygons = members(drawn, MemorySample(pd.DataFrame(events, columns=gate.get_dimension_ids())))[path]

        gained = in_polygons.astype(int) - in_gate
        sample_ends = np.cumsum([len(sample_events) for sample_events in scoring])
        shifts = [abs(float(part.mean())) for part in np.split(gained, sample_ends[:-1])]
        agreement = float(np.mean(in_gate == in_polygons))
        return replace(self, agreement=agreement, largest_shift=max(shifts), scored_events=len(events))

    @property
    def polygons(self) -> int:
        """How many are written. A tree without splits needs one too."""
        return max(1, split_count(self.tree))

    def __str__(self) -> str:
        noun = "polygon" if self.polygons == 1 else "polygons"
        return (
            f"{self.polygons} {noun}, in agreement with the network on "
            f"{self.agreement:.1%} of {self.scored_events:,} events not used in the fit. "
            f"No sample's live percent moves by more than {100 * self.largest_shift:.1f} points."
        )

    def replacing(self, tree: Tree, path: GatePath) -> Tree:
        """A hierarchy with a Boolean gate in the place of ours, and its polygons beside it.

        Args:
            tree: A hierarchy that has the gate which was copied.
            path: Where that gate is.
        """
        gate = next(node.gate for node in tree.nodes if node.path == path)
        drawing = Drawing(self.tree, self.axes, gate.get_dimension_ids(), path, _unused_prefix(tree, path[-1]))
        nodes = [drawing.union if node.path == path else node for node in tree.nodes]
        remarks = {**tree.remarks, path: f"Portable form: {self}"}
        return replace(tree.with_nodes(drawing.parts + nodes), remarks=remarks)


def _random_events(
    gate: ScatterGate, sample: Sample, in_parent: np.ndarray, most: int, rng: np.random.Generator
) -> np.ndarray:
    """Finite events from the parent, in random order."""
    rows = np.flatnonzero(in_parent)
    chosen = np.sort(rng.choice(rows, min(len(rows), most), replace=False))
    events = rng.permutation(sample.take(sample.model_columns(gate.model.channels), chosen))
    return events[np.isfinite(events).all(axis=1)]


def _filled_out(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Few events would let the tree learn them by heart. The network can label any number of points near them."""
    missing = max(SAMPLING.fit_events - len(points), 0)

    def random_points() -> np.ndarray:
        return points[rng.integers(len(points), size=missing)]

    origins = random_points()
    # A difference of two events follows the channels' correlations, and Silverman's rule shortens it as events grow.
    steps = random_points() - random_points()
    made_up = origins + steps * SAMPLING.fill_spread * len(points) ** -0.2
    return rng.permutation(np.vstack([points, made_up]))


def _unused_prefix(tree: Tree, gate_name: str) -> str:
    """For the polygons' names, so that none is a name that the hierarchy has."""
    taken: set[str] = set()
    for node in tree.nodes:
        taken.update(node.path)
    stem = gate_name
    while any(name.startswith(f"{stem}_part") for name in taken):
        stem += "_"
    return f"{stem}_part"
