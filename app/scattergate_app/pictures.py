"""Events as pixels, and the axes that they stand on."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.ticker import EngFormatter, MaxNLocator
from PIL import Image

from scattergate.errors import InputError
from scattergate.files.channels import plot_pair, scatter
from scattergate.files.sample import Sample
from scattergate.labels.level import cofactor
from scattergate.report.figures import BLUE, GREY, ORANGE, shown_range

KEPT = BLUE
LEFT_OUT = ORANGE
OUTSIDE = GREY
_PLOT_PIXELS = 200
_THUMBNAIL_PIXELS = 64
_EVENTS_FOR_RANGE = 20_000
_THUMBNAIL_EVENTS = 5_000
# A lone event must still show beside the densest place.
_FAINTEST = 0.35


@dataclass(frozen=True)
class Axis:
    """Scatter is linear. Anything else is linear within `width` of zero, and logarithmic beyond."""

    title: str
    low: float
    high: float
    width: float | None = None

    @classmethod
    def of(cls, channel: str, values: np.ndarray, title: str = "") -> Self:
        few = values[:: len(values) // _EVENTS_FOR_RANGE + 1]
        few = np.append(few[np.isfinite(few)], 0)
        if scatter(channel) or channel.casefold() == "time":
            low, high = shown_range(few)
            return cls(title or channel, float(low), float(high) * 1.1)
        width = cofactor(few)
        low, high = np.percentile(few, [0.1, 99.9])
        return cls(title or channel, float(min(low, -width)), float(3 * max(high, width)), width)

    def _scaled(self, values: np.ndarray | float) -> np.ndarray:
        return np.asarray(values) if self.width is None else np.arcsinh(np.divide(values, self.width))

    def shares(self, values: np.ndarray | float) -> np.ndarray:
        """How far along the axis each value lies, from 0 to 1 within its range."""
        low = float(self._scaled(self.low))
        high = float(self._scaled(self.high))
        return (self._scaled(values) - low) / (high - low)

    def values(self, shares: np.ndarray) -> np.ndarray:
        low = self._scaled(self.low)
        high = self._scaled(self.high)
        scaled = low + shares * (high - low)
        return scaled if self.width is None else np.sinh(scaled) * self.width

    def ticks(self) -> list[tuple[float, str]]:
        """Each one's share of the axis, and its label."""
        if self.width is None:
            values = np.array(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(self.low, self.high))
        else:
            decades = 10.0 ** np.arange(12)
            values = np.append(0, decades[decades > self.width])
        label = EngFormatter(sep="")
        return [(float(self.shares(value)), label(value)) for value in values if self.low <= value <= self.high]


def density(
    x_shares: np.ndarray, y_shares: np.ndarray, layers: Sequence[tuple[np.ndarray, str]], size: int = _PLOT_PIXELS
) -> bytes:
    """A square PNG. Each layer is some events and their colour, and later ones lie on top."""
    bins = _bin(y_shares, size) * size + _bin(x_shares, size)
    counts = [np.bincount(bins[mask], minlength=size**2) for mask, _ in layers]
    total = np.sum(counts, axis=0)
    colours = np.array([to_rgb(colour) for _, colour in layers])
    # Where layers share a pixel, the one with the most events has it. A blend would be a colour without a meaning.
    pixel_colours = colours[len(layers) - 1 - np.argmax(counts[::-1], axis=0)]
    crowding = np.log(np.maximum(total, 1)) / np.log(max(total.max(), 2))
    opacity = np.where(total > 0, np.minimum(_FAINTEST + 1.3 * crowding, 1), 0)
    darkening = 1 - 0.6 * np.maximum(2 * crowding - 1, 0)
    pixels = np.column_stack([pixel_colours * darkening[:, None], opacity]).reshape(size, size, 4)
    content = io.BytesIO()
    Image.fromarray((255 * pixels[::-1]).astype(np.uint8)).save(content, "PNG", compress_level=1)
    return content.getvalue()


def _bin(shares: np.ndarray, size: int) -> np.ndarray:
    """Events beyond the axis lie on its edge, as on a cytometer's own plots. So do those without a value."""
    return np.fmin(np.fmax(shares * size, 0), size - 1).astype(np.int32)


def sample_thumbnail(sample: Sample) -> bytes:
    if len(sample.scatter) < 2 or not sample.event_count:
        raise InputError(f"{sample.name} has no scatter to show.")
    pair = [sample.scatter[position] for position in plot_pair(sample.scatter)]
    points = sample.read(sample.model_columns(pair), 0, min(sample.event_count, _THUMBNAIL_EVENTS))
    shares = [Axis.of(channel, values).shares(values) for channel, values in zip(pair, points.T, strict=True)]
    return density(shares[0], shares[1], [(np.ones(len(points), bool), KEPT)], _THUMBNAIL_PIXELS)
