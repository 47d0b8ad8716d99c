"""Our gate on any two channels, beside the drawn gates. FlowKit's own plot_gate raises on it."""

from typing import Any

import numpy as np
from bokeh.palettes import Cividis256
from bokeh.plotting import figure
from bokeh.transform import linear_cmap
from flowkit import gates

from scattergate.errors import InputError
from scattergate.files.channels import plot_pair
from scattergate.files.sample import MemorySample
from scattergate_flowkit.add import scatter_gates
from scattergate_flowkit.hierarchy.gating import members
from scattergate_flowkit.hierarchy.linear_units import FAR, least_reaching, linear_polygon
from scattergate_flowkit.hierarchy.private import Gate
from scattergate_flowkit.hierarchy.tree import Tree

_EVENTS = 10_000
_OUTLINES = ("#D55E00", "#009E73", "#CC79A7", "#000000")


def plot_gate(target: Any, sample_id: str, name: str = "Live", x: str | None = None, y: str | None = None) -> figure:
    """A Bokeh figure, like FlowKit's own, in raw units: the parent's events by P_live, and all others in grey."""
    tree, found = scatter_gates(target, sample_id, name)
    if not found:
        raise InputError(f'{sample_id} has no scattergate gate named "{name}". Call add_gate first.')
    (path, gate), sample = found[0], MemorySample(target.get_sample(sample_id))
    usual = [gate.model.channels[index] for index in plot_pair(gate.model.channels)]
    axes = [sample.channels[sample.column(wanted or default)] for wanted, default in zip((x, y), usual, strict=True)]
    masks = members(tree.needed_for(path), sample)
    parent, inside = masks[path[:-1]], masks[path]
    shown = slice(None, None, sample.event_count // _EVENTS + 1)
    points, p_live, kept = sample.events(axes)[shown], gate.model.predict(sample)[shown], parent[shown]

    low, high = np.nanpercentile(points, [0.1, 99.9], axis=0)
    ranges = [(float(a - (b - a) / 20), float(b + (b - a) / 20 + 1e-9)) for a, b in zip(low, high, strict=True)]
    title = f"{sample_id}: {name} holds {inside.sum():,} of {parent.sum():,} events in {path[-2]}"
    plot = figure(title=title, x_axis_label=axes[0], y_axis_label=axes[1], width=720, height=560)
    plot.update(x_range=type(plot.x_range)(start=ranges[0][0], end=ranges[0][1]))
    plot.update(y_range=type(plot.y_range)(start=ranges[1][0], end=ranges[1][1]))
    plot.scatter(points[~kept, 0], points[~kept, 1], size=2, color="#cccccc", legend_label="Outside the parent")
    colours = linear_cmap("p", Cividis256, 0, 1)
    for label, own, marker in (f"Not {name}", ~inside[shown] & kept, "x"), (name, inside[shown], "circle"):
        source = {"x": points[own, 0], "y": points[own, 1], "p": p_live[own]}
        dots = plot.scatter("x", "y", source=source, size=3, marker=marker, color=colours, legend_label=label)
    plot.add_layout(dots.construct_color_bar(title="P_live"), "right")
    outlines = [
        (node.path[-1], outline) for node in tree.nodes if (outline := _outline(node.gate, tree, axes)) is not None
    ]
    for number, (label, outline) in enumerate(outlines):
        corners = np.vstack([outline, outline[:1]]).clip(low - 10 * (high - low), high + 10 * (high - low))
        plot.line(*corners.T, color=_OUTLINES[number % len(_OUTLINES)], line_width=2, legend_label=label)
    plot.legend.update(location="top_left", click_policy="hide")
    return plot


def _outline(gate: Gate, tree: Tree, axes: list[str]) -> np.ndarray | None:
    """A drawn gate's edge in raw units, if it lies on the plotted channels, uncompensated."""
    if not isinstance(gate, gates.PolygonGate | gates.RectangleGate | gates.EllipsoidGate):
        return None
    names = [getattr(dimension, "id", None) for dimension in gate.dimensions]
    if not set(names) <= set(axes) or any(d.compensation_ref not in (None, "uncompensated") for d in gate.dimensions):
        return None
    scales = [tree.transforms[d.transformation_ref].apply if d.transformation_ref else None for d in gate.dimensions]
    if isinstance(gate, gates.RectangleGate):
        limits = dict.fromkeys(axes, np.array([-FAR, FAR]))
        for dimension, scale in zip(gate.dimensions, scales, strict=True):
            own = np.array(
                [-FAR if dimension.min is None else dimension.min, FAR if dimension.max is None else dimension.max]
            )
            limits[dimension.id] = least_reaching(scale, own) if scale else own
        return np.column_stack([limits[axes[0]][[0, 1, 1, 0]], limits[axes[1]][[0, 0, 1, 1]]])
    if isinstance(gate, gates.EllipsoidGate):
        angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        circle = np.column_stack([np.cos(angles), np.sin(angles)]) * gate.distance_square**0.5
        vertices = gate.coordinates + circle @ np.linalg.cholesky(gate.covariance_matrix).T
    else:
        vertices = np.array(gate.vertices, float)
    outline = linear_polygon(vertices, scales, 64) if any(scales) else vertices
    return outline if names == axes else outline[:, ::-1]
