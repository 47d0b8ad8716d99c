"""The XML of a new population, in the form in which FlowJo writes its own.

Other readers of workspaces, and FlowJo 11's import, are reported to fail on a population without a whole `Graph`, on a
gate in one dimension, and on an AND or OR gate with one operand.
"""

import copy
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import flowkit
import numpy as np
from flowkit import gates
from lxml import etree

from scattergate.errors import InputError
from scattergate_flowkit.flowjo.axes import Axes, Axis
from scattergate_flowkit.gatingml.markup import GATING, Element, add_channel, add_vertices, child
from scattergate_flowkit.gatingml.standard import range_gate
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import Tree, boolean, path_text, references

# A range leaves out its maximum, and a probability can be 1.
_ABOVE_EVERY_PROBABILITY = 1.05
# The places where an edge may be cut, and how many pieces one gets that is as long as an axis.
_ALONG_EDGE = np.linspace(0, 1, 1000, endpoint=False)
_PIECES_AN_AXIS = 64

_GRAPH = {"smoothing": "0", "backColor": "#ffffff", "foreColor": "#000000", "type": "Pseudocolor", "fast": "1"}
_GRAPH_SETTINGS = {
    "level": "5%",
    "smoothingHighResolution": "1",
    "contourHighResolution": "1",
    "histogramSmoothingCount": "0",
    "graphResolution": "256",
    "showOutliers": "0",
    "drawLargeDots": "0",
    "dotsToDraw": "8000",
    "tint": "le.chartfill.tinted.40",
    "lineWeight": "le.lineweight.normal",
    "lineStyle": "le.linestyle.solid",
}
_GRAPH_ENVIRONMENT = {
    "showGrid": "0",
    "showAxes": "tnlTNL",
    "showGates": "1",
    "showFreqOnPlots": "1",
    "showGateNameOnPlots": "1",
    "showMedians": "0",
    "showUncomped": "0",
    "addEventParam": "0",
    "lastYAxisName": "",
}
_TEXT = {"font": "SansSerif", "style": "plain", "color": "#000000", "background": "#00ffffff", "just": "left"}
_TEXT_SIZES = {"Labels": "11", "LayoutGates": "11", "Numbers": "9", "Legend": "9"}
_SHAPE = {
    "eventsInside": "1",
    "annoOffsetX": "0",
    "annoOffsetY": "0",
    "tint": "#000000",
    "isTinted": "0",
    "lineWeight": "Normal",
    "userDefined": "1",
}
_RECTANGLE = {"percentX": "0", "percentY": "0"}
_POLYGON = {"quadId": "-1", "gateResolution": "256"}


@dataclass(frozen=True)
class Plot:
    """How a sample's new populations are shown.

    `channels` are the two that a population opens on. `second_axis` is the other side of our gate's rectangle: a range
    in FlowJo's units that holds every event.
    """

    channels: tuple[str, str]
    second_axis: flowkit.Dimension


class NodeWriter:
    """Makes populations whose gates have ids that the workspace does not use yet."""

    def __init__(self, root: Element) -> None:
        used = {gate.get(f"{GATING}id") for gate in root.iter("Gate")}
        every_id = (f"ID{number}" for number in itertools.count(1))
        self._ids = (gate_id for gate_id in every_id if gate_id not in used)

    def population(self, holder: Element, path: GatePath, tree: Tree, axes: Axes, plot: Plot) -> Element:
        """Adds a population, and returns it.

        Args:
            holder: The `Subpopulations` element of its parent.
            path: Its place in `tree`.
            tree: The sample's new hierarchy.
            axes: The sample's, which give FlowJo's units.
            plot: How it is shown.
        """
        gate = _without_lone_operand(path, tree)
        tag = f"{gate.type.title()}Node" if isinstance(gate, gates.BooleanGate) else "Population"
        remark = gate.remark if isinstance(gate, ScatterGate) else tree.remarks.get(path, "")
        node = child(holder, tag, name=path[-1], annotation=remark, owningGroup="", expanded="1", sortPriority="10")
        _add_graph(node, plot.channels)
        if isinstance(gate, gates.BooleanGate):
            dependents = child(node, "Dependents")
            for operand in references(gate):
                child(dependents, "Dependent", name=path_text(operand))
            return node
        wrapper = child(node, "Gate", GATING, id=next(self._ids))
        if isinstance(gate, ScatterGate):
            _add_rectangle(wrapper, gate, plot.second_axis)
        else:
            _add_polygon(wrapper, gate, axes)
        return node

    def mirror(self, not_node: Element, operand: Element) -> None:
        """FlowJo keeps in a NOT gate a copy of the shape that it negates. This makes that copy the operand's."""
        for stale in not_node.findall("Gate"):
            not_node.remove(stale)
        shape = operand.find("Gate")
        if shape is not None:
            mirrored = copy.deepcopy(shape)
            mirrored.set(f"{GATING}id", next(self._ids))
            not_node.find("Dependents").addprevious(mirrored)


