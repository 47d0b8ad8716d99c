"""Labelled events in folds."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scattergate.errors import InputError
from scattergate.files.conditions import aliquot_keys
from scattergate.labels.source import UNLABELLED
from scattergate.labels.tubes import Tube
from scattergate.model.parent import PopulationPath
from scattergate.model.validation import HeldOut
from scattergate.stats.metrics import leaves_every_class
from scattergate.training.folds import folds_by_group
from scattergate.training.tuning import LABELLED, VALIDATION


@dataclass(frozen=True)
class LabelledEvents:
    """For each event: its label, the position of its tube, the downstream populations that it is in, and its fold.

    `unit` says what a fold is made of.
    """

    classes: list[str]
    events: np.ndarray
    labels: np.ndarray
    tubes: np.ndarray
    memberships: np.ndarray
    folds: np.ndarray
    unit: HeldOut

    def only(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            events=self.events[rows],
            labels=self.labels[rows],
            tubes=self.tubes[rows],
            memberships=self.memberships[rows],
            folds=self.folds[rows],
        )

    def splits(self) -> list[np.ndarray]:
        """For each fold, which events it holds out."""
        return [self.folds == fold for fold in np.unique(self.folds)]


def labelled_events(tubes: Sequence[Tube], classes: list[str], fold_count: int, seed: int) -> LabelledEvents:
    """Folds are batches where each leaves every class to train on, or else samples, or else stratified events."""
    all_labels = np.concatenate([tube.labels for tube in tubes])
    is_labelled = all_labels != UNLABELLED
    labels = np.minimum(all_labels[is_labelled], len(classes) - 1).astype(int)
    events = np.concatenate([tube.events for tube in tubes])[is_labelled]
    tube_of_event = np.repeat(np.arange(len(tubes)), [len(tube.events) for tube in tubes])[is_labelled]
    memberships = _memberships(tubes)[is_labelled]
    _check_class_sizes(labels, classes)

    stained_entries = [tubes[position].entry for position in np.unique(tube_of_event)]
    by_batch = _folds_of_tubes(tube_of_event, [entry.batch for entry in stained_entries], VALIDATION.most_folds)
    if leaves_every_class(by_batch, labels, len(classes), LABELLED.fewest_in_class):
        return LabelledEvents(classes, events, labels, tube_of_event, memberships, by_batch, HeldOut.BATCH)
    by_sample = _folds_of_tubes(tube_of_event, aliquot_keys(stained_entries), fold_count)
    if leaves_every_class(by_sample, labels, len(classes), LABELLED.fewest_in_class):
        return LabelledEvents(classes, events, labels, tube_of_event, memberships, by_sample, HeldOut.SAMPLE)
    shuffled_within_class = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    by_event = np.argsort(shuffled_within_class) % fold_count
    return LabelledEvents(classes, events, labels, tube_of_event, memberships, by_event, HeldOut.EVENTS)


def _memberships(tubes: Sequence[Tube]) -> np.ndarray:
    """[events, populations]. A tube has no members of a population that it lacks."""
    columns: dict[PopulationPath, int] = {}
    for tube in tubes:
        for path in tube.populations:
            columns.setdefault(path, len(columns))
    parts = []
    for tube in tubes:
        part = np.zeros((len(tube.events), len(columns)), bool)
        for path, members in tube.populations.items():
            if members is not None:
                part[:, columns[path]] = members
        parts.append(part)
    return np.concatenate(parts)


def _check_class_sizes(labels: np.ndarray, classes: list[str]) -> None:
    sizes = np.bincount(labels, minlength=len(classes))
    if sizes.min() < LABELLED.fewest_in_class:
        counts = ", ".join(f"{size:,} {name}" for size, name in zip(sizes, classes, strict=True))
        raise InputError(
            f"The labels give {counts} events, and each class needs {LABELLED.fewest_in_class}. "
            "Check the level and the parent, or add a sample with more of the rare class."
        )


def _folds_of_tubes(tube_of_event: np.ndarray, groups: Sequence[Hashable], most: int) -> np.ndarray:
    """Each event's fold. `groups` has a key for each tube that has events, in order."""
    fold_of_tube = np.zeros(tube_of_event.max() + 1, int)
    for fold, members in enumerate(folds_by_group(np.unique(tube_of_event).tolist(), groups, most)):
        fold_of_tube[members] = fold
    return fold_of_tube[tube_of_event]
