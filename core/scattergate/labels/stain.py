"""A viability stain, and the level that parts its two populations."""

from dataclasses import dataclass

import numpy as np

from scattergate.errors import InputError

_BINS = 200
_SMALLEST_POPULATION = 0.01
_DEEPEST_SHOULDER = 0.6


@dataclass(frozen=True)
class Stain:
    """`values` are some compensated events, for the report. `found` tells a level of ours from the user's."""

    channel: str
    level: float
    found: bool
    values: np.ndarray


def parse_dye(text: str) -> tuple[str, float | None]:
    channel, sign, level = text.partition(">")
    try:
        value = float(level.lstrip("=")) if sign else None
    except ValueError:
        value = np.nan
    if value is not None and not np.isfinite(value):
        raise InputError(f'--dye is "{text}". Write a channel, or a channel and a plain number, as in "BL3-H>158".')
    return channel.strip(), value


def cofactor(values: np.ndarray) -> float:
    """The width of the linear zone of an arcsinh scale. Too narrow a zone splits the negative population at zero."""
    positive = values[values > 0]
    return float(max(-2 * np.percentile(values, 0.5), np.percentile(positive, 10) if len(positive) else 1))


def find_level(values: np.ndarray, channel: str) -> float:
    """The middle of the most prominent valley. Its lowest point wanders where the valley is flat."""
    width = cofactor(values)
    scaled = np.arcsinh(values / width)
    low, high = np.percentile(scaled, [0.05, 99.95])
    # Events piled on either end of the detector's range are no population of their own.
    counts, edges = np.histogram(scaled[(scaled > scaled.min()) & (scaled < scaled.max())], _BINS, (low, high + 1e-9))
    # Whole numbers leave gaps between the lowest values, which the smoothing must bridge.
    step = np.diff(np.unique(scaled[(scaled >= low) & (scaled <= high)]))
    spacing = np.percentile(step, 99) / (edges[1] - edges[0]) if len(step) > 10 else 0
    spread = min(max(3.0, 20 * len(values) ** -0.2, spacing), _BINS / 7)
    density = np.convolve(counts, np.exp(-0.5 * (np.arange(-_BINS // 2 + 1, _BINS // 2) / spread) ** 2), "same")
    rim = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    below = np.searchsorted(np.sort(scaled), edges[1:]) / len(scaled)
    real = (density < _DEEPEST_SHOULDER * rim) & (rim - density > 4 * np.sqrt(rim + density))
    real &= np.minimum(below, 1 - below) >= _SMALLEST_POPULATION
    if not real.any():
        raise InputError(
            f"{channel} does not show two populations, so no level between live and dead can be found. Check the "
            f'channel, add a sample with both live and dead cells, or give the level, as in --dye "{channel}>1000".'
        )
    floor = int(np.argmax((rim - density) * real))
    walls = np.flatnonzero(density > density[floor] + (rim[floor] - density[floor]) / 4)
    middle = (edges[walls[walls < floor].max() + 1] + edges[walls[walls > floor].min()]) / 2
    return float(f"{np.sinh(middle) * width:.3g}")
