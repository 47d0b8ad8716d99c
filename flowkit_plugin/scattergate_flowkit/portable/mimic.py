"""A small decision tree whose every split is a straight line on two channels, fitted to copy a gate."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

MOST_SPLITS = 24
_OVERGROWN = 52
_GOOD_ENOUGH = 0.99
_SPLIT_EVENTS = 3_000
_POLISH_STEPS, _POLISH_EVENTS = 300, 2_048


@dataclass
class Branch:
    """A leaf until it has `sides`: then events with `line @ (x, y, 1) >= 0` on `pair` go to `sides[1]`."""

    inside: bool
    pair: tuple[int, int] = (0, 1)
    line: np.ndarray = field(default_factory=lambda: np.array([0, 0, 1.0]))
    sides: tuple["Branch", ...] = ()

    @property
    def splits(self) -> int:
        return sum(side.splits for side in self.sides) + bool(self.sides)

    def goes_in(self, points: np.ndarray, rows: np.ndarray) -> np.ndarray:
        x, y = (points[:, channel].take(rows) for channel in self.pair)
        return x * self.line[0] + y * self.line[1] >= -self.line[2]

    def predict(self, points: np.ndarray, rows: np.ndarray) -> np.ndarray:
        result = np.empty(len(points), bool)
        for leaf, own in self.reached(points, rows):
            if not leaf.sides:
                result[own] = leaf.inside
        return result[rows]

    def reached(self, points: np.ndarray, rows: np.ndarray) -> list[tuple["Branch", np.ndarray]]:
        """Every branch, after its parent, with the events that come to it."""
        if not self.sides:
            return [(self, rows)]
        chosen = self.goes_in(points, rows)
        outer, inner = self.sides
        return [
            (self, rows),
            *outer.reached(points, rows.compress(~chosen)),
            *inner.reached(points, rows.compress(chosen)),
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
        if not branch.sides:
            branch.inside = bool(wanted[rows].mean() > 0.5) if len(rows) else branch.inside
            continue
        outer, inner = (side.predict(points, rows) for side in branch.sides)
        own, goal = rows[outer != inner], (inner == wanted[rows])[outer != inner]
        if len(goal) > 10:
            others = (
                Branch(False, *found) for found in zip(*_lines(points[own], goal, np.ones(len(own))), strict=True)
            )
            best = min(branch, *others, key=lambda option: np.count_nonzero(option.goes_in(points, own) != goal))
            branch.pair, branch.line = best.pair, best.line


def _polish(root: Branch, points: np.ndarray, wanted: np.ndarray) -> None:
    """Moves all lines together, which refitting one at a time cannot: gradient descent on the tree with soft splits."""
    splits = [(branch, rows) for branch, rows in root.reached(points, np.arange(len(points))) if branch.sides]
    # Each line is tuned in coordinates in which its own events are round, since channels are strongly correlated.
    frames = np.tile(np.eye(3), (len(splits), 1, 1))
    for frame, (branch, rows) in zip(frames, splits, strict=True):
        own = (points[rows] if len(rows) > 10 else points)[:, branch.pair]
        frame[:2, :2] = np.linalg.inv(np.linalg.cholesky(np.cov(own, rowvar=False) + 1e-7 * np.eye(2)))
        frame[:2, 2] = -frame[:2, :2] @ own.mean(axis=0)
    lines = np.array([np.linalg.solve(frame.T, branch.line) for frame, (branch, _) in zip(frames, splits, strict=True)])
    columns = np.array([(*branch.pair, points.shape[1]) for branch, _ in splits])
    table = np.vstack([points.T, np.ones(len(points))])
    place = {id(branch): index for index, (branch, _) in enumerate(splits)}
    mean, square = np.zeros_like(lines), np.zeros_like(lines)
    for step in range(_POLISH_STEPS):
        done, start = step / _POLISH_STEPS, step * _POLISH_EVENTS % max(len(points) - _POLISH_EVENTS, 1)
        lines /= np.linalg.norm(lines[:, :2], axis=1, keepdims=True) + 1e-9
        inputs = frames @ table[:, start : start + _POLISH_EVENTS][columns]
        turns = 0.5 + 0.5 * np.tanh((lines[:, None] @ inputs)[:, 0] * 3 * 6**done)
        values, effects = np.empty_like(turns), np.empty_like(turns)
        for index, (branch, _) in reversed(list(enumerate(splits))):
            outer, inner = (values[place[id(side)]] if side.sides else float(side.inside) for side in branch.sides)
            effects[index] = inner - outer
            values[index] = outer + turns[index] * effects[index]
        reach = np.ones_like(turns)
        for index, (branch, _) in enumerate(splits):
            for side, share in zip(branch.sides, (1 - turns[index], turns[index]), strict=True):
                if side.sides:
                    reach[place[id(side)]] = reach[index] * share
        pull = (values[0] - wanted[start : start + _POLISH_EVENTS]) * reach * effects * turns * (1 - turns)
        gradient = (inputs @ pull[..., None])[..., 0]
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        lines -= 0.03 * (1 - done) * mean / (np.sqrt(square / (1 - 0.99 ** (step + 1))) + 1e-9)
    for frame, line, (branch, _) in zip(frames, lines, splits, strict=True):
        branch.line = frame.T @ line


def _grow(root: Branch, points: np.ndarray, wanted: np.ndarray) -> bool:
    """Makes the best split among the worst leaves, unless the tree already agrees well enough."""
    leaves = [(leaf, rows) for leaf, rows in root.reached(points, np.arange(len(points))) if not leaf.sides]
    errors = [np.count_nonzero(wanted[rows] != leaf.inside) for leaf, rows in leaves]
    worst = [leaves[index] for index in np.argsort(errors)[::-1][:5] if 0 < errors[index] < len(leaves[index][1])]
    if not worst or (root.sides and sum(errors) <= (1 - _GOOD_ENOUGH) * len(points)):
        return False
    options = [(*_best_split(points[rows], wanted[rows]), leaf) for leaf, rows in worst]
    _, split, leaf = max(options, key=lambda option: option[0])
    vars(leaf).update(vars(split))
    return True


def _prune(root: Branch, points: np.ndarray, wanted: np.ndarray) -> None:
    """Puts one side of a split in its place, wherever that costs the fewest errors for each split saved."""

    def errors(branch: Branch, rows: np.ndarray) -> int:
        return int(np.count_nonzero(branch.predict(points, rows) != wanted[rows]))

    options = [
        ((errors(side, rows) - now) / (branch.splits - side.splits), branch, side)
        for branch, rows in root.reached(points, np.arange(len(points)))
        if branch.sides and (now := errors(branch, rows)) >= 0
        for side in branch.sides
        if branch.splits - side.splits <= min(3, root.splits - MOST_SPLITS)
    ]
    _, branch, side = min(options, key=lambda option: option[0])
    vars(branch).update(vars(side))


def fit_mimic(points: np.ndarray, wanted: np.ndarray) -> Branch:
    """Grows the tree past MOST_SPLITS and prunes it back, since early splits lose their use as later ones are made."""
    root, points = Branch(bool(wanted.mean() > 0.5)), np.asfortranarray(points)
    while root.splits < _OVERGROWN and _grow(root, points, wanted):
        if root.splits % 4 == 0:
            _polish(root, points, wanted)
        _refine(root, points, wanted)
    while root.splits > MOST_SPLITS:
        for _ in range(4):
            if root.splits > MOST_SPLITS:
                _prune(root, points, wanted)
        _refine(root, points, wanted)
        _polish(root, points, wanted)
    _refine(root, points, wanted)
    return root
