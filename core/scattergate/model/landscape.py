"""Where the labelled cells of training lie on forward and side scatter, so that a run can find its own gains."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from msgspec import Struct

from scattergate.model.drift import kinds_of

BINS = 64


class Search(Struct, frozen=True):
    """Shifts and spreads are in natural logs."""

    # The gains that are tried reach this far either way.
    reach: float = 0.75
    # A run is tried as each of these mixtures. The share outside the parent is mostly debris, and varies freely.
    live_shares: tuple[float, ...] = (0.0, 0.05, 0.15, 0.3, 0.45, 0.6, 0.75, 0.85, 0.93, 0.98, 1.0)
    outside_shares: tuple[float, ...] = (0.03, 0.2, 0.5)
    # This share of a run's events may lie anywhere.
    stray_share: float = 0.05
    # Real runs differ from training as much as random draws of this many cells do, so more events prove no more.
    telling_events: int = 150
    # A shift is settled if under this share of the belief lies further than this from it.
    most_doubt: float = 0.01
    same_shift: float = 0.15
    # Dead cells lie elsewhere after each kind of death, so they cannot set the gains without this share of live ones.
    least_live_share: float = 0.15
    # A smaller shift than this is an ordinary day's, which the model withstands as it is.
    least_shift: float = 0.03
    # A width does not follow its detector's gain. If it has clearly done so, by this much, the file was rescaled.
    least_width_shift: float = 0.1


SEARCH = Search()


class Placement(Struct, frozen=True, eq=False):
    """
    factors:    what each channel must be multiplied by.
    live_share: that of the mixture that fits best.
    is_settled: whether no other gains fit nearly as well.
    gap:        the share of the run's cells that would have to move, to give it that mixture's shape.
    fits:       whether that gap is an ordinary one.
    """

    factors: np.ndarray
    live_share: float
    is_settled: bool
    gap: float
    fits: bool

    @property
    def is_trusted(self) -> bool:
        return self.is_settled and self.fits and self.live_share >= SEARCH.least_live_share


class Landscape(Struct, frozen=True, eq=False):
    """
    pair:        the columns of forward and side scatter.
    start, step: for each, the natural log at which the first bin starts, and a bin's width.
    counts:      [3, BINS, BINS], of live cells, of dead ones, and of events outside the parent.
    log_medians: [2, channels], of live and of dead cells.
    log_ratios:  the same, of each channel over side scatter.
    largest_gap: the most that a run of these cells differs from a mixture of the classes.
    """

    pair: tuple[int, int]
    start: np.ndarray
    step: np.ndarray
    counts: np.ndarray
    log_medians: np.ndarray
    log_ratios: np.ndarray
    largest_gap: float

    def fits_channels(self, count: int) -> bool:
        has_axes = self.start.shape == self.step.shape == (2,) and all(0 <= column < count for column in self.pair)
        has_counts = self.counts.shape == (3, BINS, BINS) and self.counts.min() >= 0
        has_medians = self.log_medians.shape == self.log_ratios.shape == (2, count)
        return has_axes and has_counts and has_medians and 0.01 < self.step.min() <= self.step.max() < 2

    def place(
        self, events: np.ndarray, channels: Sequence[str], spreads: np.ndarray, least_live: float = 0.0
    ) -> Placement:
        """Slides a run's histogram over each mixture of the classes.

        Args:
            events: Raw and finite, from inside and outside the parent.
            channels: The model's.
            spreads: For forward and side scatter, how far the gain is expected to have moved.
            least_live: The run is known to have this share of live cells.
        """
        logs = on_scale_logs(events[:, self.pair])
        mixtures = [shares for shares in product(SEARCH.live_shares, SEARCH.outside_shares) if shares[0] >= least_live]
        densities = self._densities(mixtures)
        margins = np.ceil(SEARCH.reach / self.step).astype(int)
        shifts = [self.step[axis] * np.arange(-margins[axis], margins[axis] + 1) for axis in (0, 1)]
        beliefs = min(len(logs), SEARCH.telling_events) * self._mean_log_likelihoods(logs, densities, margins)
        # Student's t, since a keyword can stay the same while a laser or a filter changes.
        beliefs -= 2.5 * np.log1p((shifts[0][:, None] / spreads[0]) ** 2 / 4)
        beliefs -= 2.5 * np.log1p((shifts[1] / spreads[1]) ** 2 / 4)

        mixture, row, column = np.unravel_index(beliefs.argmax(), beliefs.shape)
        weights = np.exp(beliefs - beliefs.max()).sum(axis=0)
        shift = np.array([_peak(shifts[0], beliefs[mixture, :, column]), _peak(shifts[1], beliefs[mixture, row])])
        near = np.maximum(SEARCH.same_shift, self.step)
        is_near = np.outer(np.abs(shifts[0] - shift[0]) <= near[0], np.abs(shifts[1] - shift[1]) <= near[1])
        is_inside = bool((np.abs(shift) < SEARCH.reach - self.step).all())
        is_settled = is_inside and weights[~is_near].sum() < SEARCH.most_doubt * weights.sum()

        live_share, _ = mixtures[mixture]
        factors = np.exp(self._log_factors(events, channels, shift, live_share))
        gap = self._gap(logs - shift, densities[mixture])
        return Placement(factors, live_share, bool(is_settled), gap, fits=gap <= self.largest_gap)

    def _densities(self, mixtures: Sequence[tuple[float, float]]) -> np.ndarray:
        classes = blurred(self.counts / np.maximum(self.counts.sum(axis=(1, 2), keepdims=True), 1))
        weights = [((1 - outside) * live, (1 - outside) * (1 - live), outside) for live, outside in mixtures]
        densities = np.tensordot(weights, classes, 1)
        return densities / np.maximum(densities.sum(axis=(1, 2), keepdims=True), 1e-12)

    def _mean_log_likelihoods(self, logs: np.ndarray, densities: np.ndarray, margins: np.ndarray) -> np.ndarray:
        """[mixtures, forward shifts, side shifts], against that of a stray event."""
        size = BINS + 2 * margins
        run = histogram(logs, self.start - margins * self.step, self.step, size) / max(len(logs), 1)
        over_stray = np.log1p(densities * BINS**2 / SEARCH.stray_share)
        spectra = np.fft.rfft2(run) * np.fft.rfft2(over_stray, tuple(size)).conj()
        return np.fft.irfft2(spectra, tuple(size))[:, : 2 * margins[0] + 1, : 2 * margins[1] + 1]

    def _cell_region(self) -> np.ndarray:
        """The bins in which most events of training lay inside the parent, or none lay."""
        live, dead, outside = blurred(self.counts)
        return live + dead >= outside

    def _gap(self, logs: np.ndarray, density: np.ndarray) -> float:
        region = self._cell_region()
        observed = blurred(histogram(logs, self.start, self.step))[region]
        if observed.sum() < 1 or not density[region].any():
            return 1.0
        return float(np.abs(observed / observed.sum() - density[region] / density[region].sum()).sum() / 2)

    def _log_factors(
        self, events: np.ndarray, channels: Sequence[str], shift: np.ndarray, live_share: float
    ) -> np.ndarray:
        """The pair's detectors take the shift. Any other is set by its ratio to side scatter."""
        logs = np.log(np.maximum(events, 1e-30), dtype=float)
        bins = np.floor((logs[:, self.pair] - shift - self.start) / self.step).astype(int)
        is_on_map = ((bins >= 0) & (bins < BINS)).all(axis=1)
        cells = logs[is_on_map][self._cell_region()[tuple(bins[is_on_map].T)]]
        if not len(cells):
            return np.zeros(len(channels))
        shares = np.array([live_share, 1 - live_share])
        ratios = np.median(cells - cells[:, [self.pair[1]]], axis=0)
        by_ratio = shares @ self.log_ratios - ratios - shift[1]
        by_median = shares @ self.log_medians - np.median(cells, axis=0)

        kinds = kinds_of(channels)
        by_detector = {kinds[column].detector: -moved for column, moved in zip(self.pair, shift, strict=True)}
        for kind, log_factor in zip(kinds, by_ratio, strict=True):
            if kind.measure != "W":
                by_detector.setdefault(kind.detector, log_factor)
        log_factors = np.array([by_detector.get(kind.detector, 0.0) for kind in kinds])
        is_width = np.array([kind.measure == "W" for kind in kinds])
        was_rescaled = np.abs(by_median - log_factors) < np.abs(by_median)
        was_rescaled &= np.abs(log_factors) > SEARCH.least_width_shift
        log_factors[is_width & ~was_rescaled] = 0
        log_factors[np.abs(log_factors) < SEARCH.least_shift] = 0
        return log_factors


