"""Our gate on any two channels, beside the drawn gates. FlowKit's own plot_gate raises on it."""

from itertools import cycle
from typing import Any

import numpy as np
from bokeh.models import DataRange1d
from bokeh.palettes import Cividis256
from bokeh.plotting import figure
from bokeh.transform import linear_cmap
from flowkit import gates

from scattergate.errors import InputError
from scattergate.files.channels import plot_pair
from scattergate.files.sample import MemorySample
from scattergate_flowkit.add import scatter_gates
from scattergate_flowkit.hierarchy.gating import members
from scattergate_flowkit.hierarchy.linear_units import FAR, Scale, least_reaching, linear_polygon
from scattergate_flowkit.hierarchy.private import Gate
from scattergate_flowkit.hierarchy.tree import Tree

_MOST_EVENTS = 10_000
# The axes span these percentiles and a margin, so that a few outliers do not squash the plot.
_SHOWN_PERCENTILES = (0.1, 99.9)
_MARGIN = 0.05
# An open gate reaches to FAR, and is cut off this many plots' widths away so that a browser can draw it.
_OUTLINE_REACH = 10
_CURVE_PIECES = 64
_OUTLINE_COLOURS = ("#D55E00", "#009E73", "#CC79A7", "#000000")


def plot_gate(target: Any, sample_id: str, name: str = "Live", x: str | None = None, y: str | None = None) -> figure:
    """A Bokeh figure, like FlowKit's own, in raw units: the parent's events by P_live, and all others in grey.

    Args:
        target: A FlowKit Session or Workspace to which the gate was added.
        sample_id: The sample to plot.
        name: The name of our gate.
        x: The channel across, by default the model's forward scatter.
        y: The channel up, by default its side scatter.
    """
    tree, named_gates = scatter_gates(target, sample_id, name)
    if not named_gates:
        raise InputError(f'{sample_id} has no scattergate gate named "{name}". Call add_gate first.')
    path, gate = named_gates[0]
    sample = MemorySample(target.get_sample(sample_id))
    forward, side = plot_pair(gate.model.channels)
    x_column = sample.column(x or gate.model.channels[forward])
    y_column = sample.column(y or gate.model.channels[side])
    axes = [sample.channels[x_column], sample.channels[y_column]]

    masks = members(tree.needed_for(path), sample)
    in_parent = masks[path[:-1]]
    in_gate = masks[path]
    title = f"{sample_id}: {name} holds {in_gate.sum():,} of {in_parent.sum():,} events in {path[-2]}"
    if gate.remark:
        title += f"\n{gate.remark}"
    plot = figure(title=title, x_axis_label=axes[0], y_axis_label=axes[1], width=720, height=560)

    shown = slice(None, None, sample.event_count // _MOST_EVENTS + 1)
    points = sample.events(axes)[shown]
    low, high = np.nanpercentile(points, _SHOWN_PERCENTILES, axis=0)
    plot.update(x_range=_axis_range(low[0], high[0]), y_range=_axis_range(low[1], high[1]))
    _draw_events(plot, name, points, gate.model.predict(sample)[shown], in_parent[shown], in_gate[shown])
    _draw_outlines(plot, tree, axes, low, high)
    plot.legend.update(location="top_left", click_policy="hide")
    return plot


def _axis_range(low: float, high: float) -> DataRange1d:
    margin = (high - low) * _MARGIN
    # A constant channel still needs some width.
    return DataRange1d(start=float(low - margin), end=float(high + margin) + 1e-9)


def _draw_events(
    plot: figure, name: str, points: np.ndarray, p_live: np.ndarray, in_parent: np.ndarray, in_gate: np.ndarray
) -> None:
    colours = linear_cmap("p", Cividis256, 0, 1)

    def draw_by_p_live(label: str, mask: np.ndarray, marker: str) -> Any:
        source = {"x": points[mask, 0], "y": points[mask, 1], "p": p_live[mask]}
        return plot.scatter("x", "y", source=source, size=3, marker=marker, color=colours, legend_label=label)

    others = points[~in_parent]
    plot.scatter(others[:, 0], others[:, 1], size=2, color="#cccccc", legend_label="Outside the parent")
    draw_by_p_live(f"Not {name}", in_parent & ~in_gate, "x")
    gated = draw_by_p_live(name, in_gate, "circle")
    plot.add_layout(gated.construct_color_bar(title="P_live"), "right")


def _draw_outlines(plot: figure, tree: Tree, axes: list[str], low: np.ndarray, high: np.ndarray) -> None:
    reach = _OUTLINE_REACH * (high - low)
    drawable = [node for node in tree.nodes if _lies_on(node.gate, axes)]
    for node, colour in zip(drawable, cycle(_OUTLINE_COLOURS)):
        outline = _outline(node.gate, tree, axes)
        closed = np.vstack([outline, outline[:1]]).clip(low - reach, high + reach)
        plot.line(closed[:, 0], closed[:, 1], color=colour, line_width=2, legend_label=node.path[-1])


def _lies_on(gate: Gate, axes: list[str]) -> bool:
    """Whether this is a shape on the plotted channels, uncompensated."""
    if not isinstance(gate, gates.PolygonGate | gates.RectangleGate | gates.EllipsoidGate):
        return False
    for dimension in gate.dimensions:
        # A ratio of two channels has no id.
        if getattr(dimension, "id", None) not in axes:
            return False
        if dimension.compensation_ref not in (None, "uncompensated"):
            return False
    return True


def _outline(gate: Gate, tree: Tree, axes: list[str]) -> np.ndarray:
    """A drawn gate's edge in raw units, as [corners, axes]."""
    scales = [_scale_of(dimension, tree) for dimension in gate.dimensions]
    if isinstance(gate, gates.RectangleGate):
        return _rectangle_corners(gate, scales, axes)
    outline = _ellipse_points(gate) if isinstance(gate, gates.EllipsoidGate) else np.array(gate.vertices, float)
    if any(scales):
        outline = linear_polygon(outline, scales, _CURVE_PIECES)
    if gate.get_dimension_ids() == axes:
        return outline
    return outline[:, ::-1]


def _scale_of(dimension: Any, tree: Tree) -> Scale | None:
    if not dimension.transformation_ref:
        return None
    return tree.transforms[dimension.transformation_ref].apply


def _rectangle_corners(gate: gates.RectangleGate, scales: list[Scale | None], axes: list[str]) -> np.ndarray:
    limits = {channel: np.array([-FAR, FAR]) for channel in axes}
    for dimension, scale in zip(gate.dimensions, scales, strict=True):
        low = -FAR if dimension.min is None else dimension.min
        high = FAR if dimension.max is None else dimension.max
        limits[dimension.id] = np.array([low, high])
        if scale:
            limits[dimension.id] = least_reaching(scale, limits[dimension.id])
    left, right = limits[axes[0]]
    bottom, top = limits[axes[1]]
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top]])


def _ellipse_points(gate: gates.EllipsoidGate) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, _CURVE_PIECES, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)]) * gate.distance_square**0.5
    return gate.coordinates + circle @ np.linalg.cholesky(gate.covariance_matrix).T
