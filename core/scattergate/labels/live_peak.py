"""Weak labels without a dye. Dead animal cells are lower in forward scatter than live ones of their side scatter.

Live cells of all sizes lie along one ridge on log forward and side scatter. Seen along that ridge they form one peak,
the last on the axis, and dead cells lie before it.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from scattergate.labels.source import UNLABELLED
from scattergate.model.landscape import on_scale_logs


@dataclass(frozen=True)
class PeakSearch:
    """Places are in natural logs, and spreads are the live peak's standard deviation."""

    fewest_events: int = 500
    # The ridge gains this much forward scatter for its side scatter. The slope that gives the sharpest peak is taken.
    slopes: tuple[float, ...] = (0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
    step: float = 0.005
    smoothing: float = 0.035
    # The live peak is the last that reaches this share of the highest, and has no higher point within this reach.
    lowest_peak: float = 0.3
    peak_reach: float = 0.08
    # A wider peak is not one kind of cell.
    widest_spread: float = 0.25
    # A peak with a smaller share of the cells within two spreads is more likely some other population.
    least_share_in_peak: float = 0.25
    # Dead cells lie about as far from a wide peak as from a narrow one. So labels are measured in the geometric mean of
    # its spread and this usual one. Events are live down to the first distance before it, and dead from the second on.
    usual_spread: float = 0.1
    live_distance: float = 2.0
    dead_distance: float = 2.7
    # A dead population puts this share of events beyond this many spreads before the peak, and this many times as many
    # as lie that far after it.
    population_spreads: float = 2.5
    least_dead_share: float = 0.03
    least_excess: float = 2.0
    # Its median forward scatter is under this share of the live cells'. In fungi it is not.
    most_dead_forward: float = 0.9
    # Events further than this before the peak are debris, and show no dead population.
    debris_distance: float = 1.5


SEARCH = PeakSearch()


@dataclass(frozen=True)
class LivePeak:
    """On the axis log forward scatter less `slope` times log side scatter."""

    slope: float
    place: float
    spread: float
    height: float

    def spreads_before(self, scatter: np.ndarray) -> np.ndarray:
        """How far before the peak each event lies. `scatter` is [n, 2], forward and side."""
        logs = np.log(np.maximum(scatter, np.finfo(np.float32).tiny), dtype=float)
        return (self.place - logs @ [1, -self.slope]) / self.spread


def weak_labels(events: np.ndarray, peaks: Mapping[tuple[int, int], LivePeak]) -> np.ndarray:
    """0 is live in every view, and 1 dead in any. Events between the two get no label.

    `peaks` has the live peak of each view, by its columns of forward and side scatter.
    """
    distances = np.full(len(events), -np.inf)
    for pair, peak in peaks.items():
        in_view = peak.spreads_before(events[:, pair]) * np.sqrt(peak.spread / SEARCH.usual_spread)
        distances = np.maximum(distances, in_view)
    labels = np.full(len(events), UNLABELLED, np.int8)
    labels[distances < SEARCH.live_distance] = 0
    labels[distances > SEARCH.dead_distance] = 1
    return labels


def find_live_peak(scatter: np.ndarray) -> LivePeak | None:
    logs = on_scale_logs(scatter)
    if len(logs) < SEARCH.fewest_events:
        return None
    peak = max((_last_peak(logs, slope) for slope in SEARCH.slopes), key=lambda found: found.height)
    share_in_peak = np.mean(np.abs(peak.spreads_before(scatter)) < 2)
    if peak.spread > SEARCH.widest_spread or share_in_peak < SEARCH.least_share_in_peak:
        return None
    return peak


def has_dead_beside(peak: LivePeak, scatter: np.ndarray) -> bool:
    distances = peak.spreads_before(scatter)
    is_dead = (distances > SEARCH.population_spreads) & (distances * peak.spread < SEARCH.debris_distance)
    mirrored_share = np.mean(distances < -SEARCH.population_spreads)
    if is_dead.mean() < max(SEARCH.least_dead_share, SEARCH.least_excess * mirrored_share):
        return False
    live_forward = np.median(scatter[np.abs(distances) < 1, 0])
    return bool(np.median(scatter[is_dead, 0]) < SEARCH.most_dead_forward * live_forward)


def _last_peak(logs: np.ndarray, slope: float) -> LivePeak:
    values = logs @ [1, -slope]
    low, high = np.percentile(values, [0.1, 99.9])
    edges = np.arange(low - 1, high + 1, SEARCH.step)
    offsets = np.arange(-4 * SEARCH.smoothing, 4 * SEARCH.smoothing + SEARCH.step / 2, SEARCH.step)
    density = np.convolve(np.histogram(values, edges)[0], np.exp(-((offsets / SEARCH.smoothing) ** 2) / 2), "same")

    reach = round(SEARCH.peak_reach / SEARCH.step)
    highest_nearby = np.lib.stride_tricks.sliding_window_view(np.pad(density, reach), 2 * reach + 1).max(axis=1)
    top = np.flatnonzero((density == highest_nearby) & (density >= SEARCH.lowest_peak * density.max()))[-1]
    # The far side of the peak has no dead cells on it. A normal peak falls to 61% of its height in one spread.
    steps_to_fall = np.argmax(density[top:] < np.exp(-0.5) * density[top])
    return LivePeak(slope, float(edges[top] + SEARCH.step / 2), float(steps_to_fall * SEARCH.step), float(density[top]))
