import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score

import scattergate
from helpers import events, frame, labelled, tube
from scattergate import InputError
from scattergate.files.fcs.write import write_fcs
from scattergate.files.inputs import open_sample
from scattergate.simulate import CHANNELS, DYE_LEVEL
from scattergate_flowkit import drawn_gate

DYE = f"FL1-A>{DYE_LEVEL}"


def test_viability_corrects_the_bias_of_counting(singlet_result, gates, tmp_path):
    singlets = drawn_gate(gates, "Singlets")
    sample = open_sample(tube(tmp_path / "a.fcs", 0.95, seed=9, events=20_000))
    truth = 100 * np.mean(sample.events(["FL1-A"])[singlets(sample)] <= DYE_LEVEL)
    (row,) = singlet_result.model.apply(sample, parent=singlets)
    assert row["live_percent"] < truth - 3 and abs(row["viability_percent"] - truth) < truth - row["live_percent"]
    assert row["viability_low"] <= truth <= row["viability_high"]


@pytest.mark.parametrize(("aim", "score"), [("precision", precision_score), ("recall", recall_score)])
def test_the_threshold_meets_the_aim_on_new_events(aim, score):
    found = scattergate.train(labelled(count=6000), label="STATE", live="alive", parent="root", **{aim: 0.97})
    new = labelled(count=20_000, seed=1)
    assert score(new.state == "Alive", found.model.predict(new) >= found.model.threshold) == pytest.approx(
        0.97, abs=0.012
    )
    assert found.validation.held_out.str.startswith("event fold").all()


@pytest.fixture(scope="module")
def mostly_live():
    return scattergate.train(labelled(0.9, 12_000), label="state", live="alive", parent="root").model


def test_probabilities_hold_at_the_real_share_of_dead_cells(mostly_live):
    new = labelled(0.9, 40_000, seed=1)
    is_live, p_live = (new.state == "Alive").to_numpy(), mostly_live.predict(new)
    excess_by_bin = np.bincount((p_live * 10).astype(int), p_live - is_live)
    assert np.abs(excess_by_bin).sum() / len(new) < 0.015
    fewest = min(np.mean((p_live >= threshold) != is_live) for threshold in np.linspace(0, 1, 51))
    assert np.mean((p_live >= mostly_live.threshold) != is_live) < min(fewest + 0.002, 0.6 * np.mean(~is_live))


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.8, 0.9, 1])
def test_a_model_of_healthy_tubes_reads_any_share_of_dead_cells(mostly_live, share):
    new = labelled(share, 5000, seed=2)
    truth, viability = 100 * np.mean(new.state == "Alive"), mostly_live.apply(new)[0].viability
    assert abs(viability.percent - truth) < 6 and viability.low <= truth <= viability.high and viability.width < 25


def test_unstained_tubes_give_no_labels(stained, tmp_path):
    write_fcs(tmp_path / "plain.fcs", events(0, seed=5)[:, :6], CHANNELS[:6], {})
    sheet = pd.DataFrame({"file": [str(stained[1]), str(tmp_path / "plain.fcs")], "stained": ["yes", "no"]})
    assert set(scattergate.train(sheet, dye=DYE).validation.file) == {stained[1].name}
    with pytest.raises(InputError, match='write "no" under stained'):
        scattergate.train(sheet[["file"]], dye=DYE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dye": DYE, "channels": ["FSC-A", "FL1-A"]}, "FL1-A is not scatter"),
        ({"dye": "SSC-A>30000"}, "gives the labels"),
        ({"dye": "FL1-A>high"}, "a plain number"),
        ({"dye": "FL1-A>1e9"}, "0 dead"),
        ({"dye": "PE"}, "has no channel PE"),
        ({"label": "state", "live": "1"}, "holds alive, dead"),
        ({"label": "state"}, "go together"),
        ({"precision": 0.9}, "need a label"),
    ],
)
def test_unusable_labels_are_named(options, message):
    with pytest.raises(InputError, match=message):
        scattergate.train(labelled(), **options)


def test_three_classes_keep_p_live_first_and_reach_the_summary(three_classes):
    new = frame(0.5)
    p_class, (row,) = three_classes.predict_classes(new), three_classes.apply(new)
    assert three_classes.classes == ["live", "early", "late"]
    assert np.array_equal(p_class[:, 0], three_classes.predict(new)) and np.allclose(p_class.sum(axis=1), 1)
    assert row["live_percent"] + row["early_percent"] + row["late_percent"] == pytest.approx(100, abs=0.02)


def test_a_drawn_gate_gives_the_labels_within_its_own_parent(cli, stained, gates, tmp_path):
    assert cli("train", *stained, "--gates", gates, "--live-gate", "Dye-positive", "--out", tmp_path)[0] == 0
    model = scattergate.load(tmp_path / "gate.onnx")
    assert (model.card.parent.path, model.card.provenance.dyes) == (["Cells", "Singlets"], ["FL1-A"])
    assert model.predict(frame(0)).mean() > 0.7 > 0.3 > model.predict(frame(1)).mean()


def test_labels_that_scatter_does_not_show_give_no_viability():
    table = labelled(count=1000)
    table["state"] = np.random.default_rng(0).permutation(table["state"])
    model = scattergate.train(table, label="state", live="alive").model
    assert model.card.viability is None and "Keep the stain" in model.apply(table)[0]["note"]


def test_one_level_does_not_label_two_voltages_of_the_dye(tmp_path):
    files = [tube(tmp_path / f"{volts}.fcs", seed=volts, keywords={"$P7V": str(volts)}) for volts in (250, 400)]
    with pytest.raises(InputError, match=r"one level cannot label both. Give dye= the channel alone"):
        scattergate.train(files, dye=DYE)
