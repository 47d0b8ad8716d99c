"""Training from a label for each event."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from scattergate.files.output import percent
from scattergate.labels.source import Labels
from scattergate.model.card import Method
from scattergate.model.predictor import class_calls
from scattergate.model.profiles import Profiles
from scattergate.model.run_checks import RunCase, is_answered
from scattergate.model.validation import HeldOut, Validation
from scattergate.model.viability import Scope, Target, Viability
from scattergate.progress import Progress
from scattergate.stats.counts import Comparison, against_counts
from scattergate.stats.metrics import Scored
from scattergate.training.experiment import Experiment
from scattergate.training.fitted import Fitted, HeldOutFigures
from scattergate.training.label_network import fit_labelled
from scattergate.training.labelled import LabelledEvents, labelled_events
from scattergate.training.notes import ClassesTooAlike
from scattergate.training.profiles import Reading, fit_profiles
from scattergate.training.threshold import Aim
from scattergate.training.tuning import PROFILES, VALIDATION
from scattergate.training.worths import event_worths


@dataclass(frozen=True)
class Recipe:
    """`fit` gives an estimator with `predict_proba`, whose probabilities hold at the events' own shares of classes.

    One that `remembers_events`, as a forest does, answers for its training events as it never would for new ones.
    """

    method: Method
    fit: Callable[[LabelledEvents], Any]
    remembers_events: bool = False


@dataclass(frozen=True)
class _Fold:
    """`own_readings` are those of the fold's fit, on the tubes that trained it."""

    held_out: np.ndarray
    p_class: np.ndarray
    own_readings: list[Reading]


def train_from_labels(experiment: Experiment, labels: Labels, aim: Aim, seed: int, progress: Progress) -> Fitted:
    data = labelled_events(experiment.tubes, labels.classes, VALIDATION.label_folds, seed)
    return validated(network_recipe(Method.LABELS, experiment.channels, seed), experiment, data, aim, progress)


def network_recipe(method: Method, channels: list[str], seed: int) -> Recipe:
    return Recipe(method, lambda data: fit_labelled(data.events, data.labels, seed, channels, event_worths(data)))


def validated(recipe: Recipe, experiment: Experiment, data: LabelledEvents, aim: Aim, progress: Progress) -> Fitted:
    """The recipe's fit to all events, with the threshold, the profiles and the scores that held-out events give."""
    splits = data.splits()
    folds = [_fold(recipe, data, held_out) for held_out in progress(splits, len(splits), "Training")]
    p_class = np.empty((len(data.labels), len(data.classes)), np.float32)
    for fold in folds:
        p_class[fold.held_out] = fold.p_class
    p_live = p_class[:, 0]
    threshold = aim.threshold(data.labels == 0, p_live)
    scored = Scored(data.classes, data.events, data.labels, p_live, class_calls(p_class, threshold))
    scores = scored.scores()

    estimator = recipe.fit(data)
    scope = experiment.scope if data.unit is HeldOut.BATCH else Scope.SAME_RUN
    gives_viability = scores.auc is not None and scores.auc >= PROFILES.least_auc
    profiles = fit_profiles(_own_readings(recipe, estimator, data) or _readings(data, p_live), scope)
    figures = []
    for number, fold in enumerate(folds, 1):
        # A held-out tube takes no part in the profiles that read it.
        readings = fold.own_readings or _readings(data.only(~fold.held_out), p_live[~fold.held_out])
        fold_profiles = fit_profiles(readings, scope) if gives_viability else None
        event_fold = number if data.unit is HeldOut.EVENTS else None
        figures += _held_out_figures(experiment, data.tubes, scored, fold.held_out, fold_profiles, event_fold)
    figures.sort(key=lambda item: experiment.tubes.index(item.tube))

    agreement = against_counts(Comparison(item.stain_percent, item.live_percent, item.viability) for item in figures)
    validation = Validation(
        samples=len(experiment.tubes),
        batches=experiment.batch_count,
        held_out=data.unit,
        labels=experiment.labels.description if experiment.labels else "",
        scores=scores,
        viability=agreement.viability,
    )
    viability = profiles if gives_viability else ClassesTooAlike()
    return Fitted(recipe.method, estimator, data.classes, threshold, viability, validation, figures, scored=scored)


def _fold(recipe: Recipe, data: LabelledEvents, held_out: np.ndarray) -> _Fold:
    training = data.only(~held_out)
    estimator = recipe.fit(training)
    return _Fold(held_out, estimator.predict_proba(data.events[held_out]), _own_readings(recipe, estimator, training))


def _own_readings(recipe: Recipe, estimator: Any, training: LabelledEvents) -> list[Reading]:
    """Where this very fit puts each class, which other fits show less well. Empty if it cannot be asked."""
    if recipe.remembers_events:
        return []
    # A tube's events are in random order, so every few of them are a fair draw.
    some = training.only(np.arange(0, len(training.labels), len(training.labels) // PROFILES.events + 1))
    if len(np.unique(some.labels == 0)) < 2:
        return []
    return _readings(some, estimator.predict_proba(some.events)[:, 0])


def _readings(data: LabelledEvents, p_live: np.ndarray) -> list[Reading]:
    """A tube's events must stand together, as `labelled_events` leaves them."""
    tube_starts = np.flatnonzero(np.diff(data.tubes)) + 1
    return list(map(Reading, np.split(data.labels == 0, tube_starts), np.split(p_live, tube_starts)))


def _held_out_figures(
    experiment: Experiment,
    tube_of_event: np.ndarray,
    scored: Scored,
    held_out: np.ndarray,
    profiles: Profiles | None,
    event_fold: int | None,
) -> list[HeldOutFigures]:
    figures = []
    for position in np.unique(tube_of_event[held_out]):
        rows = np.flatnonzero(held_out & (tube_of_event == position))
        figures.append(
            HeldOutFigures(
                experiment.tubes[position],
                live_percent=percent(np.mean(scored.calls[rows] == 0)),
                viability=_viability(profiles, scored.p_live[rows]) if profiles else None,
                stain_percent=percent(np.mean(scored.labels[rows] == 0)),
                event_fold=event_fold,
            )
        )
    return figures


def _viability(profiles: Profiles, p_live: np.ndarray) -> Viability | None:
    """None where `apply` would withhold it."""
    estimate = profiles.estimate(p_live)
    if is_answered(RunCase(estimate, Target.STAIN, contradictions=(), has_live_control=False)):
        return estimate.in_percent()
    return None
