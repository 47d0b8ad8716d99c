import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import scattergate
from helpers import codes, events, frame, read_csv, tube
from scattergate import InputError
from scattergate.files.entry import Entry
from scattergate.files.fcs.write import write_fcs
from scattergate.labels.source import LabelSource
from scattergate.model.parent import AllEvents
from scattergate.progress import quiet
from scattergate.simulate import CHANNELS, DYE_LEVEL, simulate_experiment, survival, write_simulated
from scattergate.training import from_controls, network, two_stage
from scattergate.training.experiment import gather
from scattergate.training.two_stage import count_weights

RECORD = "scattergate-run.json"
HEADER = "file,batch,cfu_percent,stage1_percent,live_percent,viability_percent,viability_low,viability_high"


def test_the_gate_finds_the_dye_negative_cells_that_it_never_saw_labelled(model):
    new = frame(0.5, 5000)
    assert roc_auc_score(new["FL1-A"] < DYE_LEVEL, model.predict(new)) > 0.9


def test_train_writes_its_files_with_a_held_out_row_for_each_sample(run, rows):
    assert {path.name for path in run.iterdir()} == {
        "gate.onnx",
        "stage1.onnx",
        "validation.csv",
        "report.html",
        RECORD,
    }
    table = pd.read_csv(run / "validation.csv")
    assert ",".join(table.columns[:8]) == HEADER
    assert len(table.iloc[:, :8].dropna()) == len(rows)
    assert (table.viability_percent - table.cfu_percent.clip(upper=100)).abs().mean() < 10


@pytest.mark.slow
def test_a_batchs_own_counts_take_no_part_in_its_estimates(rows):
    changed = rows.copy()
    changed.loc[(rows.batch == "day 1") & rows.control.isna(), "colonies"] += 6
    before, after = (scattergate.train(sheet).validation.query("batch == 'day 1'") for sheet in (rows, changed))
    assert after.cfu_percent.tolist() != before.cfu_percent.tolist()
    assert after.viability_percent.tolist() == before.viability_percent.tolist()


def test_the_same_seed_gives_the_same_model(rows):
    controls = rows[rows.control.notna() & (rows.batch == "day 1") & (rows.hours == 1)]
    first, again, other = (scattergate.train(controls, seed=seed).model.onnx for seed in (3, 3, 4))
    assert first == again != other


@pytest.mark.parametrize("name", ["gate.onnx", "stage1.onnx"])
def test_plain_onnxruntime_gives_the_same_probabilities(run, name):
    scatter = events(0.5)[:, :6].copy()
    scatter[:20] *= -1
    plain = onnxruntime.InferenceSession(run / name).run(None, {"events": scatter})[0]
    assert plain.dtype == np.float32
    np.testing.assert_allclose(scattergate.load(run / name).predict(scatter), plain, atol=1e-6, strict=True)


def test_the_count_term_corrects_biased_stage_one_labels(tmp_path):
    """Dying cells here have moved only in forward scatter, where the forest still takes them for live."""
    rng = np.random.default_rng(0)
    sheet = []
    for day in "12":
        for share, control, dead_at in [
            (1, "live", 0),
            (0, "dead", (-1.5, 1.5)),
            *((s, "", (-0.8, 0)) for s in (0.2, 0.5, 0.8)),
        ]:
            logs = rng.normal(10, 0.2, (3000, 2)) + (rng.random((3000, 1)) > share) * np.array(dead_at)
            sheet.append((str(tmp_path / f"{len(sheet)}.fcs"), day, control, 100 * share))
            write_fcs(tmp_path / f"{len(sheet) - 1}.fcs", np.exp(logs), ["FSC-A", "SSC-A"], {})
    found = scattergate.train(pd.DataFrame(sheet, columns=["file", "batch", "control", "cfu_percent"])).validation
    treated = found[found.control == ""]
    first, second = (
        (treated[column] - treated.cfu_percent).abs().mean() for column in ("stage1_percent", "live_percent")
    )
    assert first > 12 and second < first / 2


def test_a_count_weighs_by_its_poisson_variance_and_once():
    few, many = (Entry("a", None, cfu=50, colonies=colonies) for colonies in (5, 500))
    assert count_weights([few, many, many, replace(few, cfu=None)]) == pytest.approx(
        [600**-0.5, 105**-0.5 / 2, 105**-0.5 / 2, 0]
    )


def test_without_counts_the_gate_comes_from_the_controls_and_says_so(rows):
    found = scattergate.train(
        rows.drop(columns=["colonies", "dilution"]).query("batch == 'day 1' and hours == 1 and control.notna()")
    )
    (row,) = found.model.apply(frame(0.9))
    assert "from the controls alone" in " ".join(found.notes)
    assert row["live_percent"] > 75 and row["viability_percent"] is None and "no plate counts" in row["note"]


