"""One case for each reason. Each fails if its rule is taken away, as the last test shows."""

import tempfile
import warnings
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest

import scattergate
from benchmarks.workspaces import entry, population, rectangle, workspace
from helpers import codes, events, frame, run_sheet, tube, with_card, with_count_curve
from scattergate.files.inputs import open_sample
from scattergate.model import checks, reasons, run_checks
from scattergate.model.card import StoredParent
from scattergate.model.viability import Scope, Target
from scattergate.simulate import write_simulated
from scattergate.training.profiles import Reading, fit_profiles
from scattergate_flowkit import drawn_gate

ALL_FIGURES = "both"
LIVE_ALONE = "live percent"
NO_FIGURES = "none"


@dataclass(frozen=True)
class Case:
    reason: type
    row_of: object
    status: str
    figures: str
    words: str


CASES = []


def case(reason, status, figures, words):
    def register(row_of):
        CASES.append(Case(reason, row_of, status, figures, words))

    return register


def with_estimator(model, **changes):
    return with_card(model, viability=msgspec.structs.replace(model.card.viability, **changes))


def with_dates(model, dates):
    return with_card(model, provenance=msgspec.structs.replace(model.card.provenance, dates=dates))


def first_events(count, sample):
    return np.arange(sample.event_count) < count


@case(reasons.CannotRead, "error", NO_FIGURES, "has no FSC-W")
def _(model, folder, gates):
    return model.apply(frame(0.5).drop(columns="FSC-W"))[0]


@case(reasons.UnusableReference, "error", NO_FIGURES, "cannot be aligned. The reference dead.fcs looks like a killed")
def _(model, folder, gates):
    files = [tube(folder / "a.fcs"), tube(folder / "dead.fcs", 0, seed=1)]
    return model.apply(pd.DataFrame({"file": map(str, files), "reference": ["no", "yes"]}))[0]


@case(reasons.NoEvents, "error", NO_FIGURES, "has no events")
def _(model, folder, gates):
    write_simulated(folder / "a.fcs", events(0.5, 0))
    return model.apply(folder / "a.fcs")[0]


@case(reasons.OtherSettings, "refused", NO_FIGURES, "FSC-A voltage is 240, against 300 in training")
def _(model, folder, gates):
    return model.apply(tube(folder / "a.fcs", keywords={"$P1V": "240"}))[0]


@case(reasons.SlightlyOtherSettings, "ok", ALL_FIGURES, "SSC-A voltage is 254, against 250")
def _(model, folder, gates):
    return model.apply(tube(folder / "a.fcs", keywords={"$P4V": "254"}))[0]


@case(reasons.EventsNotFinite, "ok", ALL_FIGURES, "50 events with NaN")
def _(model, folder, gates):
    return model.apply(pd.concat([frame(0.5), frame(0.5, 50) * np.nan]))[0]


@case(reasons.EmptyParent, "unfamiliar", NO_FIGURES, "No usable event lies in the parent")
def _(model, folder, gates):
    return model.apply(frame(0.5), parent=partial(first_events, 0), allow_unfamiliar=True)[0]


@case(reasons.UnlikeTraining, "unfamiliar", NO_FIGURES, "FSC-H has a median of")
def _(model, folder, gates):
    return model.apply(frame(0.5) * [1, 3, 1, 1, 1, 1, 1, 1])[0]


@case(reasons.UnlikeTraining, "unfamiliar", LIVE_ALONE, "No viability: the sample is unfamiliar")
def _(model, folder, gates):
    return model.apply(frame(0.5) * [1, 3, 1, 1, 1, 1, 1, 1], allow_unfamiliar=True)[0]


@case(reasons.ScatterNotChecked, "ok", ALL_FIGURES, "no training scatter to check")
def _(model, folder, gates):
    return with_card(model, distribution=None).apply(frame(0.5))[0]


