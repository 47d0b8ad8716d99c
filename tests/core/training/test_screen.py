import numpy as np
import pandas as pd
import pytest

import scattergate
from helpers import events, frame, labelled
from scattergate import Model
from scattergate.model.card import Card
from scattergate.simulate import CHANNELS, DYE_LEVEL
from scattergate.training import screen
from scattergate.training.candidates import Candidate, balanced_rows, held_out_p_live
from scattergate.training.ranking import Family
from scattergate_onnx import ExportError, export, with_metadata

FAMILIES = [
    Candidate(Family.LOGISTIC),
    Candidate(Family.FOREST, 7),
    Candidate(Family.NEIGHBOURS, 9),
    Candidate(Family.MLP, (8, 4)),
    *(Candidate(Family.SVM, kernel) for kernel in ("linear", "rbf", "sigmoid")),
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
    "candidate",
    [*FAMILIES, Candidate(Family.NETWORK), Candidate(Family.SOFT_VOTING, FAMILIES[:5])],
    ids=lambda c: c.family,
)
def test_every_family_exports_and_agrees_on_new_events(table, candidate):
    fitted = candidate.fit(*table, 0)
    new = events(0.5, 4000, seed=1)[:, :6]
    expected = fitted.predict_proba(new.astype(float))[:, 0]
    np.testing.assert_allclose(through_onnx(fitted, table[0], new), expected, atol=1e-5, rtol=0)


def test_hard_voting_exports_its_majority(table):
    fitted = Candidate(Family.HARD_VOTING, FAMILIES[1:4]).fit(*table, 0)
    assert np.array_equal(through_onnx(fitted, table[0], table[0]) >= 0.5, fitted.predict(table[0].astype(float)) == 0)


def test_an_export_that_differs_is_never_returned(table):
    fitted = FAMILIES[2].fit(*table, 0).set_params(kneighborsclassifier__weights="distance")
    with pytest.raises(ExportError):
        export(fitted, table[0], "p_live", "p_class")


@pytest.mark.parametrize("family", [Family.FOREST, Family.NEIGHBOURS])
def test_shared_work_gives_what_separate_fits_give(table, family):
    scatter, labels = table
    group, held = [Candidate(family, size) for size in range(1, 9)], np.arange(900) >= 700
    rows = balanced_rows(labels[:700])
    alone = group[4].fit(scatter[rows], labels[rows], 0).predict_proba(scatter[held].astype(float))[:, 0]
    np.testing.assert_allclose(held_out_p_live(group, scatter, labels, held, 0)[4], alone, atol=1e-6)


@pytest.mark.slow
def test_screen_ranks_filters_and_writes_its_winner(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(
        screen, "grid", lambda *_: [[FAMILIES[0]], [FAMILIES[5]], [Candidate(Family.NEIGHBOURS, 1)], [FAMILIES[6]]]
    )
    labelled(count=800).to_csv(tmp_path / "e.csv", index=False)
    limits = ["--parent", "root", "--min-accuracy", 0.86, "--min-precision", 0.8, "--min-recall", 0.8]
    assert cli("screen", tmp_path / "e.csv", "--label", "state", "--live", "Alive", *limits, "--out", tmp_path)[0] == 0
    board, new = pd.read_csv(tmp_path / "leaderboard.csv"), labelled(seed=2)
    assert board.accuracy.is_monotonic_decreasing and {"soft voting", "hard voting"} < set(board.family)
    assert board.first_filter.tolist() == (board.accuracy > 0.86).tolist() and board.first_filter.nunique() == 2
    assert np.mean((scattergate.load(tmp_path / "gate.onnx").predict(new) >= 0.5) == (new.state == "Alive")) > 0.85


def test_only_a_model_that_stores_events_runs_in_small_blocks(table, model):
    card = Card(list(CHANNELS[:6]), 0.5).to_json()
    graph = export(FAMILIES[2].fit(*table, 0), table[0], "p_live", "p_class")
    assert Model.from_bytes(with_metadata(graph, "scattergate", card)).block_size < model.block_size / 10


def test_the_screen_says_how_far_its_winner_can_be_trusted(monkeypatch):
    """The best candidate cannot be exported here, and none passes the filters."""
    exported = []

    def export_all_but_the_first(fitted, *arguments):
        exported.append(fitted)
        if len(exported) == 1:
            raise ExportError
        return export(fitted, *arguments)

    monkeypatch.setattr("scattergate.training.model_file.export", export_all_but_the_first)
    monkeypatch.setattr(screen, "grid", lambda *_: [[FAMILIES[0]], [Candidate(Family.NEIGHBOURS, 1)]])
    monkeypatch.setattr(screen, "cores", lambda: 1)
    result = scattergate.screen(frame(0.5, 900), dye=[f"FL1-A>{DYE_LEVEL}", "FL1-A>15000"], min_accuracy=0.999)
    codes = [note.code for note in result.fitted.notes]
    assert codes == ["best_of_many", "screen_has_two_classes", "not_exportable", "winner_failed_filters"]
    assert result.model.card.provenance.winner.startswith(result.leaderboard.family[1])


@pytest.mark.parametrize("candidates", [[FAMILIES[0]], [Candidate(Family.FOREST, trees) for trees in range(1, 31)]])
def test_the_winner_meets_the_real_share_of_dead_cells(candidates, monkeypatch):
    monkeypatch.setattr(screen, "grid", lambda *_: [candidates])
    monkeypatch.setattr(screen, "cores", lambda: 1)
    model = scattergate.screen(labelled(0.9, 4000), label="state", live="alive", parent="root").model
    new = labelled(0.9, 10_000, seed=1)
    is_live = new.state == "Alive"
    assert model.predict(new).mean() == pytest.approx(is_live.mean(), abs=0.03)
    assert np.mean((model.predict(new) >= model.threshold) != is_live) < 0.7 * np.mean(~is_live)
    assert model.apply(new)[0]["viability_percent"] == pytest.approx(100 * is_live.mean(), abs=3)
