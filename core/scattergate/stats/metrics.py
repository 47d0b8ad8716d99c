"""How well probabilities and calls match labels. Live is the positive class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.files.output import percent
from scattergate.model.validation import EventScores


@dataclass(frozen=True)
class CallScores:
    """A score that would divide by zero is None, and such a percent is 0."""

    accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    misplaced_percent: float
    live_lost_percent: float
    dead_kept_percent: float


@dataclass(frozen=True)
class Sweep:
    """Each distinct threshold, falling, with the numbers of live and of dead events at or above it."""

    thresholds: np.ndarray
    kept_live: np.ndarray
    kept_dead: np.ndarray


@dataclass(frozen=True)
class Scored:
    """Events with their labels and a model's answers. Labels and calls are positions in the classes; 0 is live."""

    classes: Sequence[str]
    events: np.ndarray
    labels: np.ndarray
    p_live: np.ndarray
    calls: np.ndarray

    def scores(self) -> EventScores:
        is_live = self.labels == 0
        live = call_scores(is_live, self.calls == 0)
        class_f1 = {}
        if len(self.classes) > 2:
            for position, name in enumerate(self.classes[1:], 1):
                class_f1[name] = call_scores(self.labels == position, self.calls == position).f1
        return EventScores(
            events=len(is_live),
            auc=auc(is_live, self.p_live),
            accuracy=_ratio(np.count_nonzero(self.labels == self.calls), len(is_live)),
            precision=live.precision,
            recall=live.recall,
            f1=live.f1,
            class_f1=class_f1,
        )

    def confusion(self) -> np.ndarray:
        """Counts, a row a label and a column a call."""
        size = len(self.classes)
        return np.bincount(self.labels * size + self.calls, minlength=size**2).reshape(size, size)


def sweep(is_live: np.ndarray, p_live: np.ndarray) -> Sweep:
    order = np.argsort(-p_live)
    last_of_each_value = np.flatnonzero(np.diff(p_live[order], append=-1))
    kept_live = np.cumsum(is_live[order])[last_of_each_value]
    kept = last_of_each_value + 1
    return Sweep(p_live[order][last_of_each_value], kept_live, kept - kept_live)


def scores_at(scored: Scored, thresholds: Sequence[float]) -> list[CallScores]:
    """What the gate would score at each of these thresholds."""
    is_live = scored.labels == 0
    return [call_scores(is_live, scored.p_live >= np.float32(threshold)) for threshold in thresholds]


def auc(is_live: np.ndarray, p_live: np.ndarray) -> float | None:
    """None unless there are both live and dead events."""
    if is_live.all() or not is_live.any():
        return None
    swept = sweep(is_live, p_live)
    live_kept = np.r_[0, swept.kept_live / swept.kept_live[-1]]
    dead_kept = np.r_[0, swept.kept_dead / swept.kept_dead[-1]]
    return round(float(np.trapezoid(live_kept, dead_kept)), 4)


def call_scores(is_live: np.ndarray, called_live: np.ndarray) -> CallScores:
    hits = np.count_nonzero(is_live & called_live)
    live = int(np.count_nonzero(is_live))
    called = np.count_nonzero(called_live)
    return CallScores(
        accuracy=_ratio(np.count_nonzero(is_live == called_live), len(is_live)),
        precision=_ratio(hits, called),
        recall=_ratio(hits, live),
        f1=_ratio(2 * hits, live + called),
        misplaced_percent=percent(np.count_nonzero(is_live != called_live) / max(len(is_live), 1)),
        live_lost_percent=percent((live - hits) / max(live, 1)),
        dead_kept_percent=percent((called - hits) / max(len(is_live) - live, 1)),
    )


def leaves_every_class(folds: np.ndarray, labels: np.ndarray, class_count: int, fewest: int) -> bool:
    """Whether each class keeps this many events, whichever fold is held out."""
    class_sizes = [np.bincount(labels[folds != fold], minlength=class_count) for fold in np.unique(folds)]
    return bool(np.min(class_sizes) >= fewest)


def _ratio(part: int | np.integer, whole: int | np.integer) -> float | None:
    if not whole:
        return None
    return round(float(part / whole), 4)