@case(reasons.ModelHasNoViability, "ok", LIVE_ALONE, "No viability: as training said.")
def _(model, folder, gates):
    return with_card(model, viability=None, withheld="as training said.").apply(frame(0.5))[0]


def spread_out(path, share, seed):
    """Cells whose forward scatter varies more than in training, around the same median."""
    values = events(share, seed=seed)
    values[:, :2] *= np.random.default_rng(seed).lognormal(0, 0.6, (len(values), 1))
    write_simulated(path, values)
    return path


@case(reasons.OtherShapeWhenAligned, "ok", LIVE_ALONE, "has another shape than in training")
def _(model, folder, gates):
    """The reference itself has another shape."""
    aligned = model.aligned_to(spread_out(folder / "untreated.fcs", 0.98, 1))
    return aligned.apply(spread_out(folder / "a.fcs", 0.5, 2))[0]


@case(reasons.TooFewEvents, "ok", LIVE_ALONE, "99 events are too few")
def _(model, folder, gates):
    return model.apply(frame(0.5, 99))[0]


@case(reasons.ParentLostCells, "ok", LIVE_ALONE, "keeps 20% of events, against at least 100% in training")
def _(model, folder, gates):
    in_parent = with_card(model, parent=StoredParent(["Cells"], ""))
    return in_parent.apply(frame(0.5), parent=partial(first_events, 600))[0]


@case(reasons.NeedsReference, "ok", LIVE_ALONE, "validated on aligned runs")
def _(model, folder, gates):
    return with_estimator(model, scope=Scope.WITH_REFERENCE).apply(frame(0.5))[0]


@case(reasons.AnotherDay, "ok", LIVE_ALONE, "and this sample is from 09-JAN-2000")
def _(model, folder, gates):
    return with_estimator(model, scope=Scope.SAME_RUN).apply(tube(folder / "a.fcs", day=9))[0]


@case(reasons.AnotherDay, "ok", LIVE_ALONE, "and this sample is from 09-JAN-2000")
def _(model, folder, gates):
    later = tube(folder / "a.fcs", keywords={"$BEGINDATETIME": "2000-01-09T10:00:00Z"})
    return with_estimator(model, scope=Scope.SAME_RUN).apply(later)[0]


@case(reasons.TrainingDayUnknown, "ok", LIVE_ALONE, "does not record whether that was 09-JAN-2000")
def _(model, folder, gates):
    return with_dates(with_estimator(model, scope=Scope.SAME_RUN), []).apply(tube(folder / "a.fcs", day=9))[0]


@case(reasons.ReferenceFromAnotherDay, "ok", LIVE_ALONE, "is from 08-JAN-2000, and this sample from 09-JAN-2000")
def _(model, folder, gates):
    untreated = tube(folder / "untreated.fcs", 0.98, seed=1, day=8)
    return model.apply(tube(folder / "a.fcs", day=9), reference=untreated)[0]


@case(reasons.MixtureBeyondCurve, "ok", LIVE_ALONE, "may be a mixture of healthy and killed")
def _(model, folder, gates):
    """Under a curve on which only near-healthy cultures survive, half healthy cells are not a dead culture."""
    return with_count_curve(model, cliff_at=0.7).apply(frame(0.5))[0]


@case(reasons.RunContradictsModel, "ok", LIVE_ALONE, "The live control 1.fcs reads")
def _(model, folder, gates):
    return model.apply(run_sheet(folder, (0.5, ""), (0.3, "live")))[0]


@case(reasons.StainInEmptyDetector, "unfamiliar", NO_FIGURES, "SSC-W must carry no stain for this model, but up to 10%")
def _(model, folder, gates):
    table = frame(0.5)
    return with_card(model, empty_detectors={"SSC-W": table["SSC-W"].quantile(0.9)}).apply(table)[0]


@cache
def from_labels():
    with tempfile.TemporaryDirectory() as folder:
        return scattergate.train(tube(Path(folder, "a.fcs"), events=8000), dye="FL1-A>2000").model


