"""What a drawn FSC/SSC gate, or clustering, would give on the same events."""

import numpy as np

from scattergate.extras import installed
from scattergate.files.channels import plot_pair
from scattergate.files.output import Row
from scattergate.stats.metrics import Scored, live_scores

_SIZES = {"large": 0.9, "medium": 0.6, "small": 0.3}
_EVENTS = 20_000


def standardised(events: np.ndarray) -> np.ndarray:
    return (events - events.mean(axis=0, dtype=float)) / np.maximum(events.std(axis=0, dtype=float), 1e-12)


def simpler_gates(scored: Scored, channels: list[str]) -> list[Row]:
    """Each is fitted on half of the events. All, ours too, are scored on the other half."""
    rows = np.random.default_rng(0).permutation(len(scored.labels))[:_EVENTS]
    live, points = scored.labels[rows] == 0, standardised(scored.events[rows])
    fit = np.arange(len(rows)) % 2 == 0
    if min(live[fit].sum(), (~live[fit]).sum()) < 20:
        return []
    calls = {"This gate": scored.calls[rows] == 0}
    pair = list(plot_pair(channels))
    offsets = points[:, pair] - np.median(points[fit & live][:, pair], axis=0)
    distances = (offsets @ np.linalg.pinv(np.cov(offsets[fit & live], rowvar=False)) * offsets).sum(axis=1)
    for size, share in _SIZES.items():
        name = f"{channels[pair[0]]}/{channels[pair[1]]} ellipse, {size} (around {share:.0%} of live events)"
        calls[name] = distances <= np.quantile(distances[fit & live], share)
    if installed("train"):
        from sklearn.cluster import KMeans
        from sklearn.mixture import GaussianMixture

        for name, method in (
            ("K-means", KMeans(2, random_state=0)),
            ("Gaussian mixture", GaussianMixture(2, random_state=0)),
        ):
            first = method.fit(points[fit]).predict(points) == 0
            calls[f"{name}, two clusters"] = first if (first == live)[fit].mean() >= 0.5 else ~first
    return [{"gate": name, **live_scores(live[~fit], called[~fit])} for name, called in calls.items()]
