"""A forest on the controls' weak labels, then a network held to plate counts."""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.ensemble import RandomForestClassifier
from torch.nn.functional import binary_cross_entropy_with_logits

from scattergate.files.conditions import plate
from scattergate.files.entry import Entry
from scattergate.labels.tubes import Tube
from scattergate.model.drift import Drift
from scattergate.model.runtime import cores
from scattergate.training.network import new_network, optimise
from scattergate.training.tuning import NETWORK, TWO_STAGE
from scattergate_onnx import Network

THRESHOLD = 0.5


@dataclass(frozen=True)
class TwoStage:
    forest: RandomForestClassifier
    network: Network
    cfu_weight: float


@dataclass(frozen=True)
class _Pool:
    """As many events of each tube, as [tubes, events, channels], with the forest's live probability for each."""

    entries: list[Entry]
    events: np.ndarray
    soft_labels: np.ndarray

    def misplaced(self, p_live: np.ndarray) -> np.ndarray:
        """The share of the live controls that these probabilities leave out, and of the dead ones that they keep."""
        live_shares = (p_live.reshape(self.soft_labels.shape) >= THRESHOLD).mean(axis=1)
        live_left_out = 1 - live_shares[self.is_control("live")].mean()
        dead_kept = live_shares[self.is_control("dead")].mean()
        return np.array([live_left_out, dead_kept])

    def is_control(self, control: str) -> np.ndarray:
        return np.array([entry.control == control for entry in self.entries])


def count_share(entry: Entry) -> float:
    """The plate count as a share. One above 100 is taken as 100, and a missing one as 0."""
    return min(entry.cfu or 0, 100) / 100


def count_weights(entries: Sequence[Entry]) -> np.ndarray:
    """One over each count's standard deviation in points.

    The tubes of one plate share its weight. A sample without a count has none.
    """
    weights = np.zeros(len(entries))
    for index, entry in enumerate(entries):
        if entry.cfu is not None:
            variance = _poisson_variance(entry, entry.cfu) + TWO_STAGE.count_floor**2
            weights[index] = variance**-0.5
    return weights * once_a_plate(entries)


def once_a_plate(entries: Sequence[Entry]) -> np.ndarray:
    """Weights under which the tubes that share a plate count as one."""
    plates = list(map(plate, entries))
    tubes_of_plate = Counter(plates)
    return np.array([1 / tubes_of_plate[key] for key in plates])


def _poisson_variance(entry: Entry, cfu: float) -> float:
    if entry.control == "live" and cfu == 100:
        return 0  # It defines 100%.
    if entry.colonies:
        return cfu**2 / entry.colonies
    return cfu  # An untreated plate is taken to have 100 colonies.


def _resampled(tube: Tube, count: int, rng: np.random.Generator) -> np.ndarray:
    return tube.events[rng.choice(len(tube.events), count, replace=count > len(tube.events))]


def fit_forest(tubes: Sequence[Tube], rng: np.random.Generator) -> RandomForestClassifier:
    """Class 0 is live. Each class gives as many events, and so does each tube within it."""
    events = []
    labels = []
    for label, control in enumerate(("live", "dead")):
        controls = [tube for tube in tubes if tube.entry.control == control]
        events_a_tube = TWO_STAGE.forest_events // 2 // len(controls) + 1
        for tube in controls:
            events.append(_resampled(tube, events_a_tube, rng))
            labels.append(np.full(events_a_tube, label))
    forest = RandomForestClassifier(
        TWO_STAGE.trees,
        min_samples_leaf=TWO_STAGE.leaf_events,
        max_samples=0.5,
        n_jobs=cores(),
        random_state=int(rng.integers(2**31)),
    )
    forest.fit(np.concatenate(events), np.concatenate(labels))
    # Threads add the trees' votes in whatever order they finish, which would change the last bit from run to run.
    return forest.set_params(n_jobs=1)


