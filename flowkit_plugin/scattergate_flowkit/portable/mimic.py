"""Growing and pruning a small tree of lines until it copies a gate."""

from dataclasses import dataclass

import numpy as np

from scattergate_flowkit.portable.branches import (
    Branch,
    Events,
    Leaf,
    Split,
    error_count,
    grafted,
    majority_leaf,
    split_count,
    walk,
)
from scattergate_flowkit.portable.lines import impurity, purest_line
from scattergate_flowkit.portable.refit import refit_hard, refit_soft
from scattergate_flowkit.portable.settings import GROWTH, REFITTING


@dataclass(frozen=True, eq=False)
class _Graft:
    """A change to the tree. Of several, the one with the least `cost` is made first."""

    old: Branch
    new: Branch
    cost: float


def fit_mimic(points: np.ndarray, inside: np.ndarray) -> Branch:
    """A tree of at most `GROWTH.most_splits` splits that copies a gate.

    Args:
        points: [events, channels] in random order, on axes from 0 to 1.
        inside: Whether the gate holds each event.
    """
    events = Events(np.ascontiguousarray(points.T), inside)
    tree = _grown(events)
    while split_count(tree) > GROWTH.most_splits:
        tree = _refitted(_pruned(tree, events), events)
    sharpnesses = np.geomspace(*REFITTING.final_sharpness, REFITTING.final_passes)
    tree = refit_soft(tree, events, sharpnesses, REFITTING.final_pass_events)
    return refit_hard(tree, events)


def _refitted(tree: Branch, events: Events) -> Branch:
    sharpnesses = np.geomspace(*REFITTING.sharpness, REFITTING.soft_passes)
    return refit_soft(refit_hard(tree, events), events, sharpnesses, REFITTING.soft_pass_events)


def _grown(events: Events) -> Branch:
    tree: Branch = majority_leaf(events)
    while split_count(tree) < GROWTH.overgrown_splits:
        grafts = _new_splits(tree, events)
        if not grafts:
            break
        splits = split_count(tree)
        wanted = min(1 + int(splits * GROWTH.growth_per_round), GROWTH.overgrown_splits - splits)
        for graft in sorted(grafts, key=lambda graft: graft.cost)[:wanted]:
            tree = grafted(tree, graft.old, graft.new)
        tree = _refitted(tree, events)
        if error_count(tree, events) <= (1 - GROWTH.enough_agreement) * len(events):
            break
    return tree


def _new_splits(tree: Branch, events: Events) -> list[_Graft]:
    """The best split of each mixed leaf. Its cost is the change in impurity."""
    grafts = []
    for leaf, leaf_events in walk(tree, events):
        if isinstance(leaf, Split) or _impurity_of(leaf_events) == 0:
            continue
        line = purest_line(leaf_events)
        taken_in = line.takes_in(leaf_events.points)
        outer_events = leaf_events.where(~taken_in)
        inner_events = leaf_events.where(taken_in)
        split = Split(line, majority_leaf(outer_events), majority_leaf(inner_events))
        cost = _impurity_of(outer_events) + _impurity_of(inner_events) - _impurity_of(leaf_events)
        grafts.append(_Graft(leaf, split, cost))
    return grafts


def _impurity_of(events: Events) -> float:
    return float(impurity(int(np.count_nonzero(events.inside)), len(events)))


def _pruned(tree: Branch, events: Events) -> Branch:
    for _ in range(GROWTH.prunings_per_round):
        excess = split_count(tree) - GROWTH.most_splits
        if excess == 0:
            break
        grafts = _prunings(tree, events, min(excess, GROWTH.most_splits_per_pruning))
        cheapest = min(grafts, key=lambda graft: graft.cost)
        tree = grafted(tree, cheapest.old, cheapest.new)
    return tree


def _prunings(tree: Branch, events: Events, most_saved: int) -> list[_Graft]:
    """Each way to put one side of a split in its place. Its cost is the errors added for each split saved."""
    grafts = []
    for split, split_events in walk(tree, events):
        if isinstance(split, Leaf):
            continue
        for side in split.outer, split.inner:
            saved = split_count(split) - split_count(side)
            if saved <= most_saved:
                added_errors = error_count(side, split_events) - error_count(split, split_events)
                grafts.append(_Graft(split, side, added_errors / saved))
    return grafts
