import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import scattergate
from helpers import frame, read_csv, tube
from scattergate import InputError
from scattergate.files.inputs import open_sample
from scattergate.model.parent import AllEvents
from scattergate.simulate import DYE_LEVEL
from scattergate_flowkit import drawn_gate

DYE = f"FL1-A>{DYE_LEVEL}"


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


def test_the_verdict_keeps_training_samples_apart_and_names_those_left_out(model, rows, tmp_path):
    new = [tube(tmp_path / "new.fcs", 0.5, seed=3), tube(tmp_path / "other.fcs", keywords={"$P1V": "100"})]
    sheet = pd.DataFrame({"file": [*map(str, new), rows.file[1]], "cfu_percent": [45, 30, 90]})
    result = scattergate.evaluate(model, sheet)
    on_new, on_training, left_out, of_run = result.findings.verdict
    assert "Read rightly: 2 of 2 plate counts. It has no live control" in of_run
    error = abs(result.samples[0]["viability_percent"] - 45)
    assert on_new.startswith(f"On new samples, treated samples: viability is {round(error, 1):g} points")
    assert on_new.endswith("holds the count in 1 of 1.") and "in training, which flatters" in on_training
    assert left_out == "1 of 3 samples failed the checks and are not scored: other.fcs."


def test_evaluate_needs_something_to_score_against(model):
    with pytest.raises(InputError, match="nothing to score against"):
        scattergate.evaluate(model, frame(0.5))


def test_a_population_that_cannot_be_reproduced_is_named_and_left_empty(model):
    class Everything(AllEvents):
        def below(self, sample, dyes, live_gate, is_live):
            return {("Large",): sample.events(["FSC-A"])[:, 0] > 60_000, ("Curly",): None}

    table = frame(0.5)
    result = scattergate.evaluate(model, table, dye=DYE, parent=Everything())
    large, curly = result.populations
    assert large["events_under_dye_gate"] == ((table["FSC-A"] > 60_000) & (table["FL1-A"] <= DYE_LEVEL)).sum()
    assert set(curly.values()) == {"new", "Curly", None} and result.findings.notes[0].endswith("left empty: Curly.")


def test_a_mistyped_sheet_is_not_found(model, tmp_path):
    with pytest.raises(InputError, match=r"smaples\.csv was not found"):
        scattergate.evaluate(model, tmp_path / "smaples.csv")
