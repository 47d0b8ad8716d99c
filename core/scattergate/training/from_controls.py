"""Training from controls and plate counts, with whole batches or samples held out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scattergate.files.conditions import plate
from scattergate.files.output import percent
from scattergate.labels.tubes import Tube
from scattergate.model.card import TWO_CLASSES, Method
from scattergate.model.validation import GroupAgreement, HeldOut, Validation
from scattergate.model.viability import Curve, Probabilities, Scope, Viability
from scattergate.progress import Progress
from scattergate.stats.counts import Comparison, against_counts
from scattergate.training import notes
from scattergate.training.controls import check_controls
from scattergate.training.curves import CountFit, anchors_of, fit_counts, interval_size
from scattergate.training.experiment import Experiment
from scattergate.training.fitted import Fitted, HeldOutFigures
from scattergate.training.folds import folds_by_group
from scattergate.training.tuning import COUNT_CURVE, VALIDATION
from scattergate.training.two_stage import THRESHOLD, TwoStage, count_share, count_weights, fit_two_stage

# The forest is slow, and its figure is only shown beside the network's.
_STAGE1_EVENTS = 10_000


@dataclass(frozen=True, eq=False)
class _Fit:
    """Both stages and the curve, fitted on some tubes. With too few plates there is no curve."""

    stages: TwoStage
    counts: CountFit | None
    mean_count: float


@dataclass(frozen=True, eq=False)
class _Prediction:
    """A tube under a fit that did not see it."""

    tube: Tube
    fit: _Fit
    p_live: np.ndarray


@dataclass(frozen=True, eq=False)
class _CountedPrediction:
    """A prediction that can test a curve: its tube has a count, and its fit a curve."""

    tube: Tube
    fit: _Fit
    counts: CountFit
    probabilities: Probabilities

    @cached_property
    def scaled_error(self) -> float:
        return self.counts.scaled_error(self.probabilities.mean, count_share(self.tube.entry))


@dataclass(frozen=True)
class _TreatedErrors:
    """On held-out treated tubes, in points: of the estimate, and of guessing the mean count."""

    estimate: float
    guess: float


def train_from_controls(experiment: Experiment, seed: int, progress: Progress) -> Fitted:
    controls = check_controls(experiment.tubes, seed)
    tubes = controls.tubes
    unit = HeldOut.BATCH if experiment.batch_count > 1 else HeldOut.SAMPLE
    predictions = _cross_validate(tubes, _folds(tubes, unit), experiment.channels, seed, progress)
    final_fit = _fit(tubes, experiment.channels, seed)

    evidence = _with_counts(predictions)
    errors = _treated_errors(evidence, experiment.scope)
    viability = _curve_or_reason(tubes, final_fit, evidence, errors, experiment.scope)
    # A model that gives no viability shows none for its held-out samples either.
    figures = _held_out_figures(tubes, predictions, evidence if isinstance(viability, Curve) else [], experiment.scope)
    treated = [item for item in figures if not item.tube.entry.control]
    of_controls = [item for item in figures if item.tube.entry.control]
    validation = Validation(
        samples=len(tubes),
        batches=experiment.batch_count,
        held_out=unit,
        error=errors.estimate if errors else None,
        guess_error=errors.guess if errors else None,
        cfu_weight=final_fit.stages.cfu_weight,
        treated=_agreement(treated),
        controls=_agreement(of_controls),
    )
    return Fitted(
        method=Method.TWO_STAGE,
        estimator=final_fit.stages.network,
        classes=list(TWO_CLASSES),
        threshold=THRESHOLD,
        viability=viability,
        validation=validation,
        held_out=figures,
        notes=(*controls.notes, *_notes(figures, final_fit)),
        stage1=final_fit.stages.forest,
    )


def _folds(tubes: list[Tube], unit: HeldOut) -> list[list[Tube]]:
    if unit is HeldOut.BATCH:
        folds = folds_by_group(tubes, [tube.entry.batch for tube in tubes], VALIDATION.most_folds)
    else:
        # In order of count, so that every fold leaves the whole range of the curve in training.
        ordered = sorted(tubes, key=lambda tube: (tube.entry.cfu is None, tube.entry.cfu or 0, tube.entry.control))
        plates = [tube if tube.entry.cfu is None else plate(tube.entry) for tube in ordered]
        folds = folds_by_group(ordered, plates, VALIDATION.control_folds)
    all_controls = Counter(tube.entry.control for tube in tubes if tube.entry.control)
    usable_folds = []
    for fold in folds:
        # A fold that took every live or every dead control would leave nothing to train on.
        in_fold = Counter(tube.entry.control for tube in fold)
        needed = {control for control, count in all_controls.items() if in_fold[control] == count}
        held_out = [tube for tube in fold if tube.entry.control not in needed]
        if held_out:
            usable_folds.append(held_out)
    return usable_folds


def _cross_validate(
    tubes: list[Tube], folds: list[list[Tube]], channels: list[str], seed: int, progress: Progress
) -> list[_Prediction]:
    predictions = []
    for fold in progress(folds, len(folds), "Training"):
        held_out = set(fold)
        fit = _fit([tube for tube in tubes if tube not in held_out], channels, seed)
        for tube in fold:
            predictions.append(_Prediction(tube, fit, fit.stages.network.predict_proba(tube.events)[:, 0]))
    return predictions


def _fit(tubes: list[Tube], channels: list[str], seed: int) -> _Fit:
    stages = fit_two_stage(tubes, channels, seed)
    counted = [tube for tube in tubes if tube.entry.cfu is not None]
    if len({plate(tube.entry) for tube in counted}) < COUNT_CURVE.fewest_plates:
        return _Fit(stages, counts=None, mean_count=0)
    p_live = {tube: stages.network.predict_proba(tube.events[: COUNT_CURVE.events])[:, 0] for tube in tubes}
    means = np.array([p_live[tube].mean() for tube in counted])
    shares = np.array([count_share(tube.entry) for tube in counted])
    weights = count_weights([tube.entry for tube in counted], 2)
    untreated_shares = [count_share(tube.entry) for tube in counted if tube.entry.control == "live"]
    top = float(np.mean(untreated_shares)) if untreated_shares else 1.0
    counts = fit_counts(means, shares, weights, top, anchors_of(list(p_live.values())))
    return _Fit(stages, counts, float(shares.mean()))


def _with_counts(predictions: list[_Prediction]) -> list[_CountedPrediction]:
    counted = []
    for item in predictions:
        if item.tube.entry.cfu is not None and item.fit.counts:
            counted.append(_CountedPrediction(item.tube, item.fit, item.fit.counts, Probabilities.of(item.p_live)))
    return counted


def _once_a_plate(evidence: Sequence[_CountedPrediction]) -> np.ndarray:
    """Weights under which the tubes that share a plate count as one."""
    plates = [plate(item.tube.entry) for item in evidence]
    tubes_of_plate = Counter(plates)
    return np.array([1 / tubes_of_plate[key] for key in plates])


def _curve(counts: CountFit, evidence: Sequence[_CountedPrediction], scope: Scope) -> Curve:
    """The fitted curve, with an interval that is sized by these held-out errors."""
    errors = np.array([item.scaled_error for item in evidence])
    is_treated = np.array([not item.tube.entry.control for item in evidence])
    batches = len({item.tube.entry.batch for item in evidence})
    return counts.curve(interval_size(errors, _once_a_plate(evidence), is_treated, batches), scope)


def _treated(evidence: list[_CountedPrediction]) -> list[_CountedPrediction]:
    return [item for item in evidence if not item.tube.entry.control]


def _plate_count(evidence: list[_CountedPrediction]) -> int:
    return len({plate(item.tube.entry) for item in evidence})


def _treated_errors(evidence: list[_CountedPrediction], scope: Scope) -> _TreatedErrors | None:
    """None where too few counts were held out to tell."""
    treated = _treated(evidence)
    if _plate_count(treated) < VALIDATION.fewest_counts:
        return None
    fitted_counts = {item.fit: item.counts for item in treated}
    curves = {fit: _curve(counts, evidence, scope) for fit, counts in fitted_counts.items()}
    shares = np.array([count_share(item.tube.entry) for item in treated])

    def points_off(values: list[float]) -> float:
        return round(100 * float(np.average(np.abs(values - shares), weights=_once_a_plate(treated))), 1)

    estimates = [curves[item.fit].estimate(item.probabilities).value for item in treated]
    guesses = [item.fit.mean_count for item in treated]
    return _TreatedErrors(points_off(estimates), points_off(guesses))


def _curve_or_reason(
    tubes: list[Tube], fit: _Fit, evidence: list[_CountedPrediction], errors: _TreatedErrors | None, scope: Scope
) -> Curve | notes.Withheld:
    if all(tube.entry.cfu is None for tube in tubes):
        return notes.NoCounts()
    if errors is None or fit.counts is None:
        return notes.TooFewCounts(_plate_count(_treated(evidence)), VALIDATION.fewest_counts)
    if errors.estimate >= VALIDATION.clearly_better * errors.guess:
        return notes.NoBetterThanGuessing(errors.estimate, errors.guess)
    return _curve(fit.counts, evidence, scope)


def _held_out_figures(
    tubes: list[Tube], predictions: list[_Prediction], evidence: list[_CountedPrediction], scope: Scope
) -> list[HeldOutFigures]:
    figures = {tube: HeldOutFigures(tube) for tube in tubes}
    for item in predictions:
        stage1 = item.fit.stages.forest.predict_proba(item.tube.events[:_STAGE1_EVENTS])[:, 0]
        figures[item.tube] = HeldOutFigures(
            item.tube,
            stage1_percent=percent(np.mean(stage1 >= THRESHOLD)),
            live_percent=percent(np.mean(item.p_live >= THRESHOLD)),
            viability=_held_out_viability(item, evidence, scope),
        )
    return list(figures.values())


def _held_out_viability(prediction: _Prediction, evidence: list[_CountedPrediction], scope: Scope) -> Viability | None:
    # A held-out sample's own error, and those of its fold, take no part in its interval.
    other_folds = [item for item in evidence if item.fit is not prediction.fit]
    if prediction.fit.counts is None or not other_folds:
        return None
    curve = _curve(prediction.fit.counts, other_folds, scope)
    return curve.estimate(Probabilities.of(prediction.p_live)).in_percent()


def _agreement(figures: list[HeldOutFigures]) -> GroupAgreement:
    return against_counts(Comparison(item.tube.entry.cfu, item.live_percent, item.viability) for item in figures)


def _notes(figures: list[HeldOutFigures], fit: _Fit) -> list[notes.TrainingNote]:
    remarks: list[notes.TrainingNote] = []
    never_held_out = tuple(item.tube.name for item in figures if item.live_percent is None)
    if never_held_out:
        remarks.append(notes.SoleControls(never_held_out))
    if all(item.tube.entry.cfu is None for item in figures):
        remarks.append(notes.GateFromControlsAlone())
    elif fit.stages.cfu_weight == 0:
        remarks.append(notes.CountsNotFollowed())
    return remarks