def fit_two_stage(tubes: Sequence[Tube], channels: Sequence[str], seed: int) -> TwoStage:
    rng = np.random.default_rng(seed)
    forest = fit_forest(tubes, rng)
    events_a_tube = max(TWO_STAGE.pool_events // len(tubes), TWO_STAGE.least_pool_events)
    events = np.stack([_resampled(tube, events_a_tube, rng) for tube in tubes])
    all_events = events.reshape(-1, len(channels))
    soft_labels = forest.predict_proba(all_events)[:, 0].reshape(events.shape[:2]).astype(np.float32)
    pool = _Pool([tube.entry for tube in tubes], events, soft_labels)

    drift = _drift_directions(channels)
    on_labels = new_network(all_events, (*TWO_STAGE.hidden, 1), rng)
    _fit_network(on_labels, pool, 0.0, drift, rng, TWO_STAGE.label_steps)
    if any(tube.entry.cfu is not None for tube in tubes):
        # Counts that scatter cannot follow would drag live cells out of the gate with the dying.
        most_misplaced = pool.misplaced(soft_labels) + TWO_STAGE.most_cost_to_controls
        for cfu_weight in TWO_STAGE.cfu_weights:
            network = copy.deepcopy(on_labels)
            _fit_network(network, pool, cfu_weight, drift, rng, TWO_STAGE.count_steps)
            if (pool.misplaced(network.predict_proba(all_events)[:, 0]) <= most_misplaced).all():
                return TwoStage(forest, network, cfu_weight)
    return TwoStage(forest, on_labels, cfu_weight=0.0)


def _drift_directions(channels: Sequence[str]) -> np.ndarray:
    """[causes, channels], in log units. Area scaling moves each area or width on its own."""
    drift = Drift.of(channels)
    gains = NETWORK.gain_drift * drift.gains
    shapes = TWO_STAGE.shape_drift * np.diag(drift.flow)
    return np.vstack([gains, shapes]).astype(np.float32)


def _count_targets(pool: _Pool) -> tuple[torch.Tensor, torch.Tensor]:
    """The live share that each tube is pulled towards, and the weight of that pull."""
    shares = np.array([count_share(entry) for entry in pool.entries])
    weights = count_weights(pool.entries)
    # Controls without a count hold the two ends, or a few counts could move every sample together.
    for control, share in ("live", 1), ("dead", 0):
        is_control = pool.is_control(control)
        if not weights[is_control].any():
            weights[is_control] = 1 / TWO_STAGE.count_floor / is_control.sum()
            shares[is_control] = share
    return torch.tensor(shares, dtype=torch.float32), torch.tensor(weights / weights.sum(), dtype=torch.float32)


def _fit_network(
    network: Network, pool: _Pool, cfu_weight: float, drift: np.ndarray, rng: np.random.Generator, steps: int
) -> None:
    features = torch.from_numpy(network.features(pool.events))
    soft_labels = torch.from_numpy(pool.soft_labels)
    target_shares, weights = _count_targets(pool)
    tube_count, pool_size = pool.soft_labels.shape
    events_a_tube = max(TWO_STAGE.step_events // tube_count, TWO_STAGE.least_step_events)
    drift_in_features = drift @ network.whitening

    def loss() -> torch.Tensor:
        start = rng.integers(pool_size - events_a_tube + 1)
        chosen = slice(start, start + events_a_tube)
        # Each sample is seen under a fresh drift, so the network leans on what survives a new day.
        shifts = rng.standard_normal((tube_count, 1, len(drift)), np.float32) @ drift_in_features
        logits = network.layers(features[:, chosen] + torch.from_numpy(shifts))[..., 0]
        count_error = (logits.sigmoid().mean(dim=1) - target_shares).abs() @ weights
        return binary_cross_entropy_with_logits(logits, soft_labels[:, chosen]) + cfu_weight * count_error

    optimise(network, loss, steps)
