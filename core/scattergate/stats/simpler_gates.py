"""What a drawn FSC/SSC gate, or clustering, would give on the same events."""

from dataclasses import dataclass

import numpy as np

from scattergate.extras import installed
from scattergate.files.channels import plot_pair
from scattergate.stats.metrics import CallScores, Scored, call_scores

# The shares of live events that a large, a medium and a small drawn gate would hold.
_ELLIPSE_SHARES = (0.9, 0.6, 0.3)
_MOST_EVENTS = 20_000
_FEWEST_IN_CLASS = 20


@dataclass(frozen=True)
class SimplerGates:
    """`ellipses` are by the share of live events inside. Without scikit-learn, the two clusterings are None."""

    ours: CallScores
    ellipse_channels: tuple[str, str]
    ellipses: dict[float, CallScores]
    k_means: CallScores | None
    gaussian_mixture: CallScores | None


def standardised(events: np.ndarray) -> np.ndarray:
    deviations = np.maximum(events.std(axis=0, dtype=float), 1e-12)
    return (events - events.mean(axis=0, dtype=float)) / deviations


def simpler_gates(scored: Scored, channels: list[str]) -> SimplerGates | None:
    """Each is fitted on half of the events. All, ours too, are scored on the other half. None for too few events."""
    rows = np.random.default_rng(0).permutation(len(scored.labels))[:_MOST_EVENTS]
    is_live = scored.labels[rows] == 0
    points = standardised(scored.events[rows])
    fitting = np.arange(len(rows)) % 2 == 0
    if np.bincount(is_live[fitting], minlength=2).min() < _FEWEST_IN_CLASS:
        return None

    def score(called_live: np.ndarray) -> CallScores:
        return call_scores(is_live[~fitting], called_live[~fitting])

    def score_clusters(clusters: np.ndarray) -> CallScores:
        first_is_live = ((clusters == 0) == is_live)[fitting].mean() >= 0.5
        return score((clusters == 0) == first_is_live)

    x, y = plot_pair(channels)
    distances = _ellipse_distances(points[:, [x, y]], fitting & is_live)
    ellipses = {}
    for share in _ELLIPSE_SHARES:
        ellipses[share] = score(distances <= np.quantile(distances[fitting & is_live], share))
    k_means = None
    gaussian_mixture = None
    if installed("train"):
        from sklearn.cluster import KMeans
        from sklearn.mixture import GaussianMixture

        k_means = score_clusters(KMeans(2, random_state=0).fit(points[fitting]).predict(points))
        gaussian_mixture = score_clusters(GaussianMixture(2, random_state=0).fit(points[fitting]).predict(points))
    ours = score(scored.calls[rows] == 0)
    return SimplerGates(ours, (channels[x], channels[y]), ellipses, k_means, gaussian_mixture)


def _ellipse_distances(points: np.ndarray, fitted_on: np.ndarray) -> np.ndarray:
    """Each point's squared Mahalanobis distance from the middle of some of them."""
    offsets = points - np.median(points[fitted_on], axis=0)
    precision = np.linalg.pinv(np.cov(offsets[fitted_on], rowvar=False))
    return (offsets @ precision * offsets).sum(axis=1)
