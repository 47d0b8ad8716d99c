import flowkit
import pandas as pd
import pytest

from helpers import frame, tube
from scattergate import InputError


def test_a_reference_aligns_a_run_at_other_voltages(model, tmp_path):
    other = {"gains": (0.4, 1.6), "keywords": {"$P1V": "200"}}
    untreated, half = tube(tmp_path / "u.fcs", 0.98, seed=1, **other), tube(tmp_path / "h.fcs", 0.5, **other)
    aligned = model.aligned_to(untreated)
    assert aligned.apply(half)[0]["viability_percent"] == pytest.approx(50, abs=8)
    assert aligned.apply(tube(tmp_path / "old.fcs"))[0]["status"] == model.apply(half)[0]["status"] == "refused"


def test_a_killed_tube_is_no_reference(model, tmp_path):
    with pytest.raises(InputError, match="looks like a killed sample"):
        model.aligned_to(tube(tmp_path / "dead.fcs", 0))


def test_a_reference_needs_enough_events(model):
    with pytest.raises(InputError, match="has 99 events in the parent"):
        model.aligned_to(frame(0.98, 99))


def test_a_reference_of_other_cells_is_refused(model):
    two_kinds = pd.concat([frame(0.98), frame(0.98, seed=1) * [9, 9, 1, 9, 9, 1, 1, 1]])
    with pytest.raises(InputError, match="unlike the untreated training samples even when aligned"):
        model.aligned_to(two_kinds)


def test_a_reference_is_named_once(model, tmp_path):
    untreated = tube(tmp_path / "u.fcs", 0.98)
    with pytest.raises(InputError, match="marks its own references"):
        model.apply(pd.DataFrame({"file": [str(untreated)], "reference": "yes"}), reference=untreated)
    with pytest.raises(InputError, match="has 2 references"):
        model.apply(pd.DataFrame({"file": [str(untreated), str(tube(tmp_path / "v.fcs"))], "reference": "yes"}))


def test_without_a_batch_column_each_day_is_aligned_by_its_own_reference(model, tmp_path):
    sheet = []
    for day, gains in (1, (0.5, 1)), (2, (1, 2)):
        for share in 0.98, 0.5:
            path = tube(tmp_path / f"{day}-{share}.fcs", share, day=day, gains=gains)
            sheet.append({"file": str(path), "reference": share > 0.9})
    viabilities = [row["viability_percent"] for row in model.apply(pd.DataFrame(sheet))]
    assert viabilities == pytest.approx([98, 50, 98, 50], abs=8)


def test_a_reference_whose_flowkit_id_is_its_path_goes_by_its_name(model, tmp_path):
    path = tube(tmp_path / "Jane Roe" / "untreated.fcs", 0.98)
    assert model.aligned_to(flowkit.Sample(path, sample_id=str(path))).alignment.reference == "untreated.fcs"
