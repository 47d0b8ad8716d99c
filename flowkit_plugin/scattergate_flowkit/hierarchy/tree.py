"""A gating hierarchy as a value, which can be searched, cut and re-parented."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import flowkit
import networkx
from flowkit import gates

from scattergate.errors import InputError, did_you_mean, listed
from scattergate.model.parent import Parent
from scattergate_flowkit.hierarchy import private
from scattergate_flowkit.hierarchy.private import Gate, GatePath

ROOT = ("root",)
GateName = str | Sequence[str] | Parent | None
"""A name, the end of a path such as "Cells/Singlets", or a whole path as a list of names. None is all events."""
Move = Callable[[GatePath], GatePath]
"""From a population's path to its new one."""

_MOST_GATES_LISTED = 30


class Node(NamedTuple):
    """A gate in its place. `custom` holds the gate's sample-specific forms."""

    path: GatePath
    gate: Gate
    custom: Mapping[str, Gate] = {}

    def populations(self) -> list[GatePath]:
        """A quadrant gate is no population; its quadrants are."""
        if isinstance(self.gate, gates.QuadrantGate):
            return [(*self.path, quadrant) for quadrant in self.gate.quadrants]
        return [self.path]


def path_text(path: GatePath) -> str:
    """A path as users read and type it, such as Cells/Singlets."""
    return "/".join(path[1:]) or "root"


def name_text(name: GateName) -> str:
    """A name, a list of names or a drawn gate, as users type it."""
    if isinstance(name, str):
        return name
    if isinstance(name, Parent):
        return name.name
    return "/".join(name or ())


def within(path: GatePath, ancestor: GatePath) -> bool:
    """Whether a population is `ancestor` or lies under it."""
    return path[: len(ancestor)] == ancestor


def references(gate: Gate) -> list[GatePath]:
    """The populations that a Boolean gate combines. Other gates have none."""
    if not isinstance(gate, gates.BooleanGate):
        return []
    return [(*reference["path"], reference["ref"]) for reference in gate.gate_refs]


def boolean(name: str, operator: str, paths: Iterable[GatePath]) -> gates.BooleanGate:
    """A Boolean gate.

    Args:
        name: The gate's name.
        operator: "and", "or" or "not".
        paths: The populations that it combines.
    """
    operands = [{"ref": path[-1], "path": path[:-1], "complement": False} for path in paths]
    return gates.BooleanGate(name, operator, operands)


