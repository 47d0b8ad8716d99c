"""Training from a label for each event."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scattergate.errors import InputError
from scattergate.files.output import percent
from scattergate.model.assess import viability_cells
from scattergate.model.predictor import class_calls
from scattergate.model.viability import SAME_RUN, summarise
from scattergate.progress import Progress
from scattergate.stats.counts import against_counts
from scattergate.stats.metrics import Scored, sweep
from scattergate.training.curves import stain_curve
from scattergate.training.experiment import Experiment
from scattergate.training.labelled import LabelledEvents, fit_labelled, labelled_events
from scattergate.workflows.trained import Fitted, TrainingResult, assemble, validation_row

_FOLDS = 5
_FEWEST_CALLED = 30


@dataclass(frozen=True)
class Aim:
    """A live precision or a live recall that the threshold must reach. With neither, the threshold is 0.5."""

    precision: float | None = None
    recall: float | None = None

    def __post_init__(self) -> None:
        if self.precision is not None and self.recall is not None:
            raise InputError("One threshold can meet one aim. Give --precision or --recall, not both.")
        if not all(0 < value < 1 for value in (self.precision, self.recall) if value is not None):
            raise InputError("--precision and --recall are shares between 0 and 1, such as 0.95.")

    def __bool__(self) -> bool:
        return bool(self.precision or self.recall)

    def threshold(self, live: np.ndarray, p_live: np.ndarray) -> float:
        if not self:
            return 0.5
        thresholds, kept_live, kept_dead = sweep(live, p_live)
        if self.recall:
            chosen = np.argmax(kept_live >= self.recall * kept_live[-1])
        else:
            precision = kept_live / (kept_live + kept_dead) * (kept_live >= min(_FEWEST_CALLED, kept_live[-1]))
            if precision.max() < (self.precision or 0):
                raise InputError(
                    f"No threshold gives a live precision of {self.precision:g} on held-out events. "
                    f"The most is {np.floor(precision.max() * 1000) / 1000:g}: ask for that or less."
                )
            chosen = np.flatnonzero(precision >= (self.precision or 0))[-1]
        return float(np.float32(max(thresholds[chosen], 1e-6)))


def train_from_labels(
    experiment: Experiment, classes: list[str], aim: Aim, seed: int, progress: Progress
) -> TrainingResult:
    data = labelled_events(experiment, classes, _FOLDS, seed)
    p_class = np.empty((len(data.labels), len(classes)), np.float32)
    splits = [*data.splits(), np.zeros(len(data.labels), bool)]
    for held in progress(splits, len(splits), "Training"):
        network = fit_labelled(data.events[~held], data.labels[~held], seed)
        p_class[held] = network.predict_proba(data.events[held])
    return assemble(experiment, validated("labels", network, experiment, data, classes, p_class, aim), seed)


def validated(
    method: str,
    fitted: Any,
    experiment: Experiment,
    data: LabelledEvents,
    classes: list[str],
    p_class: np.ndarray,
    aim: Aim,
) -> Fitted:
    """The threshold, the curve and the scores that a model's held-out probabilities give."""
    live, p_live, splits = data.labels == 0, p_class[:, 0], data.splits()
    threshold = aim.threshold(live, p_live)
    scored = Scored(data.events, data.labels, p_live, class_calls(p_class, threshold))
    scope = experiment.scope if data.unit == "batch" else SAME_RUN
    curve = stain_curve([(live[held], p_live[held]) for held in splits], scope)
    rows = []
    for held in splits:
        # A held-out sample's own errors take no part in its correction.
        others = stain_curve([(live[other], p_live[other]) for other in splits if other is not held], scope)
        for position in np.unique(data.tubes[held]):
            own, tube = held & (data.tubes == position), experiment.tubes[position]
            row = validation_row(tube) | {
                "live_percent": percent(np.mean(p_live[own] >= threshold)),
                **viability_cells(others.estimate(*summarise(p_live[own])) if curve and others else None),
                "stain_percent": percent(live[own].mean()),
                "held_out": f"event fold {data.folds[own][0] + 1}" if data.unit == "events" else data.unit,
            }
            rows.append((position, row))
    rows.sort(key=lambda pair: pair[0])
    validation = {
        "held_out": data.unit,
        "labels": experiment.labels.description if experiment.labels else "",
        "scores": scored.scores(classes),
        "viability": against_counts([row for _, row in rows], truth="stain_percent"),
    }
    withheld = "" if curve else "scatter tells live from dead too poorly in these samples. Keep the stain."
    owners = [int(position) for position, _ in rows]
    return Fitted(
        method, fitted, threshold, curve, withheld, validation, [row for _, row in rows], owners, classes, scored
    )
