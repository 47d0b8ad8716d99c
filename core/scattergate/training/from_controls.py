"""Training from controls and plate counts, with whole batches or samples held out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scattergate.files.conditions import plate
from scattergate.files.output import Row, percent
from scattergate.labels.tubes import Tube
from scattergate.model.assess import viability_cells
from scattergate.model.viability import Curve, summarise
from scattergate.progress import Progress
from scattergate.stats.counts import against_counts
from scattergate.training.controls import checked_controls
from scattergate.training.curves import CountFit, anchors_of, fit_counts, interval_size
from scattergate.training.experiment import Experiment
from scattergate.training.folds import deal
from scattergate.training.two_stage import TwoStage, count_weights, fit_two_stage
from scattergate.workflows.trained import Fitted, TrainingResult, assemble, validation_row

FEWEST_COUNTS = 4
_CLEARLY_BETTER = 0.7
_SAMPLE_FOLDS = 6
_CURVE_EVENTS = 20_000
_STAGE1_EVENTS = 10_000


@dataclass(frozen=True, eq=False)
class _Fit:
    """Both stages and the curve, fitted on some tubes. `guess` is the mean of their counts."""

    stages: TwoStage
    counts: CountFit | None
    anchors: np.ndarray
    guess: float


@dataclass(frozen=True)
class _HeldOut:
    tube: Tube
    fit: _Fit
    p_live: np.ndarray

    @cached_property
    def error(self) -> float:
        """In units of the interval's shape."""
        return self.fit.counts.scaled_error(self.p_live.mean(), self.share) if self.fit.counts else np.nan

    @property
    def share(self) -> float:
        return min(self.tube.entry.cfu or 0, 100) / 100


def train_from_controls(experiment: Experiment, seed: int, progress: Progress) -> TrainingResult:
    notes = list(experiment.notes)
    tubes = checked_controls(experiment.tubes, seed, notes)
    by_batch = len(experiment.batches) > 1
    folds = [*_folds(tubes, by_batch), []]
    held_out: dict[Tube, _HeldOut] = {}
    for fold in progress(folds, len(folds), "Training"):
        fit = _fit([tube for tube in tubes if tube not in fold], experiment.channels, seed)
        held_out |= {tube: _HeldOut(tube, fit, fit.stages.network.predict_proba(tube.events)[:, 0]) for tube in fold}

    counted = [item for item in held_out.values() if item.tube.entry.cfu is not None and item.fit.counts]
    withheld, evidence = _reason_to_withhold(counted, tubes)
    rows = []
    for tube in tubes:
        row = validation_row(tube)
        if item := held_out.get(tube):
            stage1 = item.fit.stages.forest.predict_proba(tube.events[:_STAGE1_EVENTS])[:, 0]
            row |= {
                "stage1_percent": percent(np.mean(stage1 >= 0.5)),
                "live_percent": percent(np.mean(item.p_live >= 0.5)),
            }
            # A held-out sample's own error, and those of its fold, take no part in its interval.
            curve = (
                None if withheld else _curve(item.fit, [o for o in counted if o.fit is not item.fit], experiment.scope)
            )
            row |= viability_cells(curve.estimate(*summarise(item.p_live)) if curve else None)
        rows.append(row)

    if always := [tube.name for tube in tubes if tube not in held_out]:
        notes.append(f"A sole control always trains, so it has no held-out figures: {', '.join(always)}.")
    if all(tube.entry.cfu is None for tube in tubes):
        notes.append("The sheet has no plate counts, so the gate comes from the controls alone.")
    elif not fit.stages.cfu_weight:
        notes.append("Following the plate counts would have put live controls outside the gate, so it does not.")
    validation = {"held_out": "batch" if by_batch else "sample", **evidence, "cfu_weight": fit.stages.cfu_weight}
    for kind, control in ("treated", False), ("controls", True):
        own = [row for row, tube in zip(rows, tubes, strict=True) if bool(tube.entry.control) == control]
        validation[kind] = {"viability": against_counts(own), "live": against_counts(own, "live_percent")}
    curve = None if withheld else _curve(fit, counted, experiment.scope)
    fitted = Fitted("two-stage", fit.stages.network, 0.5, curve, withheld, validation, rows, stage1=fit.stages.forest)
    return assemble(replace(experiment, tubes=tubes, notes=notes), fitted, seed)


