from dataclasses import replace
from types import SimpleNamespace

import flowkit
import numpy as np
import pandas as pd
import pytest
from flowkit import Dimension, gates

from helpers import tube, valid_gatingml
from scattergate import InputError, ScattergateWarning
from scattergate.files.sample import MemorySample
from scattergate.model.predictor import Predictor
from scattergate_flowkit import ScatterGate, add_gate, export_gatingml
from scattergate_flowkit.demo import drawn_gates
from scattergate_flowkit.hierarchy.tree import ROOT, Node, Tree
from scattergate_flowkit.portable.branches import Leaf, Line, Split
from scattergate_flowkit.portable.form import Portable
from scattergate_flowkit.portable.polygons import LogAxes

CHANNELS = ["FSC-A", "SSC-A"]
LIVE = (*ROOT, "Live")
AXES = LogAxes(np.array([1.0, 1.0]), np.array([100.0, 100.0]))
FORWARD_OVER_10 = Line((0, 1), np.array([1.0, 0]), -0.5)
SIDE_OVER_FORWARD = Line((0, 1), np.array([-1.0, 1]), 0)


class RuleModel(Predictor):
    """Stands in for a trained model, with a rule whose answers are known."""

    channels = CHANNELS
    classes = ("live", "dead")
    threshold = 0.5
    card = SimpleNamespace(provenance=SimpleNamespace(remark=""))

    def __init__(self, rule):
        self.rule = rule

    def predict(self, events):
        return self.rule(events[:, 0], events[:, 1]).astype(float)


def gate_of(rule):
    return ScatterGate("Live", RuleModel(rule))


def whole_sample(count, seed=0):
    events = np.random.default_rng(seed).lognormal(3, 1, (count, 2))
    return MemorySample(pd.DataFrame(events, columns=CHANNELS)), np.ones(count, bool)


def members_in_flowkit(tree, events):
    sample = flowkit.Sample(np.array(events, float), sample_id="s", channel_labels=CHANNELS)
    return tree.strategy().gate_sample(sample).get_gate_membership("Live").tolist()


def drawn(branch, *other_nodes):
    tree = Tree((Node(LIVE, gate_of(np.greater)), *other_nodes))
    return Portable(branch, AXES).replacing(tree, LIVE)


def test_polygons_hold_what_the_lines_hold_even_beyond_the_axes():
    small = Split(SIDE_OVER_FORWARD, Leaf(False), Leaf(True))
    large = Split(SIDE_OVER_FORWARD, Leaf(True), Leaf(False))
    tree = drawn(Split(FORWARD_OVER_10, small, large))
    assert members_in_flowkit(tree, [(5, 6), (-40, 6), (20, 19), (1e6, -3)]) == [True] * 4
    assert members_in_flowkit(tree, [(5, 4), (5, -3), (20, 21), (20, 1e6)]) == [False] * 4


@pytest.mark.parametrize("keeps", [True, False])
def test_a_gate_that_keeps_all_events_or_none_gets_one_polygon(keeps):
    fitted = Portable.fit(gate_of(lambda forward, _: np.full(len(forward), keeps)), [whole_sample(300)])
    assert str(fitted).startswith("1 polygon, in agreement with the network on 100.0% of 150 events")
    assert members_in_flowkit(drawn(fitted.tree), [(-5, 0), (20, 20), (1e6, 3)]) == [keeps] * 3


def test_polygons_never_take_the_name_of_a_drawn_gate():
    theirs = Node((*ROOT, "Live_part1"), gates.RectangleGate("Live_part1", [Dimension("FSC-A", range_min=0)]))
    tree = drawn(Split(FORWARD_OVER_10, Leaf(False), Leaf(True)), theirs)
    assert sorted(node.path[-1] for node in tree.nodes) == ["Live", "Live__part1", "Live_part1"]


def test_agreement_is_over_all_events_and_the_shift_is_the_worst_samples():
    portable = Portable(Split(FORWARD_OVER_10, Leaf(False), Leaf(True)), AXES)
    # The polygon wrongly takes in 15, which is one event of four in the first sample and of six in the second.
    samples = [np.array([[forward, 5.0] for forward in row]) for row in ([5, 15, 30, 30], [5, 5, 5, 15, 30, 30])]
    scored = portable.scored(gate_of(lambda forward, _: forward > 20), samples)
    assert replace(portable, agreement=0.8, largest_shift=0.25, scored_events=10) == scored


def test_the_same_events_give_the_same_polygons():
    first, second = (Portable.fit(gate_of(np.greater), [whole_sample(400)]) for _ in range(2))
    assert first.agreement > 0.98
    assert np.array_equal(drawn(first.tree).nodes[0].gate.vertices, drawn(second.tree).nodes[0].gate.vertices)


@pytest.mark.parametrize("samples", [[], [whole_sample(199)]])
def test_too_few_events_are_refused(samples):
    with pytest.raises(InputError, match="needs 200 in the parent"):
        Portable.fit(gate_of(np.greater), samples)


@pytest.mark.filterwarnings("ignore:These gates still read")
def test_the_portable_form_needs_no_annotation_and_says_how_well_it_agrees(singlet_result, stained, tmp_path):
    session = flowkit.Session(drawn_gates(), list(map(flowkit.Sample, stained)))
    add_gate(session, singlet_result.model, adopt_children=True)
    with pytest.warns(ScattergateWarning, match="in agreement with the network on 9"):
        (path,) = export_gatingml(session, tmp_path / "gates.xml", portable=True)
    new = flowkit.Sample(tube(tmp_path / "new.fcs", seed=11, events=10_000))
    theirs, ours = (s.gate_sample(new) for s in (flowkit.parse_gating_xml(str(path)), session.gating_strategy))
    same = theirs.get_gate_membership("Live") == ours.get_gate_membership("Live")
    assert same[ours.get_gate_membership("Singlets")].mean() > 0.97
    text = path.read_text()
    assert (
        valid_gatingml(path)
        and text.count("<gating:PolygonGate") <= 26
        and "P_live" not in text
        and "agreement" in text
    )
