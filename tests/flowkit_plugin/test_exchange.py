import flowkit
import numpy as np
import pytest
from flowkit import Dimension, gates

from scattergate import InputError
from scattergate_flowkit import export_gatingml, load_gatingml

ROOT = ("root",)


def above(level):
    return gates.RectangleGate("R", [Dimension("A", range_min=level)])


def session_of(levels):
    """A template gate at 0, and a sample for each id. One with a level has a gate of its own there."""
    samples = [flowkit.Sample(np.ones((3, 1)), sample_id=sample_id, channel_labels=["A"]) for sample_id in levels]
    session = flowkit.Session(fcs_samples=samples)
    session.add_gate(above(0), ROOT)
    for sample_id, level in levels.items():
        if level is not None:
            session.add_gate(above(level), ROOT, sample_id)
    return session


def levels_by_file(paths):
    return {path.name: load_gatingml(path).get_gate("R").dimensions[0].min for path in paths}


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ({"/home/Jane Doe/A1.fcs": 1}, {"g.A1.fcs.xml": 1}),
        ({r"D:\Jane Doe\A1": 1, "Jane Doe/A2.fcs": 2}, {"g.A1.xml": 1, "g.A2.fcs.xml": 2}),
        (
            {"/Doe/day1/A1.fcs": 1, r"\\lab\Doe\day2\A1.fcs": 2, "/Doe/day2/B1.fcs": 3},
            {"g.day1_A1.fcs.xml": 1, "g.day2_A1.fcs.xml": 2, "g.B1.fcs.xml": 3},
        ),
        ({"/Doe/day1/A1.fcs": 1, "/Doe/day2/A1.fcs": None}, {"g.day1_A1.fcs.xml": 1}),
        ({"A1.fcs": 1, "/Doe/day2/A1.fcs": 2}, {"g.A1.fcs.xml": 1, "g.day2_A1.fcs.xml": 2}),
        ({"diluted 1/2": 1, "diluted 1/2.5": 2}, {"g.diluted_1_2.xml": 1, "g.diluted_1_2.5.xml": 2}),
        ({"a1": 1, "A1": 2}, {"g.a1.xml": 1, "g.A1_.xml": 2}),
    ],
)
def test_a_samples_file_has_the_shortest_name_that_tells_it_apart(tmp_path, levels, expected):
    written = export_gatingml(session_of(levels), tmp_path / "g.xml")
    assert levels_by_file(written) == {"g.xml": 0} | expected


@pytest.mark.parametrize(("sample_id", "level"), [("/Doe/own.fcs", 5), ("plain", 0)])
def test_one_sample_can_be_picked_by_its_whole_id(tmp_path, sample_id, level):
    session = session_of({"/Doe/own.fcs": 5, "plain": None})
    assert levels_by_file(export_gatingml(session, tmp_path / "g.xml", sample_id=sample_id)) == {"g.xml": level}


def test_an_unknown_sample_is_refused_with_the_known_ones(tmp_path):
    with pytest.raises(InputError, match=r"no sample B1\. Choose from A1"):
        export_gatingml(session_of({"A1": None}), tmp_path / "g.xml", sample_id="B1")


def test_a_workspace_given_as_gatingml_is_named_with_what_reads_it(tmp_path):
    path = tmp_path / "day1.wsp"
    path.write_text('<Workspace flowJoVersion="10.8"/>')
    with pytest.raises(InputError, match=r"day1\.wsp is a FlowJo workspace.*flowkit\.Workspace.*drawn_gate"):
        load_gatingml(path)