@dataclass(frozen=True)
class Tree:
    """Each node comes after its parent. `remarks` are written into exports, by gate."""

    nodes: tuple[Node, ...]
    transforms: Mapping[str, Any] = field(default_factory=dict)
    matrices: Mapping[str, Any] = field(default_factory=dict)
    remarks: Mapping[GatePath, str] = field(default_factory=dict)

    @classmethod
    def of(cls, strategy: flowkit.GatingStrategy) -> Self:
        """The hierarchy of a FlowKit strategy."""
        nodes = tuple(Node(path, gate, custom) for path, gate, custom in private.walk(strategy))
        return cls(nodes, dict(strategy.transformations), dict(strategy.comp_matrices))

    def strategy(self) -> flowkit.GatingStrategy:
        """A new FlowKit strategy with this hierarchy."""
        strategy = flowkit.GatingStrategy()
        strategy.transformations = dict(self.transforms)
        strategy.comp_matrices = dict(self.matrices)
        private.plant(strategy, self.nodes)
        return strategy

    def for_sample(self, sample_id: str | None) -> Self:
        """Each gate in the form that it has for one sample."""
        nodes = [Node(node.path, node.custom.get(sample_id or "", node.gate)) for node in self.nodes]
        return replace(self, nodes=tuple(nodes))

    @cached_property
    def gates_by_path(self) -> dict[GatePath, Gate]:
        """A quadrant has no entry of its own."""
        return {node.path: node.gate for node in self.nodes}

    @cached_property
    def dependencies(self) -> networkx.DiGraph:
        """An edge leads from each population to those that are made from it."""
        graph = networkx.DiGraph()
        graph.add_node(ROOT)
        for node in self.nodes:
            graph.add_edge(node.path[:-1], node.path)
            for operand in references(node.gate):
                graph.add_edge(operand, node.path)
            for population in node.populations():
                graph.add_edge(population[:-1], population)
        return graph

    @cached_property
    def in_order_of_need(self) -> list[Node]:
        """Each node after its parent, and a Boolean gate after those that it combines."""
        nodes_by_path = {node.path: node for node in self.nodes}
        return [nodes_by_path[path] for path in networkx.topological_sort(self.dependencies) if path in nodes_by_path]

    def populations(self) -> list[GatePath]:
        """Every population but the root."""
        paths = []
        for node in self.nodes:
            paths += node.populations()
        return paths

    def matches(self, name: GateName) -> list[GatePath]:
        """The populations that a name, or the end of a path, could mean. A path from `root/` or `/` is whole."""
        text = name if isinstance(name, str) else f"/{name_text(name)}"
        wanted = text.removeprefix("/").removeprefix("root/")
        if wanted in ("root", ""):
            return [ROOT]
        candidates = [path for path in self.populations() if wanted in _endings(path)]
        exact = [path for path in candidates if path_text(path) == wanted]
        is_whole_path = wanted != text
        if is_whole_path and exact:
            return exact
        return candidates

    def find(self, name: GateName, where: str = "The hierarchy") -> GatePath:
        """The one population that a name means.

        Args:
            name: As for `matches`.
            where: What an error calls this hierarchy.
        """
        candidates = self.matches(name)
        shown = name_text(name)
        if len(candidates) > 1:
            choices = listed("/".join(path) for path in candidates)
            raise InputError(
                f'{where} has {len(candidates)} gates named "{shown}", so the name is ambiguous. '
                f"Give one of these paths: {choices}."
            )
        if not candidates:
            suggestion = did_you_mean(shown, [path[-1] for path in self.populations()])
            raise InputError(f'{where} has no gate "{shown}".{suggestion} Use one of its gates: {self.listing()}.')
        return candidates[0]

    def listing(self) -> str:
        """The populations, for a message."""
        return listed(map(path_text, self.populations()), _MOST_GATES_LISTED) or "none"

    def name_for(self, stored_path: Sequence[str]) -> GateName:
        """What a path from another hierarchy is called here: the whole path, or else its longest end that is here."""
        if (*ROOT, *stored_path) in self.dependencies:
            return stored_path
        for ending in _endings((*ROOT, *stored_path)):
            if self.matches(ending):
                return ending
        return stored_path

    def needed_for(self, *paths: GatePath) -> Self:
        """Only the gates on which these populations depend."""
        needed = _reached(self.dependencies.reverse(copy=False), paths)
        return replace(self, nodes=tuple(node for node in self.nodes if node.path in needed))

    def depending_on(self, paths: Iterable[GatePath]) -> set[GatePath]:
        """These gates, the populations under them, and the Boolean gates made from any of those."""
        return _reached(self.dependencies, paths)

    def without(self, paths: Iterable[GatePath]) -> Self:
        """Only the gates that do not depend on these."""
        dropped = self.depending_on(paths)
        if not dropped:
            return self
        return replace(self, nodes=tuple(node for node in self.nodes if node.path not in dropped))

    def with_gates(self, substitutes: Mapping[GatePath, Gate]) -> Self:
        """The same hierarchy, with other gates at some of its paths."""
        nodes = [node._replace(gate=substitutes.get(node.path, node.gate)) for node in self.nodes]
        return replace(self, nodes=tuple(nodes))

    def moved(self, move: Move) -> Self:
        """Every gate at its new path, and every Boolean gate following those that it refers to."""
        nodes = []
        for path, gate, custom in self.nodes:
            moved_custom = {sample_id: _moved_gate(form, path, move) for sample_id, form in custom.items()}
            nodes.append(Node(move(path), _moved_gate(gate, path, move), moved_custom))
        return replace(self, nodes=tuple(nodes))

    def with_nodes(self, nodes: Iterable[Node]) -> Self:
        """In an order in which each comes after its parent, and siblings keep theirs."""
        return replace(self, nodes=tuple(sorted(nodes, key=lambda node: len(node.path))))


def _endings(path: GatePath) -> list[str]:
    """From the whole path down to the last name alone."""
    return ["/".join(path[start:]) for start in range(1, len(path))]


def _reached(graph: networkx.DiGraph, starts: Iterable[GatePath]) -> set[GatePath]:
    reached = set()
    for layer in networkx.bfs_layers(graph, [path for path in starts if path in graph]):
        reached.update(layer)
    return reached


def _moved_gate(gate: Gate, path: GatePath, move: Move) -> Gate:
    """A plain shape that keeps its name stays the same object, by which `Gating` knows it."""
    if move(path)[-1] == gate.gate_name and not isinstance(gate, gates.BooleanGate | gates.QuadrantGate):
        return gate
    moved = copy.copy(gate)
    moved.gate_name = move(path)[-1]
    if isinstance(gate, gates.BooleanGate):
        moved.gate_refs = []
        for reference, operand in zip(gate.gate_refs, references(gate), strict=True):
            target = move(operand)
            moved.gate_refs.append(reference | {"ref": target[-1], "path": target[:-1]})
    if isinstance(gate, gates.QuadrantGate):
        moved.quadrants = {}
        for name, quadrant in gate.quadrants.items():
            renamed = copy.copy(quadrant)
            renamed.id = move((*path, name))[-1]
            moved.quadrants[renamed.id] = renamed
    return moved
