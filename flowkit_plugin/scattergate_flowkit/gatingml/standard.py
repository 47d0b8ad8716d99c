"""A hierarchy restated in what Gating-ML can hold and stock FlowKit reads back."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import flowkit
import numpy as np
from flowkit import gates, transforms

from scattergate.errors import InputError
from scattergate.files.fcs.write import CALL, P_LIVE
from scattergate.model.annotate import call_level
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.linear_units import Scale, least_reaching, linear_polygon
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import Node, Tree, path_text

TRANSFORM_TAGS = {
    transforms.LinearTransform: "flin",
    transforms.LogTransform: "flog",
    transforms.AsinhTransform: "fasinh",
    transforms.LogicleTransform: "logicle",
    transforms.HyperlogTransform: "hyperlog",
    transforms.RatioTransform: "fratio",
}
_FLOWJO_SCALES = (transforms.WSPBiexTransform, transforms.WSPLogTransform)
# With this many straight pieces to an axis, a redrawn polygon misplaces under one event in 10,000.
_PIECES = 1024
# A class's range on the call channel reaches this far to each side of its level.
_CALL_MARGIN = 0.1


@dataclass(frozen=True)
class StandardGate:
    """A gate on scales that the standard has. `remark` says how far it is from exact, if it is not."""

    gate: Gate
    remark: str | None = None


def cannot_export(path: GatePath, reason: str) -> InputError:
    """The error for the gate at `path`. `reason` is a clause."""
    return InputError(f"The gate {path_text(path)} cannot be written as Gating-ML: {reason}. Nothing was exported.")


def range_gate(gate: ScatterGate) -> gates.RectangleGate:
    """A range that has the same members as our gate, on annotated files."""
    if gate.cell_class == "live":
        # The top stays open: a range's maximum is exclusive, and a probability can be 1.
        dimension = flowkit.Dimension(P_LIVE, range_min=gate.model.threshold)
    else:
        level = float(call_level(gate.model.classes.index(gate.cell_class)))
        dimension = flowkit.Dimension(CALL, range_min=level - _CALL_MARGIN, range_max=level + _CALL_MARGIN)
    return gates.RectangleGate(gate.gate_name, [dimension])


def in_standard_units(path: GatePath, gate: Gate, tree: Tree) -> StandardGate:
    """A gate without FlowJo's own scales.

    Args:
        path: The gate's, for messages.
        gate: A drawn gate, which is not changed.
        tree: The hierarchy that defines its transforms.
    """
    scales = [_flowjo_scale(path, dimension, tree) for dimension in gate.dimensions]
    if not any(scales):
        return StandardGate(gate)
    if isinstance(gate, gates.EllipsoidGate):
        raise cannot_export(path, "an ellipsoid on one of FlowJo's scales is none in linear units; draw a polygon")

    gate = copy.deepcopy(gate)
    for dimension, scale in zip(gate.dimensions, scales, strict=True):
        if scale is None:
            continue
        dimension.transformation_ref = None
        if isinstance(gate, gates.QuadrantGate):
            _make_divider_linear(gate, dimension, scale)
        elif isinstance(gate, gates.RectangleGate):
            dimension.min = _raw_level(getattr(dimension, "min", None), scale)
            dimension.max = _raw_level(getattr(dimension, "max", None), scale)
    if not isinstance(gate, gates.PolygonGate):
        return StandardGate(gate)
    gate.vertices = linear_polygon(np.array(gate.vertices, float), scales, _PIECES)
    remark = f"Redrawn from FlowJo's scale in linear units. Its edges are true at least every 1/{_PIECES} of the axis."
    return StandardGate(gate, remark)


def _flowjo_scale(path: GatePath, dimension: Any, tree: Tree) -> Scale | None:
    """None if the standard can state this dimension as it is."""
    name = dimension.transformation_ref
    if name is None:
        return None
    transform: Any = tree.transforms.get(name)
    if type(transform) in TRANSFORM_TAGS:
        return None
    if type(transform) in _FLOWJO_SCALES:
        return transform.apply
    raise cannot_export(path, f'its transform "{name}" is missing, or of a kind that the standard lacks')


def _raw_level(level: float | None, scale: Scale) -> float | None:
    if level is None:
        return None
    return float(least_reaching(scale, np.array([level]))[0])


def _make_divider_linear(gate: gates.QuadrantGate, divider: flowkit.QuadrantDivider, scale: Scale) -> None:
    divider.values = [_raw_level(value, scale) for value in divider.values]
    quadrants = {}
    for name, quadrant in gate.quadrants.items():
        ranges = []
        for divider_name in quadrant.divider_refs:
            low, high = quadrant.get_divider_range(divider_name)
            if divider_name == divider.id:
                low = _raw_level(low, scale)
                high = _raw_level(high, scale)
            ranges.append((low, high))
        quadrants[name] = gates.Quadrant(name, quadrant.divider_refs, ranges)
    gate.quadrants = quadrants


def square_matrix(matrix: flowkit.Matrix | flowkit.SpectralMatrix) -> flowkit.Matrix:
    """A matrix that is square and has a name for each row, since FlowKit reads no other from Gating-ML."""
    rows = np.asarray(matrix.matrix, float)
    if isinstance(matrix, flowkit.SpectralMatrix):
        # With further rows at right angles to the spectra, solving the matrix gives least-squares unmixing.
        right_angled = np.linalg.svd(rows).Vh[len(rows) :]
        rows = np.vstack([rows, right_angled])
    dyes = list(getattr(matrix, "fluorochromes", []))
    if len(dyes) != len(rows) or not all(dye.strip() for dye in dyes):
        dyes = list(matrix.detectors)
    return flowkit.Matrix(rows, list(matrix.detectors), dyes)


def with_channel_names(tree: Tree, channels: list[str]) -> Tree:
    """A hierarchy with its channels as the files spell them.

    Args:
        tree: Where FlowJo made it, it has "_" for "/". Other tools do not know that habit.
        channels: The names in the samples' files.
    """
    true_names = {name.replace("/", "_"): name for name in channels if "/" in name}
    if not true_names:
        return tree
    nodes = [Node(node.path, _renamed_gate(node.gate, true_names), node.custom) for node in tree.nodes]
    matrices = {name: _renamed_matrix(matrix, true_names) for name, matrix in tree.matrices.items()}
    return replace(tree, nodes=tuple(nodes), matrices=matrices)


def _renamed_gate(gate: Gate, true_names: dict[str, str]) -> Gate:
    if isinstance(gate, ScatterGate):
        return gate
    gate = copy.deepcopy(gate)
    for dimension in gate.dimensions:
        if isinstance(dimension, flowkit.Dimension):
            dimension.id = true_names.get(dimension.id, dimension.id)
    return gate


def _renamed_matrix(matrix: Any, true_names: dict[str, str]) -> Any:
    matrix = copy.deepcopy(matrix)
    matrix.detectors = [true_names.get(name, name) for name in matrix.detectors]
    if isinstance(matrix, flowkit.SpectralMatrix):
        matrix.true_detectors = [true_names.get(name, name) for name in matrix.true_detectors]
    return matrix
