"""Where a new gate goes in a hierarchy, and which gates move to make room for it."""

from dataclasses import dataclass, replace
from typing import Self

from scattergate.errors import InputError
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import Node, Tree, path_text, references, within


@dataclass(frozen=True)
class Insertion:
    """A new gate at `path`. `adopted` siblings, and the children of the `replaced` gate, move under it.

    `steps` is the number of further new gates that lead down to it from its parent.
    """

    path: GatePath
    adopted: frozenset[GatePath]
    replaced: GatePath | None
    steps: int = 0

    @classmethod
    def plan(
        cls, tree: Tree, parent: GatePath, name: str, adopt: bool, replaced: GatePath | None, steps: int = 0
    ) -> Self:
        """An insertion that is known to fit.

        Args:
            tree: The hierarchy before the change.
            parent: The population that the gate goes under.
            name: The new gate's name.
            adopt: Whether the parent's children move under the gate.
            replaced: A gate to remove.
            steps: How many further new gates stand between the parent and the gate.
        """
        if not name.strip() or name in (".", "..", "root") or "/" in name or not name.isprintable():
            raise InputError(f'"{name}" cannot name a gate: FlowKit and FlowJo read "/" as a path. Try "Live".')
        if replaced and (within(parent, replaced) or replaced not in tree.gates_by_path):
            raise InputError(f"{path_text(replaced)} is a quadrant, or holds the parent, so it cannot be replaced.")
        adopted = set()
        if adopt:
            # The gates of a model's other classes stay beside the live one.
            drawn = [node.path for node in tree.nodes if not isinstance(node.gate, ScatterGate)]
            adopted = {path for path in drawn if path[:-1] == parent and path != replaced}
        step_names = [f"{unused_prefix(tree, name)}{number}" for number in range(1, steps + 1)]
        plan = cls((*parent, *step_names, name), frozenset(adopted), replaced, steps)
        plan._require_distinct_paths(tree)
        return plan

    def _require_distinct_paths(self, tree: Tree) -> None:
        taken = {self.path}
        for node in tree.nodes:
            if node.path == self.replaced:
                continue
            path = self.move(node.path)
            if path in taken:
                raise InputError(
                    f"There would be two gates at {path_text(path)}. Choose another name, or replace that gate."
                )
            taken.add(path)

    @property
    def parent(self) -> GatePath:
        """The population that the new gate goes under."""
        return self.path[: -1 - self.steps]

    def move(self, path: GatePath) -> GatePath:
        """A population's path after the change. That of the replaced gate becomes the new gate's."""
        if self.replaced and within(path, self.replaced):
            return (*self.path, *path[len(self.replaced) :])
        if path[: len(self.parent) + 1] in self.adopted:
            return (*self.path, *path[len(self.parent) :])
        return path

    def apply(self, tree: Tree, *new_gates: Gate) -> Tree:
        """The hierarchy after the change. `new_gates` are those of the steps, and then the gate itself."""
        kept = replace(tree, nodes=tuple(node for node in tree.nodes if node.path != self.replaced))
        nodes = list(kept.moved(self.move).nodes)
        for depth, gate in enumerate(new_gates, len(self.parent) + 1):
            nodes.append(Node(self.path[:depth], gate))
        return tree.with_nodes(nodes)

    def affected_outside(self, tree: Tree) -> list[GatePath]:
        """Boolean gates that stay where they are, but refer to a gate that moves."""
        staying = [node for node in tree.nodes if not self._changes(node.path)]
        return [node.path for node in staying if any(map(self._changes, references(node.gate)))]

    def _changes(self, path: GatePath) -> bool:
        return path == self.replaced or self.move(path) != path


def unused_prefix(tree: Tree, gate_name: str) -> str:
    """For the numbered parts of a gate, so that none has a name that the hierarchy has."""
    taken: set[str] = set()
    for node in tree.nodes:
        taken.update(node.path)
    stem = gate_name
    while any(name.startswith(f"{stem}_part") for name in taken):
        stem += "_"
    return f"{stem}_part"