def _folds(tubes: list[Tube], by_batch: bool) -> list[list[Tube]]:
    if by_batch:
        folds = deal(tubes, [tube.entry.batch for tube in tubes])
    else:
        # In order of count, so that every fold leaves the whole range of the curve in training.
        ordered = sorted(tubes, key=lambda tube: (tube.entry.cfu is None, tube.entry.cfu or 0, tube.entry.control))
        folds = deal(
            ordered, [tube if tube.entry.cfu is None else plate(tube.entry) for tube in ordered], _SAMPLE_FOLDS
        )
    controls = Counter(tube.entry.control for tube in tubes)
    for fold in folds:
        own = Counter(tube.entry.control for tube in fold)
        fold[:] = [tube for tube in fold if not (c := tube.entry.control) or own[c] < controls[c]]
    return [fold for fold in folds if fold]


def _fit(tubes: list[Tube], channels: list[str], seed: int) -> _Fit:
    stages = fit_two_stage(tubes, channels, seed)
    p_live = [stages.network.predict_proba(tube.events[:_CURVE_EVENTS])[:, 0] for tube in tubes]
    weights = count_weights([tube.entry for tube in tubes], 2)
    counted = weights > 0
    if len({plate(tube.entry) for tube in tubes if tube.entry.cfu is not None}) < 3:
        return _Fit(stages, None, np.empty(0), 0)
    means = np.array([p.mean() for p in p_live])[counted]
    shares = np.array([min(tube.entry.cfu, 100) / 100 for tube in tubes if tube.entry.cfu is not None])
    untreated = shares[[tube.entry.control == "live" for tube in tubes if tube.entry.cfu is not None]]
    top = untreated.mean() if len(untreated) else 1.0
    return _Fit(stages, fit_counts(means, shares, weights[counted], top), anchors_of(p_live), float(shares.mean()))


def _once_a_plate(items: Sequence[_HeldOut]) -> np.ndarray:
    tubes = Counter(plate(item.tube.entry) for item in items)
    return np.array([1 / tubes[plate(item.tube.entry)] for item in items])


def _curve(fit: _Fit, evidence: list[_HeldOut], scope: str) -> Curve | None:
    if not fit.counts or not evidence:
        return None
    errors = np.array([item.error for item in evidence])
    treated = np.array([not item.tube.entry.control for item in evidence])
    batches = len({item.tube.entry.batch for item in evidence})
    return fit.counts.curve(interval_size(errors, _once_a_plate(evidence), treated, batches), scope, fit.anchors)


def _reason_to_withhold(counted: list[_HeldOut], tubes: list[Tube]) -> tuple[str, Row]:
    if all(tube.entry.cfu is None for tube in tubes):
        return "there were no plate counts. Add cfu_percent for samples across the range of killing.", {}
    treated = [item for item in counted if not item.tube.entry.control]
    weights = _once_a_plate(treated)
    if (plates := round(weights.sum())) < FEWEST_COUNTS:
        return (
            f"{plates} counts of treated samples could be held out, too few to tell whether scatter follows them. "
            f"Count at least {FEWEST_COUNTS} treated samples, spread over the range of killing and over the batches."
        ), {}
    curves = {fit: _curve(fit, counted, "") for fit in {item.fit for item in treated}}
    estimates = [curve.estimate(*summarise(item.p_live)).value for item in treated if (curve := curves[item.fit])]
    shares = np.array([item.share for item in treated])
    error, guess = (
        round(100 * float(np.average(np.abs(values - shares), weights=weights)), 1)
        for values in (np.array(estimates), np.array([item.fit.guess for item in treated]))
    )
    evidence = {"error": error, "guess_error": guess}
    if error < _CLEARLY_BETTER * guess:
        return "", evidence
    return (
        f"on held-out treated samples the estimate was {error:g} points from the plate count, not clearly better than "
        f"guessing the mean of all counts ({guess:g}). More batches and doses may help; if not, scatter does not show "
        "this kind of death, so keep the plates."
    ), evidence
