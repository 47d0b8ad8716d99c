"""The two papers' methods, written from their descriptions."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

Predict = Callable[[np.ndarray], np.ndarray]


def mlp_16_6(events: np.ndarray, live: np.ndarray, seed: int = 0) -> Pipeline:
    """Li et al.'s best model."""
    network = MLPClassifier((16, 6), alpha=0.001, max_iter=1000, random_state=seed)
    return make_pipeline(StandardScaler(), network).fit(events, live)


def published_recipe(rows: pd.DataFrame, tubes: list[np.ndarray], weights: tuple[float, ...] = (3,)) -> list[Predict]:
    """Eslami et al.'s two stages on all events: one network for each weight of the CFU term."""
    logs = np.log10(np.maximum(np.concatenate(tubes), 1))
    tube = np.repeat(np.arange(len(tubes)), [len(events) for events in tubes])
    control = rows.control.fillna("").to_numpy()[tube]
    forest = RandomForestClassifier(
        361, criterion="entropy", min_samples_leaf=13, class_weight="balanced", n_jobs=-1, random_state=0
    ).fit(logs[control != ""], control[control != ""] == "live")
    labels = control == "live"
    labels[control == ""] = forest.predict(logs[control == ""])
    cfu = torch.tensor(rows.cfu_percent.clip(upper=100).to_numpy() / 100, dtype=torch.float32)
    tensors = torch.from_numpy(logs), torch.from_numpy(labels).float(), torch.from_numpy(tube)
    return [_stage_two(*tensors, cfu, weight) for weight in weights]


def _stage_two(
    logs: torch.Tensor, labels: torch.Tensor, tube: torch.Tensor, cfu: torch.Tensor, weight: float
) -> Predict:
    torch.manual_seed(0)
    layers: list[torch.nn.Module] = []
    for before, after in pairwise((logs.shape[1], 32, 16, 8)):
        layers += [torch.nn.Linear(before, after), torch.nn.ReLU(), torch.nn.Dropout(0.1)]
    network = torch.nn.Sequential(*layers, torch.nn.Linear(8, 1), torch.nn.Sigmoid())
    optimiser = torch.optim.Adam(network.parameters(), 0.001)
    for _ in range(30):
        for batch in torch.randperm(len(logs)).split(2048):
            p_live = network(logs[batch])[:, 0]
            sizes = torch.bincount(tube[batch], minlength=len(cfu))
            shares = torch.zeros(len(cfu)).index_add(0, tube[batch], torch.sigmoid(100 * (p_live - 0.5))) / sizes.clamp(
                1
            )
            loss = torch.nn.functional.binary_cross_entropy(p_live, labels[batch])
            optimiser.zero_grad()
            (loss + weight * (shares - cfu)[sizes > 0].abs().mean()).backward()
            optimiser.step()
    network.eval()
    return lambda events: network(torch.from_numpy(np.log10(np.maximum(events, 1))))[:, 0].detach().numpy()


def convex_polygon(points: np.ndarray, is_live: np.ndarray, edges: int = 8) -> Callable[[np.ndarray], np.ndarray]:
    """What an analyst draws: one convex gate on two channels. Its edges are fitted to misplace the fewest events."""
    middle = np.median(points[is_live], axis=0)
    spread = points[is_live].std(axis=0)
    scaled = torch.tensor((points - middle) / spread, dtype=torch.float32)
    gains = torch.tensor(np.where(is_live, 1.0, -1.0), dtype=torch.float32)
    angles = torch.arange(edges) * (2 * torch.pi / edges)
    distances = torch.ones(edges)
    optimiser = torch.optim.Adam([angles.requires_grad_(), distances.requires_grad_()], 0.03)

    def margins(places: torch.Tensor) -> torch.Tensor:
        return distances - places @ torch.stack([angles.cos(), angles.sin()])

    for sharpness in np.geomspace(8, 60, 400):
        optimiser.zero_grad()
        (-(gains * (sharpness * margins(scaled)).sigmoid().prod(dim=1)).mean()).backward()
        optimiser.step()
    return lambda new: (margins(torch.tensor((new - middle) / spread, dtype=torch.float32)) > 0).all(dim=1).numpy()
