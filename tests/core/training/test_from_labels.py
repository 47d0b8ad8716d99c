import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_score, recall_score, roc_auc_score

import scattergate
from helpers import events, frame, read_csv, tube
from scattergate import InputError, Model
from scattergate.files.fcs.spillover import compensated
from scattergate.files.fcs.write import write_fcs
from scattergate.files.inputs import open_sample
from scattergate.labels.stain import find_level
from scattergate.simulate import CHANNELS, DYE_LEVEL
from scattergate.stats.metrics import auc
from scattergate.training.candidates import NETWORK, Candidate, balanced, held_out_p_live
from scattergate.workflows import screen
from scattergate_flowkit import drawn_gate
from scattergate_onnx import ExportError, export, with_metadata

DYE = f"FL1-A>{DYE_LEVEL}"


def labelled(share=0.5, count=3000, seed=0):
    table = frame(share, count, seed)
    return table.assign(state=np.where(table["FL1-A"] > DYE_LEVEL, "Dead", "Alive"))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5))))
def test_auc_is_scikit_learns_with_ties(pairs):
    live, p_live = np.array([(1, 3), (0, 2), *pairs]).T
    assert auc(live == 1, p_live / 5) == pytest.approx(roc_auc_score(live, p_live), abs=6e-5)


@given(st.integers(0, 999), st.floats(0.05, 0.95), st.sampled_from([1, 30, 1000]), st.booleans())
def test_the_level_falls_between_two_populations_and_one_is_refused(seed, share, scale, whole):
    rng = np.random.default_rng(seed)
    negative = scale * (rng.lognormal(1.5, 0.5, 5000) + rng.normal(0, 2, 5000) * (seed % 2))
    negative = negative.round() if whole else negative
    positive = rng.random(5000) < share
    values = np.where(positive, scale * rng.lognormal(6, 0.5, 5000), negative)
    assert np.mean((values > find_level(values, "PI")) == positive) > 0.99
    with pytest.raises(InputError, match="PI does not show two populations"):
        find_level(negative, "PI")


def test_the_stain_is_read_compensated(tmp_path):
    true = np.array([[10.0, 500], [300, 20]])
    write_fcs(tmp_path / "a.fcs", true @ [[1, 0.5], [0.25, 1]], ["A", "B"], {"$SPILLOVER": "2,B,A,1,0.25,0.5,1"})
    assert compensated(open_sample(tmp_path / "a.fcs"), "A") == pytest.approx(true[:, 0])


def test_viability_corrects_the_bias_of_counting(singlet_result, gates, tmp_path):
    singlets = drawn_gate(gates, "Singlets")
    sample = open_sample(tube(tmp_path / "a.fcs", 0.95, seed=9, events=20_000))
    truth = 100 * np.mean(sample.events(["FL1-A"])[singlets(sample)] <= DYE_LEVEL)
    (row,) = singlet_result.model.apply(sample, parent=singlets)
    assert row["live_percent"] < truth - 3 and abs(row["viability_percent"] - truth) < truth - row["live_percent"]
    assert row["viability_low"] <= truth <= row["viability_high"]


@pytest.mark.parametrize(("aim", "score"), [("precision", precision_score), ("recall", recall_score)])
def test_the_threshold_meets_the_aim_on_new_events(aim, score):
    found = scattergate.train(labelled(count=6000), label="STATE", live="alive", **{aim: 0.97})
    new = labelled(count=20_000, seed=1)
    assert score(new.state == "Alive", found.model.predict(new) >= found.model.threshold) == pytest.approx(
        0.97, abs=0.012
    )
    assert found.validation.held_out.str.startswith("event fold").all()


def test_unstained_tubes_give_no_labels(stained, tmp_path):
    write_fcs(tmp_path / "plain.fcs", events(0, seed=5)[:, :6], CHANNELS[:6], {})
    sheet = pd.DataFrame({"file": [str(stained[1]), str(tmp_path / "plain.fcs")], "stained": ["yes", "no"]})
    assert set(scattergate.train(sheet, dye=DYE).validation.file) == {str(stained[1])}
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


