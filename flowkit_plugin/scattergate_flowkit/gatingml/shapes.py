"""Writing a drawn gate's dimensions and geometry, with the transforms and matrices that it is the first to use."""

from typing import Any

import flowkit
from flowkit import gates

from scattergate_flowkit.gatingml.ids import Ids
from scattergate_flowkit.gatingml.markup import (
    DATA,
    GATING,
    TRANSFORMS,
    Element,
    add_channel,
    add_values,
    add_vertices,
    child,
)
from scattergate_flowkit.gatingml.standard import TRANSFORM_TAGS, cannot_export, square_matrix
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import Tree

_SHAPES = (gates.RectangleGate, gates.PolygonGate, gates.EllipsoidGate, gates.QuadrantGate)


def shape_tag(path: GatePath, gate: Gate) -> str:
    """The standard's element for this gate. A subclass that picks its events in its own way has none."""
    for shape in _SHAPES:
        if type(gate).apply is shape.apply:
            return shape.__name__
    raise cannot_export(path, f"the standard has no {type(gate).__name__}")


class ShapeWriter:
    """Fills the elements of one document's drawn gates.

    Args:
        root: The document, to which transforms and matrices are added.
        tree: The hierarchy that defines those.
        ids: The document's ids.
    """

    def __init__(self, root: Element, tree: Tree, ids: Ids) -> None:
        self._root = root
        self._tree = tree
        self._ids = ids

    def write(self, element: Element, info: Element, path: GatePath, gate: Gate) -> None:
        """Adds a gate's shape to its `element`, and the names of any quadrants to its `info`."""
        self._refuse_raw_beside_unmixed(path, gate)
        if isinstance(gate, gates.QuadrantGate):
            self._add_quadrant_gate(element, info, path, gate)
        elif isinstance(gate, gates.RectangleGate):
            for dimension in gate.dimensions:
                # A divider can serve as a dimension, and has no limits.
                low = getattr(dimension, "min", None)
                high = getattr(dimension, "max", None)
                self._add_dimension(element, "dimension", dimension, min=low, max=high)
        else:
            for dimension in gate.dimensions:
                self._add_dimension(element, "dimension", dimension)
            if isinstance(gate, gates.PolygonGate):
                add_vertices(element, gate.vertices)
            else:
                _add_ellipsoid(element, gate)

    def _refuse_raw_beside_unmixed(self, path: GatePath, gate: Gate) -> None:
        """FlowKit leaves a spectral matrix's spare detectors raw, and its square form would not."""
        spare_detectors = set()
        for dimension in gate.dimensions:
            matrix = self._tree.matrices.get(dimension.compensation_ref)
            if isinstance(matrix, flowkit.SpectralMatrix):
                spare_detectors.update(matrix.detectors[len(matrix.true_detectors) :])
        for dimension in gate.dimensions:
            channel = _channel_of(dimension)
            if channel in spare_detectors:
                raise cannot_export(path, f"it pairs an unmixed channel with the raw detector {channel}")

    def _add_quadrant_gate(self, element: Element, info: Element, path: GatePath, gate: gates.QuadrantGate) -> None:
        divider_ids = {}
        edges = {}
        for divider in gate.dimensions:
            divider_ids[divider.id] = self._ids.claim(("divider", path, divider.id), divider.id)
            edges[divider.id] = _edges_of(divider, gate)
            divider_element = self._add_dimension(element, "divider", divider, id=divider_ids[divider.id])
            for edge in edges[divider.id]:
                child(divider_element, f"{GATING}value").text = repr(float(edge))

        for name, quadrant in gate.quadrants.items():
            quadrant_id = self._ids[*path, name]
            child(info, "quadrant", id=quadrant_id, name=name)
            quadrant_element = child(element, f"{GATING}Quadrant", id=quadrant_id)
            for divider_name in quadrant.divider_refs:
                low, high = quadrant.get_divider_range(divider_name)
                if any(_lies_between(edge, low, high) for edge in edges[divider_name]):
                    raise cannot_export(path, f"its quadrant {name} spans a divider")
                location = _value_between(low, high)
                child(quadrant_element, f"{GATING}position", divider_ref=divider_ids[divider_name], location=location)

    def _add_dimension(self, parent: Element, tag: str, dimension: Any, **attributes: Any) -> Element:
        matrix_id = self._matrix_id(dimension.compensation_ref)
        transform_id = None
        if dimension.transformation_ref is not None:
            transform_id = self._transform_id(dimension.transformation_ref)
        element = child(
            parent, GATING + tag, compensation__ref=matrix_id, transformation__ref=transform_id, **attributes
        )
        channel = _channel_of(dimension)
        if channel is None:
            child(element, f"{DATA}new-dimension", transformation__ref=self._transform_id(dimension.ratio_ref))
        else:
            add_channel(element, channel)
        return element

    def _transform_id(self, name: str) -> str:
        key = ("transform", name)
        if key not in self._ids:
            _add_transform(self._root, self._ids.claim(key, name), self._tree.transforms[name])
        return self._ids[key]

    def _matrix_id(self, name: str | None) -> str:
        if name is None:
            return "uncompensated"
        if name in ("uncompensated", "FCS"):
            return name
        key = ("matrix", name)
        if key not in self._ids:
            _add_matrix(self._root, self._ids.claim(key, name), square_matrix(self._tree.matrices[name]))
        return self._ids[key]