def on_scale_logs(points: np.ndarray) -> np.ndarray:
    """Events that are piled on the top of a channel stay there at any gain, and are left out."""
    if not len(points):
        return np.empty((0, 2))
    is_on_scale = ((points > 0) & (points < 0.99 * points.max(axis=0))).all(axis=1)
    return np.log(points[is_on_scale], dtype=float)


def histogram(logs: np.ndarray, start: np.ndarray, step: np.ndarray, size: np.ndarray | int = BINS) -> np.ndarray:
    ranges = np.column_stack([start, start + size * step])
    counts, _, _ = np.histogram2d(logs[:, 0], logs[:, 1], size, ranges)
    return counts


def blurred(counts: np.ndarray, spread: float = 1.0) -> np.ndarray:
    """Over the last two axes, which are square. `spread` is in bins."""
    places = np.arange(counts.shape[-1])
    kernel = np.exp(-(((places[:, None] - places) / spread) ** 2) / 2)
    kernel /= kernel.sum(axis=0).max()
    return kernel @ counts @ kernel


def _peak(places: np.ndarray, heights: np.ndarray) -> float:
    """The top of the parabola through the highest place and its neighbours."""
    top = int(np.clip(heights.argmax(), 1, len(heights) - 2))
    before, middle, after = heights[top - 1 : top + 2]
    curvature = 2 * middle - before - after
    offset = np.clip((after - before) / (2 * curvature), -1, 1) if curvature > 0 else 0
    return float(places[top] + offset * (places[1] - places[0]))