def test_counts_that_scatter_cannot_follow_give_no_viability_but_a_working_gate(rows):
    treated = rows.control.isna()
    rows.loc[treated, "colonies"] = np.random.default_rng(1).permutation(rows.colonies[treated])
    found = scattergate.train(rows)
    live, dead = found.model.apply([frame(0.98), frame(0.02)])
    assert found.validation.viability_percent.isna().all()
    assert "not clearly better than guessing" in live["note"]
    assert live["viability_percent"] is None and live["live_percent"] > dead["live_percent"] + 50


def test_counts_only_at_the_ends_promise_nothing_about_the_middle(tmp_path):
    found = scattergate.train(simulate_experiment(tmp_path, doses=(0, 1, 60, 70), hours=[1], events=2000))
    halfway = frame(0.98) * np.exp([-0.15, -0.15, 0, 0.15, 0.15, 0, 0, 0])
    sick, mixed, dead = found.model.apply([halfway, frame(0.5), frame(0)])
    assert "interval_too_wide" in codes(sick) and dead["viability_high"] < 20
    assert mixed["viability_percent"] == pytest.approx(50, abs=10)
    (gap,) = found.notes
    assert gap.startswith("Nothing was counted between 0% and") and gap.endswith("ethanol_percent between 1 and 60.")


def test_too_few_counts_give_no_viability(rows):
    found = scattergate.train(rows.query("batch == 'day 1' and hours == 1"))
    assert "too few to tell" in found.model.card.withheld
    assert found.validation.query("control != ''").live_percent.isna().all()
    assert "A sole control always trains" in found.notes[0]


@pytest.mark.slow
def test_one_plate_with_twelve_counts_gives_its_kill_curves_for_that_run_only(tmp_path):
    doses, hours = (0, 6, 8, 10, 11, 12, 13, 14, 16, 18, 22, 70), (0.5, 1, 1.5, 2, 3, 4, 5, 6)
    plate = pd.read_csv(simulate_experiment(tmp_path, days=[1], doses=doses, hours=hours, events=1500, day_effect=0))
    truth = pd.Series([98 * survival(row.ethanol_percent, row.hours) for row in plate.itertuples()])
    plate = plate.drop(columns=["batch", "colonies", "dilution"])
    plate["cfu_percent"] = np.random.default_rng(0).poisson(2 * truth.where(plate.hours == 2, 0)) / 2
    plate.assign(cfu_percent=plate.cfu_percent.where(plate.hours == 2)).to_csv(tmp_path / "samples.csv", index=False)
    found = scattergate.train(tmp_path / "samples.csv")
    assert (found.validation.viability_percent - truth).abs().mean() < 6
    assert "Over the conditions" in found.save(tmp_path / "run")[-1].read_text()

    same, later, untreated = (
        tube(tmp_path / f"{day}{s}.fcs", s, day=day) for day, s in ((1, 0.5), (2, 0.5), (2, 0.98))
    )
    today, tomorrow = found.model.apply([same, later])
    assert today["viability_percent"] == pytest.approx(50, abs=10) and "same run only" in today["note"]
    assert tomorrow["viability_percent"] is None and "aligned_to" in tomorrow["note"]
    assert found.model.aligned_to(untreated).apply(later)[0]["viability_percent"] == pytest.approx(50, abs=10)


def test_batches_at_other_voltages_need_references(rows, tmp_path):
    second = rows.index[rows.batch == "day 2"]
    for index in second:
        values = scattergate.read_inputs(rows.file[index]).entries[0].open_one().events(CHANNELS)
        write_fcs(tmp_path / f"{index}.fcs", values * [0.5, 0.5, 1, 2, 2, 1, 1, 1], CHANNELS, {"$P1V": "200"})
        rows.loc[index, "file"] = str(tmp_path / f"{index}.fcs")
    with pytest.raises(InputError, match="voltage is 200, against 300"):
        scattergate.train(rows)
    rows.loc[second[0], "reference"] = "yes"
    found = scattergate.train(rows)
    assert "Batches were aligned by their references" in found.notes[0]
    applied = pd.DataFrame(found.model.apply(rows))
    assert (applied.viability_percent - found.validation.cfu_percent.clip(upper=100))[second].abs().mean() < 10


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.assign(control=rows.control.map({"live": "live"})), "dead control"),
        (lambda rows: rows.assign(control=swap(rows.control), cfu_percent=rows.colonies / 2), "look swapped"),
        (
            lambda rows: rows[["file", "batch"]].assign(
                control=rows.control.mask(rows.batch == "day 2", swap(rows.control))
            ),
            "batch day 2 look swapped",
        ),
        (
            lambda rows: rows.query("control == 'live'")[["file"]].assign(control=["live", "dead"] * 3),
            "cannot be told apart",
        ),
        (lambda rows: pd.concat([rows, rows[:1]]), "listed twice"),
    ],
)
def test_controls_that_cannot_teach_a_gate_stop_training(rows, change, message):
    with pytest.raises(InputError, match=message):
        scattergate.train(change(rows))


def swap(controls):
    return controls.map({"live": "dead", "dead": "live"})


