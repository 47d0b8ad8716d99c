"""Samples with their parents, and the few events of each on which labels are settled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.files.channels import plot_pair
from scattergate.files.sample import Sample

# More events than these would not move a level. The least tells a tube with few dead cells from one with none.
_ALL_EVENTS = 300_000
_LEAST_PER_SAMPLE = 3_000


@dataclass(frozen=True)
class InParent:
    """A sample with one boolean an event, for whether it lies in the parent."""

    sample: Sample
    mask: np.ndarray
    is_live_control: bool = False


@dataclass(frozen=True, eq=False)
class Draw:
    """Finite events of one sample's parent. `scatter` has two columns, forward and side."""

    source: InParent
    values: np.ndarray
    scatter: np.ndarray


def draws_of(
    stained: Sequence[InParent], channels: Sequence[str], values_of: Callable[[Sample], np.ndarray]
) -> list[Draw]:
    """`channels` are the model's, and `values_of` gives a number for each event of a sample."""
    pair = [channels[position] for position in plot_pair(channels)]
    most = max(_ALL_EVENTS // len(stained), _LEAST_PER_SAMPLE)
    draws = []
    for source in stained:
        rows = np.flatnonzero(source.mask)
        rows = rows[:: len(rows) // most + 1]
        values = values_of(source.sample)[rows]
        scatter = source.sample.take(source.sample.model_columns(pair), rows)
        is_finite = np.isfinite(values) & np.isfinite(scatter).all(axis=1)
        draws.append(Draw(source, values[is_finite], scatter[is_finite]))
    return draws


def pooled_values(draws: Sequence[Draw]) -> np.ndarray:
    return np.concatenate([draw.values for draw in draws])


def pooled_scatter(draws: Sequence[Draw]) -> np.ndarray:
    return np.concatenate([draw.scatter for draw in draws])