def test_evaluate_scores_new_samples_apart_and_pairs_aliquots(cli, singlet_model, stained, gates, tmp_path):
    dyed, plain = tube(tmp_path / "dyed.fcs", 0.6, seed=7), tube(tmp_path / "plain.fcs", 0.6, seed=8)
    (tmp_path / "s.csv").write_text(
        f"file,dose,stained,cfu_percent\ndyed.fcs,1,yes,55\nplain.fcs,1,no,55\n{stained[0]},2,,\n"
    )
    assert cli("evaluate", singlet_model, tmp_path / "s.csv", "--dye", DYE, "--out", tmp_path)[0] == 0
    model, singlets, sample = scattergate.load(singlet_model), drawn_gate(gates, "Singlets"), open_sample(dyed)
    live = sample.events(["FL1-A"])[singlets(sample), 0] <= DYE_LEVEL
    new, seen = read_csv(tmp_path / "metrics.csv")
    assert (new["samples"], seen["samples"]) == ("new", "in training")
    assert float(new["auc"]) == pytest.approx(roc_auc_score(live, model.predict(sample)[singlets(sample)]), abs=1e-4)
    paired = read_csv(tmp_path / "conditions.csv")[0]
    assert float(paired["stain_percent"]) == pytest.approx(100 * live.mean(), abs=0.01)
    assert float(paired["live_percent"]) == model.apply(plain, parent=singlets)[0]["live_percent"]


FAMILIES = [
    Candidate("logistic regression"),
    Candidate("forest", 7),
    Candidate("k-NN", 9),
    Candidate("MLP", (8, 4)),
    *(Candidate("SVM", kernel) for kernel in ("linear", "rbf", "sigmoid")),
]


@pytest.fixture(scope="module")
def table():
    values = events(0.5, 900)
    return values[:, :6], (values[:, 6] > DYE_LEVEL).astype(int)


def through_onnx(fitted, scatter, new):
    card = f'{{"format_version": 1, "threshold": 0.5, "channels": {list(CHANNELS[:6])}}}'.replace("'", '"')
    return Model.from_bytes(with_metadata(export(fitted, scatter, "p_live", "p_class"), "scattergate", card)).predict(
        new
    )


@pytest.mark.parametrize(
    "candidate", [*FAMILIES, Candidate(NETWORK), Candidate("soft voting", FAMILIES[:5])], ids=lambda c: c.family
)
def test_every_family_exports_and_agrees_on_new_events(table, candidate):
    fitted = candidate.fit(*table, 0)
    new = events(0.5, 4000, seed=1)[:, :6]
    expected = fitted.predict_proba(new.astype(float))[:, 0]
    np.testing.assert_allclose(through_onnx(fitted, table[0], new), expected, atol=1e-5, rtol=0)


def test_hard_voting_exports_its_majority(table):
    fitted = Candidate("hard voting", FAMILIES[1:4]).fit(*table, 0)
    assert np.array_equal(through_onnx(fitted, table[0], table[0]) >= 0.5, fitted.predict(table[0].astype(float)) == 0)


def test_an_export_that_differs_is_never_returned(table):
    fitted = FAMILIES[2].fit(*table, 0).set_params(kneighborsclassifier__weights="distance")
    with pytest.raises(ExportError):
        export(fitted, table[0], "p_live", "p_class")


@pytest.mark.parametrize("family", ["forest", "k-NN"])
def test_shared_work_gives_what_separate_fits_give(table, family):
    scatter, labels = table
    group, held = [Candidate(family, size) for size in range(1, 9)], np.arange(900) >= 700
    rows = balanced(labels[:700])
    alone = group[4].fit(scatter[rows], labels[rows], 0).predict_proba(scatter[held].astype(float))[:, 0]
    np.testing.assert_allclose(held_out_p_live(group, scatter, labels, held, 0)[4], alone, atol=1e-6)


def test_screen_ranks_filters_and_writes_its_winner(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(
        screen, "grid", lambda *_: [[FAMILIES[0]], [FAMILIES[5]], [Candidate("k-NN", 1)], [FAMILIES[6]]]
    )
    labelled(count=800).to_csv(tmp_path / "e.csv", index=False)
    limits = ["--min-accuracy", 0.86, "--min-precision", 0.8, "--min-recall", 0.8]
    assert cli("screen", tmp_path / "e.csv", "--label", "state", "--live", "Alive", *limits, "--out", tmp_path)[0] == 0
    board, new = pd.read_csv(tmp_path / "leaderboard.csv"), labelled(seed=2)
    assert board.accuracy.is_monotonic_decreasing and {"soft voting", "hard voting"} < set(board.family)
    assert board.first_filter.tolist() == (board.accuracy > 0.86).tolist() and board.first_filter.nunique() == 2
    assert np.mean((scattergate.load(tmp_path / "gate.onnx").predict(new) >= 0.5) == (new.state == "Alive")) > 0.85
