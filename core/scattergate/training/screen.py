"""Li et al.'s screen of model families, decided by cross-validation alone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.ensemble import VotingClassifier
from sklearn.utils.parallel import Parallel, delayed

from scattergate.errors import InputError
from scattergate.files.output import Row
from scattergate.files.sample import Parent
from scattergate.inference.runtime import cores
from scattergate.progress import Progress, quiet
from scattergate.scoring.labels import label_source
from scattergate.scoring.metrics import auc, live_scores
from scattergate.training.candidates import NETWORK, Candidate, balanced, fit_quietly, grid, held_out_p_live
from scattergate.training.experiment import gather
from scattergate.training.from_labels import Aim, validated
from scattergate.training.labelled import LabelledEvents, labelled_events
from scattergate.training.result import TrainingResult, assemble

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
    if not all(0 <= limit <= 1 for limit in (min_accuracy, max_deviation, min_precision, min_recall)):
        raise InputError("The filters' limits are shares between 0 and 1, such as 0.9.")
    experiment = gather(samples, channels, parent, source, progress)
    data = screened_events(labelled_events(experiment, _CLASSES, FOLDS, seed), seed)
    p_live = cross_validate(grid(full_grid), data, seed, progress)
    is_live, splits = data.labels == 0, data.splits()

    def score(candidate: Candidate) -> Row:
        right = (p_live[candidate] >= 0.5) == is_live
        accuracies = [right[held].mean() for held in splits]
        row = {"family": candidate.family, "model": str(candidate), **live_scores(is_live, p_live[candidate] >= 0.5)}
        row |= {"accuracy": round(float(np.mean(accuracies)), 4), "accuracy_sd": round(float(np.std(accuracies)), 4)}
        row["auc"] = auc(is_live, p_live[candidate])
        row["first_filter"] = row["accuracy"] > min_accuracy and row["accuracy_sd"] < max_deviation
        row["second_filter"] = (
            row["first_filter"] and (row["precision"] or 0) > min_precision and row["recall"] > min_recall
        )
        return row

    def ranked() -> list[Candidate]:
        keys = ("second_filter", "first_filter", "accuracy", "auc")
        return sorted(scores, key=lambda candidate: [scores[candidate][key] for key in keys], reverse=True)

    scores = {candidate: score(candidate) for candidate in p_live}
    # The best three of all would be near-copies of each other, so each voter is the best of its family.
    leaders: dict[str, Candidate] = {}
    for candidate in ranked():
        leaders.setdefault(candidate.family, candidate)
    voters = [candidate for candidate in leaders.values() if candidate.family != NETWORK][:3]
    for family, votes in (
        ("soft voting", [p_live[v] for v in voters]),
        ("hard voting", [p_live[v] >= 0.5 for v in voters]),
    ):
        p_live[Candidate(family)] = np.array(votes, np.float32).mean(axis=0)
        scores[Candidate(family)] = score(Candidate(family)) | {
            "model": "; ".join(f"{v.family} {v}".strip() for v in voters)
        }

    order = ranked()
    winner, rows = order[0], balanced(data.labels)
    if winner.family.endswith("voting"):
        members = [(voter.family, voter.estimator(seed)) for voter in voters]
        fitted = fit_quietly(VotingClassifier(members, voting=winner.family[:4]), data.events[rows], data.labels[rows])
    else:
        fitted = winner.fit(data.events[rows], data.labels[rows], seed)
    name = f"{winner.family} ({scores[winner]['model']})".removesuffix(" ()")
    notes = [
        *experiment.notes,
        f"The winner's figures are the best of {len(order)} on the same folds, so they are a little high. "
        "Confirm them with evaluate on samples that the screen never saw.",
    ]
    if not scores[winner]["second_filter"]:
        notes.append("No model passed both filters. The winner is only the best of those tried.")
    if experiment.labels and len(experiment.labels.classes) > 2:
        notes.append("screen compares live with not live. For three classes, use train.")
    p_class = np.column_stack([p_live[winner], 1 - p_live[winner]])
    experiment = replace(experiment, notes=notes)
    result = assemble(experiment, validated(f"screen: {name}", fitted, experiment, data, _CLASSES, p_class, aim), seed)
    leaderboard = [{"rank": rank, **scores[candidate]} for rank, candidate in enumerate(order, 1)]
    return replace(result, findings=replace(result.findings, title="Screen", leaderboard=leaderboard))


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
