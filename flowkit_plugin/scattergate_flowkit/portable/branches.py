"""A decision tree whose every split is a straight line on two channels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Events:
    """`points` is [channels, events]. `inside` is the answer wanted for each event."""

    points: np.ndarray
    inside: np.ndarray

    def __len__(self) -> int:
        return len(self.inside)

    def where(self, mask: np.ndarray) -> Self:
        return type(self)(self.points.compress(mask, axis=1), self.inside.compress(mask))

    def part(self, rows: slice) -> Self:
        return type(self)(self.points[:, rows], self.inside[rows])


@dataclass(frozen=True, eq=False)
class Line:
    """Takes in the events whose height, `weights @ (x, y) + offset` on the channels `pair`, is 0 or more."""

    pair: tuple[int, int]
    weights: np.ndarray
    offset: float

    def heights(self, points: np.ndarray) -> np.ndarray:
        x, y = self.pair
        return self.weights[0] * points[x] + self.weights[1] * points[y] + self.offset

    def takes_in(self, points: np.ndarray) -> np.ndarray:
        return self.heights(points) >= 0


@dataclass(frozen=True, eq=False)
class Leaf:
    """One answer for all the events that come to it."""

    inside: bool


@dataclass(frozen=True, eq=False)
class Split:
    """The events that `line` takes in go on to `inner`, and the others to `outer`."""

    line: Line
    outer: "Branch"
    inner: "Branch"


Branch = Leaf | Split


def majority_leaf(events: Events) -> Leaf:
    """The leaf that is right about most of these events."""
    return Leaf(bool(2 * np.count_nonzero(events.inside) > len(events)))


def split_count(branch: Branch) -> int:
    """The splits in a branch, its own included."""
    if isinstance(branch, Leaf):
        return 0
    return 1 + split_count(branch.outer) + split_count(branch.inner)


def answers(branch: Branch, points: np.ndarray) -> np.ndarray:
    """Whether the branch puts each point, of [channels, events], inside the gate."""
    if isinstance(branch, Leaf):
        return np.full(points.shape[1], branch.inside)
    taken_in = branch.line.takes_in(points)
    inner_rows = np.flatnonzero(taken_in)
    outer_rows = np.flatnonzero(~taken_in)
    inside = np.empty(points.shape[1], bool)
    inside[inner_rows] = answers(branch.inner, points.take(inner_rows, axis=1))
    inside[outer_rows] = answers(branch.outer, points.take(outer_rows, axis=1))
    return inside


def error_count(branch: Branch, events: Events) -> int:
    """How many of the events the branch answers wrongly."""
    return int(np.count_nonzero(answers(branch, events.points) != events.inside))


def walk(branch: Branch, events: Events) -> Iterator[tuple[Branch, Events]]:
    """The branch and all below it, each with the events that come to it."""
    yield branch, events
    if isinstance(branch, Split):
        taken_in = branch.line.takes_in(events.points)
        yield from walk(branch.outer, events.where(~taken_in))
        yield from walk(branch.inner, events.where(taken_in))


def grafted(tree: Branch, old: Branch, new: Branch) -> Branch:
    """The tree with `new` in the place of `old`."""
    if tree is old:
        return new
    if isinstance(tree, Leaf):
        return tree
    return Split(tree.line, grafted(tree.outer, old, new), grafted(tree.inner, old, new))
