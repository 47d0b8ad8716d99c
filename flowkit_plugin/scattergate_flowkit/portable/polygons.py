"""A tree of lines on log axes, drawn as polygons and Boolean gates on real channels."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import flowkit
import numpy as np
from flowkit import gates

from scattergate_flowkit.hierarchy.linear_units import linear_polygon
from scattergate_flowkit.hierarchy.private import GatePath
from scattergate_flowkit.hierarchy.tree import Node, boolean
from scattergate_flowkit.portable.branches import Branch, Leaf, Line, Split
from scattergate_flowkit.portable.settings import SAMPLING

# A line on log axes is a curve in raw units, drawn in this many straight pieces for the length of an axis.
_PIECES = 48
# A little larger than the axes, so that a polygon takes in the events that are piled on their ends.
_SQUARE = np.array([[-0.01, -0.01], [1.01, -0.01], [1.01, 1.01], [-0.01, 1.01]])
_WITHOUT_AREA = np.array([[0.5, 0.5], [0.5, 0.6], [0.5, 0.7]])
_TAKES_IN_ALL = Line((0, 1), np.zeros(2), 1.0)


@dataclass(frozen=True, eq=False)
class LogAxes:
    """For each channel, a log axis that is 0 at the raw value `low` and 1 at `high`."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def around(cls, events: np.ndarray) -> Self:
        """Axes that span nearly all positive values in events of [n, channels]."""
        positive = np.where(events > 0, events, np.nan)
        never_positive = np.isnan(positive).all(axis=0)
        positive[:, never_positive] = 1
        low, high = np.nanpercentile(positive, SAMPLING.axis_percentiles, axis=0).astype(float)
        downwards, upwards = SAMPLING.axis_widening
        return cls(low * downwards, high * upwards)

    def scale(self, channel: int, values: np.ndarray) -> np.ndarray:
        """One channel's raw values on its axis. Those beyond it are piled on its ends."""
        low = self.low[channel]
        high = self.high[channel]
        return np.log(np.clip(values, low, high) / low) / np.log(high / low)

    def points(self, events: np.ndarray) -> np.ndarray:
        """Events of [n, channels] on the axes."""
        columns = [self.scale(channel, values) for channel, values in enumerate(events.T.astype(float))]
        return np.column_stack(columns)

    def raw(self, points: np.ndarray) -> np.ndarray:
        """The events that lie at these points."""
        return (self.low * (self.high / self.low) ** points).astype(np.float32)


class Drawing:
    """The gates that stand for a tree.

    Args:
        tree: The lines.
        axes: Those on which the lines are straight.
        channels: The names of the axes' channels.
        path: Where the gate that unites the others goes.
        prefix: Each polygon is named by this and a number.

    Attributes:
        parts: A polygon for each split, and a NOT gate for each outer side that holds something.
        union: The Boolean gate that holds what the tree holds.
    """

    def __init__(self, tree: Branch, axes: LogAxes, channels: list[str], path: GatePath, prefix: str) -> None:
        self._axes = axes
        self._channels = channels
        self._prefix = prefix
        self._polygon_count = 0
        self._inside: list[GatePath] = []
        self.parts: list[Node] = []
        if isinstance(tree, Leaf):
            # A gate that keeps all events or none still needs a polygon to refer to.
            tree = Split(_TAKES_IN_ALL, tree, tree)
        self._draw(tree, path[:-1])
        self.union = Node(path, self._union(path[-1]))

    def _draw(self, branch: Branch, parent: GatePath) -> None:
        if isinstance(branch, Leaf):
            if branch.inside:
                self._inside.append(parent)
            return
        self._polygon_count += 1
        name = f"{self._prefix}{self._polygon_count}"
        inner_path = (*parent, name)
        self.parts.append(Node(inner_path, self._polygon(name, branch.line)))
        self._draw(branch.inner, inner_path)

        if isinstance(branch.outer, Split) or branch.outer.inside:
            outer_path = (*parent, f"{name}_not")
            self.parts.append(Node(outer_path, boolean(outer_path[-1], "not", [inner_path])))
            self._draw(branch.outer, outer_path)

    def _polygon(self, name: str, line: Line) -> gates.PolygonGate:
        dimensions = [flowkit.Dimension(self._channels[channel]) for channel in line.pair]
        scales = [partial(self._axes.scale, channel) for channel in line.pair]
        return gates.PolygonGate(name, dimensions, linear_polygon(_part_of_square(line), scales, _PIECES))

    def _union(self, name: str) -> gates.BooleanGate:
        if self._inside:
            return boolean(name, "or", self._inside)
        # No event is both outside a polygon and in it.
        polygon_path = self.parts[0].path
        nothing = boolean(name, "and", [polygon_path, polygon_path])
        nothing.gate_refs[0]["complement"] = True
        return nothing


def _part_of_square(line: Line) -> np.ndarray:
    """The corners of what a line takes in."""
    heights = _SQUARE @ line.weights + line.offset
    vertices = []
    for index, corner in enumerate(_SQUARE):
        previous = index - 1
        if (heights[previous] < 0) != (heights[index] < 0):
            crossing = heights[previous] / (heights[previous] - heights[index])
            vertices.append(_SQUARE[previous] + crossing * (corner - _SQUARE[previous]))
        if heights[index] >= 0:
            vertices.append(corner)
    if len(vertices) < 3:
        return _WITHOUT_AREA
    return np.array(vertices)