def test_awkward_samples_are_reported_and_training_goes_on(rows, tmp_path):
    rows = rows.loc[[0, 1, 4]].assign(cfu_percent=np.nan)
    rows.loc[4, "cfu_percent"] = 90
    odd = events(0.5)
    odd[::7, 0], odd[::11, 3], odd[::3, 2] = np.nan, np.inf, 0
    write_simulated(tmp_path / "odd.fcs", odd)
    write_simulated(tmp_path / "empty.fcs", odd[:0])
    write_fcs(tmp_path / "narrow.fcs", events(0.5, seed=1)[:, :5], CHANNELS[:5], {})
    shutil.copy(rows.file[1], tmp_path / "twin.fcs")
    extra = pd.DataFrame({"file": sorted(map(str, tmp_path.iterdir())), "batch": "day 1"})
    found = scattergate.train(pd.concat([rows, extra]))
    notes = " ".join(found.notes)
    assert found.model.channels == list(CHANNELS[:5])
    assert all(part in notes for part in ("contradicts", "empty.fcs: fewer", "twin.fcs holds the same", "has SSC-W"))


@pytest.mark.slow
def test_a_trained_model_is_replaced_only_by_force(cli, run, stained, tmp_path):
    shutil.copytree(run, tmp_path, dirs_exist_ok=True)
    command = ["train", *stained, "--dye", "Dye", "--channels", "FSC-A,SSC-A", "ssc-h", "--out", tmp_path]
    code, printed = cli(*command)
    assert code == 2 and "--force" in printed
    assert (tmp_path / "gate.onnx").read_bytes() == (run / "gate.onnx").read_bytes()
    assert cli(*command, "--force")[0] == 0
    assert scattergate.load(tmp_path / "gate.onnx").channels == ["FSC-A", "SSC-A", "SSC-H"]
    assert not (tmp_path / "stage1.onnx").exists()
    assert [row["held_out"] for row in read_csv(tmp_path / "validation.csv")] == ["sample"] * 3


@pytest.mark.parametrize(
    ("batches", "references", "scope"),
    [
        ("aabb", "", "any day"),
        ("aaaa", "", "same run only"),
        ("aabb", "ab", "with a reference"),
        ("aabb", "b", "any day"),
    ],
)
def test_the_interval_is_claimed_only_for_runs_like_those_of_training(rows, batches, references, scope):
    controls = rows.query("control.notna() and hours == 1")[:4].assign(batch=list(batches))
    controls["reference"] = (controls.control == "live") & controls.batch.isin(list(references))
    entries = scattergate.read_inputs(controls, strict=True).entries
    assert gather(entries, None, AllEvents(), LabelSource(), quiet).scope == scope


def test_batches_of_one_day_are_one_run(rows):
    entries = scattergate.read_inputs(rows.query("batch == 'day 1'").assign(batch=list("ab" * 5)), strict=True).entries
    assert gather(entries, None, AllEvents(), LabelSource(), quiet).scope == "same run only"


def test_counts_that_would_empty_the_gate_are_not_followed(rows, monkeypatch):
    """Most tubes look like the live control here, and are given no colonies."""
    monkeypatch.setattr(two_stage, "TWO_STAGE", replace(two_stage.TWO_STAGE, cfu_weights=(10.0,)))
    day = rows.query("batch == 'day 1' and hours == 1 and control.notna()")[["file", "control"]]
    alike = rows.query("control == 'live'")[1:][["file"]]
    sheet = pd.concat([day.assign(cfu_percent=[100, 0]), alike.assign(cfu_percent=[2, 3, 4, 5, 6])])
    found = scattergate.train(sheet.assign(batch="one"))
    assert "would have put live controls outside the gate" in " ".join(found.notes)
    assert found.model.apply(frame(0.98))[0].live_percent > 75


def test_stage_one_gives_no_viability_and_says_where_to_get_one(result):
    (row,) = result.stage1.apply(frame(0.5))
    assert row.viability is None and "never saw the plate counts. Use gate.onnx." in row["note"]


@pytest.mark.slow
def test_the_model_is_the_same_however_many_folds_are_fitted_at_once(rows, monkeypatch):
    results = []
    for count in 1, 3:
        monkeypatch.setattr(network, "cores", lambda count=count: count)
        results.append(scattergate.train(rows))
    alone, side_by_side = results
    assert alone.model.onnx == side_by_side.model.onnx and alone.validation.equals(side_by_side.validation)


@pytest.mark.slow
def test_many_batches_share_eight_folds_and_each_is_held_out_whole(tmp_path, monkeypatch):
    sheet = simulate_experiment(tmp_path, days=range(1, 11), doses=(0, 16, 70), hours=[1], events=500)
    batches_of_fits = []

    def recording(tubes, *arguments):
        batches_of_fits.append(Counter(tube.entry.batch for tube in tubes))
        return two_stage.fit_two_stage(tubes, *arguments)

    monkeypatch.setattr(from_controls, "fit_two_stage", recording)
    assert scattergate.train(sheet).validation.live_percent.count() == 30
    assert len(batches_of_fits) == 8 + 1
    for day in range(1, 11):
        assert sorted(batches[f"day {day}"] for batches in batches_of_fits) == [0] + [3] * 8
