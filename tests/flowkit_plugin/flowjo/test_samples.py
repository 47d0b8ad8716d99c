"""Which of a workspace's samples a file is."""

from itertools import pairwise

import numpy as np
import pytest

from benchmarks.workspaces import entry, fcs, matrix, population, rectangle, workspace
from scattergate import InputError
from scattergate_flowkit import drawn_gate
from scattergate_flowkit.flowjo.controls import is_compensation_control
from scattergate_flowkit.gate_file import read_gate_file

RECORDED = {"DATE": "04-JAN-2000", "BTIM": "09:00:00", "FIL": "tube 1.fcs"}


def tube(path, events=100, **keywords):
    return fcs(path, {"A": np.arange(1.0, events + 1)}, **RECORDED | keywords)


def above(level, *children, name="G", count=None):
    return population(name, rectangle(("A", level + 0.5)), *children, count=count)


@pytest.mark.parametrize(
    ("name", "traits", "is_the_sample"),
    [
        ("a.fcs", {"DATE": "09-FEB-2000"}, False),
        ("a.fcs", {"BTIM": "09:00:01"}, False),
        ("a.fcs", {"events": 99}, False),
        ("renamed.fcs", {"events": 99}, False),
        ("renamed.fcs", {}, True),
        ("A.FCS", {"DATE": "2000-Jan-04", "BTIM": "9:00:00.25", "FIL": "other"}, True),
    ],
)
def test_a_file_is_a_sample_only_if_date_time_and_event_count_agree(tmp_path, name, traits, is_the_sample):
    gates = read_gate_file(workspace(tmp_path / "w.wsp", entry(tube(tmp_path / "a.fcs"), above(10))))
    assert bool(gates.listings(tube(tmp_path / "later" / name, **traits))) == is_the_sample


def test_namesakes_from_two_days_each_get_their_own_gates(tmp_path):
    monday = tube(tmp_path / "x" / "a.fcs")
    tuesday = tube(tmp_path / "y" / "a.fcs", DATE="05-JAN-2000")
    gate = drawn_gate(workspace(tmp_path / "w.wsp", entry(monday, above(10)), entry(tuesday, above(30))), "G")
    assert [gate(monday).sum(), gate(tuesday).sum()] == [90, 70]
    with pytest.raises(InputError, match="not one of the workspace's samples, and this gate differs"):
        gate(tube(tmp_path / "z" / "a.fcs", DATE="06-JAN-2000"))


def test_another_file_gets_the_shared_gates_but_not_their_counts(tmp_path):
    first = entry(tube(tmp_path / "a.fcs"), above(10, above(20, name="Same"), above(30, name="Own"), count=90))
    second = entry(tube(tmp_path / "b.fcs"), above(10, above(20, name="Same"), above(40, name="Own"), count=90))
    gate = drawn_gate(workspace(tmp_path / "w.wsp", first, second), "G")
    other = tube(tmp_path / "later" / "a.fcs", events=50)
    below = gate.below(other, [], None, np.ones(other.event_count, bool))
    assert (gate(other).sum(), below["G", "Same"].sum(), below["G", "Own"]) == (40, 30, None)


def test_a_file_that_is_listed_twice_is_ambiguous_only_if_its_gates_differ(tmp_path):
    sample = tube(tmp_path / "a.fcs")
    alike = workspace(tmp_path / "alike.wsp", entry(sample), entry(sample, above(10)), entry(sample, above(10)))
    assert drawn_gate(alike, "G")(sample).sum() == 90
    unlike = workspace(tmp_path / "unlike.wsp", entry(sample, above(10)), entry(sample, above(20)), groups={"B": [2]})
    with pytest.raises(InputError, match="2 times, with different gates"):
        drawn_gate(unlike, "G")(sample)
    assert [listing.position for listing in read_gate_file(unlike).listings(sample, "B")] == [1]


@pytest.mark.parametrize(
    ("name", "in_group", "is_control"),
    [
        ("Donor1_Unstained.fcs", True, False),
        ("compound 3.fcs", True, False),
        ("complete medium unstained.fcs", True, False),
        ("Compensation Controls_Unstained Control.fcs", False, True),
        ("PE_comp.fcs", True, True),
        ("CompBeads FITC.fcs", True, True),
        ("Unstained beads.fcs", True, True),
        ("FITC only.fcs", True, True),
        ("FITC only.fcs", False, False),
    ],
)
def test_a_tube_is_no_control_just_because_flowjo_filed_it_under_compensation(name, in_group, is_control):
    assert is_compensation_control([name], in_group) == is_control


def test_a_workspace_of_an_older_flowjo_or_without_samples_is_named_as_such(tmp_path):
    with pytest.raises(InputError, match="without samples"):
        read_gate_file(workspace(tmp_path / "w.wsp"))
    (tmp_path / "old.wsp").write_text('<Workspace flowJoVersion="7.6.5"/>')
    with pytest.raises(InputError, match="from FlowJo 7"):
        read_gate_file(tmp_path / "old.wsp")


def test_neighbours_share_a_tree_only_where_gates_and_scales_agree_and_keep_their_own_counts(tmp_path):
    tubes = [tube(tmp_path / f"{number}.fcs", FIL=str(number)) for number in range(5)]
    spills = [{"A": {"A": share}} for share in (1.0, 0.5)]
    compensated = population("G", rectangle(("Comp-A", 20.5)))
    entries = [
        entry(tubes[0], above(10, count=90)),
        entry(tubes[1], above(10, count=89)),
        entry(tubes[2], above(20)),
        entry(tubes[3], compensated, compensation=matrix(spills[0])),
        entry(tubes[4], compensated, compensation=matrix(spills[1])),
    ]
    hierarchies = [sample.hierarchy for sample in read_gate_file(workspace(tmp_path / "w.wsp", *entries)).samples]
    assert [first.tree is second.tree for first, second in pairwise(hierarchies)] == [True, False, False, False]
    assert [hierarchy.flowjo_counts["root", "G"] for hierarchy in hierarchies[:2]] == [90, 89]
