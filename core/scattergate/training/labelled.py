"""Labelled events in folds, and the network fitted on them."""

from dataclasses import dataclass

import numpy as np
import torch
from imblearn.over_sampling import SMOTE
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from scattergate.errors import InputError
from scattergate.files.conditions import aliquot_keys
from scattergate.labels.source import UNLABELLED
from scattergate.training.experiment import Experiment
from scattergate.training.folds import MOST_FOLDS, deal
from scattergate.training.network import new_network, optimise
from scattergate_onnx import Network

HIDDEN = (32, 16)
FEWEST_IN_CLASS = 30
_CLASS_EVENTS = 60_000
_BATCH_EVENTS = 1_024
_STEPS = 800
_DECAY = 6e-4


@dataclass(frozen=True)
class LabelledEvents:
    """For each event: its label, the position of its tube, and its fold. `unit` says what a fold is made of."""

    events: np.ndarray
    labels: np.ndarray
    tubes: np.ndarray
    folds: np.ndarray
    unit: str

    def only(self, rows: np.ndarray) -> "LabelledEvents":
        return LabelledEvents(self.events[rows], self.labels[rows], self.tubes[rows], self.folds[rows], self.unit)

    def splits(self) -> list[np.ndarray]:
        """For each fold, which events it holds out."""
        return [self.folds == fold for fold in np.unique(self.folds)]


def labelled_events(experiment: Experiment, classes: list[str], folds: int, seed: int) -> LabelledEvents:
    """Folds are batches where each leaves every class to train on, or else samples, or else stratified events."""
    tubes = experiment.tubes
    owner = np.repeat(np.arange(len(tubes)), [len(tube.events) for tube in tubes])
    labels = np.minimum(np.concatenate([tube.labels for tube in tubes]), len(classes) - 1).astype(int)
    known = labels != UNLABELLED
    events, labels, owner = np.concatenate([tube.events for tube in tubes])[known], labels[known], owner[known]
    sizes = np.bincount(labels, minlength=len(classes))
    if sizes.min() < FEWEST_IN_CLASS:
        found = ", ".join(f"{size:,} {name}" for size, name in zip(sizes, classes, strict=True))
        raise InputError(
            f"The labels give {found} events, and each class needs {FEWEST_IN_CLASS}. "
            "Check the level and the parent, or add a sample with more of the rare class."
        )
    stained = np.unique(owner).tolist()
    entries = [tubes[index].entry for index in stained]
    for unit, groups, most in (
        ("batch", [e.batch for e in entries], MOST_FOLDS),
        ("sample", aliquot_keys(entries), folds),
    ):
        places = np.zeros(len(tubes), int)
        for place, members in enumerate(deal(stained, groups, most)):
            places[members] = place
        found_folds = LabelledEvents(events, labels, owner, places[owner], unit)
        left = (np.bincount(labels[~held], minlength=len(classes)) for held in found_folds.splits())
        if all(counts.min() >= FEWEST_IN_CLASS for counts in left):
            return found_folds
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    return LabelledEvents(events, labels, owner, np.argsort(order) % folds, "events")


def fit_labelled(events: np.ndarray, labels: np.ndarray, seed: int) -> Network:
    """Every class weighs the same in training: two by resampling, three by SMOTE."""
    rng = np.random.default_rng(seed)
    sizes = np.bincount(labels)
    most = min(sizes.max(), _CLASS_EVENTS)
    members = [rng.permutation(np.flatnonzero(labels == label))[:most] for label in range(len(sizes))]
    rows = np.concatenate(members if len(sizes) > 2 else [np.resize(own, most) for own in members])
    network = new_network(events[rows], (*HIDDEN, len(sizes) if len(sizes) > 2 else 1), rng)
    features, labels = network.features(events[rows]), labels[rows]
    if len(sizes) > 2:
        features, labels = SMOTE(random_state=int(rng.integers(2**31))).fit_resample(features, labels)
    inputs, targets = torch.from_numpy(features), torch.from_numpy(labels)

    def loss() -> torch.Tensor:
        batch = torch.from_numpy(rng.integers(len(inputs), size=_BATCH_EVENTS))
        logits = network.layers(inputs[batch])
        if len(sizes) > 2:
            return cross_entropy(logits, targets[batch])
        return binary_cross_entropy_with_logits(logits[:, 0], (targets[batch] == 0).float())

    optimise(network, loss, _STEPS, _DECAY)
    if len(sizes) > 2:
        # Fully balanced, the rare middle class is called far too often. Two thirds of the log prior are given back.
        *_, bias = network.layers.parameters()
        bias.data += torch.from_numpy(2 / 3 * np.log(sizes / sizes.sum())).float()
    return network
