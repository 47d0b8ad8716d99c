"""Which gates several of a workspace's samples have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flowkit import gates

from scattergate_flowkit.hierarchy.gating import gate_channels
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import Tree, references
from scattergate_flowkit.hierarchy.unread import UnreadGate
from scattergate_flowkit.reasons import DiffersBySample


def have_the_same_gates(trees: Sequence[Tree]) -> bool:
    """Whether hierarchies from a workspace have the same populations, each with the same gate."""
    first = _definitions(trees[0])
    return all(_definitions(tree) == first for tree in trees[1:])


def is_interchangeable(tree: Tree, other: Tree) -> bool:
    """Whether two hierarchies from a workspace gate alike, and would also be written alike."""
    if tree.populations() != other.populations():
        return False
    if list(tree.transforms) != list(other.transforms) or list(tree.matrices) != list(other.matrices):
        return False
    if any(isinstance(node.gate, UnreadGate) for node in tree.nodes):
        return False
    return have_the_same_gates([tree, other])


def shared_gates(trees: Sequence[Tree]) -> Tree:
    """The first of some hierarchies from a workspace, with each gate that another one has differently as unread."""
    first = trees[0]
    definitions = _definitions(first)
    differing = {}
    for tree in trees[1:]:
        for path, definition in _definitions(tree).items():
            if definitions.get(path, definition) != definition:
                channels = gate_channels(first.gates_by_path[path], first)
                differing[path] = UnreadGate(path[-1], DiffersBySample(), channels)
    return first.with_gates(differing)


def _definitions(tree: Tree) -> dict[GatePath, list[Any]]:
    return {node.path: _definition(node.gate, tree) for node in tree.nodes}


def _definition(gate: Gate, tree: Tree) -> list[Any]:
    """All that decides a gate's members. FlowKit's gates compare equal only to themselves."""
    if isinstance(gate, UnreadGate):
        return [gate.cause]
    if isinstance(gate, gates.BooleanGate):
        return [gate.type, references(gate)]
    definition = [gate.gate_type, gate.use_complement]
    if isinstance(gate, gates.PolygonGate):
        definition.append(gate.vertices)
    for dimension in gate.dimensions:
        definition += [dimension.id, dimension.min, dimension.max]
        definition.append(_settings(tree.transforms.get(dimension.transformation_ref)))
        definition.append(_settings(tree.matrices.get(dimension.compensation_ref)))
    return definition


def _settings(transform_or_matrix: Any) -> dict[str, Any]:
    if transform_or_matrix is None:
        return {}
    settings: dict[str, Any] = {"kind": type(transform_or_matrix)}
    for name, value in vars(transform_or_matrix).items():
        if not name.startswith("_"):
            settings[name] = np.asarray(value).tolist()
    return settings
