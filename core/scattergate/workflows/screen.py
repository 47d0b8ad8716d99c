"""Li et al.'s screen of model families, decided by cross-validation alone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from scattergate.errors import InputError
from scattergate.files.sample import Parent
from scattergate.labels.source import label_source
from scattergate.model.runtime import cores
from scattergate.progress import Progress, quiet
from scattergate.training.candidates import Candidate, balanced, grid, held_out_p_live
from scattergate.training.experiment import gather
from scattergate.training.from_labels import Aim, validated
from scattergate.training.labelled import LabelledEvents, labelled_events
from scattergate.training.leaderboard import Filters, ranked, votes
from scattergate.workflows.trained import TrainingResult, assemble
from scattergate_onnx import ExportError

FOLDS = 10
# An SVM's cost grows with the square of its events.
_CLASS_EVENTS = 5_000
_CLASSES = ["live", "dead"]


def screen(
    samples: Any,
    *,
    seed: int = 0,
    channels: Sequence[str] | None = None,
    parent: Parent | None = None,
    dye: str | Sequence[str] = (),
    label: str | None = None,
    live: object = None,
    live_gate: Parent | None = None,
    precision: float | None = None,
    recall: float | None = None,
    full_grid: bool = False,
    min_accuracy: float = 0.90,
    max_deviation: float = 0.10,
    min_precision: float = 0.91,
    min_recall: float = 0.91,
    progress: Progress = quiet,
) -> TrainingResult:
    """Cross-validates each family on live against not live. The result holds the winner and the `leaderboard`.

    Samples and labels are given as for `train`. The last four limits are the paper's two filters.
    """
    source, aim = label_source(dye, label, live, live_gate), Aim(precision, recall)
    if not source:
        raise InputError("screen needs a label for each event. Give --dye, --label with --live, or --live-gate.")
    filters = Filters(min_accuracy, max_deviation, min_precision, min_recall)
    experiment = gather(samples, channels, parent, source, progress)
    data = screened_events(labelled_events(experiment, _CLASSES, FOLDS, seed), seed)
    p_live = cross_validate(grid(full_grid, len(data.labels)), data, seed, progress)
    p_live |= votes(p_live, list(ranked(p_live, data, filters)))
    board = ranked(p_live, data, filters)

    notes = [
        *experiment.notes,
        f"The winner's figures are the best of {len(board)} on the same folds, so they are a little high. "
        "Confirm them with evaluate on samples that the screen never saw.",
    ]
    if experiment.labels and len(experiment.labels.classes) > 2:
        notes.append("screen compares live with not live. For three classes, use train.")
    rows = balanced(data.labels)
    for winner, row in board.items():
        name = f"{winner.family} ({winner})".removesuffix(" ()")
        fitted = winner.fit(data.events[rows], data.labels[rows], seed)
        p_class = np.column_stack([p_live[winner], 1 - p_live[winner]])
        weak = (
            []
            if row["second_filter"]
            else ["The winner did not pass both filters. It is only the best of those tried."]
        )
        try:
            found = validated(f"screen: {name}", fitted, experiment, data, _CLASSES, p_class, aim)
            result = assemble(replace(experiment, notes=notes + weak), found, seed)
            break
        except ExportError:
            # Whole-number scatter gives a neighbour search ties, which no two programs break alike.
            notes.append(f"{name} ranks higher, but ONNX does not reproduce it exactly, so it is passed over.")
    return replace(result, findings=replace(result.findings, title="Screen", leaderboard=list(board.values())))


def screened_events(data: LabelledEvents, seed: int) -> LabelledEvents:
    """A random draw with as many events of each class, as in the paper."""
    order = np.random.default_rng(seed).permutation(len(data.labels))
    most = min(np.bincount(data.labels).min(), _CLASS_EVENTS)
    drawn = np.sort(np.concatenate([np.flatnonzero(data.labels[order] == label)[:most] for label in (0, 1)]))
    return data.only(order[drawn])


def cross_validate(
    groups: list[list[Candidate]], data: LabelledEvents, seed: int, progress: Progress = quiet
) -> dict[Candidate, np.ndarray]:
    """Each candidate's live probability for each event, from the fit that held the event out."""
    tasks = list(product(groups, data.splits()))
    results = Parallel(cores(), return_as="generator", batch_size=1)(
        delayed(held_out_p_live)(group, data.events, data.labels, held, seed) for group, held in tasks
    )
    p_live = {candidate: np.empty(len(data.labels), np.float32) for group in groups for candidate in group}
    for (group, held), found in zip(tasks, progress(results, len(tasks), "Screening"), strict=True):
        for candidate, values in zip(group, found, strict=True):
            p_live[candidate][held] = values
    return p_live