def at_other_gains(folder, share):
    return tube(folder / "a.fcs", share, seed=3, gains=(0.65, 1.3), keywords={"$P1V": "270", "$P4V": "280"})


@case(
    reasons.AlignedByOwnCells, "ok", ALL_FIGURES, "Aligned by where this run's own cells lie, multiplying FSC-A by 1.5"
)
def _(model, folder, gates):
    return from_labels().apply(at_other_gains(folder, 0.6))[0]


@case(reasons.CannotAlign, "refused", NO_FIGURES, "Add a tube with both live and dead cells")
def _(model, folder, gates):
    return from_labels().apply(at_other_gains(folder, 0))[0]


@case(reasons.ParentLeftBehind, "unfamiliar", NO_FIGURES, "Draw that gate for this run")
def _(model, folder, gates):
    halved = tube(folder / "a.fcs", 0.5, seed=3, gains=(0.52, 1), keywords={"$P1V": "200"})
    return from_labels().apply(halved, parent=drawn_gate(gates, "Singlets"))[0]


@case(reasons.Proposal, "ok", LIVE_ALONE, "a proposal that no stain has checked")
def _(model, folder, gates):
    provenance = msgspec.structs.replace(model.card.provenance, method="proposal")
    return with_card(model, provenance=provenance, viability=None).apply(frame(0.5))[0]


@case(reasons.UnlikeLabelledCells, "ok", LIVE_ALONE, "like no mixture of the live and dead cells")
def _(model, folder, gates):
    """Every cell lies between live and dead, where training had few."""
    table = frame(0.5, 20_000)
    p_live = model.predict(table)
    profiles = fit_profiles([Reading(table["FL1-A"].to_numpy() < 2000, p_live)], Scope.ANY_DAY)
    return with_card(model, viability=profiles, distribution=None).apply(table[abs(p_live - 0.5) < 0.2])[0]


@case(reasons.UnlikeCountedSamples, "ok", LIVE_ALONE, "unlike that of any sample that was counted")
def _(model, folder, gates):
    """Each channel alone is as in training, but size no longer moves the two scatters together."""
    table = frame(0.9)
    side = ["SSC-A", "SSC-H", "SSC-W"]
    table[side] = np.random.default_rng(0).permutation(table[side])
    return model.apply(table)[0]


@case(reasons.IntervalTooWide, "ok", LIVE_ALONE, "fits anything from")
def _(model, folder, gates):
    return with_estimator(model, count_noise=0.2).apply(frame(0.5))[0]


@case(reasons.BelowResolution, "ok", ALL_FIGURES, "Viability is below ")
def _(model, folder, gates):
    return model.apply(frame(0))[0]


@case(reasons.NoLiveControl, "ok", ALL_FIGURES, "No live control tested the model")
def _(model, folder, gates):
    return model.apply(run_sheet(folder, (0.5, ""), (0, "dead")))[0]


@case(reasons.SameRunInterval, "ok", ALL_FIGURES, "its allowance for another day is assumed")
def _(model, folder, gates):
    """The model's date is spelled as another instrument's software would."""
    of_one_day = with_dates(with_estimator(model, scope=Scope.SAME_RUN), ["2000-01-09"])
    return of_one_day.apply(tube(folder / "a.fcs", day=9))[0]


@case(reasons.SameRunInterval, "ok", ALL_FIGURES, "even with a reference")
def _(model, folder, gates):
    untreated = tube(folder / "untreated.fcs", 0.98, seed=1, day=9)
    return with_estimator(with_count_curve(model), scope=Scope.SAME_RUN, target=Target.STAIN).apply(
        tube(folder / "a.fcs", day=9), reference=untreated
    )[0]


@case(reasons.Aligned, "ok", ALL_FIGURES, "Aligned to untreated.fcs.")
def _(model, folder, gates):
    untreated = tube(folder / "untreated.fcs", 0.98, seed=1)
    return with_estimator(model, scope=Scope.WITH_REFERENCE).apply(frame(0.5), reference=untreated)[0]


