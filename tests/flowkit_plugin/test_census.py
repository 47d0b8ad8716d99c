"""The wide table of populations, against what stock FlowKit counts."""

import flowkit
import numpy as np
import openpyxl
import pandas as pd
import pytest

import scattergate
from helpers import files_in, read_csv, tube
from scattergate import InputError
from scattergate.simulate import DYE_LEVEL
from scattergate_flowkit import drawn_gate, export_gatingml, transfer_gate
from scattergate_flowkit.demo import drawn_gates

LIVE = "Cells/Singlets/Live"


@pytest.fixture
def tubes(stained, tmp_path):
    (tmp_path / "broken.fcs").write_text("no")
    files = [*stained[:2], tmp_path / "broken.fcs"]
    pd.DataFrame({"file": files, "dose": [0, 2.5, 5], "mouse": ["=1+1", "007", "c"]}).to_csv(
        tmp_path / "s.csv", index=False
    )
    return tmp_path / "s.csv"


def test_both_commands_write_the_counts_percents_and_medians_that_flowkit_gives(
    cli, singlet_model, gates, stained, tubes
):
    options = ["--parent", "Singlets", "--adopt-children", "--medians", "Dye", "--out"]
    cli("apply", singlet_model, tubes, "--gates", gates, *options, tubes.parent / "applied")
    cli("add-gate", singlet_model, gates, tubes, *options, tubes.parent / "added")
    first, _, broken = rows = read_csv(tubes.parent / "applied" / "populations_wide.csv")
    assert rows == read_csv(tubes.parent / "added" / "populations_wide.csv")

    sample = flowkit.Sample(stained[0])
    singlets = drawn_gates().gate_sample(sample).get_gate_membership("Singlets")
    live = singlets & (scattergate.load(singlet_model).predict(sample) >= 0.5)
    dye = sample.get_channel_events("FL1-A", source="raw")
    assert list(first)[:4] == ["file", "status", "dose", "mouse"] and int(first[f"{LIVE} count"]) == live.sum()
    assert float(first[f"{LIVE} percent of parent"]) == pytest.approx(100 * live.sum() / singlets.sum(), rel=1e-4)
    assert float(first[f"{LIVE} median Dye"]) == pytest.approx(np.median(dye[live]), rel=1e-5)
    assert int(first[f"{LIVE}/Dye-positive count"]) == (live & (dye >= DYE_LEVEL)).sum()
    assert (broken["status"], broken["dose"], broken[f"{LIVE} count"]) == ("error", "5.0", "")
    assert "not an FCS" in broken["note"]


def test_the_workbook_has_numbers_as_numbers_and_text_as_text(singlet_model, gates, tubes, tmp_path):
    result = scattergate.apply(singlet_model, tubes, parent=drawn_gate(gates, "Singlets"), out=tmp_path / "a")
    heading, *rows = openpyxl.load_workbook(tmp_path / "a" / "populations_wide.xlsx").active.rows
    cells = {
        cell.value: [(row[place].value, row[place].data_type) for row in rows] for place, cell in enumerate(heading)
    }
    assert cells["mouse"] == [("=1+1", "s"), ("007", "s"), ("c", "s")] and cells["dose"][1] == (2.5, "n")
    assert [value for value, _ in cells["Cells count"]] == [row["Cells count"] for row in result.populations]
    assert "Cells/Singlets/Dye-positive count" in cells and "counted as they were drawn" in result.notes[-1]
    result.save(tmp_path / "b")
    assert files_in(tmp_path / "a") == files_in(tmp_path / "b")


def test_quadrants_a_drawn_live_gate_and_a_gate_on_a_missing_channel(singlet_model, stained, tmp_path):
    strategy = drawn_gates()
    place = ("root", "Cells", "Singlets")
    strategy.add_gate(flowkit.gates.RectangleGate("Live", [flowkit.Dimension("PI", range_max=1)]), place)
    divider = flowkit.QuadrantDivider("size", "FSC-A", "uncompensated", [60_000])
    quadrants = [
        flowkit.gates.Quadrant("small", ["size"], [(None, 60_000)]),
        flowkit.gates.Quadrant("large", ["size"], [(60_000, None)]),
    ]
    strategy.add_gate(flowkit.gates.QuadrantGate("Sizes", [divider], quadrants), place)
    (gates,) = export_gatingml(strategy, tmp_path / "gates.xml")
    result = scattergate.apply(singlet_model, stained[0], parent=drawn_gate(gates, "Singlets"))
    (row,) = result.populations
    assert row["status"] == "ok" and row[f"{LIVE} count"] is None and "no channel PI" in row["note"]
    assert row[f"{LIVE} (scattergate) percent of parent"] == pytest.approx(result[0].live_percent, abs=0.01)
    percents = [row[f"Cells/Singlets/Sizes/{size} percent of parent"] for size in ("small", "large")]
    assert sum(percents) == pytest.approx(100)


def test_medians_are_compensated_as_flowkit_compensates(data, real_hierarchy):
    source, drawn, model = real_hierarchy
    sample = flowkit.Sample(source)
    if drawn.suffix == ".wsp":
        matrix = flowkit.Workspace(drawn, fcs_samples=[sample]).get_comp_matrix(sample.id)
    else:
        matrix = sample.metadata["spill"]
    sample.apply_compensation(matrix)
    channel = sample.compensation.detectors[2]
    parent = drawn_gate(drawn, "Singlets")
    inside = parent(scattergate.read_inputs(source).entries[0].open_one())
    (row,) = transfer_gate(model, drawn, source, parent="Singlets", medians=channel, allow_unfamiliar=True).wide_table
    expected = np.median(sample.get_channel_events(channel, source="comp")[inside])
    assert row[f"{parent.name} median {channel}"] == pytest.approx(expected, rel=1e-4)


def test_options_that_cannot_be_met_are_refused_before_the_work(singlet_model, gates, tmp_path):
    source = tube(tmp_path / "a.fcs")
    with pytest.raises(InputError, match=r'no sample has FL1A\. Did you mean "FL1-A"'):
        scattergate.apply(singlet_model, source, parent=drawn_gate(gates, "Singlets"), medians=["FL1A"])
    with pytest.raises(InputError, match="populations of a gate file"):
        scattergate.apply(singlet_model, source, medians=["FL1-A"])
