"""The portable form: polygons on real scatter channels, joined by Boolean gates, that mimic a model's gate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import flowkit
import numpy as np
import pandas as pd
from flowkit import gates

from scattergate.errors import InputError
from scattergate.files.sample import MemorySample, Sample
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.gating import members
from scattergate_flowkit.hierarchy.linear_units import Scale, linear_polygon
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import ROOT, Node, Tree, boolean
from scattergate_flowkit.portable.mimic import Branch, fit_mimic

_FIT_EVENTS = 80_000
_SCORED_EVENTS = 20_000
_FEWEST_EVENTS = 200
_PIECES = 48
_SPREAD = 0.75


@dataclass(frozen=True)
class Portable:
    """`tree` reads log axes that run from `low` to `high`. The figures are from events not used to fit it."""

    tree: Branch
    low: np.ndarray
    high: np.ndarray
    agreement: float = 0.0
    largest_shift: float = 0.0
    scored_events: int = 0

    @classmethod
    def fit(cls, gate: ScatterGate, samples: Sequence[tuple[Sample, np.ndarray]]) -> Self:
        """Each sample comes with its parent's mask. Half of its events are kept back for scoring."""
        rng = np.random.default_rng(0)
        fitting, scoring = [], []
        for sample, mask in samples:
            rows = np.flatnonzero(mask)
            share = min(len(rows) // 2, _FIT_EVENTS // len(samples) + 1)
            rows = np.sort(rng.choice(rows, min(len(rows), share + _SCORED_EVENTS), replace=False))
            events = rng.permutation(sample.take(sample.model_columns(gate.model.channels), rows))
            events = events[np.isfinite(events).all(axis=1)]
            fitting.append(events[:share])
            scoring += [events[share:]] if len(events) > share else []
        events = np.concatenate([np.empty((0, len(gate.dimensions)), np.float32), *fitting])
        if len(events) < _FEWEST_EVENTS // 2:
            raise InputError(
                f"The portable form is fitted to events, and needs {_FEWEST_EVENTS} in the parent. Add samples."
            )
        positive = np.where(events > 0, events, np.nan)
        positive[:, np.isnan(positive).all(axis=0)] = 1
        low, high = np.nanpercentile(positive, [0.02, 99.98], axis=0).astype(float) * [[0.8], [1.25]]
        portable = cls(Branch(False), low, high)
        points = _filled_out(portable._scaled(events), rng)
        wanted = gate.members((low * (high / low) ** points).astype(np.float32))
        return replace(portable, tree=fit_mimic(points.clip(0, 1), wanted)).scored(gate, scoring)

    def scored(self, gate: ScatterGate, scoring: Sequence[np.ndarray]) -> Self:
        """On each sample's events, by FlowKit and the polygons as they are written, not by the tree behind them."""
        path = (*ROOT, gate.gate_name)
        drawn = self.replacing(Tree((Node(path, gate),)), path)
        events = np.concatenate(scoring)
        ours = gate.members(events)
        theirs = members(drawn, MemorySample(pd.DataFrame(events, columns=gate.get_dimension_ids())))[path]
        differences = np.split(theirs.astype(int) - ours, np.cumsum([len(part) for part in scoring])[:-1])
        shift = max(abs(float(part.mean())) for part in differences)
        return replace(self, agreement=float(np.mean(ours == theirs)), largest_shift=shift, scored_events=len(events))

    @property
    def polygons(self) -> int:
        return max(1, self.tree.splits)

    def __str__(self) -> str:
        return (
            f"{self.polygons} polygon{'s' * (self.polygons != 1)}, in agreement with the network on "
            f"{self.agreement:.1%} of {self.scored_events:,} events not used in the fit. "
            f"No sample's live percent moves by more than {100 * self.largest_shift:.1f} points."
        )

    def _scale(self, channel: int) -> Scale:
        low, high = self.low[channel], self.high[channel]
        return lambda values: np.log(np.clip(values, low, high) / low) / np.log(high / low)

    def _scaled(self, events: np.ndarray) -> np.ndarray:
        return np.column_stack([self._scale(channel)(values.astype(float)) for channel, values in enumerate(events.T)])

    def replacing(self, tree: Tree, path: GatePath) -> Tree:
        """The hierarchy with a Boolean gate in the place of ours, and its polygons beside it."""
        channels = next(node.gate for node in tree.nodes if node.path == path).get_dimension_ids()
        taken = {step for node in tree.nodes for step in node.path}
        stem = path[-1]
        while any(name.startswith(f"{stem}_part") for name in taken):
            stem += "_"
        helpers: list[Node] = []
        kept: list[GatePath] = []

        def grow(branch: Branch, here: GatePath) -> None:
            if not branch.sides:
                kept.extend([here] * branch.inside)
                return
            name = f"{stem}_part{sum(isinstance(node.gate, gates.PolygonGate) for node in helpers) + 1}"
            dimensions = [flowkit.Dimension(channels[index]) for index in branch.pair]
            vertices = linear_polygon(_half_plane(branch), [self._scale(index) for index in branch.pair], _PIECES)
            helpers.append(Node((*here, name), gates.PolygonGate(name, dimensions, vertices)))
            grow(branch.sides[1], (*here, name))
            if branch.sides[0].sides or branch.sides[0].inside:
                helpers.append(Node((*here, f"{name}_not"), boolean(f"{name}_not", "not", [(*here, name)])))
                grow(branch.sides[0], (*here, f"{name}_not"))

        # A gate that keeps all events or none still needs a polygon to refer to.
        grow(self.tree if self.tree.sides else Branch(False, sides=(self.tree,) * 2), path[:-1])
        union = boolean(path[-1], "or" if kept else "and", kept or [helpers[0].path] * 2)
        union.gate_refs[0]["complement"] = not kept
        nodes = [*helpers, *(Node(path, union) if node.path == path else node for node in tree.nodes)]
        return replace(tree.with_nodes(nodes), remarks={**tree.remarks, path: f"Portable form: {self}"})


def _filled_out(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Few events would let the tree learn them by heart. The network can label any number of points near them."""
    extra = points[rng.integers(len(points), size=max(_FIT_EVENTS - len(points), 0))]
    steps = points[rng.integers(len(points), size=len(extra))] - points[rng.integers(len(points), size=len(extra))]
    return rng.permutation(np.vstack([points, extra + steps * _SPREAD * len(points) ** -0.2]))


def _half_plane(branch: Branch) -> np.ndarray:
    """The part of a square, a little larger than the scaled axes, that a split takes in."""
    corners = np.array([[-0.01, -0.01], [1.01, -0.01], [1.01, 1.01], [-0.01, 1.01]])
    heights = corners @ branch.line[:2] + branch.line[2]
    vertices = []
    for index in range(4):
        before, here = heights[index - 1], heights[index]
        if (before < 0) != (here < 0):
            vertices.append(corners[index - 1] + (corners[index] - corners[index - 1]) * before / (before - here))
        if here >= 0:
            vertices.append(corners[index])
    return np.array(vertices) if len(vertices) > 2 else np.array([[0.5, 0.5], [0.5, 0.6], [0.5, 0.7]])
