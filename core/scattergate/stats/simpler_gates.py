"""What no gate, one polygon, the user's own scatter gate or clustering would give on the same events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.extras import installed
from scattergate.stats.gated import GatedEvents
from scattergate.stats.metrics import CallScores, Scored, call_scores, leaves_every_class
from scattergate.stats.polygons.fit import best_polygon
from scattergate.stats.polygons.shape import Polygon

_MOST_EVENTS = 20_000
_FEWEST_IN_CLASS = 20
_POLYGON_FOLDS = 4
# A gate must misplace this part fewer events than another to be called better.
_CLEAR_GAIN = 0.05


@dataclass(frozen=True)
class SimplerGates:
    """`polygon` is fitted to all the events, for a plot. `by_polygon` is from polygons that did not see theirs.

    `drawn` is the user's best gate on scatter alone, by its name, if there is one.
    """

    ours: CallScores
    no_gate: CallScores
    polygon: Polygon
    by_polygon: CallScores
    drawn: dict[str, CallScores]


def is_clearly_better(gate: CallScores, other: CallScores) -> bool:
    return gate.misplaced_percent < (1 - _CLEAR_GAIN) * other.misplaced_percent


def simpler_gates(tubes: Sequence[GatedEvents]) -> SimplerGates | None:
    """None if either class has too few events."""
    if not tubes:
        return None
    is_live = np.concatenate([events.is_live for events in tubes])
    if np.bincount(is_live, minlength=2).min() < _FEWEST_IN_CLASS:
        return None
    scatter = np.concatenate([events.scatter for events in tubes])
    shuffled = np.random.default_rng(0).permutation(len(is_live))

    def fitted_to(is_fitted: np.ndarray) -> Polygon:
        rows = shuffled[is_fitted[shuffled]][:_MOST_EVENTS]
        return best_polygon(scatter[rows], (0, 1), np.where(is_live[rows], 1.0, -1.0))

    folds = _folds(tubes, is_live)
    in_polygon = np.empty(len(is_live), bool)
    for fold in np.unique(folds):
        in_polygon[folds == fold] = fitted_to(folds != fold).holds(scatter[folds == fold])
    everything = np.ones(len(is_live), bool)
    return SimplerGates(
        ours=call_scores(is_live, np.concatenate([events.is_kept for events in tubes])),
        no_gate=call_scores(is_live, everything),
        polygon=fitted_to(everything),
        by_polygon=call_scores(is_live, in_polygon),
        drawn=_best_drawn(tubes, is_live),
    )


def _folds(tubes: Sequence[GatedEvents], is_live: np.ndarray) -> np.ndarray:
    """Batches where each fold leaves both classes to fit to, or else samples, or else events."""
    sizes = [len(events.is_live) for events in tubes]
    _, batch_numbers = np.unique([events.entry.batch for events in tubes], return_inverse=True)
    for groups in batch_numbers, np.arange(len(tubes)):
        folds = np.repeat(groups % _POLYGON_FOLDS, sizes)
        if leaves_every_class(folds, is_live, 2, _FEWEST_IN_CLASS):
            return folds
    return np.arange(len(is_live)) % _POLYGON_FOLDS


def _best_drawn(tubes: Sequence[GatedEvents], is_live: np.ndarray) -> dict[str, CallScores]:
    """A gate that holds under half of the live cells was drawn for something else."""
    candidates = {}
    for name in tubes[0].scatter_gates:
        if all(name in events.scatter_gates for events in tubes):
            scores = call_scores(is_live, np.concatenate([events.scatter_gates[name] for events in tubes]))
            if scores.recall and scores.recall >= 0.5:
                candidates[name] = scores
    if not candidates:
        return {}
    best = min(candidates, key=lambda name: candidates[name].misplaced_percent)
    return {best: candidates[best]}


def standardised(events: np.ndarray) -> np.ndarray:
    deviations = np.maximum(events.std(axis=0, dtype=float), 1e-12)
    return (events - events.mean(axis=0, dtype=float)) / deviations


def clusterings(scored: Scored) -> dict[str, CallScores]:
    """Two clusters by each method, fitted to half of some events and scored on the others. It needs scikit-learn."""
    if not installed("train"):
        return {}
    from sklearn.cluster import KMeans
    from sklearn.mixture import GaussianMixture

    rows = np.random.default_rng(0).permutation(len(scored.labels))[:_MOST_EVENTS]
    is_live = scored.labels[rows] == 0
    points = standardised(scored.events[rows])
    fitting = np.arange(len(rows)) % 2 == 0
    scores = {}
    for name, method in ("K-means", KMeans), ("Gaussian mixture", GaussianMixture):
        in_first = method(2, random_state=0).fit(points[fitting]).predict(points) == 0
        first_is_live = (in_first == is_live)[fitting].mean() >= 0.5
        scores[name] = call_scores(is_live[~fitting], (in_first == first_is_live)[~fitting])
    return scores
