"""`add_gate` on a Workspace that stock FlowKit read."""

import warnings

import flowkit
import pytest

from benchmarks.workspaces import axis, ellipse, entry, fcs, matrix, population, rectangle, workspace
from helpers import events
from scattergate.simulate import CHANNELS
from scattergate_flowkit import add_gate

COLUMNS = dict(zip(CHANNELS, events(0.5, 1500).T, strict=True))
COLUMNS |= {"B": COLUMNS["FL1-A"], "Time": COLUMNS["FSC-A"]}
CELLS = population("Cells", rectangle(("FSC-A", 22_000)))


@pytest.fixture
def add(tmp_path, singlet_result):
    """The samples that got the gate, and all that was said."""

    def run(*entries, group=None, **options):
        samples = [flowkit.Sample(path, sample_id=path.name) for path in sorted(tmp_path.glob("*.fcs"))]
        target = flowkit.Workspace(str(workspace(tmp_path / "w.wsp", *entries, **options)), samples)
        with warnings.catch_warnings(record=True, action="always") as caught:
            add_gate(target, singlet_result.model, "Cells", group=group)
        gated = [sample.id for sample in samples if target.find_matching_gate_paths(sample.id, "Live")]
        return gated, "\n".join(str(warning.message) for warning in caught)

    return run


@pytest.mark.parametrize("group", [None, "Mine"])
def test_an_unstained_tube_gets_the_gate_and_a_compensation_control_does_not(add, tmp_path, group):
    entries = [entry(fcs(tmp_path / name, COLUMNS), CELLS) for name in ("unstained.fcs", "PE comp.fcs")]
    gated, _ = add(*entries, group=group, groups={"Compensation": [1, 2], "Mine": [1, 2]})
    assert gated == ["unstained.fcs"]


def test_samples_that_lack_the_parent_or_fail_are_named_and_left(add, tmp_path):
    good = entry(fcs(tmp_path / "good.fcs", COLUMNS), CELLS)
    ungated = entry(fcs(tmp_path / "ungated.fcs", COLUMNS))
    refused = entry(fcs(tmp_path / "refused.fcs", COLUMNS, P1V=90), CELLS)
    gated, said = add(good, ungated, refused)
    assert gated == ["good.fcs"]
    assert "Without the parent Cells, left as they were: ungated.fcs" in said
    assert "were left as they were:\nrefused.fcs: refused" in said


OVAL = ellipse("FSC-A", "SSC-A", [(58, 45), (98, 45)], [(53, 45), (103, 45), (78, 30), (78, 60)])


@pytest.mark.parametrize(
    ("shape", "keywords", "start", "is_suspect"),
    [
        (rectangle(("Time", 5)), {}, 0, True),
        (rectangle(("FL1-A", 5)), {"P7G": 2}, 0, True),
        (rectangle(("FL1-A", 5)), {}, 0, False),
        (OVAL, {}, -20_000, True),
        (OVAL, {}, 0, False),
        (rectangle(("B", 5)), {}, 0, True),
        (rectangle(("Comp-B", 5)), {}, 0, False),
    ],
)
def test_gates_of_the_kinds_that_flowkit_misreads_are_named(add, tmp_path, shape, keywords, start, is_suspect):
    gate = population("G", shape).replace('owningGroup=""', 'owningGroup="All Samples"')
    sample = fcs(tmp_path / "a.fcs", COLUMNS, **keywords)
    options = {"compensation": matrix({"B": {"B": 1}}), "axes": [axis("SSC-A", minRange=start)]}
    _, said = add(entry(sample, CELLS, gate, **options), group_gates=gate)
    assert ("otherwise than FlowJo does: G." in said) == is_suspect
