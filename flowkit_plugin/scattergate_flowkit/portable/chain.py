"""The form for a sorter: a few polygons with few corners, each inside the one before."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import flowkit
import numpy as np
from flowkit import gates

from scattergate.files.sample import Sample
from scattergate.stats.polygons.fit import best_chain
from scattergate.stats.polygons.shape import Polygon
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.insertion import Insertion
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import ROOT, Tree
from scattergate_flowkit.portable.copies import GateCopy, fitting_and_scoring
from scattergate_flowkit.portable.settings import SAMPLING

# A fifth polygon gains next to nothing.
MOST_POLYGONS = 4


@dataclass(frozen=True)
class Chain(GateCopy):
    """`links` are the polygons from the top down."""

    links: Sequence[Polygon]

    @classmethod
    def fit(cls, gate: ScatterGate, samples: Sequence[tuple[Sample, np.ndarray]], length: int) -> Self:
        """Fits the chain to at most half of each sample's events, and scores it on others.

        Args:
            gate: The gate to copy.
            samples: Each with the mask of the gate's parent.
            length: The number of polygons.
        """
        rng = np.random.default_rng(0)
        fitting, scoring = fitting_and_scoring(gate, samples, rng)
        events = rng.permutation(fitting)[: SAMPLING.chain_events]
        return cls(best_chain(events, _gains(gate, events), length)).scored(gate, scoring)

    @property
    def polygons(self) -> int:
        return len(self.links)

    def inserted(self, tree: Tree, plan: Insertion, gate: ScatterGate) -> Tree:
        """The hierarchy with the chain in the place of our gate.

        Args:
            tree: The hierarchy before the change.
            plan: It has a step for each polygon but the last, which takes the gate's name.
            gate: The gate that was copied, which names the channels.
        """
        channels = gate.get_dimension_ids()
        drawn = []
        for name, link in zip(plan.path[len(plan.parent) :], self.links, strict=True):
            dimensions = [flowkit.Dimension(channels[position]) for position in link.pair]
            drawn.append(gates.PolygonGate(name, dimensions, link.vertices))
        return replace(
            plan.apply(tree, *drawn), remarks={**tree.remarks, plan.path: f"Chain of {self} {gate.remark}".strip()}
        )

    def _alone(self, gate: ScatterGate) -> tuple[Tree, GatePath]:
        plan = Insertion.plan(Tree(()), ROOT, gate.gate_name, adopt=False, replaced=None, steps=self.polygons - 1)
        return self.inserted(Tree(()), plan, gate), plan.path


def _gains(gate: ScatterGate, events: np.ndarray) -> np.ndarray:
    """A few polygons cannot follow the whole gate. They lose least where they depart from it in its doubts."""
    if gate.cell_class == "live":
        return gate.model.predict(events) - gate.model.threshold
    return np.where(gate.members(events), 1.0, -1.0)