def _channel_of(dimension: Any) -> str | None:
    """None for a ratio of two channels."""
    if isinstance(dimension, flowkit.QuadrantDivider):
        return dimension.dimension_ref
    if isinstance(dimension, flowkit.RatioDimension):
        return None
    return dimension.id


def _edges_of(divider: flowkit.QuadrantDivider, gate: gates.QuadrantGate) -> list[float]:
    """FlowKit gates on each quadrant's own limits, so those count before the divider's values."""
    limits = set()
    for quadrant in gate.quadrants.values():
        if divider.id in quadrant.divider_refs:
            limits.update(quadrant.get_divider_range(divider.id))
    limits.discard(None)
    return sorted(limits or divider.values)


def _lies_between(value: float, low: float | None, high: float | None) -> bool:
    return (low is None or low < value) and (high is None or value < high)


def _value_between(low: Any, high: Any) -> float:
    """The standard places a quadrant by any value inside it. One of the limits can be None."""
    if low is None:
        low = high - abs(high) - 1
    if high is None:
        high = low + 2 * abs(low) + 2
    return (low + high) / 2


def _add_ellipsoid(element: Element, gate: gates.EllipsoidGate) -> None:
    add_values(child(element, f"{GATING}mean"), f"{GATING}coordinate", gate.coordinates)
    covariance = child(element, f"{GATING}covarianceMatrix")
    for row in gate.covariance_matrix:
        add_values(child(covariance, f"{GATING}row"), f"{GATING}entry", row)
    add_values(element, f"{GATING}distanceSquare", [gate.distance_square])


def _add_transform(root: Element, transform_id: str, transform: Any) -> None:
    # FlowKit's param_t is the standard's T, and so on.
    parameters = {}
    for attribute, value in vars(transform).items():
        if attribute.startswith("param_"):
            parameters[attribute.removeprefix("param_").upper()] = value
    element = child(root, f"{TRANSFORMS}transformation", id=transform_id)
    formula = child(element, TRANSFORMS + TRANSFORM_TAGS[type(transform)], **parameters)
    for channel in transform.dimensions:
        add_channel(formula, channel)


def _add_matrix(root: Element, matrix_id: str, matrix: flowkit.Matrix) -> None:
    element = child(root, f"{TRANSFORMS}spectrumMatrix", id=matrix_id)
    fluorochromes = child(element, f"{TRANSFORMS}fluorochromes")
    for name in matrix.fluorochromes:
        add_channel(fluorochromes, name)
    detectors = child(element, f"{TRANSFORMS}detectors")
    for name in matrix.detectors:
        add_channel(detectors, name)
    for row in matrix.matrix:
        add_values(child(element, f"{TRANSFORMS}spectrum"), f"{TRANSFORMS}coefficient", row, TRANSFORMS)
