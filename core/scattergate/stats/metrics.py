"""How well probabilities and calls match labels. Live is the positive class."""

from dataclasses import dataclass

import numpy as np

from scattergate.files.output import Row


@dataclass(frozen=True)
class Scored:
    """Events with their labels and a model's answers. Labels and calls are positions in the classes; 0 is live."""

    events: np.ndarray
    labels: np.ndarray
    p_live: np.ndarray
    calls: np.ndarray

    def scores(self, classes: list[str]) -> Row:
        live = self.labels == 0
        row = {"events": len(live), "auc": auc(live, self.p_live), **live_scores(live, self.calls == 0)}
        if len(classes) > 2:
            row["accuracy"] = round(float(np.mean(self.labels == self.calls)), 4)
            for position, name in enumerate(classes[1:], 1):
                row[f"f1_{name}"] = live_scores(self.labels == position, self.calls == position)["f1"]
        return row

    def confusion(self, classes: int) -> np.ndarray:
        return np.bincount(self.labels * classes + self.calls, minlength=classes**2).reshape(classes, classes)


def sweep(live: np.ndarray, p_live: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct threshold, falling, with the numbers of live and of dead events at or above it."""
    order = np.argsort(-p_live)
    last = np.flatnonzero(np.diff(p_live[order], append=-1))
    kept_live = np.cumsum(live[order])[last]
    return p_live[order][last], kept_live, last + 1 - kept_live


def auc(live: np.ndarray, p_live: np.ndarray) -> float | None:
    if live.all() or not live.any():
        return None
    _, kept_live, kept_dead = sweep(live, p_live)
    return round(float(np.trapezoid(np.r_[0, kept_live / kept_live[-1]], np.r_[0, kept_dead / kept_dead[-1]])), 4)


def live_scores(live: np.ndarray, called: np.ndarray) -> Row:
    def ratio(part: float, whole: float) -> float | None:
        return round(float(part / whole), 4) if whole else None

    hits = (live & called).sum()
    return {
        "accuracy": ratio((live == called).sum(), len(live)),
        "precision": ratio(hits, called.sum()),
        "recall": ratio(hits, live.sum()),
        "f1": ratio(2 * hits, live.sum() + called.sum()),
    }
