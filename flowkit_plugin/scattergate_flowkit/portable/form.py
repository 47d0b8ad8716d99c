"""The portable form: polygons on real scatter channels, joined by Boolean gates, that mimic a model's gate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scattergate.files.sample import Sample
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.insertion import unused_prefix
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import ROOT, Node, Tree
from scattergate_flowkit.portable.branches import Branch, split_count
from scattergate_flowkit.portable.copies import GateCopy, fitting_and_scoring
from scattergate_flowkit.portable.mimic import fit_mimic
from scattergate_flowkit.portable.polygons import Drawing, LogAxes
from scattergate_flowkit.portable.settings import SAMPLING


@dataclass(frozen=True)
class Portable(GateCopy):
    """A `tree` of lines that copies a gate, and the `axes` on which they are straight."""

    tree: Branch
    axes: LogAxes

    @classmethod
    def fit(cls, gate: ScatterGate, samples: Sequence[tuple[Sample, np.ndarray]]) -> Self:
        """Fits the form to at most half of each sample's events, and scores it on others.

        Args:
            gate: The gate to copy.
            samples: Each with the mask of the gate's parent.
        """
        rng = np.random.default_rng(0)
        events, scoring = fitting_and_scoring(gate, samples, rng)
        axes = LogAxes.around(events)
        points = _filled_out(axes.points(events), rng)
        tree = fit_mimic(points.clip(0, 1), gate.members(axes.raw(points)))
        return cls(tree, axes).scored(gate, scoring)

    @property
    def polygons(self) -> int:
        """A tree without splits needs one too."""
        return max(1, split_count(self.tree))

    def _alone(self, gate: ScatterGate) -> tuple[Tree, GatePath]:
        path = (*ROOT, gate.gate_name)
        return self.replacing(Tree((Node(path, gate),)), path), path

    def replacing(self, tree: Tree, path: GatePath) -> Tree:
        """A hierarchy with a Boolean gate in the place of ours, and its polygons beside it.

        Args:
            tree: A hierarchy that has the gate which was copied.
            path: Where that gate is.
        """
        gate = next(node.gate for node in tree.nodes if node.path == path)
        drawing = Drawing(self.tree, self.axes, gate.get_dimension_ids(), path, unused_prefix(tree, path[-1]))
        nodes = [drawing.union if node.path == path else node for node in tree.nodes]
        remarks = {**tree.remarks, path: f"Portable form: {self} {gate.remark}".strip()}
        return replace(tree.with_nodes(drawing.parts + nodes), remarks=remarks)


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
