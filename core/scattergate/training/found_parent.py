"""Cells and Singlets, found from scatter alone. They leave out debris and doublets, and keep dead cells."""

from collections.abc import Sequence

import numpy as np

from scattergate.files.channels import plot_pair, scatter
from scattergate.model.card import StoredParent
from scattergate.model.carried import CarriedParent
from scattergate.model.drift import kinds_of
from scattergate.model.parent import AllEvents, Parent
from scattergate.model.shapes import PolygonShape
from scattergate.training.found_gatingml import chain_as_gatingml
from scattergate.training.tuning import FOUND

_DIGITS = 4


def found_parent(events: np.ndarray, channels: Sequence[str]) -> Parent:
    """All events, unless forward scatter sets cells apart from debris. `events` are finite."""
    pair = plot_pair(channels)
    if not all(scatter(channels[position]) for position in pair) or not _shows_cells(*events[:, pair].T):
        return AllEvents()
    gates = _find_gates(events, channels)
    return CarriedParent(StoredParent(list(gates), chain_as_gatingml(gates), list(gates.values()), was_found=True))


def _shows_cells(forward: np.ndarray, side: np.ndarray) -> bool:
    """Bacteria and other small particles lie in the noise of forward scatter, where any cut would go through them."""
    if np.mean(forward <= 0) > FOUND.most_without_light or side.max() <= 0:
        return False
    cell_forward = _typical_size(forward)
    at_debris_edge = _is_near(forward, FOUND.debris_forward * cell_forward)
    return bool(_is_near(forward, cell_forward).sum() > at_debris_edge.sum())


def _is_near(forward: np.ndarray, size: float) -> np.ndarray:
    return np.abs(forward - size) <= FOUND.typical_spread * size


def _find_gates(events: np.ndarray, channels: Sequence[str]) -> dict[str, PolygonShape]:
    """By name, from the top down. Singlets need a detector with two measures of its pulse."""
    forward, side = plot_pair(channels)
    cells = _cells(events[:, [forward, side]].T, [channels[forward], channels[side]])
    in_cells = events[cells.holds(events[:, [forward, side]].T.astype(float))]
    gates = {"Cells": cells}
    pulse = _pulse_channels(channels, forward) or _pulse_channels(channels, side)
    if pulse and np.count_nonzero(in_cells[:, pulse[1]] > 0) >= FOUND.fewest_events:
        gates["Singlets"] = _singlets(in_cells[:, pulse].T, [channels[position] for position in pulse])
    return gates


def _cells(points: np.ndarray, channels: list[str]) -> PolygonShape:
    """Dead cells are low in forward scatter, but not in side scatter. So only the corner that is low in both is cut."""
    forward, side = points
    cell_forward = _typical_size(forward)
    cell_side = np.percentile(side[_is_near(forward, cell_forward)], FOUND.side_percentile)
    debris_forward = FOUND.debris_forward * cell_forward
    debris_side = FOUND.debris_side * max(cell_side, 0)
    left = FOUND.least_forward * cell_forward
    (_, bottom), (right, top) = _reach(points)
    vertices = [(debris_forward, bottom), (right, bottom), (right, top), (left, top), (left, debris_side)]
    return _polygon(channels, [*vertices, (debris_forward, debris_side)])


def _typical_size(forward: np.ndarray) -> float:
    """The median with each event weighed by its size, so that debris counts for little however common it is."""
    sizes = np.sort(forward).clip(0, max(np.percentile(forward, FOUND.largest_percentile), 0))
    running = sizes.cumsum(dtype=float)
    return float(sizes[np.searchsorted(running, running[-1] / 2)])


def _pulse_channels(channels: Sequence[str], detector_of: int) -> list[int] | None:
    """One detector's measure that grows for a doublet, and then one that grows less."""
    kinds = kinds_of(channels)
    by_measure = {}
    for position, kind in enumerate(kinds):
        if kind.detector == kinds[detector_of].detector:
            # A pulse that is measured in no named way is measured by its height.
            by_measure[kind.measure or "H"] = position
    for longer, size in ("A", "H"), ("W", "H"), ("W", "A"):
        if longer in by_measure and size in by_measure:
            return [by_measure[longer], by_measure[size]]
    return None


def _singlets(points: np.ndarray, channels: list[str]) -> PolygonShape:
    """Large single cells have longer pulses too, so a doublet is an event that is long for its size."""
    measures, sizes = points[:, points[1] > 0]
    is_area = kinds_of(channels)[0].measure == "A"
    lengths = measures / sizes if is_area else measures
    (left, bottom), (_, top) = _reach(points)

    band_sizes = [0.0]
    longest = []
    for band in np.array_split(np.argsort(sizes), FOUND.bands):
        band_sizes.append(np.median(sizes[band]))
        short, usual = np.percentile(lengths[band], FOUND.length_percentiles)
        longest.append(max(FOUND.least_stretch * usual, usual + FOUND.spreads * (usual - short)))
    band_sizes.append(top)
    limits = np.array([longest[0], *longest, longest[-1]])
    if is_area:
        limits *= band_sizes
    return _polygon(channels, [(left, bottom), *zip(limits, band_sizes, strict=True), (left, top)])


def _reach(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest corner. A later sample may have larger events, or be aligned upwards."""
    high = FOUND.headroom * np.maximum(points.max(axis=1), 1e-6).astype(float)
    return -FOUND.below_zero * high, high


def _polygon(channels: list[str], vertices: Sequence[Sequence[float]]) -> PolygonShape:
    rounded = [[float(f"{value:.{_DIGITS}g}") for value in vertex] for vertex in vertices]
    return PolygonShape(channels, np.array(rounded))
