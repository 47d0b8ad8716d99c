"""A few items that stand for many."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def spread_over(items: Sequence[T], most: int) -> list[T]:
    """Evenly spaced items, the first and the last among them."""
    positions = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[position] for position in positions]
