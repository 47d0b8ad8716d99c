"""Finding the tubes that lack the dye, whose dead cells would be labelled live."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.labels.draws import Draw, pooled_scatter, pooled_values


@dataclass(frozen=True)
class UndyedSearch:
    # Carry-over and autofluorescence put up to this share of a tube without dye above the level.
    most_positive: float = 0.005
    # Only a tube with under this share is doubted for its scatter alone, as sick cells can look dead but be negative.
    most_positive_by_scatter: float = 0.002
    # The other tubes must have this many times that tube's share, or else all are simply healthy.
    others_multiple: float = 10.0
    # Beside tubes that are deader than this, a tube without positives is their live control.
    killed_share: float = 0.8
    # A dye tints live cells too. A tube whose median is under this percentile of theirs has none.
    dim_percentile: float = 10
    # Forward and side scatter are each cut into this many bands, to tell where dead cells lie.
    bands: int = 8
    # That reads a share of dead cells to within about this much.
    scatter_error: float = 0.1


UNDYED = UndyedSearch()


def lacking_dye(draws: Sequence[Draw], level: float) -> list[Draw]:
    """Those with next to no event above the level, unless the sheet or their scatter says that all their cells live."""
    with_events = [draw for draw in draws if len(draw.values)]
    dyed = [draw for draw in with_events if np.mean(draw.values > level) > UNDYED.most_positive]
    if not dyed:
        return []
    values = pooled_values(dyed)
    is_dead = values > level
    if is_dead.mean() > UNDYED.killed_share:
        return []
    dimmest_live = np.percentile(values[~is_dead], UNDYED.dim_percentile)
    reader = _DeadByScatter(pooled_scatter(dyed), is_dead)

    lacking = []
    for draw in with_events:
        # One event is added, since a small tube may have none by chance.
        positive_share = (np.count_nonzero(draw.values > level) + 1) / len(draw.values)
        if draw in dyed or draw.source.is_live_control or UNDYED.others_multiple * positive_share > is_dead.mean():
            continue
        is_dim = np.median(draw.values) < dimmest_live
        has_none = positive_share <= UNDYED.most_positive_by_scatter
        if is_dim or (has_none and not reader.shows_all_live(draw.scatter)):
            lacking.append(draw)
    return lacking


class _DeadByScatter:
    """Where on forward and side scatter the dyed tubes' dead cells are denser than their live ones."""

    def __init__(self, scatter: np.ndarray, is_dead: np.ndarray) -> None:
        self._edges = np.quantile(scatter, np.arange(1, UNDYED.bands) / UNDYED.bands, axis=0).T
        self._live = self._shares(scatter[~is_dead])
        self._dead = self._shares(scatter[is_dead])
        self._usual_dead_share = is_dead.mean()

    def shows_all_live(self, scatter: np.ndarray) -> bool:
        """It can do so only where the dyed tubes are clearly deader."""
        is_dead_region = self._dead > self._live
        excess = (self._shares(scatter) - self._live)[is_dead_region].sum()
        excess_if_all_dead = (self._dead - self._live)[is_dead_region].sum()
        most_dead = min(UNDYED.scatter_error, self._usual_dead_share - UNDYED.scatter_error)
        return bool(most_dead > 0 and excess < most_dead * excess_if_all_dead)

    def _shares(self, scatter: np.ndarray) -> np.ndarray:
        forward, side = map(np.searchsorted, self._edges, scatter.T)
        return np.bincount(forward * UNDYED.bands + side, minlength=UNDYED.bands**2) / len(scatter)
