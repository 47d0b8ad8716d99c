"""Models from labels, on runs at other gains."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scattergate
from helpers import codes, events, tube, with_card
from scattergate import InputError
from scattergate.files.fcs.write import write_fcs
from scattergate.simulate import CHANNELS
from scattergate_flowkit import load_gatingml, transfer_gate

DYE = "FL1-A>2000"
GAIN = st.floats(0.7, 1.4)


@pytest.fixture(scope="module")
def trained(stained):
    return scattergate.train(stained, dye=DYE).model


def at_gains(path, share, gains, *, seed=9, widths_too=False, change=lambda values: values, **keywords):
    """The voltages of the simulated cytometer, 300 and 250, move with the gains."""
    forward, side = gains
    factors = [forward, forward, forward if widths_too else 1, side, side, side if widths_too else 1, 1, 1]
    voltages = {"$P1V": f"{300 * forward:.0f}", "$P4V": f"{250 * side:.0f}"}
    write_fcs(path, change(events(share, 5000, seed)) * factors, CHANNELS, voltages | keywords)
    return path


@settings(max_examples=20)
@given(GAIN, GAIN, st.floats(0.3, 0.8))
def test_a_run_with_live_and_dead_cells_reads_the_same_at_any_gains(trained, tmp_path_factory, forward, side, share):
    folder = tmp_path_factory.mktemp("gains")
    (usual,) = trained.apply(at_gains(folder / "usual.fcs", share, (1, 1)))
    (moved,) = trained.apply(at_gains(folder / "moved.fcs", share, (forward, side)))
    assert moved["live_percent"] == pytest.approx(usual["live_percent"], abs=3)
    assert moved["parent_events"] == pytest.approx(usual["parent_events"], rel=0.02)


@settings(max_examples=20)
@given(GAIN, GAIN)
def test_dead_cells_alone_are_never_moved_to_where_live_ones_lie(trained, tmp_path_factory, forward, side):
    (row,) = trained.apply(at_gains(tmp_path_factory.mktemp("dead") / "dead.fcs", 0, (forward, side)))
    assert row["live_percent"] is None or row["live_percent"] < 30


def test_a_killed_tube_is_aligned_with_the_rest_of_its_run(trained, tmp_path):
    files = [at_gains(tmp_path / f"{share}.fcs", share, (1.4, 0.7), seed=seed) for seed, share in enumerate((0, 0.95))]
    killed, healthy = trained.apply(files)
    assert killed["live_percent"] < 15 and healthy["live_percent"] > 85


def test_widths_that_were_rescaled_are_scaled_back(trained, tmp_path):
    (usual,) = trained.apply(at_gains(tmp_path / "usual.fcs", 0.6, (1, 1)))
    (moved,) = trained.apply(at_gains(tmp_path / "moved.fcs", 0.6, (1.3, 0.75), widths_too=True))
    assert moved["live_percent"] == pytest.approx(usual["live_percent"], abs=3)


def test_the_scatter_decides_and_not_the_keywords(trained, tmp_path):
    (usual,) = trained.apply(at_gains(tmp_path / "usual.fcs", 0.6, (1, 1)))
    (still,) = trained.apply(at_gains(tmp_path / "still.fcs", 0.6, (1, 1), **{"$P1V": "400"}))
    (moved,) = trained.apply(at_gains(tmp_path / "moved.fcs", 0.6, (1.35, 1), **{"$P1V": "300"}))
    assert "aligned_by_own_cells" not in codes(usual) and "lie where they did then" in still["note"]
    assert still["live_percent"] == usual["live_percent"] == pytest.approx(moved["live_percent"], abs=3)


def spread_out(values):
    """Other cells: far more varied in side scatter."""
    values[:, 3:5] *= np.random.default_rng(0).lognormal(0, 0.9, (len(values), 1))
    return values


def test_other_cells_are_not_aligned_by_themselves_or_by_a_reference(trained, tmp_path):
    other = at_gains(tmp_path / "other.fcs", 0.6, (1.3, 1), change=spread_out)
    (row,) = trained.apply(other)
    assert row["status"] == "refused" and "another shape than in training at any gain" in row["note"]
    with pytest.raises(InputError, match="unlike the cells of training at any gain"):
        trained.aligned_to(other)


@pytest.mark.parametrize("has_landscape", [True, False])
def test_no_reference_carries_a_model_to_another_kind_of_cytometer(trained, tmp_path, has_landscape):
    model = trained if has_landscape else with_card(trained, landscape=None)
    other = at_gains(tmp_path / "other.fcs", 0.9, (1, 1), **{"$CYT": "Other optics"})
    assert model.apply(other)[0]["status"] == "refused"
    with pytest.raises(InputError, match="another kind of cytometer"):
        model.aligned_to(other)


@pytest.mark.parametrize(("share", "gains"), [(0.5, (1.3, 0.8)), (0.98, (1.3, 0.8)), (0.9, (0.2, 4))])
def test_a_reference_may_be_half_dead_or_far_off(trained, tmp_path, share, gains):
    reference = at_gains(tmp_path / "reference.fcs", share, gains)
    factors = trained.aligned_to(reference).factors
    assert (factors["FSC-A"], factors["SSC-A"]) == pytest.approx(1 / np.array(gains), rel=0.06)


def test_training_aligns_days_with_other_gains_by_their_cells(stained, tmp_path):
    later = at_gains(tmp_path / "later.fcs", 0.6, (0.7, 1.35))
    result = scattergate.train(pd.DataFrame({"file": map(str, [*stained, later]), "batch": list("aabc")}), dye=DYE)
    row = result.validation.iloc[-1]
    assert abs(row.viability_percent - row.stain_percent) < 4 and "later.fcs" in result.notes[0]
    assert [known.voltages["FSC-A"] for known in result.model.card.settings] == [300]
    killed = at_gains(tmp_path / "killed.fcs", 0, (1.4, 0.7))
    with pytest.raises(InputError, match=r"killed\.fcs: FSC-A voltage is 420.*do not show how to align"):
        scattergate.train([*stained, killed], dye=DYE)


def test_an_exported_gate_keeps_its_runs_alignment(trained, gates, tmp_path):
    moved = at_gains(tmp_path / "moved.fcs", 0.6, (1.3, 1.3))
    result = transfer_gate(trained, gates, moved, parent="Cells", out=tmp_path / "out")
    gate = load_gatingml(tmp_path / "out" / "gates.xml").get_gate("Live")
    assert gate.model.factors["FSC-A"] == pytest.approx(1 / 1.3, rel=0.05)
    assert "aligned_by_own_cells" in codes(result.samples[0])


def test_a_model_from_controls_still_goes_by_its_settings(model, tmp_path):
    assert model.apply(tube(tmp_path / "a.fcs", keywords={"$P1V": "400"}))[0]["status"] == "refused"
