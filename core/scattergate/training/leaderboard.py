"""Ranking a screen's candidates by their held-out probabilities."""

from dataclasses import astuple, dataclass

import numpy as np

from scattergate.errors import InputError
from scattergate.files.output import Row
from scattergate.stats.metrics import auc, live_scores
from scattergate.training.candidates import NETWORK, VOTING, Candidate
from scattergate.training.labelled import LabelledEvents


@dataclass(frozen=True)
class Filters:
    """Li et al.'s two filters: on accuracy over the folds, then on live precision and recall."""

    min_accuracy: float
    max_deviation: float
    min_precision: float
    min_recall: float

    def __post_init__(self) -> None:
        if not all(0 <= limit <= 1 for limit in astuple(self)):
            raise InputError("The filters' limits are shares between 0 and 1, such as 0.9.")


def _score(candidate: Candidate, p_live: np.ndarray, data: LabelledEvents, filters: Filters) -> Row:
    live, called = data.labels == 0, p_live >= 0.5
    accuracies = np.array([(live == called)[held].mean() for held in data.splits()])
    row = {"family": candidate.family, "model": str(candidate), **live_scores(live, called), "auc": auc(live, p_live)}
    row |= {"accuracy": round(float(accuracies.mean()), 4), "accuracy_sd": round(float(accuracies.std()), 4)}
    first = row["accuracy"] > filters.min_accuracy and row["accuracy_sd"] < filters.max_deviation
    second = first and (row["precision"] or 0) > filters.min_precision and row["recall"] > filters.min_recall
    return row | {"first_filter": first, "second_filter": second}


def ranked(p_live: dict[Candidate, np.ndarray], data: LabelledEvents, filters: Filters) -> dict[Candidate, Row]:
    """Best first: by filters passed, then accuracy, then AUC."""
    scores = [(candidate, _score(candidate, own, data, filters)) for candidate, own in p_live.items()]
    keys = ("second_filter", "first_filter", "accuracy", "auc")
    scores.sort(key=lambda pair: [pair[1][key] for key in keys], reverse=True)
    return {candidate: {"rank": rank, **row} for rank, (candidate, row) in enumerate(scores, 1)}


def votes(p_live: dict[Candidate, np.ndarray], order: list[Candidate]) -> dict[Candidate, np.ndarray]:
    """The best three of all would be near-copies of each other, so each voter is the best of its family."""
    leaders: dict[str, Candidate] = {}
    for candidate in order:
        leaders.setdefault(candidate.family, candidate)
    voters = tuple(candidate for candidate in leaders.values() if candidate.family != NETWORK)[:3]
    each = np.array([p_live[voter] for voter in voters])
    soft, hard = (Candidate(family, voters) for family in VOTING)
    return {soft: each.mean(axis=0), hard: (each >= 0.5).astype(np.float32).mean(axis=0)}
