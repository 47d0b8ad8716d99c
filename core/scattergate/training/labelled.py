"""Labelled events in folds, and the network fitted on them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from imblearn.over_sampling import SMOTE
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from scattergate.errors import InputError
from scattergate.files.conditions import aliquot_keys
from scattergate.labels.source import UNLABELLED
from scattergate.labels.tubes import Tube
from scattergate.model.validation import HeldOut
from scattergate.training.folds import folds_by_group
from scattergate.training.network import new_network, optimise
from scattergate.training.tuning import LABELLED, VALIDATION
from scattergate_onnx import Network


@dataclass(frozen=True)
class LabelledEvents:
    """For each event: its label, the position of its tube, and its fold. `unit` says what a fold is made of."""

    classes: list[str]
    events: np.ndarray
    labels: np.ndarray
    tubes: np.ndarray
    folds: np.ndarray
    unit: HeldOut

    def only(self, rows: np.ndarray) -> Self:
        return replace(
            self, events=self.events[rows], labels=self.labels[rows], tubes=self.tubes[rows], folds=self.folds[rows]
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
    _check_class_sizes(labels, classes)

    stained_entries = [tubes[position].entry for position in np.unique(tube_of_event)]
    by_batch = _folds_of_tubes(tube_of_event, [entry.batch for entry in stained_entries], VALIDATION.most_folds)
    if _leaves_every_class(by_batch, labels, len(classes)):
        return LabelledEvents(classes, events, labels, tube_of_event, by_batch, HeldOut.BATCH)
    by_sample = _folds_of_tubes(tube_of_event, aliquot_keys(stained_entries), fold_count)
    if _leaves_every_class(by_sample, labels, len(classes)):
        return LabelledEvents(classes, events, labels, tube_of_event, by_sample, HeldOut.SAMPLE)
    shuffled_within_class = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    by_event = np.argsort(shuffled_within_class) % fold_count
    return LabelledEvents(classes, events, labels, tube_of_event, by_event, HeldOut.EVENTS)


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


def _leaves_every_class(folds: np.ndarray, labels: np.ndarray, class_count: int) -> bool:
    for fold in np.unique(folds):
        if np.bincount(labels[folds != fold], minlength=class_count).min() < LABELLED.fewest_in_class:
            return False
    return True


def fit_labelled(events: np.ndarray, labels: np.ndarray, seed: int) -> Network:
    """Every class weighs the same in training: two by resampling, three by SMOTE."""
    rng = np.random.default_rng(seed)
    sizes = np.bincount(labels)
    most = min(sizes.max(), LABELLED.class_events)
    rows_by_class = [rng.permutation(np.flatnonzero(labels == label))[:most] for label in range(len(sizes))]
    if len(sizes) == 2:
        rows = np.concatenate([np.resize(class_rows, most) for class_rows in rows_by_class])
        return _fit_two_classes(events[rows], labels[rows], rng)
    rows = np.concatenate(rows_by_class)
    return _fit_three_classes(events[rows], labels[rows], sizes / sizes.sum(), rng)


def _random_rows(count: int, rng: np.random.Generator) -> torch.Tensor:
    return torch.from_numpy(rng.integers(count, size=LABELLED.step_events))


def _fit_two_classes(events: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> Network:
    network = new_network(events, (*LABELLED.hidden, 1), rng)
    features = torch.from_numpy(network.features(events))
    is_live = torch.from_numpy(labels == 0).float()

    def loss() -> torch.Tensor:
        rows = _random_rows(len(features), rng)
        return binary_cross_entropy_with_logits(network.layers(features[rows])[:, 0], is_live[rows])

    optimise(network, loss, LABELLED.steps, LABELLED.decay)
    return network


def _fit_three_classes(events: np.ndarray, labels: np.ndarray, priors: np.ndarray, rng: np.random.Generator) -> Network:
    network = new_network(events, (*LABELLED.hidden, len(priors)), rng)
    smote = SMOTE(random_state=int(rng.integers(2**31)))
    features, targets = map(torch.from_numpy, smote.fit_resample(network.features(events), labels))

    def loss() -> torch.Tensor:
        rows = _random_rows(len(features), rng)
        return cross_entropy(network.layers(features[rows]), targets[rows])

    optimise(network, loss, LABELLED.steps, LABELLED.decay)
    *_, output_bias = network.layers.parameters()
    output_bias.data += torch.from_numpy(LABELLED.log_prior_given_back * np.log(priors)).float()
    return network
