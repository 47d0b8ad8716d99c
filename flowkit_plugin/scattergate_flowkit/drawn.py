"""A drawn gate as the function from a sample to a mask that core takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import flowkit
import numpy as np

from scattergate import Model
from scattergate.errors import InputError
from scattergate.files.channels import bare
from scattergate.files.output import PathLike
from scattergate.files.sample import Sample
from scattergate.model.card import StoredParent
from scattergate_flowkit.gate_file import GateFile, Hierarchy, gate_file_of, read_gate_file
from scattergate_flowkit.gatingml.markup import parse
from scattergate_flowkit.gatingml.standard import with_channel_names
from scattergate_flowkit.gatingml.write import Writer
from scattergate_flowkit.hierarchy.gating import gate_channels, members
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import ROOT, GateName, Node, Tree, path_text, within


@dataclass(frozen=True, eq=False)
class DrawnGate:
    """One population of a gate file. In a workspace, each sample gets its own gates and compensation."""

    gates: GateFile
    population: GatePath

    @classmethod
    def find(cls, gates: GateFile, name: GateName) -> "DrawnGate":
        everywhere = {node.path: node for hierarchy in gates.hierarchies for node in hierarchy.tree.nodes}
        return cls(gates, Tree(tuple(everywhere.values())).find(name, gates.name))

    def __reduce__(self) -> tuple[Any, ...]:
        # Sending every sample's gates with each sample would cost the square of their number.
        if self.gates.origin and len(self.gates.hierarchies) > 1:
            return _reopened, (self.gates.origin, self.population)
        return DrawnGate, (self.gates, self.population)

    @property
    def path(self) -> list[str]:
        return list(self.population[1:])

    @property
    def parent(self) -> "DrawnGate":
        populations = {ROOT, *self._having[0].tree.populations()}
        above = (self.population[:depth] for depth in range(len(self.population) - 1, 0, -1))
        return DrawnGate(self.gates, next((path for path in above if path in populations), ROOT))

    @property
    def channels(self) -> list[str]:
        """Those of this gate alone, not of its parents."""
        tree = self._having[0].tree
        own = [node for node in tree.nodes if node.path in (self.population, self.population[:-1])]
        return gate_channels(own[-1].gate, tree) if own else []

    @cached_property
    def _having(self) -> list[Hierarchy]:
        return [h for h in self.gates.hierarchies if self.population in (ROOT, *h.tree.populations())]

    @cached_property
    def _is_the_same_for_all(self) -> bool:
        return len({Writer(h.tree.needed_for(self.population)).content for h in self._having}) == 1

    def _tree(self, sample: Sample) -> Tree:
        """A sample that the workspace lacks gets the gates that all its samples share."""
        shared = self.gates.match(sample) is None and self._is_the_same_for_all
        tree = (self._having[0] if shared else self.gates.hierarchy(sample)).tree
        if self.population not in tree.populations():
            raise InputError(
                f"{sample.name} has no gate {path_text(self.population)} in {self.gates.name}. Draw it there."
            )
        return tree

    def __call__(self, sample: Sample) -> np.ndarray:
        tree = Tree(()) if self.population == ROOT else self._tree(sample).needed_for(self.population)
        return members(tree, sample)[self.population]

    def stored(self, samples: Sequence[Sample]) -> StoredParent | None:
        """What a model records of this parent: its gates, unless they differ between the samples."""
        if self.population == ROOT:
            return None
        trees = {id(tree := self._tree(sample)): (tree, sample) for sample in samples}.values()
        texts = {Writer(with_channel_names(t.needed_for(self.population), list(s.channels))).content for t, s in trees}
        return StoredParent(self.path, texts.pop().decode() if len(texts) == 1 else "")

    def below(self, sample: Sample, dyes: Sequence[str], live_gate: "DrawnGate | None" = None) -> dict[str, np.ndarray]:
        """The populations under this one, as if `live_gate`, or else each gate on `dyes`, kept everything."""
        tree, dye_names = self.gates.hierarchy(sample).tree, set(map(bare, dyes))
        skipped = {
            node.path
            for node in tree.nodes
            if within(node.path[:-1], self.population)
            and not hasattr(node.gate, "quadrants")
            and (
                node.path == live_gate.population
                if live_gate
                else dye_names & set(map(bare, gate_channels(node.gate, tree)))
            )
        }
        everything = [flowkit.Dimension(sample.channels[0])]
        nodes = (
            Node(n.path, flowkit.gates.RectangleGate(n.path[-1], everything)) if n.path in skipped else n
            for n in tree.nodes
        )
        masks = members(replace(tree, nodes=tuple(nodes)), sample)
        return {path_text(p): mask for p, mask in masks.items() if within(p[:-1], self.population) and p not in skipped}


@lru_cache(maxsize=2)
def _reopened(origin: tuple[Path, int], population: GatePath) -> DrawnGate:
    gates = read_gate_file(origin[0])
    if gates.origin != origin:
        raise InputError(f"{origin[0]} changed while it was in use. Run the job again.")
    return DrawnGate(gates, population)


def drawn_gate(path: PathLike, name: GateName) -> DrawnGate:
    """A population of a Gating-ML file or a FlowJo workspace, for `parent=` or `live_gate=`."""
    return DrawnGate.find(read_gate_file(path), name)


def stored_parent(model: Model) -> DrawnGate | None:
    """The parent that a model was trained in, rebuilt from the model. None if it was trained on all events."""
    if (stored := model.card.parent) is None:
        return None
    if not stored.gatingml:
        raise InputError(
            f"This model was trained in {stored}, whose gates differ by sample or came from no file, so it does not "
            "hold them. Give them again with --gates."
        )
    name = "The model's parent"
    return DrawnGate.find(gate_file_of(parse(stored.gatingml.encode(), name), name), stored.path)
