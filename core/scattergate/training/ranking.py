"""A screen's leaderboard: how each candidate did, and the filters that it is held to."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from enum import StrEnum

import numpy as np

from scattergate.errors import InputError
from scattergate.stats.metrics import CallScores, auc, call_scores


class Family(StrEnum):
    LOGISTIC = "logistic regression"
    FOREST = "forest"
    NEIGHBOURS = "k-NN"
    MLP = "MLP"
    SVM = "SVM"
    NETWORK = "scattergate network"
    SOFT_VOTING = "soft voting"
    HARD_VOTING = "hard voting"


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


@dataclass(frozen=True)
class Standing:
    """One candidate's held-out scores. `accuracy` and its deviation are over the folds, and `pooled` over events."""

    family: Family
    setting: str
    accuracy: float
    accuracy_sd: float
    pooled: CallScores
    auc: float | None
    first_filter: bool
    second_filter: bool

    @property
    def merit(self) -> tuple[bool, bool, float, float]:
        """What candidates are ranked by."""
        return self.second_filter, self.first_filter, self.accuracy, self.auc or 0


def standing(
    family: Family,
    setting: str,
    is_live: np.ndarray,
    p_live: np.ndarray,
    splits: Sequence[np.ndarray],
    filters: Filters,
) -> Standing:
    called_live = p_live >= 0.5
    is_right = called_live == is_live
    accuracies = np.array([is_right[held_out].mean() for held_out in splits])
    accuracy = round(float(accuracies.mean()), 4)
    deviation = round(float(accuracies.std()), 4)
    pooled = call_scores(is_live, called_live)
    first_filter = accuracy > filters.min_accuracy and deviation < filters.max_deviation
    is_precise = (pooled.precision or 0) > filters.min_precision
    has_recall = (pooled.recall or 0) > filters.min_recall
    second_filter = first_filter and is_precise and has_recall
    return Standing(family, setting, accuracy, deviation, pooled, auc(is_live, p_live), first_filter, second_filter)
