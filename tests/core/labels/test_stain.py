import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scattergate
from benchmarks.workspaces import entry, population, rectangle, workspace
from helpers import events, labelled
from scattergate.files.fcs.spillover import compensated
from scattergate.files.fcs.write import write_fcs
from scattergate.files.inputs import open_sample
from scattergate.labels.level import find_level
from scattergate.simulate import CHANNELS
from scattergate_flowkit import drawn_gate


@given(st.integers(0, 999), st.floats(0.05, 0.95), st.sampled_from([1, 30, 1000]), st.booleans())
def test_the_level_falls_between_two_populations_and_one_is_refused(seed, share, scale, whole):
    rng = np.random.default_rng(seed)
    negative = scale * (rng.lognormal(1.5, 0.5, 5000) + rng.normal(0, 2, 5000) * (seed % 2))
    negative = negative.round() if whole else negative
    positive = rng.random(5000) < share
    values = np.where(positive, scale * rng.lognormal(6, 0.5, 5000), negative)
    side_scatter = rng.lognormal(10, 0.3, 5000)
    assert np.mean((values > find_level(values, side_scatter)) == positive) > 0.99
    assert find_level(negative, side_scatter) is None


@given(st.integers(0, 999), st.floats(0.1, 0.6), st.floats(3, 8), st.floats(0.02, 0.4))
def test_larger_live_cells_are_not_taken_for_dead(seed, large_share, size_ratio, dead_share):
    rng = np.random.default_rng(seed)
    sizes = rng.lognormal(0, 0.15, 5000) * np.where(rng.random(5000) < large_share, size_ratio, 1)
    live = 100 * sizes * rng.lognormal(0, 0.15, 5000)
    is_dead = rng.random(5000) < dead_share
    values = np.where(is_dead, 40 * live, live)
    assert np.mean((values > find_level(values, sizes)) == is_dead) > 0.99
    assert find_level(live, sizes) is None


@given(st.integers(0, 999), st.floats(0.05, 0.5))
def test_dim_debris_does_not_make_the_cells_dead(seed, debris_share):
    rng = np.random.default_rng(seed)
    sizes = rng.lognormal(0, 0.25, 5000) * np.where(rng.random(5000) < debris_share, 0.05, 1)
    assert find_level(1000 * sizes * rng.lognormal(0, 0.2, 5000), sizes) is None


def test_dead_cells_on_a_plateau_are_found_without_a_valley():
    rng = np.random.default_rng(0)
    values = np.r_[rng.lognormal(4, 0.4, 9000), np.exp(rng.uniform(5, 9, 1000))]
    assert 5 < np.log(find_level(values, np.ones(10_000))) < 7


def test_one_population_stops_training_with_advice():
    with pytest.raises(scattergate.InputError, match=r'FL1-A does not show two populations.*"FL1-A>1000"'):
        scattergate.train(labelled(1.0), dye="FL1-A")


def dyed(path, share, seed, brightness=1.0, voltage=250, has_dye=True):
    values = events(share, 4000, seed)
    if not has_dye:
        values[:, 6] = events(1.0, 4000, seed + 50)[:, 6]
    truth = 100 * np.mean(values[:, 6] <= 2000)
    values[:, 6] *= brightness
    write_fcs(path, values, CHANNELS, {"$P7V": str(voltage)})
    return path, truth


def test_each_setting_of_the_dye_gets_its_own_level(model, tmp_path):
    usual, bright = dyed(tmp_path / "a.fcs", 0.6, 0), dyed(tmp_path / "b.fcs", 0.8, 1, 40, 400)
    all_live = dyed(tmp_path / "c.fcs", 1.0, 2, 400, 600)
    result = scattergate.evaluate(model, [usual[0], bright[0], all_live[0]], dye="FL1-A")
    assert [row["stain_percent"] for row in result.samples] == [
        pytest.approx(t[1], abs=0.1) for t in (usual, bright)
    ] + [None]
    assert "at voltage 400" in " ".join(result.findings.verdict)
    assert result.findings.notes[0].startswith("c.fcs: at voltage 600, FL1-A does not show two populations")


@pytest.mark.parametrize("labels", ["FL1-A", "FL1-A>2000", "gate"])
def test_a_tube_without_the_dye_is_named_and_gives_no_labels(labels, tmp_path):
    files = [dyed(tmp_path / f"{seed}.fcs", 0.7, seed, has_dye=seed < 2)[0] for seed in range(3)]
    options = {"dye": labels}
    if labels == "gate":
        live = population("Live", rectangle(("FL1-A", None, 2000)))
        gates = workspace(tmp_path / "w.wsp", *(entry(open_sample(file), live) for file in files))
        options = {"live_gate": drawn_gate(gates, "Live")}
    result = scattergate.train(files, **options)
    assert list(result.validation.file) == ["0.fcs", "1.fcs"]
    assert result.notes[0].startswith("2.fcs: next to no event is positive for FL1-A")


def test_a_tube_without_the_dye_does_not_set_the_level(model, tmp_path):
    """Its cells are a hundred times dimmer than stained live ones."""
    stained, truth = dyed(tmp_path / "stained.fcs", 0.9, 0)
    plain = [dyed(tmp_path / f"{seed}.fcs", 0.9, seed, 0.01, has_dye=False)[0] for seed in (1, 2)]
    rows = scattergate.evaluate(model, [stained, *plain], dye="FL1-A").samples
    assert [row["stain_percent"] for row in rows] == [pytest.approx(truth, abs=0.1), None, None]


def test_a_stained_tube_whose_cells_all_live_keeps_its_labels(model, tmp_path):
    files = [dyed(tmp_path / f"{seed}.fcs", share, seed)[0] for seed, share in enumerate((1.0, 0.5))]
    assert scattergate.evaluate(model, files, dye="FL1-A").samples[0]["stain_percent"] == 100


def test_the_sheet_can_vouch_for_a_live_control(model, tmp_path):
    files = [str(dyed(tmp_path / f"{seed}.fcs", share, seed)[0]) for seed, share in enumerate((1.0, 0.92))]
    sheets = [pd.DataFrame({"file": files, "control": [control, ""]}) for control in ("", "live")]
    doubted, vouched = (scattergate.evaluate(model, sheet, dye="FL1-A").samples[0] for sheet in sheets)
    assert (doubted["stain_percent"], vouched["stain_percent"]) == (None, 100)


def test_the_stain_is_read_compensated(tmp_path):
    true = np.array([[10.0, 500], [300, 20]])
    write_fcs(tmp_path / "a.fcs", true @ [[1, 0.5], [0.25, 1]], ["A", "B"], {"$SPILLOVER": "2,B,A,1,0.25,0.5,1"})
    assert compensated(open_sample(tmp_path / "a.fcs"), "A") == pytest.approx(true[:, 0])
