"""A gating hierarchy as a value, which can be searched, cut and re-parented."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import flowkit
from flowkit import gates

from scattergate.errors import InputError, listed
from scattergate_flowkit.hierarchy import private
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.private import Gate, GatePath

ROOT = ("root",)
GateName = str | Sequence[str] | None


class Node(NamedTuple):
    """`custom` holds the gate's sample-specific forms."""

    path: GatePath
    gate: Gate
    custom: Mapping[str, Gate] = {}


def path_text(path: GatePath) -> str:
    return "/".join(path[1:]) or "root"


def within(path: GatePath, ancestor: GatePath) -> bool:
    return path[: len(ancestor)] == ancestor


def references(gate: Gate) -> list[GatePath]:
    return [(*ref["path"], ref["ref"]) for ref in gate.gate_refs] if isinstance(gate, gates.BooleanGate) else []


def boolean(name: str, operator: str, paths: Iterable[GatePath]) -> gates.BooleanGate:
    return gates.BooleanGate(
        name, operator, [{"ref": path[-1], "path": path[:-1], "complement": False} for path in paths]
    )


@dataclass(frozen=True)
class Tree:
    """Each node comes after its parent. `remarks` are written into exports, by gate."""

    nodes: tuple[Node, ...]
    transforms: Mapping[str, Any] = field(default_factory=dict)
    matrices: Mapping[str, Any] = field(default_factory=dict)
    remarks: Mapping[GatePath, str] = field(default_factory=dict)

    @classmethod
    def of(cls, strategy: flowkit.GatingStrategy) -> Self:
        nodes = tuple(Node(*parts) for parts in private.walk(strategy))
        return cls(nodes, dict(strategy.transformations), dict(strategy.comp_matrices))

    def strategy(self) -> flowkit.GatingStrategy:
        strategy = flowkit.GatingStrategy()
        strategy.transformations, strategy.comp_matrices = dict(self.transforms), dict(self.matrices)
        private.plant(strategy, self.nodes)
        return strategy

    def for_sample(self, sample_id: str | None) -> Self:
        return replace(self, nodes=tuple(Node(n.path, n.custom.get(sample_id or "", n.gate)) for n in self.nodes))

    def populations(self) -> list[GatePath]:
        """A quadrant gate is no population; its quadrants are."""
        return [
            path
            for node in self.nodes
            for path in (
                [(*node.path, q) for q in node.gate.quadrants]
                if isinstance(node.gate, gates.QuadrantGate)
                else [node.path]
            )
        ]

    def matches(self, name: GateName) -> list[GatePath]:
        """The populations that a name, or the end of a path, could mean. A path from `root/` or `/` is whole."""
        text = name if isinstance(name, str) else "/".join(("", *name)) if name else "root"
        whole = text.removeprefix("/").removeprefix("root/")
        if whole in ("root", ""):
            return [ROOT]
        if whole != text and (exact := [path for path in self.populations() if path_text(path) == whole]):
            return exact
        return [
            path for path in self.populations() if any("/".join(path[start:]) == whole for start in range(1, len(path)))
        ]

    def find(self, name: GateName, where: str = "The hierarchy") -> GatePath:
        found = self.matches(name)
        if len(found) > 1:
            raise InputError(
                f'{where} has {len(found)} gates named "{name}", so the name is ambiguous. '
                f"Give one of these paths: {listed('/'.join(path) for path in found)}."
            )
        if not found:
            known = listed(map(path_text, self.populations()), 30) or "none"
            raise InputError(f'{where} has no gate "{name}". Use one of its gates: {known}.')
        return found[0]

    def needed_for(self, *paths: GatePath) -> Self:
        """Only the gates on which these populations depend."""
        by_path = {node.path: node for node in self.nodes}
        wanted, queue = set(), list(paths)
        while queue:
            if len(path := queue.pop()) > 1 and path not in wanted:
                wanted.add(path)
                queue += [path[:-1], *(references(by_path[path].gate) if path in by_path else ())]
        return replace(self, nodes=tuple(node for node in self.nodes if node.path in wanted))

    def moved(self, move: Callable[[GatePath], GatePath]) -> Self:
        """Every gate at its new path, and every Boolean gate following those that it refers to."""

        def follow(gate: Gate, path: GatePath) -> Gate:
            gate = copy.copy(gate)
            gate.gate_name = move(path)[-1]
            if isinstance(gate, gates.BooleanGate):
                targets = zip(gate.gate_refs, map(move, references(gate)), strict=True)
                gate.gate_refs = [ref | {"ref": target[-1], "path": target[:-1]} for ref, target in targets]
            if isinstance(gate, gates.QuadrantGate):
                gate.quadrants = {move((*path, name))[-1]: copy.copy(part) for name, part in gate.quadrants.items()}
                for name, part in gate.quadrants.items():
                    part.id = name
            return gate

        nodes = (
            Node(move(path), follow(gate, path), {sample: follow(own, path) for sample, own in custom.items()})
            for path, gate, custom in self.nodes
        )
        return replace(self, nodes=tuple(nodes))

    def with_nodes(self, nodes: Iterable[Node]) -> Self:
        """In an order in which each comes after its parent, and siblings keep theirs."""
        return replace(self, nodes=tuple(sorted(nodes, key=lambda node: len(node.path))))


@dataclass(frozen=True)
class Insertion:
    """A new gate at `path`. `adopted` siblings, and the children of the `replaced` gate, move under it."""

    path: GatePath
    adopted: frozenset[GatePath]
    replaced: GatePath | None

    @classmethod
    def plan(cls, tree: Tree, parent: GatePath, name: str, adopt: bool, replaced: GatePath | None) -> Self:
        if not name.strip() or name in (".", "..", "root") or "/" in name or not name.isprintable():
            raise InputError(f'"{name}" cannot name a gate: FlowKit and FlowJo read "/" as a path. Try "Live".')
        if replaced and (within(parent, replaced) or replaced not in {node.path for node in tree.nodes}):
            raise InputError(f"{path_text(replaced)} is a quadrant, or holds the parent, so it cannot be replaced.")
        # The gates of a model's other classes stay beside the live one.
        siblings = [n.path for n in tree.nodes if n.path[:-1] == parent and not isinstance(n.gate, ScatterGate)]
        plan = cls((*parent, name), frozenset(siblings if adopt else ()) - {replaced}, replaced)
        seen = {plan.path}
        for path in (plan.move(node.path) for node in tree.nodes if node.path != replaced):
            if path in seen:
                raise InputError(
                    f"There would be two gates at {path_text(path)}. Choose another name, or replace that gate."
                )
            seen.add(path)
        return plan

    def move(self, path: GatePath) -> GatePath:
        if self.replaced and within(path, self.replaced):
            return (*self.path, *path[len(self.replaced) :])
        depth = len(self.path)
        return (*self.path, *path[depth - 1 :]) if path[:depth] in self.adopted else path

    def apply(self, tree: Tree, gate: Gate) -> Tree:
        kept = replace(tree, nodes=tuple(node for node in tree.nodes if node.path != self.replaced))
        return tree.with_nodes([*kept.moved(self.move).nodes, Node(self.path, gate)])

    def affected_outside(self, tree: Tree) -> list[GatePath]:
        """Boolean gates that stay where they are, but refer to a gate that moves."""

        def moves(path: GatePath) -> bool:
            return path == self.replaced or self.move(path) != path

        return [node.path for node in tree.nodes if not moves(node.path) and any(map(moves, references(node.gate)))]
