"""Training from a label for each event."""

from typing import Any

import numpy as np

from scattergate.files.output import percent
from scattergate.labels.source import Labels
from scattergate.model.card import Method
from scattergate.model.curve import Curve, MeanProbability
from scattergate.model.predictor import class_calls
from scattergate.model.validation import HeldOut, Validation
from scattergate.model.viability import Scope
from scattergate.progress import Progress
from scattergate.stats.counts import Comparison, against_counts
from scattergate.stats.metrics import Scored
from scattergate.training.experiment import Experiment
from scattergate.training.fitted import Fitted, HeldOutFigures
from scattergate.training.labelled import LabelledEvents, fit_labelled, labelled_events
from scattergate.training.notes import ClassesTooAlike
from scattergate.training.stain_curve import LabelledGroup, stain_curve
from scattergate.training.threshold import Aim
from scattergate.training.tuning import VALIDATION


def train_from_labels(experiment: Experiment, labels: Labels, aim: Aim, seed: int, progress: Progress) -> Fitted:
    data = labelled_events(experiment.tubes, labels.classes, VALIDATION.label_folds, seed)
    p_class = _cross_validate(data, seed, progress)
    network = fit_labelled(data.events, data.labels, seed)
    return validated(Method.LABELS, network, experiment, data, p_class, aim)


def _cross_validate(data: LabelledEvents, seed: int, progress: Progress) -> np.ndarray:
    """Each event's class probabilities, from the fit that held it out."""
    p_class = np.empty((len(data.labels), len(data.classes)), np.float32)
    splits = data.splits()
    for held_out in progress(splits, len(splits), "Training"):
        network = fit_labelled(data.events[~held_out], data.labels[~held_out], seed)
        p_class[held_out] = network.predict_proba(data.events[held_out])
    return p_class


def validated(
    method: Method, estimator: Any, experiment: Experiment, data: LabelledEvents, p_class: np.ndarray, aim: Aim
) -> Fitted:
    """The threshold, the curve and the scores that a model's held-out probabilities give."""
    is_live = data.labels == 0
    p_live = p_class[:, 0]
    threshold = aim.threshold(is_live, p_live)
    scored = Scored(data.classes, data.events, data.labels, p_live, class_calls(p_class, threshold))

    scope = experiment.scope if data.unit is HeldOut.BATCH else Scope.SAME_RUN
    groups = [LabelledGroup(is_live[held_out], p_live[held_out]) for held_out in data.splits()]
    curve = stain_curve(groups, scope)
    fold_curves = {}
    for fold, group in zip(np.unique(data.folds), groups, strict=True):
        # A held-out sample's own errors take no part in its correction.
        other_groups = [other for other in groups if other is not group]
        fold_curves[fold] = stain_curve(other_groups, scope) if curve else None
    figures = _held_out_figures(experiment, data, scored, fold_curves)

    agreement = against_counts(Comparison(item.stain_percent, item.live_percent, item.viability) for item in figures)
    validation = Validation(
        samples=len(experiment.tubes),
        batches=experiment.batch_count,
        held_out=data.unit,
        labels=experiment.labels.description if experiment.labels else "",
        scores=scored.scores(),
        viability=agreement.viability,
    )
    viability = curve or ClassesTooAlike()
    return Fitted(method, estimator, data.classes, threshold, viability, validation, figures, scored=scored)


def _held_out_figures(
    experiment: Experiment, data: LabelledEvents, scored: Scored, fold_curves: dict[int, Curve | None]
) -> list[HeldOutFigures]:
    figures = []
    for position in np.unique(data.tubes):
        tube_rows = np.flatnonzero(data.tubes == position)
        for fold in np.unique(data.folds[tube_rows]):
            rows = tube_rows[data.folds[tube_rows] == fold]
            curve = fold_curves[fold]
            viability = curve.estimate(MeanProbability.of(scored.p_live[rows])).in_percent() if curve else None
            figures.append(
                HeldOutFigures(
                    experiment.tubes[position],
                    live_percent=percent(np.mean(scored.calls[rows] == 0)),
                    viability=viability,
                    stain_percent=percent(np.mean(scored.labels[rows] == 0)),
                    event_fold=int(fold) + 1 if data.unit is HeldOut.EVENTS else None,
                )
            )
    return figures
