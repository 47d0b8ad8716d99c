import flowkit
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

import scattergate
from helpers import events, frame, tube
from scattergate import InputError
from scattergate.model.mixtures import nearest_mixture
from scattergate.simulate import write_simulated
from scattergate_flowkit import drawn_gate, stored_parent

FIGURES = ("live_percent", "viability_percent", "viability_low", "viability_high")


def figures(row):
    return [row[key] is not None for key in FIGURES]


@given(st.integers(0, 10_000), st.integers(1, 40))
def test_the_nearest_mixture_is_as_near_as_scipys(seed, count):
    rng = np.random.default_rng(seed)
    known, target = rng.random((count, 9)).round(1), rng.random(9)
    ours = nearest_mixture(known, target)
    theirs = nnls(np.vstack([known.T, np.full(count, 1e4)]), np.r_[target, 1e4])[0]
    assert ours.min() >= 0 and ours.sum() == pytest.approx(1)
    assert np.linalg.norm(ours @ known - target) <= np.linalg.norm(theirs @ known - target) * 1.02 + 0.015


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
    assert "Lysed cells leave the denominator" in row["note"] and row["viability_percent"] is None


def test_a_model_reports_on_its_own_parent_and_insists_on_it(singlet_result, gates, stained):
    model = singlet_result.model
    singlets = flowkit.parse_gating_xml(str(gates)).gate_sample(flowkit.Sample(stained[0])).get_gate_count("Singlets")
    assert model.apply(stained[0], parent=stored_parent(model))[0]["parent_events"] == singlets
    assert "trained in Cells/Singlets" in model.apply(stained[0], parent=drawn_gate(gates, "Cells"))[0]["note"]
    with pytest.raises(InputError, match="Cells/Singlets"):
        model.apply(stained[0])


def test_a_reference_aligns_a_run_at_other_voltages(model, tmp_path):
    other = {"gains": (0.4, 1.6), "keywords": {"$P1V": "200"}}
    untreated, half = tube(tmp_path / "u.fcs", 0.98, seed=1, **other), tube(tmp_path / "h.fcs", 0.5, **other)
    aligned = model.aligned_to(untreated)
    assert aligned.apply(half)[0]["viability_percent"] == pytest.approx(50, abs=8)
    assert aligned.apply(tube(tmp_path / "old.fcs"))[0]["status"] == model.apply(half)[0]["status"] == "refused"


def test_a_killed_tube_is_no_reference(model, tmp_path):
    with pytest.raises(InputError, match="looks like a killed sample"):
        model.aligned_to(tube(tmp_path / "dead.fcs", 0))


def test_predict_takes_arrays_frames_and_flowkit_samples_alike(model, tmp_path):
    sample = flowkit.Sample(tube(tmp_path / "a.fcs", events=100_000))
    table = sample.as_dataframe(source="raw")
    expected = model.predict(sample.get_events("raw")[:, :6])
    for given_as in sample, table, table[table.columns[::-1]].droplevel(1, axis=1):
        assert np.array_equal(model.predict(given_as), expected)
    assert model.predict(np.empty((0, 6))).shape == (0,)


def test_predict_rejects_what_it_would_score_wrongly(model):
    with pytest.raises(InputError, match='source="raw"'):
        model.predict(frame(0.5) / 262_144)
    with pytest.raises(InputError, match="has no FSC-W, which this model needs"):
        model.predict(frame(0.5).drop(columns="FSC-W"))
    with pytest.raises(InputError, match="in 6 columns"):
        model.predict(events(0.5))
