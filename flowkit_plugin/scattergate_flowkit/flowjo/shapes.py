"""FlowJo's rectangles, polygons and ellipses as FlowKit gates.

FlowJo piles the events that are off an axis on its end, so a gate that reaches an end takes in all beyond it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import flowkit
import numpy as np
from flowkit import gates

from scattergate_flowkit.flowjo.allowance import ALLOWANCE
from scattergate_flowkit.flowjo.axes import Axis, Scale
from scattergate_flowkit.flowjo.elements import UnreadableError, attribute, local_name, number
from scattergate_flowkit.gatingml.markup import Element
from scattergate_flowkit.hierarchy.linear_units import FAR
from scattergate_flowkit.hierarchy.private import Gate
from scattergate_flowkit.reasons import IncompleteGate, UnknownAxis, UnknownGateKind

# FlowJo stores an ellipse in the units of a plot that is this wide and high.
_PLOT_SIZE = 256
# With this many vertices, a polygon is within 0.005% of an ellipse's radius.
_ELLIPSE_VERTICES = 256
# As a share of the axis. An outline this near an end reaches it, whatever the rounding.
_NEAR_AN_END = 1e-9
_DIAGONALS = ((-1, -1), (-1, 1), (1, -1), (1, 1))


@dataclass(frozen=True)
class Parameter:
    """What one axis of a gate shows: `name` as FlowJo has it, from `channel`, through `matrix` or uncompensated."""

    name: str
    channel: str
    matrix: str
    axis: Axis


@dataclass(frozen=True)
class Shape:
    """A gate, and `variants` of it with its edges as far off as FlowJo's may be. `transforms` are those it names."""

    gate: Gate
    variants: tuple[Gate, ...]
    transforms: dict[str, object]


def read_shape(name: str, element: Element, parameters: Sequence[Parameter]) -> Shape:
    """One gate, or else an `UnreadableError`.

    Args:
        name: The population's name.
        element: The child of its `Gate` element.
        parameters: One for each of the element's dimensions.
    """
    kind = local_name(element)
    if kind not in ("RectangleGate", "PolygonGate", "EllipsoidGate"):
        raise UnreadableError(UnknownGateKind(kind))
    if not parameters or len({parameter.name for parameter in parameters}) < len(parameters):
        raise UnreadableError(IncompleteGate())
    keeps_outside = element.get("eventsInside") == "0"
    if kind == "RectangleGate":
        return _rectangle(name, element, parameters, keeps_outside)
    if len(parameters) != 2:
        raise UnreadableError(IncompleteGate())
    if kind == "PolygonGate":
        vertices = _polygon_vertices(element, parameters)
    else:
        vertices = _ellipse_vertices(element, parameters)
    return _polygon(name, vertices, parameters, keeps_outside)


def _rectangle(name: str, element: Element, parameters: Sequence[Parameter], keeps_outside: bool) -> Shape:
    """Every scale keeps values in order, so a rectangle is the same in raw units, even on a scale that we lack."""
    sides = zip(element.iterfind("{*}dimension"), parameters, strict=True)
    ranges = [_range(dimension, parameter) for dimension, parameter in sides]

    def widened(share: float) -> Gate:
        dimensions = [_widened(dimension, share) for dimension in ranges]
        return gates.RectangleGate(name, dimensions, use_complement=keeps_outside)

    share = ALLOWANCE.share_of_rectangle_edge
    return Shape(widened(0), (widened(-share), widened(share)), {})


def _range(element: Element, parameter: Parameter) -> flowkit.Dimension:
    low = _edge(element, "min", parameter.axis)
    high = _edge(element, "max", parameter.axis)
    scale = parameter.axis.scale
    if scale and low is not None and low <= scale.bottom:
        low = -FAR
    if scale and high is not None and high > scale.top:
        high = FAR
    return flowkit.Dimension(parameter.channel, parameter.matrix, range_min=low, range_max=high)


def _edge(element: Element, side: str, axis: Axis) -> float | None:
    if attribute(element, side) is None:
        return None
    return float(np.clip(number(element, side) / axis.flowjo_units, -FAR, FAR))


def _widened(dimension: flowkit.Dimension, share: float) -> flowkit.Dimension:
    widened = flowkit.Dimension(dimension.id, dimension.compensation_ref)
    if dimension.min is not None:
        widened.min = dimension.min - share * abs(dimension.min)
    if dimension.max is not None:
        widened.max = dimension.max + share * abs(dimension.max)
    return widened


def _points(parent: Element | None, fewest: int) -> np.ndarray:
    if parent is None:
        raise UnreadableError(IncompleteGate())
    points = []
    for vertex in parent.iterfind("{*}vertex"):
        points.append([number(coordinate, "value") for coordinate in vertex.iterfind("{*}coordinate")])
    if len(points) < fewest or any(len(point) != 2 for point in points) or not np.isfinite(points).all():
        raise UnreadableError(IncompleteGate())
    return np.array(points)


