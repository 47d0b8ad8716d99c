"""Each chosen sample's hierarchy with our gates in it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.files.sample import Sample
from scattergate.model.predictor import Predictor
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.insertion import Insertion
from scattergate_flowkit.hierarchy.tree import Tree
from scattergate_flowkit.portable.chain import Chain
from scattergate_flowkit.portable.form import Portable
from scattergate_flowkit.transfer.choose import Recipient
from scattergate_flowkit.transfer.request import Request


@dataclass(frozen=True)
class NewHierarchy:
    """`whole` is what a workspace gets. `reproducible` lacks the populations that we cannot count or export."""

    whole: Tree
    reproducible: Tree


def new_hierarchies(recipients: Sequence[Recipient], request: Request) -> list[NewHierarchy]:
    """One for each recipient. Those with the same gates and model share one, so that it is exported once.

    Args:
        recipients: The samples that get the gate.
        request: It names the form. Polygons are fitted to all the recipients.
    """
    builder = _Builder(recipients, request)
    built: dict[Hashable, NewHierarchy] = {}
    hierarchies = []
    for recipient in recipients:
        key = (id(recipient.tree), id(recipient.model), recipient.channels, frozenset(recipient.failures))
        if key not in built:
            whole = builder.with_our_gates(recipient)
            built[key] = NewHierarchy(whole, whole.without(map(recipient.plan.move, recipient.failures)))
        hierarchies.append(built[key])
    return hierarchies


class _Builder:
    """It fits polygons once for each model and class."""

    def __init__(self, recipients: Sequence[Recipient], request: Request) -> None:
        self._recipients = recipients
        self._request = request
        self._fitted: dict[tuple[int, str], Portable | Chain] = {}

    def with_our_gates(self, recipient: Recipient) -> Tree:
        tree = self._with_gate(recipient.tree, recipient.plan, recipient, "live")
        for cell_class in _further_classes(recipient.model):
            plan = Insertion.plan(
                tree,
                recipient.plan.parent,
                cell_class.capitalize(),
                adopt=False,
                replaced=None,
                steps=recipient.plan.steps,
            )
            tree = self._with_gate(tree, plan, recipient, cell_class)
        return tree

    def _with_gate(self, tree: Tree, plan: Insertion, recipient: Recipient, cell_class: str) -> Tree:
        gate = ScatterGate(plan.path[-1], recipient.model, cell_class, recipient.channels)
        if not self._request.portable:
            return plan.apply(tree, gate)
        key = (id(recipient.model), cell_class)
        if key not in self._fitted:
            self._fitted[key] = self._fit(gate)
        fitted = self._fitted[key]
        if isinstance(fitted, Chain):
            return fitted.inserted(tree, plan, gate)
        return fitted.replacing(plan.apply(tree, gate), plan.path)

    def _fit(self, gate: ScatterGate) -> Portable | Chain:
        parents = [_in_parent(recipient) for recipient in self._recipients if recipient.model is gate.model]
        if self._request.polygons:
            return Chain.fit(gate, parents, self._request.polygons)
        return Portable.fit(gate, parents)


def _further_classes(model: Predictor) -> list[str]:
    """With two classes, what is not live needs no gate."""
    if len(model.classes) <= 2:
        return []
    return [name for name in model.classes if name != "live"]


def _in_parent(recipient: Recipient) -> tuple[Sample, np.ndarray]:
    parent = recipient.plan.parent
    masks = recipient.gating.members(recipient.tree.needed_for(parent))
    return recipient.sample, masks[parent]
