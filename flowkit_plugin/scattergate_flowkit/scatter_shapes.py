"""Between drawn gates on scatter and the plain shapes that a model carries."""

import flowkit
import numpy as np
from flowkit import gates, transforms

from scattergate.files.sample import Sample
from scattergate.model.card import MAX_SHAPES
from scattergate.model.carried import CarriedParent
from scattergate.model.shapes import MOST_VERTICES, EllipseShape, GateShape, PolygonShape, RangeShape
from scattergate_flowkit.hierarchy.linear_units import Scale, least_reaching, linear_polygon
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import ROOT, Node, Tree

# An edge on a curved scale is true at least this often along its axis.
_PIECES = 4096


def shapes_of(tree: Tree, sample: Sample) -> list[GateShape]:
    """One for each gate of a chain. It is empty unless all are plain shapes on the sample's scatter."""
    if len(tree.nodes) > MAX_SHAPES:
        return []
    shapes = []
    for node in tree.nodes:
        shape = _shape_of(node.gate, tree, sample)
        if shape is None:
            return []
        shapes.append(shape)
    return shapes


def _shape_of(gate: Gate, tree: Tree, sample: Sample) -> GateShape | None:
    if not gate.dimensions or not all(type(dimension) is flowkit.Dimension for dimension in gate.dimensions):
        return None
    channels = [sample.channels[sample.column(dimension.id)] for dimension in gate.dimensions]
    if not set(channels) <= set(sample.scatter):
        return None
    used = [tree.transforms.get(dimension.transformation_ref) for dimension in gate.dimensions]
    scales = [transform.apply if transform else None for transform in used]
    is_linear = all(transform is None or isinstance(transform, transforms.LinearTransform) for transform in used)
    keeps_outside = bool(getattr(gate, "use_complement", False))

    if type(gate) is gates.RectangleGate:
        lows = list(map(_raw_bound, [dimension.min for dimension in gate.dimensions], scales))
        highs = list(map(_raw_bound, [dimension.max for dimension in gate.dimensions], scales))
        return RangeShape(channels, lows, highs, keeps_outside)
    if type(gate) is gates.PolygonGate:
        drawn = np.array(gate.vertices, float)
        vertices = _raw_points(drawn, scales) if is_linear else linear_polygon(drawn, scales, _PIECES)
        return PolygonShape(channels, vertices, keeps_outside) if 3 <= len(vertices) <= MOST_VERTICES else None
    if type(gate) is gates.EllipsoidGate and is_linear and len(channels) == 2:
        origin, unit = _raw_points(np.array([[0.0, 0.0], [1.0, 1.0]]), scales)
        covariance = np.array(gate.covariance_matrix) * np.outer(unit - origin, unit - origin)
        (centre,) = _raw_points(np.array([gate.coordinates], float), scales)
        return EllipseShape(channels, centre, np.linalg.inv(covariance) / gate.distance_square)
    return None


def _raw_bound(bound: float | None, scale: Scale | None) -> float | None:
    if bound is None:
        return None
    return float(_raw_points(np.array([[bound]], float), [scale])[0, 0])


def _raw_points(points: np.ndarray, scales: list[Scale | None]) -> np.ndarray:
    columns = []
    for levels, scale in zip(points.T, scales, strict=True):
        columns.append(least_reaching(scale, levels) if scale else levels)
    return np.column_stack(columns)


def with_found_gates(tree: Tree, parent: CarriedParent) -> tuple[Tree, GatePath]:
    """The hierarchy with the polygons that training found, and the last one's path. Names that it has are avoided."""
    taken = {node.path[-1] for node in tree.nodes}
    nodes = list(tree.nodes)
    path: GatePath = ROOT
    for name, shape in zip(parent.path, parent.record.shapes, strict=True):
        assert isinstance(shape, PolygonShape)
        while name in taken:
            name += "_found"
        path = (*path, name)
        vertices = shape.vertices / [parent.factor_of(channel) for channel in shape.channels]
        nodes.append(Node(path, gates.PolygonGate(name, list(map(flowkit.Dimension, shape.channels)), vertices)))
    return tree.with_nodes(nodes), path
