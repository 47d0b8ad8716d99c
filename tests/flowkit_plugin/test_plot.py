import flowkit
import numpy as np
import pandas as pd
import pytest
from flowkit import Dimension, gates, transforms
from onnx import TensorProto, helper

from scattergate import InputError, Model
from scattergate_flowkit import ScatterGate, plot_gate

ROOT = ("root",)
# The first is outside Cells. The model's P_live is FSC-A / 100, so the last two are live.
EVENTS = pd.DataFrame({"SSC-A": [1.0, 2, 3, 4, 5], "FL1-A": [9.0, 8, 7, 6, 5], "FSC-A": [5.0, 20, 40, 60, 90]})


@pytest.fixture(scope="module")
def ramp_model():
    nodes = [helper.make_node("MatMul", ["events", "slope"], ["p_live"])]
    events = helper.make_tensor_value_info("events", TensorProto.FLOAT, ["n", 2])
    p_live = helper.make_tensor_value_info("p_live", TensorProto.FLOAT, ["n"])
    slope = helper.make_tensor("slope", TensorProto.FLOAT, [2], [0.01, 0])
    graph = helper.make_graph(nodes, "ramp", [events], [p_live], [slope])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    card = '{"format_version": 1, "threshold": 0.5, "channels": ["FSC-A", "SSC-A"]}'
    helper.set_model_props(model, {"scattergate": card})
    return Model.from_bytes(model.SerializeToString())


def session_of(model, events):
    session = flowkit.Session(fcs_samples=flowkit.Sample(events, sample_id="A1"))
    session.add_transform("log", transforms.LogTransform(100, 2))
    session.add_gate(gates.RectangleGate("Cells", [Dimension("FSC-A", range_min=10)]), ROOT)
    session.add_gate(ScatterGate("Live", model), (*ROOT, "Cells"))
    return session


@pytest.fixture
def session(ramp_model):
    return session_of(ramp_model, EVENTS)


def layers_of(plot):
    return {item.label.value: item.renderers[0].data_source.data for item in plot.legend.items}


def outline_of(session, gate):
    session.add_gate(gate, ROOT)
    layer = layers_of(plot_gate(session, "A1"))[gate.gate_name]
    return np.column_stack([layer["x"], layer["y"]])


def test_each_event_is_drawn_once_in_its_own_population_and_coloured_by_p_live(session):
    plot = plot_gate(session, "A1")
    layers = layers_of(plot)
    assert plot.title.text == "A1: Live holds 2 of 4 events in Cells"
    assert (plot.xaxis.axis_label, plot.yaxis.axis_label) == ("FSC-A", "SSC-A")
    assert list(layers["Outside the parent"]["x"]) == [5]
    assert list(layers["Not Live"]["x"]) == [20, 40]
    assert list(layers["Live"]["x"]) == [60, 90]
    assert list(layers["Live"]["y"]) == [4, 5]
    assert list(layers["Live"]["p"]) == pytest.approx([0.6, 0.9])
    assert 0 < plot.x_range.start < 5 and 90 < plot.x_range.end < 100


def test_any_channels_can_be_plotted_and_gates_on_others_are_left_out(session):
    layers = layers_of(plot_gate(session, "A1", x="FL1-A", y="SSC-A"))
    assert list(layers["Live"]["x"]) == [6, 5]
    assert "Cells" not in layers


def test_a_large_sample_is_thinned_but_counted_whole(ramp_model):
    many = pd.concat([EVENTS] * 5_000, ignore_index=True)
    plot = plot_gate(session_of(ramp_model, many), "A1")
    layers = layers_of(plot)
    assert "10,000 of 20,000" in plot.title.text
    assert 5_000 < sum(len(layers[label]["x"]) for label in ("Outside the parent", "Not Live", "Live")) <= 10_000
    assert set(layers["Live"]["x"]) == {60, 90}


def test_a_polygon_is_closed_and_follows_the_plots_axes(session):
    gate = gates.PolygonGate("P", [Dimension("SSC-A"), Dimension("FSC-A")], [(1, 10), (2, 50), (4, 30)])
    assert outline_of(session, gate).tolist() == [[10, 1], [50, 2], [30, 4], [10, 1]]


def test_a_range_on_a_log_scale_is_drawn_in_raw_units_across_the_plot(session):
    outline = outline_of(session, gates.RectangleGate("R", [Dimension("FSC-A", None, "log", 0.5, 1)]))
    assert outline[:, 0] == pytest.approx([10, 100, 100, 10, 10])
    assert -100 < outline[:, 1].min() < 0 and 6 < outline[:, 1].max() < 100


def test_an_ellipse_is_drawn_on_its_edge(session):
    gate = gates.EllipsoidGate("E", [Dimension("FSC-A"), Dimension("SSC-A")], [50, 3], np.diag([100, 1]), 4)
    x, y = outline_of(session, gate).T
    assert ((x - 50) / 20) ** 2 + ((y - 3) / 2) ** 2 == pytest.approx(1)
    assert (x.min(), x.max()) == pytest.approx((30, 70))


def test_a_compensated_gate_is_not_drawn_over_raw_events(session):
    session.add_gate(gates.RectangleGate("Compensated", [Dimension("SSC-A", "FCS", range_min=2)]), ROOT)
    assert list(layers_of(plot_gate(session, "A1"))) == ["Outside the parent", "Not Live", "Live", "Cells"]


def test_a_drawn_gates_name_is_refused(session):
    with pytest.raises(InputError, match='no scattergate gate named "Cells"'):
        plot_gate(session, "A1", "Cells")