def _without_lone_operand(path: GatePath, tree: Tree) -> Gate:
    """The gate at `path`, or one with its members where it is the AND or OR of a single population."""
    gate = tree.gates_by_path[path]
    if not isinstance(gate, gates.BooleanGate):
        return gate
    if any(reference["complement"] for reference in gate.gate_refs):
        raise InputError("No event in these samples is live, so there is no portable gate. Add a live sample.")
    operands = set(references(gate))
    if gate.type == "not" or len(operands) > 1:
        return gate
    operand = operands.pop()
    if operand[:-1] == path[:-1]:
        return tree.gates_by_path[operand]
    return boolean(path[-1], "and", [operand, operand[:-1]])


def _add_graph(node: Element, channels: Sequence[str]) -> None:
    graph = etree.SubElement(node, "Graph", _GRAPH)
    for side, channel in zip("xy", channels, strict=True):
        child(graph, "Axis", dimension=side, name=_flowjo_name(channel), label="", auto="auto")
    etree.SubElement(graph, "GraphSettings", _GRAPH_SETTINGS)
    environment = etree.SubElement(graph, "GraphEnvironment", _GRAPH_ENVIRONMENT)
    for name, size in _TEXT_SIZES.items():
        etree.SubElement(environment, "TextTraits", _TEXT, name=name, size=size)


def _add_rectangle(wrapper: Element, gate: ScatterGate, second_axis: flowkit.Dimension) -> None:
    (probability,) = range_gate(gate).dimensions
    if probability.max is None:
        probability.max = _ABOVE_EVERY_PROBABILITY
    shape = etree.SubElement(wrapper, f"{GATING}RectangleGate", _SHAPE | _RECTANGLE)
    for dimension in (probability, second_axis):
        side = child(shape, f"{GATING}dimension", min=dimension.min, max=dimension.max)
        add_channel(side, _flowjo_name(dimension.id))


def _add_polygon(wrapper: Element, gate: gates.PolygonGate, axes: Axes) -> None:
    shape = etree.SubElement(wrapper, f"{GATING}PolygonGate", _SHAPE | _POLYGON)
    names = [_flowjo_name(dimension.id) for dimension in gate.dimensions]
    for name in names:
        add_channel(child(shape, f"{GATING}dimension"), name)
    both_axes = [axes.axis(name, name) for name in names]
    vertices = _true_on_curved_axes(np.asarray(gate.vertices), both_axes)
    add_vertices(shape, vertices * [axis.flowjo_units for axis in both_axes])


def _true_on_curved_axes(vertices: np.ndarray, both_axes: Sequence[Axis]) -> np.ndarray:
    """FlowJo's edges are straight as they are shown, and ours in raw units. On other scales, long ones are cut up."""
    scales = [axis.scale for axis in both_axes]
    if all(scale is None or scale.transform is None for scale in scales):
        return vertices
    points = []
    for start, end in zip(vertices, np.roll(vertices, -1, axis=0), strict=True):
        along = start + _ALONG_EDGE[:, None] * (end - start)
        shown_length = np.zeros(len(along))
        for scale, values in zip(scales, along.T, strict=True):
            if scale is not None:
                positions = scale.positions(values.clip(scale.bottom, scale.top))
                shown_length += np.abs(positions - positions[0]) / np.ptp(scale.ends)
        _, piece_starts = np.unique((shown_length * _PIECES_AN_AXIS).astype(int), return_index=True)
        is_along_axis = (start == end).any()
        points.append(along[:1] if is_along_axis else along[piece_starts])
    return np.concatenate(points)


def _flowjo_name(channel: str) -> str:
    return channel.replace("/", "_")