def _required_scale(parameter: Parameter) -> Scale:
    if parameter.axis.scale is None:
        raise UnreadableError(UnknownAxis(parameter.name, parameter.axis.kind))
    return parameter.axis.scale


def _polygon_vertices(element: Element, parameters: Sequence[Parameter]) -> np.ndarray:
    """FlowJo stores vertices as values, and draws the edges straight on the plot."""
    vertices = _points(element, fewest=3)
    for column, parameter in enumerate(parameters):
        vertices[:, column] /= parameter.axis.flowjo_units
        if parameter.axis.kind != "linear":
            vertices[:, column] = _required_scale(parameter).positions(vertices[:, column])
    return vertices


def _ellipse_vertices(element: Element, parameters: Sequence[Parameter]) -> np.ndarray:
    foci = _points(element.find("{*}foci"), fewest=2)
    edge = _points(element.find("{*}edge"), fewest=4)
    vertices = _ellipse_outline(foci, edge) / _PLOT_SIZE
    for column, parameter in enumerate(parameters):
        start, end = _required_scale(parameter).ends
        vertices[:, column] = start + vertices[:, column] * (end - start)
    return vertices


def _ellipse_outline(foci: np.ndarray, edge: np.ndarray) -> np.ndarray:
    """`edge` holds the ends of one diameter and then of the other. The shorter is rounded, so the foci give it."""
    long_radius = max(np.linalg.norm(edge[1] - edge[0]), np.linalg.norm(edge[3] - edge[2])) / 2
    centre = (foci[0] + foci[1]) / 2
    to_focus = foci[1] - centre
    if np.linalg.norm(to_focus) >= long_radius:
        raise UnreadableError(IncompleteGate())
    short_radius = np.sqrt(long_radius**2 - to_focus @ to_focus)
    tilt = np.arctan2(to_focus[1], to_focus[0])
    along = long_radius * np.array([np.cos(tilt), np.sin(tilt)])
    across = short_radius * np.array([-np.sin(tilt), np.cos(tilt)])
    step = 2 * np.pi / _ELLIPSE_VERTICES
    angles = step * np.arange(_ELLIPSE_VERTICES)
    # Vertices on the ellipse itself would cut a sliver off it at every edge.
    equal_area = np.sqrt(step / np.sin(step))
    return centre + equal_area * (np.outer(np.cos(angles), along) + np.outer(np.sin(angles), across))


def _polygon(name: str, vertices: np.ndarray, parameters: Sequence[Parameter], keeps_outside: bool) -> Shape:
    dimensions = []
    transforms = {}
    axis_ends = {}
    # Without an axis, the gate's own size is all that tells how large a bin may be.
    axis_lengths = np.abs(vertices).max(axis=0)
    for column, parameter in enumerate(parameters):
        dimensions.append(flowkit.Dimension(parameter.channel, parameter.matrix))
        scale = parameter.axis.scale
        if scale is None:
            continue
        axis_ends[column] = scale.ends
        axis_lengths[column] = np.ptp(axis_ends[column])
        if scale.transform is not None:
            dimensions[column].transformation_ref = parameter.name
            transforms[parameter.name] = scale.transform

    def shifted(direction: tuple[int, int]) -> Gate:
        outline = vertices + axis_lengths / ALLOWANCE.bins * direction
        for column, (start, end) in axis_ends.items():
            margin = _NEAR_AN_END * (end - start)
            outline = _drawn_out(outline, column, start + margin, -1)
            outline = _drawn_out(outline, column, end - margin, 1)
        return gates.PolygonGate(name, dimensions, outline.tolist(), use_complement=keeps_outside)

    return Shape(shifted((0, 0)), tuple(map(shifted, _DIAGONALS)), transforms)


def _drawn_out(vertices: np.ndarray, column: int, end: float, outward: int) -> np.ndarray:
    """The outline, with each stretch that passes one end of an axis led straight out, past every event."""
    is_beyond = (vertices[:, column] - end) * outward >= 0
    if is_beyond.all() or not is_beyond.any():
        return vertices
    outline = []
    for index, vertex in enumerate(vertices):
        previous = vertices[index - 1]
        if is_beyond[index] != is_beyond[index - 1]:
            share = (end - previous[column]) / (vertex[column] - previous[column])
            crossing = previous + share * (vertex - previous)
            far_point = crossing.copy()
            far_point[column] = outward * FAR
            outline += [crossing, far_point] if is_beyond[index] else [far_point, crossing]
        if not is_beyond[index]:
            outline.append(vertex)
    return np.array(outline)
