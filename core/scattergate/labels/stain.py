"""A viability stain, and the level that parts its two populations."""

import math
from dataclasses import dataclass

import numpy as np

from scattergate.errors import InputError
from scattergate.interface import Option


@dataclass(frozen=True)
class ValleySearch:
    # Fine enough to place a level, and coarse enough for a few thousand events.
    bins: int = 200
    # Fewer events than this on one side are a tail, not a population.
    smallest_population: float = 0.01
    # A dip that keeps more than this share of its rim's height is a shoulder of one population.
    deepest_shoulder: float = 0.6
    # A valley must be this many counting errors deep, which chance does not give.
    counting_errors: float = 4.0


VALLEYS = ValleySearch()


@dataclass(frozen=True)
class Stain:
    """`values` are some compensated events, for the report."""

    channel: str
    level: float
    level_was_found: bool
    values: np.ndarray


@dataclass(frozen=True)
class Dye:
    """A stain as the user gave it. Without a level, one has to be found."""

    channel: str
    level: float | None


def parse_dye(text: str) -> Dye:
    channel, sign, written_level = text.partition(">")
    if not sign:
        return Dye(channel.strip(), None)
    try:
        level = float(written_level.lstrip("="))
    except ValueError:
        level = math.nan
    if not math.isfinite(level):
        raise InputError(f'The dye is "{text}". Write a channel, or a channel and a plain number, as in "BL3-H>158".')
    return Dye(channel.strip(), level)


def cofactor(values: np.ndarray) -> float:
    """The width of the linear zone of an arcsinh scale. Too narrow a zone splits the negative population at zero."""
    positive = values[values > 0]
    dim_level = np.percentile(positive, 10) if len(positive) else 1
    negative_reach = -2 * np.percentile(values, 0.5)
    return float(max(negative_reach, dim_level))


def find_level(values: np.ndarray, channel: str) -> float:
    """The middle of the most prominent valley. Its lowest point wanders where the valley is flat."""
    width = cofactor(values)
    scaled = np.arcsinh(values / width)
    density, edges = _smooth_histogram(scaled)
    highest_to_left = np.maximum.accumulate(density)
    highest_to_right = np.maximum.accumulate(density[::-1])[::-1]
    rim = np.minimum(highest_to_left, highest_to_right)
    depth = rim - density
    share_below = np.searchsorted(np.sort(scaled), edges[1:]) / len(scaled)
    in_valley = density < VALLEYS.deepest_shoulder * rim
    in_valley &= depth > VALLEYS.counting_errors * np.sqrt(rim + density)
    in_valley &= np.minimum(share_below, 1 - share_below) >= VALLEYS.smallest_population
    if not in_valley.any():
        raise InputError(
            f"{channel} does not show two populations, so no level between live and dead can be found. Check the "
            f'channel, add a sample with both live and dead cells, or give {Option.DYE} a level: "{channel}>1000".'
        )
    floor = int(np.argmax(np.where(in_valley, depth, 0)))
    walls = np.flatnonzero(density > density[floor] + depth[floor] / 4)
    left_edge = edges[walls[walls < floor].max() + 1]
    right_edge = edges[walls[walls > floor].min()]
    level = np.sinh((left_edge + right_edge) / 2) * width
    return float(f"{level:.3g}")


def _smooth_histogram(scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The density in each bin, and the bins' edges."""
    bins = VALLEYS.bins
    low, high = np.percentile(scaled, [0.05, 99.95])
    # Events piled on either end of the detector's range are no population of their own.
    on_scale = scaled[(scaled > scaled.min()) & (scaled < scaled.max())]
    counts, edges = np.histogram(on_scale, bins, (low, high + 1e-9))
    # Whole numbers leave gaps between the lowest values, which the smoothing must bridge.
    gaps = np.diff(np.unique(scaled[(scaled >= low) & (scaled <= high)]))
    gap_in_bins = np.percentile(gaps, 99) / (edges[1] - edges[0]) if len(gaps) > 10 else 0
    for_noise = max(3.0, 20 * len(scaled) ** -0.2)
    spread = min(max(for_noise, gap_in_bins), bins / 7)
    kernel = np.exp(-0.5 * (np.arange(-bins // 2 + 1, bins // 2) / spread) ** 2)
    return np.convolve(counts, kernel, "same"), edges
