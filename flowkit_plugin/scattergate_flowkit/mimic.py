"""A small decision tree whose every split is a straight line on two channels, fitted to copy a gate."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

MOST_SPLITS = 24
_GOOD_ENOUGH = 0.99
_SPLIT_EVENTS = 3_000


@dataclass
class Branch:
    """A leaf until it has `sides`: then events with `line @ (x, y, 1) >= 0` on `pair` go to `sides[1]`."""

    inside: bool
    pair: tuple[int, int] = (0, 1)
    line: np.ndarray | None = None
    sides: tuple["Branch", ...] = ()

    def goes_in(self, points: np.ndarray) -> np.ndarray:
        assert self.line is not None
        return points[:, self.pair[0]] * self.line[0] + points[:, self.pair[1]] * self.line[1] + self.line[2] >= 0

    def predict(self, points: np.ndarray) -> np.ndarray:
        result = np.empty(len(points), bool)
        for leaf, rows in self.reached(points, np.arange(len(points))):
            if not leaf.sides:
                result[rows] = leaf.inside
        return result

    def reached(self, points: np.ndarray, rows: np.ndarray) -> list[tuple["Branch", np.ndarray]]:
        """Every branch, after its parent, with the events that come to it."""
        if not self.sides:
            return [(self, rows)]
        chosen = self.goes_in(points[rows])
        return [
            (self, rows),
            *self.sides[0].reached(points, rows[~chosen]),
            *self.sides[1].reached(points, rows[chosen]),
        ]


def _lines(points: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> tuple[list[tuple[int, int]], np.ndarray]:
    """A logistic regression on every pair of channels at once, by Newton's method."""
    step = len(points) // _SPLIT_EVENTS + 1
    points, wanted, weights = points[::step], wanted[::step], weights[::step]
    pairs = list(combinations(range(points.shape[1]), 2))
    design = np.stack([np.column_stack([points[:, pair], np.ones(len(points))]) for pair in pairs])
    lines = np.zeros((len(pairs), 3, 1))
    for _ in range(8):
        p = 0.5 + 0.5 * np.tanh((design @ lines)[..., 0] / 2)
        curvature = design.mT @ (design * (weights * p * (1 - p))[..., None]) + 1e-4 * np.eye(3)
        lines += np.linalg.solve(curvature, design.mT @ (weights * (wanted - p))[..., None] - 1e-4 * lines)
    return pairs, lines[..., 0]


def _impurity(inside: np.ndarray, total: np.ndarray) -> np.ndarray:
    return inside * (total - inside) / np.maximum(total, 1)


def _best_split(points: np.ndarray, wanted: np.ndarray) -> tuple[float, Branch]:
    """The split that most lowers Gini impurity, with that gain."""
    pairs, lines = _lines(points, wanted, np.where(wanted, 0.5 / wanted.mean(), 0.5 / (1 - wanted.mean())))
    step = len(points) // (4 * _SPLIT_EVENTS) + 1
    points, wanted = points[::step], wanted[::step]
    scores = np.array([points[:, pair] @ line[:2] for pair, line in zip(pairs, lines, strict=True)])
    order = scores.argsort(axis=1)
    below, seen = wanted[order].cumsum(axis=1), np.arange(1, len(points) + 1)
    left = _impurity(below, seen) + _impurity(wanted.sum() - below, len(points) - seen)
    best, cut = np.unravel_index(left.argmin(), left.shape)
    edge = np.nextafter(scores[best, order[best, cut]], np.inf)
    sides = (
        Branch(bool(2 * below[best, cut] > cut + 1)),
        Branch(bool(2 * (wanted.sum() - below[best, cut]) > len(points) - cut - 1)),
    )
    return step * float(left[0, -1] - left[best, cut]), Branch(False, pairs[best], np.r_[lines[best, :2], -edge], sides)


def _refine(root: Branch, points: np.ndarray, wanted: np.ndarray) -> None:
    """Refits each split to the events whose answer depends on it, from the leaves up, and keeps what is better."""
    for branch, rows in reversed(root.reached(points, np.arange(len(points)))):
        own, truth = points[rows], wanted[rows]
        if not branch.sides:
            branch.inside = bool(truth.mean() > 0.5) if len(rows) else branch.inside
            continue
        outer, inner = (side.predict(own) for side in branch.sides)
        own, goal = own[outer != inner], (inner == truth)[outer != inner]
        if len(goal) > 10:
            for pair, line in zip(*_lines(own, goal, np.ones(len(goal))), strict=True):
                if (Branch(False, pair, line).goes_in(own) != goal).sum() < (branch.goes_in(own) != goal).sum():
                    branch.pair, branch.line = pair, line


def fit_mimic(points: np.ndarray, wanted: np.ndarray) -> Branch:
    """Grows the best split, then refits them all, until the tree agrees well enough or has MOST_SPLITS."""
    root = Branch(bool(wanted.mean() > 0.5))
    for _ in range(MOST_SPLITS):
        leaves = [(leaf, rows) for leaf, rows in root.reached(points, np.arange(len(points))) if not leaf.sides]
        errors = [np.count_nonzero(wanted[rows] != leaf.inside) for leaf, rows in leaves]
        if root.sides and sum(errors) <= (1 - _GOOD_ENOUGH) * len(points):
            break
        worst = [leaves[index] for index in np.argsort(errors)[::-1][:5] if errors[index]]
        options = [
            (*_best_split(points[rows], wanted[rows]), leaf) for leaf, rows in worst if 0 < wanted[rows].mean() < 1
        ]
        if not options:
            break
        _, split, leaf = max(options, key=lambda option: option[0])
        leaf.pair, leaf.line, leaf.sides = split.pair, split.line, split.sides
        _refine(root, points, wanted)
    for _ in range(3):
        _refine(root, points, wanted)
    return root
