import flowkit
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scattergate
from helpers import events, frame, tube, with_card
from scattergate import InputError
from scattergate.model.card import StoredParent
from scattergate.simulate import write_simulated
from scattergate_flowkit import drawn_gate, stored_parent

FIGURES = ("live_percent", "viability_percent", "viability_low", "viability_high")


def figures(row):
    return [row[key] is not None for key in FIGURES]


@given(st.floats(0, 1), st.integers(0, 99))
def test_any_mixture_of_live_and_dead_is_ok_and_near_its_share(model, share, seed):
    (row,) = model.apply(frame(share, seed=seed))
    assert row["status"] == "ok" and row["viability_percent"] == pytest.approx(100 * share, abs=12)
    assert 0 <= row["viability_low"] <= row["viability_percent"] <= row["viability_high"] <= 100


@pytest.mark.parametrize(
    ("keywords", "status", "words"),
    [
        ({"$P1V": "240"}, "refused", "FSC-A voltage is 240, against 300 in training"),
        ({"$P4V": "254"}, "ok", "SSC-A voltage is 254, against 250"),
        ({"$CYT": "Another"}, "refused", "the cytometer is Another"),
    ],
)
def test_settings_are_held_against_training(model, tmp_path, keywords, status, words):
    (row,) = model.apply(tube(tmp_path / "a.fcs", keywords=keywords))
    assert row["status"] == status and words in row["note"] and figures(row) == [status == "ok"] * 4


def test_another_gain_trigger_or_area_scaling_is_reported(tmp_path):
    usual = {"$P1G": "1", "THRESHOLD": "FSC,5000", "FSC ASF": "0.7"}
    model = scattergate.train(tube(tmp_path / "a.fcs", keywords=usual), dye="FL1-A").model
    model = with_card(model, landscape=None)
    changes = {"$P1G": "2"}, {"THRESHOLD": "FSC,200", "FSC ASF": "0.9"}
    gain, others = (model.apply(tube(tmp_path / "b.fcs", keywords=usual | change))[0] for change in changes)
    assert gain["status"] == "refused" and "FSC-A gain is 2, against 1" in gain["note"]
    assert "trigger threshold is FSC,200" in others["note"] and "area scaling is 0.9" in others["note"]


@pytest.mark.parametrize(("channels", "factor"), [(["FSC-A", "FSC-H"], 2), (["FSC-W", "SSC-W"], 1.12)])
def test_an_unfamiliar_sample_gets_no_figures_unless_allowed(model, channels, factor):
    moved = frame(0.5)
    moved[channels] *= factor
    (row,), (allowed,) = model.apply(moved), model.apply(moved, allow_unfamiliar=True)
    assert row["status"] == allowed["status"] == "unfamiliar" and channels[0] in row["note"]
    assert (figures(row), figures(allowed)) == ([False] * 4, [True, False, False, False])


def test_few_events_widen_the_interval_and_then_withhold_it(model):
    many, few, handful = (model.apply(frame(0.5, count))[0] for count in (20_000, 120, 12))
    assert few["viability_high"] - few["viability_low"] > many["viability_high"] - many["viability_low"] + 2
    assert figures(handful) == [True, False, False, False] and "too few" in handful["note"]


def test_events_that_are_not_finite_leave_the_count(model):
    clean = frame(0.5)
    dirty = pd.concat([clean, clean[:50] * np.nan, clean[:50] * np.inf])
    (expected,), (row,) = model.apply(clean), model.apply(dirty)
    assert (row["events"], row["parent_events"], row["live_percent"]) == (3100, 3000, expected["live_percent"])
    assert np.isnan(model.predict(dirty)[3000:]).all() and "100 events with NaN" in row["note"]


def test_a_parent_that_lost_its_cells_is_flagged(singlet_result, tmp_path):
    lysed = events(0.5, 6000)
    lysed[1500:, :6] /= 20
    write_simulated(tmp_path / "a.fcs", lysed)
    (row,) = singlet_result.model.apply(tmp_path / "a.fcs", parent=stored_parent(singlet_result.model))
    assert "Cells may have burst" in row["note"] and row["viability_percent"] is None


def test_a_model_reports_on_its_own_parent_and_insists_on_one_that_it_cannot_run(singlet_result, gates, stained):
    model = singlet_result.model
    singlets = flowkit.parse_gating_xml(str(gates)).gate_sample(flowkit.Sample(stained[0])).get_gate_count("Singlets")
    assert model.apply(stained[0], parent=stored_parent(model))[0]["parent_events"] == singlets
    assert "trained in Cells/Singlets" in model.apply(stained[0], parent=drawn_gate(gates, "Cells"))[0]["note"]
    assert model.apply(stained[0])[0]["parent_events"] == singlets
    without_shapes = with_card(model, parent=StoredParent(model.card.parent.path, model.card.parent.gatingml))
    assert without_shapes.apply(stained[0], parent=stored_parent(without_shapes))[0]["parent_events"] == singlets
    with pytest.raises(InputError, match="Cells/Singlets"):
        without_shapes.apply(stained[0])
