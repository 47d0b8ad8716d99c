"""What is held out together."""

from collections.abc import Hashable, Sequence
from typing import TypeVar

T = TypeVar("T")
MOST_FOLDS = 24


def deal(items: Sequence[T], groups: Sequence[Hashable], most: int = MOST_FOLDS) -> list[list[T]]:
    """A fold for each group. Past `most` groups, they are dealt out in turn."""
    places = {group: place % most for place, group in enumerate(dict.fromkeys(groups))}
    folds: list[list[T]] = [[] for _ in range(min(len(places), most))]
    for item, group in zip(items, groups, strict=True):
        folds[places[group]].append(item)
    return folds
