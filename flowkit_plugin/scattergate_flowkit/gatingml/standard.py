"""A hierarchy restated in what Gating-ML can hold and stock FlowKit reads back."""

import copy
from dataclasses import replace
from typing import Any

import flowkit
import numpy as np
from flowkit import gates, transforms

from scattergate.errors import InputError
from scattergate.files.fcs.write import CALL, P_LIVE
from scattergate.model.annotate import call_level
from scattergate_flowkit.hierarchy.gate import ScatterGate
from scattergate_flowkit.hierarchy.linear_units import least_reaching, linear_polygon
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import Tree, path_text

ELEMENTS = {
    transforms.LinearTransform: "flin",
    transforms.LogTransform: "flog",
    transforms.AsinhTransform: "fasinh",
    transforms.LogicleTransform: "logicle",
    transforms.HyperlogTransform: "hyperlog",
    transforms.RatioTransform: "fratio",
}
_FLOWJO_SCALES = (transforms.WSPBiexTransform, transforms.WSPLogTransform)
PIECES = 1024


def cannot_export(path: GatePath, reason: str) -> InputError:
    return InputError(f"The gate {path_text(path)} cannot be written as Gating-ML: {reason}. Nothing was exported.")


def range_gate(gate: ScatterGate) -> gates.RectangleGate:
    """The same members, on annotated files. The top stays open: a range's maximum is exclusive, and p can be 1."""
    if gate.cell_class == "live":
        return gates.RectangleGate(gate.gate_name, [flowkit.Dimension(P_LIVE, range_min=gate.model.threshold)])
    level = float(call_level(gate.model.classes.index(gate.cell_class)))
    return gates.RectangleGate(gate.gate_name, [flowkit.Dimension(CALL, range_min=level - 0.1, range_max=level + 0.1)])


def in_standard_units(path: GatePath, gate: Gate, tree: Tree) -> tuple[Gate, str]:
    """The gate without FlowJo's own scales, and a remark if that is not exact."""
    scales: list[Any] = []
    for dimension in gate.dimensions:
        transform = tree.transforms.get(name := dimension.transformation_ref)
        if name is not None and type(transform) not in (*ELEMENTS, *_FLOWJO_SCALES):
            raise cannot_export(path, f'its transform "{name}" is missing, or of a kind that the standard lacks')
        scales.append(transform.apply if isinstance(transform, _FLOWJO_SCALES) else None)
    if not any(scales):
        return gate, ""
    if isinstance(gate, gates.EllipsoidGate):
        raise cannot_export(path, "an ellipsoid on one of FlowJo's scales is none in linear units; draw a polygon")
    gate = copy.deepcopy(gate)
    for dimension, scale in zip(gate.dimensions, scales, strict=True):
        if scale:
            _to_linear(gate, dimension, scale)
    if not isinstance(gate, gates.PolygonGate):
        return gate, ""
    gate.vertices = linear_polygon(np.array(gate.vertices, float), scales, PIECES)
    return (
        gate,
        f"Redrawn from FlowJo's scale in linear units. Its edges are true at least every 1/{PIECES} of the axis.",
    )


def _to_linear(gate: Gate, dimension: Any, scale: Any) -> None:
    def raw(level: float | None) -> float | None:
        return None if level is None else float(least_reaching(scale, np.array([level]))[0])

    dimension.transformation_ref = None
    if isinstance(gate, gates.QuadrantGate):
        dimension.values = [raw(value) for value in dimension.values]

        def limits(quadrant: gates.Quadrant, ref: str) -> tuple[Any, ...]:
            own = quadrant.get_divider_range(ref)
            return tuple(map(raw, own) if ref == dimension.id else own)

        gate.quadrants = {
            name: gates.Quadrant(name, part.divider_refs, [limits(part, ref) for ref in part.divider_refs])
            for name, part in gate.quadrants.items()
        }
    elif isinstance(gate, gates.RectangleGate):
        dimension.min, dimension.max = (raw(getattr(dimension, edge, None)) for edge in ("min", "max"))


def square_matrix(matrix: Any) -> flowkit.Matrix:
    """A spectral matrix gets further rows at right angles to its own. Solving it then gives least-squares unmixing.

    FlowKit reads only square matrices from Gating-ML.
    """
    rows, dyes = np.asarray(matrix.matrix, float), list(getattr(matrix, "fluorochromes", []))
    if isinstance(matrix, flowkit.SpectralMatrix):
        rows = np.vstack([rows, np.linalg.svd(rows)[2][len(rows) :]])
    named = len(dyes) == len(rows) and all(dye.strip() for dye in dyes)
    return flowkit.Matrix(rows, list(matrix.detectors), dyes if named else list(matrix.detectors))


def with_channel_names(tree: Tree, channels: list[str]) -> Tree:
    """Channels as the files spell them, where FlowJo wrote "_" for "/". Other tools do not know that habit."""
    names = {name.replace("/", "_"): name for name in channels if "/" in name}
    if not names:
        return tree
    nodes, matrices = [], copy.deepcopy(dict(tree.matrices))
    for node in tree.nodes:
        gate = node.gate if isinstance(node.gate, ScatterGate) else copy.deepcopy(node.gate)
        for dimension in gate.dimensions if gate is not node.gate else ():
            if isinstance(dimension, flowkit.Dimension):
                dimension.id = names.get(dimension.id, dimension.id)
        nodes.append(node._replace(gate=gate))
    for matrix in matrices.values():
        for listing in (matrix.detectors, getattr(matrix, "true_detectors", [])):
            listing[:] = [names.get(name, name) for name in listing]
    return replace(tree, nodes=tuple(nodes), matrices=matrices)
