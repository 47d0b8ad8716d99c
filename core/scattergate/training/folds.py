"""What is held out together."""

from collections.abc import Hashable, Sequence
from typing import TypeVar

T = TypeVar("T")


def folds_by_group(items: Sequence[T], groups: Sequence[Hashable], most: int) -> list[list[T]]:
    """A fold for each group of items. Past `most` groups, they join the folds in turn."""
    fold_of_group = {group: position % most for position, group in enumerate(dict.fromkeys(groups))}
    folds: list[list[T]] = [[] for _ in range(min(len(fold_of_group), most))]
    for item, group in zip(items, groups, strict=True):
        folds[fold_of_group[group]].append(item)
    return folds
