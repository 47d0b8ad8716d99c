"""A forest on the controls' weak labels, then a network held to plate counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.ensemble import RandomForestClassifier
from torch.nn.functional import binary_cross_entropy_with_logits

from scattergate.files.channels import Scatter, scatter
from scattergate.files.conditions import plate
from scattergate.files.entry import Entry
from scattergate.labels.tubes import Tube
from scattergate.model.runtime import cores
from scattergate.training.network import new_network, optimise
from scattergate_onnx import Network

TREES = 32
_FOREST_EVENTS = 20_000
_POOL_EVENTS = 100_000
_BATCH_EVENTS = 4_096
# Weak labels hold no detail that a larger network could use, and this one runs a quarter faster than 32-16.
_HIDDEN = (16, 16)
_STEPS = 400
# The first of these that leaves the controls apart is used.
_CFU_WEIGHTS = (10.0, 1.0, 0.0)
_COUNT_FLOOR = 10.0
_GAIN_DRIFT, _SHAPE_DRIFT = 0.04, 0.015


@dataclass(frozen=True)
class TwoStage:
    forest: RandomForestClassifier
    network: Network
    cfu_weight: float


def count_weights(entries: Sequence[Entry], power: int) -> np.ndarray:
    """Weights for errors to this power: one over the count's standard deviation in points, to the same power.

    The tubes of one plate share its weight. A sample without a count has none.
    """
    tubes = Counter(map(plate, entries))
    weights = np.zeros(len(entries))
    for index, entry in enumerate(entries):
        if entry.cfu is not None:
            # Where colonies are not given, an untreated plate is taken to have 100.
            variance = entry.cfu**2 / entry.colonies if entry.colonies else entry.cfu
            if entry.control == "live" and entry.cfu == 100:
                variance = 0  # It defines 100%.
            weights[index] = (variance + _COUNT_FLOOR**2) ** (-power / 2) / tubes[plate(entry)]
    return weights


def _resampled(tube: Tube, count: int, rng: np.random.Generator) -> np.ndarray:
    return tube.events[rng.choice(len(tube.events), count, replace=count > len(tube.events))]


def fit_forest(tubes: Sequence[Tube], rng: np.random.Generator) -> RandomForestClassifier:
    """Class 0 is live. Each class gives as many events, and so does each tube within it."""
    events, labels = [], []
    for label, control in enumerate(("live", "dead")):
        own = [tube for tube in tubes if tube.entry.control == control]
        events += [_resampled(tube, _FOREST_EVENTS // 2 // len(own) + 1, rng) for tube in own]
        labels += [np.full(len(events[-1]) * len(own), label)]
    forest = RandomForestClassifier(
        TREES, min_samples_leaf=13, max_samples=0.5, n_jobs=cores(), random_state=int(rng.integers(2**31))
    )
    # Threads add the trees' votes in whatever order they finish, which would change the last bit from run to run.
    return forest.fit(np.concatenate(events), np.concatenate(labels)).set_params(n_jobs=1)


def fit_two_stage(tubes: Sequence[Tube], channels: Sequence[str], seed: int) -> TwoStage:
    rng = np.random.default_rng(seed)
    forest = fit_forest(tubes, rng)
    pool = np.stack([_resampled(tube, max(_POOL_EVENTS // len(tubes), 512), rng) for tube in tubes])
    flat = pool.reshape(-1, len(channels))
    soft = forest.predict_proba(flat)[:, 0].reshape(pool.shape[:2]).astype(np.float32)
    controls = np.array([tube.entry.control for tube in tubes])

    def separation(p_live: np.ndarray) -> float:
        shares = (p_live >= 0.5).mean(axis=1)
        return shares[controls == "live"].mean() - shares[controls == "dead"].mean()

    entries = [tube.entry for tube in tubes]
    for weight in _CFU_WEIGHTS if any(entry.cfu is not None for entry in entries) else [0.0]:
        network = new_network(flat, (*_HIDDEN, 1), rng)
        _fit_network(network, pool, soft, entries, weight, _drift_directions(channels), rng)
        # Counts that scatter cannot follow would drag live cells out of the gate with the dying.
        if separation(network.predict_proba(flat)[:, 0].reshape(soft.shape)) > 0.7 * separation(soft):
            break
    return TwoStage(forest, network, weight)


def _drift_directions(channels: Sequence[str]) -> np.ndarray:
    """[causes, channels], in log units. A detector's gain moves its area and height together, and not its width.

    Flow rate and area scaling move areas and widths a little on their own.
    """
    kinds = [scatter(name) or Scatter(name, "", False) for name in channels]
    gains = [
        [_GAIN_DRIFT * (kind.detector == detector and kind.measure != "W") for kind in kinds]
        for detector in dict.fromkeys(kind.detector for kind in kinds)
    ]
    shapes = np.diag([_SHAPE_DRIFT * (kind.measure in ("A", "W")) for kind in kinds])
    return np.vstack([gains, shapes]).astype(np.float32)


def _fit_network(
    network: Network,
    pool: np.ndarray,
    soft: np.ndarray,
    entries: Sequence[Entry],
    cfu_weight: float,
    drift: np.ndarray,
    rng: np.random.Generator,
) -> None:
    features, labels = torch.from_numpy(network.features(pool)), torch.from_numpy(soft)
    weights = count_weights(entries, 1)
    targets = np.array([min(entry.cfu or 0, 100) / 100 for entry in entries])
    # Controls without a count hold the two ends, or a few counts could move every sample together.
    for control, share in ("live", 1), ("dead", 0):
        own = np.array([entry.control == control for entry in entries])
        if not weights[own].any():
            weights[own], targets[own] = 1 / _COUNT_FLOOR / own.sum(), share
    pull, target = (torch.tensor(values, dtype=torch.float32) for values in (weights / weights.sum(), targets))
    each = max(_BATCH_EVENTS // len(pool), 32)
    shifts = drift @ network.whitening

    def loss() -> torch.Tensor:
        start = rng.integers(pool.shape[1] - each + 1)
        # Each sample is seen under a fresh drift, so the network leans on what survives a new day.
        shift = torch.from_numpy(rng.standard_normal((len(pool), 1, len(shifts)), np.float32) @ shifts)
        logits = network.layers(features[:, start : start + each] + shift)[..., 0]
        off_count = (logits.sigmoid().mean(dim=1) - target).abs() @ pull
        return binary_cross_entropy_with_logits(logits, labels[:, start : start + each]) + cfu_weight * off_count

    optimise(network, loss, _STEPS)
