"""The network that is fitted to labelled events. It learns from balanced classes, and answers at their real shares."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from scattergate.files.channels import scatter
from scattergate.model.drift import Drift
from scattergate.training.network import new_network, optimise
from scattergate.training.tuning import LABELLED, NETWORK
from scattergate_onnx import Network


def fit_labelled(
    events: np.ndarray, labels: np.ndarray, seed: int, channels: Sequence[str] = (), worths: np.ndarray | None = None
) -> Network:
    """With the names of the `channels`, it learns to withstand an ordinary day's change of their gains.

    An event with a worth of 3 counts as three events.
    """
    rng = np.random.default_rng(seed)
    if worths is not None:
        copies = np.floor(worths + rng.random(len(worths))).astype(int)
        events = np.repeat(events, copies, axis=0)
        labels = np.repeat(labels, copies)
    sizes = np.bincount(labels)
    most = min(sizes.max(), LABELLED.class_events)
    rows_by_class = [rng.permutation(np.flatnonzero(labels == label))[:most] for label in range(len(sizes))]
    if len(sizes) == 2:
        rows_by_class = [np.resize(class_rows, most) for class_rows in rows_by_class]
    rows = np.concatenate(rows_by_class)

    outputs = 1 if len(sizes) == 2 else len(sizes)
    network = new_network(events[rows], (*LABELLED.hidden, outputs), rng, _empty_columns(channels))
    features = network.features(events[rows])
    targets = labels[rows]
    if len(sizes) > 2:
        # It is slow to load, and two classes never need it.
        from imblearn.over_sampling import SMOTE

        features, targets = SMOTE(random_state=int(rng.integers(2**31))).fit_resample(features, targets)
    gains = Drift.of(channels).gains if channels else np.zeros((1, events.shape[1]))
    drift = (NETWORK.gain_drift * gains @ network.whitening).astype(np.float32)
    inputs = max(events.shape[1] / LABELLED.usual_channels, 1)
    decay = float(np.clip(inputs / sizes.min(), LABELLED.least_decay, LABELLED.most_decay))
    _fit(network, features, targets, drift, decay, rng)

    *_, output_bias = network.layers.parameters()
    output_bias.data += torch.from_numpy(_log_priors(sizes)).float()
    return network


def _empty_columns(channels: Sequence[str]) -> list[int]:
    """Where no channel is named as scatter, the user has vouched that all are."""
    if not any(map(scatter, channels)):
        return []
    return [column for column, channel in enumerate(channels) if not scatter(channel)]


def _fit(
    network: Network,
    features: np.ndarray,
    labels: np.ndarray,
    drift: np.ndarray,
    decay: float,
    rng: np.random.Generator,
) -> None:
    """`drift` is [detectors, features]: one standard deviation of each detector's gain."""

    def loss() -> torch.Tensor:
        rows = rng.integers(len(features), size=LABELLED.step_events)
        shifts = rng.standard_normal((len(rows), len(drift)), np.float32) @ drift
        logits = network.layers(torch.from_numpy(features[rows] + shifts))
        targets = torch.from_numpy(labels[rows])
        if logits.shape[1] > 1:
            return cross_entropy(logits, targets)
        return binary_cross_entropy_with_logits(logits[:, 0], (targets == 0).float())

    optimise(network, loss, LABELLED.steps, decay)


def _log_priors(sizes: np.ndarray) -> np.ndarray:
    """What takes the outputs from balanced classes to classes of these sizes."""
    live_odds = sizes[0] / sizes[1:].sum()
    if len(sizes) == 2:
        return np.log([live_odds])
    among_not_live = sizes[1:] ** LABELLED.prior_among_not_live
    return np.log([live_odds, *(among_not_live / among_not_live.sum())])
