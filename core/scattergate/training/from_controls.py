"""Training from controls and plate counts, with whole batches or samples held out."""

from collections import Counter
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from scattergate.files.conditions import plate
from scattergate.files.output import percent
from scattergate.labels.tubes import Tube
from scattergate.model.card import TWO_CLASSES, Method
from scattergate.model.landmarks import Landmarks
from scattergate.model.validation import GroupAgreement, HeldOut, Validation
from scattergate.progress import Progress
from scattergate.stats.counts import Comparison, against_counts
from scattergate.training import notes
from scattergate.training.controls import check_controls
from scattergate.training.count_validation import Answers, CountValidation, HeldOutFold, validate_counts
from scattergate.training.cultures import ShapeMeter, shape_meter
from scattergate.training.experiment import Experiment
from scattergate.training.fitted import Fitted, HeldOutFigures
from scattergate.training.folds import folds_by_group
from scattergate.training.gaps import missing_counts
from scattergate.training.landmarks import fit_landmarks
from scattergate.training.network import fitting_pool
from scattergate.training.tuning import VALIDATION
from scattergate.training.two_stage import TwoStage, fit_two_stage

# The forest is slow, and its figure is only shown beside the network's.
_STAGE1_EVENTS = 10_000


@dataclass(frozen=True, eq=False)
class _Fit:
    """Both stages and the landmarks, fitted on some tubes. Without a count of a treated one there are no landmarks."""

    stages: TwoStage
    meter: ShapeMeter
    landmarks: Landmarks | None


@dataclass(frozen=True, eq=False)
class _Fold:
    """`figures` are those of the held-out tubes, as yet without a viability. `counts` is None without landmarks."""

    figures: list[HeldOutFigures]
    counts: HeldOutFold | None


def train_from_controls(experiment: Experiment, threshold: float, seed: int, progress: Progress) -> Fitted:
    controls = check_controls(experiment.tubes, seed)
    tubes = controls.tubes
    unit = HeldOut.BATCH if experiment.batch_count > 1 else HeldOut.SAMPLE
    with fitting_pool() as pool:
        started = [pool.submit(_fold, tubes, held_out, experiment, threshold, seed) for held_out in _folds(tubes, unit)]
        final = pool.submit(_fit, tubes, experiment, seed)
        folds = [fold.result() for fold in progress(started, len(started), "Training")]
        final_fit = final.result()

    counts = validate_counts([fold.counts for fold in folds if fold.counts])
    has_enough_counts = counts.plates >= VALIDATION.fewest_counts
    viability = _landmarks_or_reason(tubes, final_fit, counts)
    # A model that gives no viability shows none for its held-out samples either.
    figures = _held_out_figures(tubes, folds, counts.answers if isinstance(viability, Landmarks) else {})
    treated = [item for item in figures if not item.tube.entry.control]
    of_controls = [item for item in figures if item.tube.entry.control]
    validation = Validation(
        samples=len(tubes),
        batches=experiment.batch_count,
        held_out=unit,
        error=counts.error if has_enough_counts else None,
        guess_error=counts.guess_error if has_enough_counts else None,
        cfu_weight=final_fit.stages.cfu_weight,
        treated=_agreement(treated),
        controls=_agreement(of_controls),
    )
    return Fitted(
        method=Method.TWO_STAGE,
        estimator=final_fit.stages.network,
        classes=list(TWO_CLASSES),
        threshold=threshold,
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
        # In order of count, so that every fold leaves the whole range of killing in training.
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


def _fold(tubes: list[Tube], held_out: list[Tube], experiment: Experiment, threshold: float, seed: int) -> _Fold:
    left_out = set(held_out)
    fit = _fit([tube for tube in tubes if tube not in left_out], experiment, seed)
    figures = []
    for tube in held_out:
        stage1 = fit.stages.forest.predict_proba(tube.events[:_STAGE1_EVENTS])[:, 0]
        stage1_percent = percent(np.mean(stage1 >= threshold))
        live_percent = percent(np.mean(fit.meter.p_live(tube.events) >= threshold))
        figures.append(HeldOutFigures(tube, stage1_percent=stage1_percent, live_percent=live_percent))
    if fit.landmarks is None:
        return _Fold(figures, counts=None)
    return _Fold(figures, HeldOutFold(held_out, tubes, fit.landmarks, fit.meter))


def _fit(tubes: list[Tube], experiment: Experiment, seed: int) -> _Fit:
    stages = fit_two_stage(tubes, experiment.channels, seed)
    meter = shape_meter(experiment.channels, stages.network)
    if all(tube.entry.cfu is None for tube in tubes if not tube.entry.control):
        return _Fit(stages, meter, landmarks=None)
    return _Fit(stages, meter, fit_landmarks(tubes, meter, experiment.channels, experiment.scope, seed))


def _landmarks_or_reason(tubes: list[Tube], fit: _Fit, counts: CountValidation) -> Landmarks | notes.Withheld:
    if all(tube.entry.cfu is None for tube in tubes):
        return notes.NoCounts()
    if fit.landmarks is None or counts.plates < VALIDATION.fewest_counts:
        return notes.TooFewCounts(counts.plates, VALIDATION.fewest_counts)
    if counts.error >= VALIDATION.clearly_better * counts.guess_error:
        return notes.NoBetterThanGuessing(counts.error, counts.guess_error)
    return msgspec.structs.replace(fit.landmarks, count_noise=counts.count_noise)


def _held_out_figures(tubes: list[Tube], folds: list[_Fold], answers: Answers) -> list[HeldOutFigures]:
    figures = {tube: HeldOutFigures(tube) for tube in tubes}
    for fold in folds:
        for item in fold.figures:
            answer = answers.get(item.tube)
            figures[item.tube] = replace(item, viability=answer.in_percent() if answer else None)
    return list(figures.values())


def _agreement(figures: list[HeldOutFigures]) -> GroupAgreement:
    return against_counts(Comparison(item.tube.entry.cfu, item.live_percent, item.viability) for item in figures)


def _notes(figures: list[HeldOutFigures], fit: _Fit) -> list[notes.TrainingNote]:
    remarks: list[notes.TrainingNote] = []
    never_held_out = tuple(item.tube.name for item in figures if item.live_percent is None)
    if never_held_out:
        remarks.append(notes.SoleControls(never_held_out))
    if all(item.tube.entry.cfu is None for item in figures):
        return [*remarks, notes.GateFromControlsAlone()]
    if fit.stages.cfu_weight == 0:
        remarks.append(notes.CountsNotFollowed())
    return [*remarks, *missing_counts([item.tube for item in figures])]
