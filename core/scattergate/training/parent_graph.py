"""A parent's shapes as ONNX, in float64 and step for step as `model/shapes.py` has them."""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np
from onnx import TensorProto

from scattergate.model.shapes import EllipseShape, GateShape, PolygonShape, RangeShape
from scattergate_onnx.graph import INPUT, Graph

_LAST_AXIS = np.array([1])


def emit_parent(shapes: Sequence[GateShape], channels: Sequence[str], graph: Graph) -> str:
    """Returns the name of a boolean for each event."""
    events = graph.add("Cast", INPUT, to=TensorProto.DOUBLE)
    masks = []
    for shape in shapes:
        columns = [graph.add("Gather", events, np.array([channels.index(name)]), axis=1) for name in shape.channels]
        match shape:
            case RangeShape():
                mask = _range(graph, shape, columns)
            case PolygonShape():
                mask = _polygon(graph, shape, *columns)
            case EllipseShape():
                mask = _ellipse(graph, shape, columns)
        masks.append(graph.add("Not", mask) if shape.keeps_outside else mask)
    return graph.add("Reshape", _all_of(graph, masks), np.array([-1]))


def _all_of(graph: Graph, masks: Sequence[str]) -> str:
    return reduce(partial(graph.add, "And"), masks)


def _range(graph: Graph, shape: RangeShape, columns: Sequence[str]) -> str:
    masks = []
    for column, low, high in zip(columns, shape.lows, shape.highs, strict=True):
        masks.append(graph.add("GreaterOrEqual", column, -np.inf if low is None else float(low)))
        masks.append(graph.add("Less", column, np.inf if high is None else float(high)))
    return _all_of(graph, masks)


def _polygon(graph: Graph, shape: PolygonShape, x: str, y: str) -> str:
    ends = np.roll(shape.vertices, -1, axis=0)
    is_slanted = ends[:, 1] != shape.vertices[:, 1]
    starts = shape.vertices[is_slanted]
    ends = ends[is_slanted]
    across, up = ((ends - starts) * np.sign(ends - starts)[:, 1:]).T
    is_level = graph.add("Xor", graph.add("Less", y, starts[:, 1]), graph.add("Less", y, ends[:, 1]))
    rise = graph.add("Mul", graph.add("Sub", y, starts[:, 1]), across)
    run = graph.add("Mul", graph.add("Sub", x, starts[:, 0]), up)
    passes = graph.add("Cast", graph.add("And", is_level, graph.add("Greater", rise, run)), to=TensorProto.INT32)
    odd_part = graph.add("Mod", graph.add("ReduceSum", passes, _LAST_AXIS), np.int32(2))
    return graph.add("Cast", odd_part, to=TensorProto.BOOL)


def _ellipse(graph: Graph, shape: EllipseShape, columns: Sequence[str]) -> str:
    offsets = graph.add("Sub", graph.add("Concat", *columns, axis=1), shape.centre)
    terms = graph.add("Mul", graph.add("MatMul", offsets, shape.precision), offsets)
    return graph.add("LessOrEqual", graph.add("ReduceSum", terms, _LAST_AXIS), 1.0)
