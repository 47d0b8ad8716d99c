"""Li et al.'s screen of model families, decided by cross-validation alone."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from scattergate.model.card import TWO_CLASSES, Method
from scattergate.model.runtime import cores
from scattergate.progress import Progress, quiet
from scattergate.training.candidates import Candidate, balanced_rows, grid, held_out_p_live
from scattergate.training.experiment import Experiment
from scattergate.training.fitted import Fitted
from scattergate.training.from_labels import Recipe, network_recipe, validated
from scattergate.training.labelled import LabelledEvents, labelled_events
from scattergate.training.ranking import Family, Filters, Standing, standing
from scattergate.training.threshold import Aim
from scattergate.training.tuning import VALIDATION
from scattergate_onnx import Reweighted

FOLDS = 10
# An SVM's cost grows with the square of its events.
_CLASS_EVENTS = 5_000
_VOTERS = 3


def fit_winner(winner: Candidate, experiment: Experiment, aim: Aim, seed: int, progress: Progress) -> Fitted:
    """The screen compares balanced classes, as the paper did. A gate has to meet their real shares."""
    data = labelled_events(experiment.tubes, list(TWO_CLASSES), VALIDATION.label_folds, seed)
    if winner.family is Family.NETWORK:
        recipe = network_recipe(Method.SCREEN, experiment.channels, seed)
    else:
        recipe = Recipe(Method.SCREEN, partial(_at_real_shares, winner, seed), remembers_events=True)
    return replace(validated(recipe, experiment, data, aim, progress), winner=winner.name)


def _at_real_shares(winner: Candidate, seed: int, data: LabelledEvents) -> Reweighted:
    rows = _balanced_draw(data.labels, seed)
    live, dead = np.bincount(data.labels)
    return Reweighted(winner.fit(data.events[rows], data.labels[rows], seed), odds=float(live / dead))


def _balanced_draw(labels: np.ndarray, seed: int) -> np.ndarray:
    order = np.random.default_rng(seed).permutation(len(labels))
    return order[balanced_rows(labels[order], _CLASS_EVENTS)]


def run_screen(
    experiment: Experiment, full_grid: bool, filters: Filters, seed: int, progress: Progress
) -> dict[Candidate, Standing]:
    """Every candidate's standing, best first."""
    data = screened_events(experiment, seed)
    p_live = cross_validate(grid(full_grid, len(data.labels)), data, seed, progress)
    p_live |= _votes(p_live, list(_ranked(p_live, data, filters)))
    return _ranked(p_live, data, filters)


def screened_events(experiment: Experiment, seed: int) -> LabelledEvents:
    """A random draw with as many events of each class, as in the paper."""
    data = labelled_events(experiment.tubes, list(TWO_CLASSES), FOLDS, seed)
    return data.only(_balanced_draw(data.labels, seed))


def cross_validate(
    groups: list[list[Candidate]], data: LabelledEvents, seed: int, progress: Progress = quiet
) -> dict[Candidate, np.ndarray]:
    """Each candidate's live probability for each event, from the fit that held the event out."""
    tasks = list(product(groups, data.splits()))
    calls = [delayed(held_out_p_live)(group, data.events, data.labels, held_out, seed) for group, held_out in tasks]
    results = Parallel(cores(), return_as="generator", batch_size=1)(calls)
    p_live = {}
    for group in groups:
        for candidate in group:
            p_live[candidate] = np.empty(len(data.labels), np.float32)
    for (group, held_out), group_p_live in zip(tasks, progress(results, len(tasks), "Screening"), strict=True):
        for candidate, values in zip(group, group_p_live, strict=True):
            p_live[candidate][held_out] = values
    return p_live


def _ranked(p_live: dict[Candidate, np.ndarray], data: LabelledEvents, filters: Filters) -> dict[Candidate, Standing]:
    is_live = data.labels == 0
    splits = data.splits()
    standings = {}
    for candidate, values in p_live.items():
        standings[candidate] = standing(candidate.family, candidate.setting_name, is_live, values, splits, filters)
    best_first = sorted(standings, key=lambda candidate: standings[candidate].merit, reverse=True)
    return {candidate: standings[candidate] for candidate in best_first}


def _votes(p_live: dict[Candidate, np.ndarray], best_first: list[Candidate]) -> dict[Candidate, np.ndarray]:
    """The best three of all would be near-copies of each other, so each voter is the best of its family."""
    leaders: dict[Family, Candidate] = {}
    for candidate in best_first:
        if candidate.family is not Family.NETWORK:
            leaders.setdefault(candidate.family, candidate)
    voters = tuple(leaders.values())[:_VOTERS]
    probabilities = np.array([p_live[voter] for voter in voters])
    return {
        Candidate(Family.SOFT_VOTING, voters): probabilities.mean(axis=0),
        Candidate(Family.HARD_VOTING, voters): (probabilities >= 0.5).astype(np.float32).mean(axis=0),
    }