@case(reasons.NoParent, "ok", ALL_FIGURES, "debris and doublets are counted")
def _(model, folder, gates):
    return model.apply(frame(0.5))[0]


@case(reasons.OtherParent, "ok", ALL_FIGURES, "Counted in Cells, but trained in all events")
def _(model, folder, gates):
    return model.apply(frame(0.5), parent=drawn_gate(gates, "Cells"))[0]


@case(reasons.BorrowedGates, "ok", ALL_FIGURES, "this is no sample of the workspace")
def _(model, folder, gates):
    drawn_for = open_sample(tube(folder / "monday" / "a.fcs"))
    drawn = workspace(folder / "w.wsp", entry(drawn_for, population("Cells", rectangle(("FSC-A", 0)))))
    own, namesake = model.apply([drawn_for, tube(folder / "a.fcs", day=2)], parent=drawn_gate(drawn, "Cells"))
    assert "borrowed_gates" not in codes(own)
    return namesake


@case(reasons.SimulatedModel, "ok", ALL_FIGURES, "trained on simulated data")
def _(model, folder, gates):
    return model.apply(frame(0.5))[0]


def figures_of(row):
    if row["viability_percent"] is not None:
        return ALL_FIGURES
    return NO_FIGURES if row["live_percent"] is None else LIVE_ALONE


def check(case, model, folder, gates):
    row = case.row_of(model, folder, gates)
    assert case.reason in map(type, row.reasons)
    assert (row["status"], figures_of(row)) == (case.status, case.figures)
    assert case.words in row["note"]
    assert "--" not in row["note"] and "⟦" not in row["note"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.reason.__name__)
def test_a_reason_sets_the_status_the_figures_and_the_note(case, model, tmp_path, gates):
    check(case, model, tmp_path, gates)


def test_every_reason_has_a_case():
    kinds = {kind for kind in reasons.SampleReason.__subclasses__() if kind.__module__ == reasons.__name__}
    assert kinds == {case.reason for case in CASES}


def test_an_ordinary_sample_gets_no_reason_but_its_context(model, tmp_path):
    assert codes(model.apply(tube(tmp_path / "a.fcs", day=9))[0]) == ["no_live_control", "no_parent", "simulated_model"]


def test_a_remark_on_the_interval_goes_with_the_viability(model):
    (row,) = with_estimator(model, scope=Scope.SAME_RUN).apply(frame(0.5, 99))
    assert codes(row) == ["too_few_events", "no_parent", "simulated_model"]


def test_a_model_without_dates_still_knows_its_own_samples(model, rows):
    undated = with_dates(with_estimator(model, scope=Scope.SAME_RUN), [])
    assert undated.apply(rows.file[0])[0].viability


def test_a_batch_that_the_sheet_names_is_one_run_across_midnight(model, tmp_path):
    files = [tube(tmp_path / "a.fcs", day=9), tube(tmp_path / "untreated.fcs", 0.98, seed=1, day=8)]
    row, _ = model.apply(pd.DataFrame({"file": map(str, files), "reference": ["no", "yes"], "batch": "night"}))
    assert row.viability and "aligned" in codes(row)


ALL_RULES = [pytest.param(module, rule, id=rule.__name__) for module in (checks, run_checks) for rule in module.RULES]


@pytest.mark.parametrize(("module", "rule"), ALL_RULES)
def test_without_any_one_rule_some_case_fails(module, rule, model, tmp_path, gates, monkeypatch):
    monkeypatch.setattr(module, "RULES", [other for other in module.RULES if other is not rule])
    with pytest.raises((AssertionError, ValueError)), warnings.catch_warnings(action="ignore"):
        for number, case in enumerate(CASES):
            check(case, model, tmp_path / str(number), gates)
