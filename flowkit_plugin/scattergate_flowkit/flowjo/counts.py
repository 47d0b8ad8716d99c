"""Evaluating a hierarchy, and holding each population against the count that FlowJo recorded for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from flowkit import gates

from scattergate.files.sample import Sample
from scattergate.reason import Reason
from scattergate_flowkit.flowjo.allowance import ALLOWANCE
from scattergate_flowkit.hierarchy.gating import Gating, members, missing_channel
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import ROOT, Node, Tree, references
from scattergate_flowkit.hierarchy.unread import UnreadGate
from scattergate_flowkit.reasons import CountDiffers, MissingChannel


@dataclass(frozen=True)
class Hierarchy:
    """One sample's gates. From a workspace, they come with FlowJo's counts and each shape's `Shape.variants`."""

    tree: Tree
    flowjo_counts: Mapping[GatePath, int] = field(default_factory=dict)
    variants: Mapping[GatePath, tuple[Gate, ...]] = field(default_factory=dict)

    def needed_for(self, *paths: GatePath) -> Self:
        """Only the gates on which these populations depend."""
        return replace(self, tree=self.tree.needed_for(*paths))


@dataclass(frozen=True)
class Reproduction:
    """`masks` holds each population that can be trusted. The others are the `failures`, and all that depend on them.

    `gating` gates the same sample quickly once the hierarchy has been changed.
    """

    masks: dict[GatePath, np.ndarray]
    failures: dict[GatePath, Reason]
    gating: Gating

    def failures_after_replacing(self, replaced: set[GatePath], tree: Tree) -> dict[GatePath, Reason]:
        """The failures that remain once other gates stand in for those at `replaced`, by their paths in `tree`.

        Where a count was wrong, the fault may lie in a scale or a matrix that the gates under it share. Their own
        counts could not be checked, so they stay in doubt.
        """
        remaining = {}
        for path, cause in self.failures.items():
            if path not in replaced:
                remaining[path] = cause
            elif isinstance(cause, CountDiffers):
                for dependent in tree.dependencies.successors(path):
                    remaining.setdefault(dependent, cause)
        return remaining


def reproduce(hierarchy: Hierarchy, sample: Sample) -> Reproduction:
    """Evaluates every gate that can be evaluated, and keeps the populations that FlowJo's counts do not contradict.

    Args:
        hierarchy: The gates. Any counts in it must be this sample's.
        sample: The events.
    """
    failures = _unusable_gates(hierarchy.tree, sample)
    tree = hierarchy.tree.without(failures)
    gating = Gating(sample)
    masks = gating.members(tree)
    bounds = _Bounds(hierarchy, sample)
    disputes: dict[GatePath, Reason] = {}
    for path, mask in masks.items():
        if path not in hierarchy.flowjo_counts or path in tree.depending_on(disputes):
            continue
        ours = int(np.count_nonzero(mask))
        flowjos = hierarchy.flowjo_counts[path]
        is_close = abs(ours - flowjos) <= ALLOWANCE.share_of_count * flowjos
        if not is_close and not bounds.of(path).allow(flowjos):
            disputes[path] = CountDiffers(ours, flowjos)
    doubted = tree.depending_on(disputes)
    trusted = {path: mask for path, mask in masks.items() if path not in doubted}
    return Reproduction(trusted, failures | disputes, gating)


def _unusable_gates(tree: Tree, sample: Sample) -> dict[GatePath, Reason]:
    unusable: dict[GatePath, Reason] = {}
    for path, gate, _ in tree.nodes:
        if isinstance(gate, UnreadGate):
            unusable[path] = gate.cause
            continue
        channel = missing_channel(gate, tree, sample)
        if channel is not None:
            unusable[path] = MissingChannel(channel)
    return unusable


@dataclass(frozen=True)
class _Membership:
    """The events that FlowJo must have counted in a population, and those that it may have."""

    certain: np.ndarray
    possible: np.ndarray

    def allow(self, count: int) -> bool:
        return bool(np.count_nonzero(self.certain) <= count <= np.count_nonzero(self.possible))


class _Bounds:
    """Works out memberships only when they are asked for, since each reads the events again."""

    def __init__(self, hierarchy: Hierarchy, sample: Sample) -> None:
        self._hierarchy = hierarchy
        self._sample = sample
        everything = np.ones(sample.event_count, bool)
        self._known: dict[GatePath, _Membership] = {ROOT: _Membership(everything, everything)}

    def of(self, path: GatePath) -> _Membership:
        if path not in self._known:
            gate = self._hierarchy.tree.gates_by_path[path]
            if isinstance(gate, gates.BooleanGate):
                in_gate = self._of_boolean(gate)
            else:
                in_gate = self._of_shape([gate, *self._hierarchy.variants[path]])
            in_parent = self.of(path[:-1])
            self._known[path] = _Membership(in_gate.certain & in_parent.certain, in_gate.possible & in_parent.possible)
        return self._known[path]

    def _of_boolean(self, gate: gates.BooleanGate) -> _Membership:
        operands = [self.of(path) for path in references(gate)]
        if gate.type == "not":
            return _Membership(certain=~operands[0].possible, possible=~operands[0].certain)
        combine = np.all if gate.type == "and" else np.any
        certain = combine([operand.certain for operand in operands], axis=0)
        possible = combine([operand.possible for operand in operands], axis=0)
        return _Membership(certain, possible)

    def _of_shape(self, variants: list[Gate]) -> _Membership:
        nodes = [Node((*ROOT, str(position)), gate) for position, gate in enumerate(variants)]
        masks = members(self._hierarchy.tree.with_nodes(nodes), self._sample)
        inside = [masks[node.path] for node in nodes]
        return _Membership(certain=np.all(inside, axis=0), possible=np.any(inside, axis=0))
