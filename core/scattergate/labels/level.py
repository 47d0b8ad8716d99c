"""Finding the level of a dye that parts dead cells from live ones.

A valley is not enough. Live monocytes are brighter than live lymphocytes, with a valley between them, but only as much
as they are larger. So the two populations are first found in brightness for size, where dead cells alone stand out.
The level lies as nearly midway between them as the valley in the dye itself allows.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class LevelSearch:
    # Events above this percentile of side scatter are dimmed in proportion to it. Smaller ones are not brightened, as
    # that would turn the noise of debris into signal.
    size_percentile: float = 25
    # Dead cells are at least this many times as bright for their size. In the public panels it is ten or more.
    least_contrast: float = 4.0
    # Fewer events than these on one side are a tail, not a population.
    smallest_share: float = 0.005
    fewest_events: int = 20
    # A cut is compared with the medians of its two sides. It lies at least this part of the way from either,
    clearance: float = 0.25
    # and events are counted within this part of the way around each of the three.
    reach: float = 0.12
    # At the cut they are at most this many times as dense as at the sparser median, and as at the denser one.
    steepest_plateau: float = 1.3
    highest_plateau: float = 0.6
    # Fine enough to place a level, and coarse enough for a few thousand events.
    steps: int = 200
    # The level lies above every kind of live cell, and below every kind of dead one, that is commoner than this.
    rare_percent: float = 5
    # A valley's floor is where events are at most this many times as dense as at its lowest point.
    floor_height: float = 1.4


SEARCH = LevelSearch()


def find_level(values: np.ndarray, side_scatter: np.ndarray) -> float | None:
    """None unless some events are far brighter for their size than the others. All values must be finite."""
    if len(values) < 2 * SEARCH.fewest_events:
        return None
    sizes = _relative_sizes(side_scatter)
    for_size = values / np.maximum(sizes, 1)
    is_bright = _brighter_population(for_size, sizes)
    if is_bright is None:
        return None
    width = cofactor(values[~is_bright])
    scaled = np.arcsinh(values / width)
    is_surely_dead = for_size >= np.median(for_size[is_bright])
    top_of_live = np.percentile(scaled[~is_bright], 100 - SEARCH.rare_percent)
    bottom_of_dead = np.percentile(scaled[is_surely_dead], SEARCH.rare_percent)
    if top_of_live >= bottom_of_dead:
        return None
    midway = (np.median(scaled[~is_bright]) + np.median(scaled[is_bright])) / 2
    middle_of_floor = np.percentile(_valley_floor(scaled, top_of_live, bottom_of_dead), [25, 75])
    level = np.sinh(np.clip(midway, *middle_of_floor)) * width
    return float(f"{level:.3g}")


def cofactor(values: np.ndarray) -> float:
    """The width of the linear zone of an arcsinh scale. Too narrow a zone splits the negative population at zero."""
    positive = values[values > 0]
    dim_level = np.percentile(positive, 3) if len(positive) else 1
    negative = values[values < 0]
    noise = -2 * np.median(negative) if len(negative) > len(values) / 100 else 0
    return 1.5 * float(max(noise, dim_level))


def _brighter_population(for_size: np.ndarray, sizes: np.ndarray) -> np.ndarray | None:
    """The brighter side of the dimmest cut whose sides differ enough."""
    brightness = np.arcsinh(for_size / cofactor(for_size))
    small_log_sizes = np.log(np.minimum(sizes, 1))
    for cut in _cuts_between_populations(np.sort(brightness)):
        is_bright = brightness > cut
        contrast = np.median(brightness[is_bright]) - np.median(brightness[~is_bright])
        # Cells are far brighter than debris too, by as much as they are larger.
        contrast -= max(np.median(small_log_sizes[is_bright]) - np.median(small_log_sizes[~is_bright]), 0)
        if contrast > np.log(SEARCH.least_contrast):
            return is_bright
    return None


def _relative_sizes(side_scatter: np.ndarray) -> np.ndarray:
    positive = side_scatter[side_scatter > 0]
    if not len(positive):
        return np.ones(len(side_scatter))
    return np.maximum(side_scatter, positive.min()) / np.percentile(positive, SEARCH.size_percentile)


def _cuts_between_populations(ordered: np.ndarray) -> np.ndarray:
    """The cuts that lie in a valley, or between a peak and a plateau, the dimmest first.

    A tail that only thins out has none: wherever it is cut, it is nearly twice as dense there as at its own median.
    """
    count = len(ordered)
    fewest = max(SEARCH.fewest_events, int(SEARCH.smallest_share * count))
    cuts = np.linspace(ordered[fewest - 1], ordered[-fewest], SEARCH.steps)
    counts_below = np.searchsorted(ordered, cuts, "right").clip(1, count - 1)
    dim_medians = ordered[counts_below // 2]
    bright_medians = ordered[(counts_below + count) // 2]
    contrasts = bright_medians - dim_medians

    places = np.array([dim_medians, cuts, bright_medians])
    reach = SEARCH.reach * contrasts
    at_dim, at_cut, at_bright = np.searchsorted(ordered, places + reach) - np.searchsorted(ordered, places - reach)
    # A counting error is added, so that chance makes no valley among few events.
    parts_two = at_cut + np.sqrt(at_cut + 1) < SEARCH.steepest_plateau * np.minimum(at_dim, at_bright)
    parts_two &= at_cut < SEARCH.highest_plateau * np.maximum(at_dim, at_bright)
    parts_two &= np.minimum(cuts - dim_medians, bright_medians - cuts) > SEARCH.clearance * contrasts
    parts_two &= contrasts > np.log(SEARCH.least_contrast)
    return cuts[parts_two]


def _valley_floor(scaled: np.ndarray, low: float, high: float) -> tuple[float, float]:
    """The ends of the emptiest stretch between two places. Its lowest point alone wanders where it is flat."""
    step = (high - low) / SEARCH.steps
    edges = low + step * np.arange(-SEARCH.steps / 2, 3 * SEARCH.steps / 2 + 1)
    counts, _ = np.histogram(scaled, edges)
    kernel = np.exp(-(np.linspace(-5, 5, SEARCH.steps + 1) ** 2) / 2)
    density = np.convolve(counts, kernel, "valid")

    lowest = int(density.argmin())
    # One event more or less makes no wall in a valley that is empty.
    is_wall = density > SEARCH.floor_height * density[lowest] + 1
    walls = np.r_[-1, np.flatnonzero(is_wall), len(density)]
    left = walls[walls < lowest].max()
    right = walls[walls > lowest].min()
    return low + step * (left + 1), low + step * right
