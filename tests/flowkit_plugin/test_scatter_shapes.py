"""A drawn parent as the shapes that a model carries, held against FlowKit."""

from functools import partial

import flowkit
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from flowkit import gates, transforms
from flowutils.gating import points_in_polygon
from hypothesis import given
from hypothesis import strategies as st

from helpers import frame
from scattergate.files.sample import MemorySample
from scattergate.model.carried import CarriedParent
from scattergate.model.shapes import PolygonShape
from scattergate.simulate import CHANNELS
from scattergate.training.parent_graph import emit_parent
from scattergate_flowkit.drawn import DrawnGate
from scattergate_flowkit.flowjo.counts import Hierarchy
from scattergate_flowkit.gate_file import GateFile
from scattergate_flowkit.hierarchy.tree import Tree
from scattergate_onnx.graph import Graph

GRID = np.mgrid[0:10, 0:10].reshape(2, -1).astype(float)
SCALES = {
    "linear": transforms.LinearTransform(262144, 1000),
    "logicle": transforms.LogicleTransform(262144, 0.5, 4.5, 0),
}


def by_onnx(shapes, channels, events):
    graph = Graph(len(channels))
    graph.output("mask", emit_parent(shapes, channels, graph), kind=9)
    session = onnxruntime.InferenceSession(graph.model().SerializeToString())
    return session.run(None, {"events": events.astype(np.float32)})[0]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=3, max_size=8))
def test_whole_numbers_on_edges_and_corners_fall_as_in_flowkit(vertices):
    shape = PolygonShape(["x", "y"], np.array(vertices, float))
    expected = points_in_polygon(shape.vertices, np.ascontiguousarray(GRID.T))
    assert np.array_equal(shape.holds(GRID), expected) and np.array_equal(
        by_onnx([shape], ["x", "y"], GRID.T), expected
    )


def stored(gate, sample):
    strategy = flowkit.GatingStrategy()
    for name, scale in SCALES.items():
        strategy.add_transform(name, scale)
    strategy.add_gate(gates.RectangleGate("Above", [flowkit.Dimension("FSC-H", range_min=20_000)]), ("root",))
    strategy.add_gate(gate, ("root", "Above"))
    drawn = DrawnGate.find(GateFile("gates", [Hierarchy(Tree.of(strategy))]), "G")
    return drawn, drawn.stored([sample])


def pair(scale=None):
    return [flowkit.Dimension(name, transformation_ref=scale) for name in ("FSC-A", "SSC-A")]


@pytest.mark.parametrize(
    "make",
    [
        partial(gates.PolygonGate, "G", pair(), [(3e4, 1e4), (1e5, 2e4), (6e4, 6e4)], use_complement=True),
        partial(gates.PolygonGate, "G", pair("linear"), [(0.1, 0.05), (0.4, 0.1), (0.25, 0.25)]),
        partial(gates.PolygonGate, "G", pair("logicle"), [(0.78, 0.7), (0.92, 0.75), (0.85, 0.86)]),
        partial(gates.RectangleGate, "G", [flowkit.Dimension("SSC-A", "uncompensated", "logicle", 0.75, 0.82)]),
        partial(gates.EllipsoidGate, "G", pair("linear"), [0.22, 0.13], [[0.004, 0.001], [0.001, 0.002]], 1.5),
    ],
)
def test_a_gate_on_scatter_is_carried_with_flowkits_members(make):
    drawn, record = stored(make(), MemorySample(frame(0.5)))
    new = frame(0.5, 20_000, seed=1)
    expected = drawn(MemorySample(new))
    assert 0.1 < expected.mean() < 0.9 and np.array_equal(CarriedParent(record)(MemorySample(new)), expected)
    assert np.array_equal(by_onnx(record.shapes, list(CHANNELS), new.to_numpy()), expected)


@pytest.mark.parametrize("channel", ["FL1-A", "Time"])
def test_a_gate_on_another_channel_is_left_to_flowkit(channel):
    _, record = stored(gates.RectangleGate("G", [flowkit.Dimension(channel, range_max=2000)]), MemorySample(frame(0.5)))
    assert record.gatingml and not record.shapes


def test_a_parent_on_a_channel_that_the_model_lacks_follows_its_detector():
    _, record = stored(gates.PolygonGate("G", pair(), [(3e4, 1e4), (1e5, 2e4), (6e4, 6e4)]), MemorySample(frame(0.5)))
    table = frame(0.5)
    halved = pd.concat([table.filter(regex="FSC-[AH]") / 2, table.filter(regex="SSC")], axis=1)
    moved = CarriedParent(record).aligned({"FSC-W": 1.0, "FSC-A": 2.0, "SSC-A": 1.0})
    assert np.array_equal(moved(MemorySample(halved)), CarriedParent(record)(MemorySample(table)))
