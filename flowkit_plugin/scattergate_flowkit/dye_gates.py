"""A hierarchy as it would be without its dye, so that our gate can be set against the dye's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import flowkit
import numpy as np
from flowkit import gates

from scattergate.files.channels import bare, scatter
from scattergate_flowkit.hierarchy.gating import gate_channels
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import Tree, references


@dataclass(frozen=True)
class DyeGates:
    """The gates that part live from dead.

    Attributes:
        on_live_side: Those that hold mostly live events. Our gate would take their place.
        on_dead_side: The others. What lies under them is no population of live cells.
    """

    on_live_side: frozenset[GatePath]
    on_dead_side: frozenset[GatePath]


def sort_dye_gates(
    tree: Tree, drawn_on_dye: Collection[GatePath], masks: Mapping[GatePath, np.ndarray], is_live: np.ndarray
) -> DyeGates:
    """Live cells are drawn as often as NOT Dead as they are drawn outright, so the labels tell the sides apart.

    Args:
        tree: The hierarchy.
        drawn_on_dye: The gates that read the dye themselves.
        masks: The members of each population that can be reproduced. A gate that is not among them counts as live.
        is_live: One boolean an event.
    """
    on_dye = set(drawn_on_dye)
    for node in tree.nodes:
        operands = references(node.gate)
        if operands and on_dye.issuperset(operands):
            on_dye.add(node.path)
    dead_side = set()
    for path in on_dye.intersection(masks):
        live_members = np.count_nonzero(masks[path] & is_live)
        if 2 * live_members < np.count_nonzero(masks[path]):
            dead_side.add(path)
    return DyeGates(frozenset(on_dye - dead_side), frozenset(dead_side))


def keeping_everything(name: str, any_channel: str) -> Gate:
    """A gate without bounds."""
    return gates.RectangleGate(name, [flowkit.Dimension(any_channel)])


def has_bounds(gate: Gate | None) -> bool:
    """Whether what is left of a dye's gate still picks out a population, such as the CD3+ of "live CD3+"."""
    if gate is None:
        return False
    return any(dimension.min is not None or dimension.max is not None for dimension in gate.dimensions)


def without_dye(gate: Gate, tree: Tree, dyes: Sequence[str], any_channel: str) -> Gate | None:
    """What is left of a gate without the dye. A gate such as "live CD3+" keeps its bound on the marker.

    Returns:
        None for a shape whose edge on a marker cannot be parted from that on the dye.
    """
    dye_names = set(map(bare, dyes))
    other_dimensions = []
    has_marker = False
    for dimension, channel in zip(gate.dimensions, gate_channels(gate, tree), strict=False):
        if bare(channel) not in dye_names:
            other_dimensions.append(dimension)
            has_marker |= scatter(channel) is None
    if other_dimensions and isinstance(gate, gates.RectangleGate) and not gate.use_complement:
        return gates.RectangleGate(gate.gate_name, other_dimensions)
    if has_marker:
        return None
    # Scatter is the usual second axis of a dye's plot, and a shape drawn there is meant to take in every size.
    return keeping_everything(gate.gate_name, any_channel)
