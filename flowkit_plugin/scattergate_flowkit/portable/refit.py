"""Improving a tree one split at a time, from the leaves up, with the rest held still.

A split can change an event's answer only where its two sides disagree. Those are its deciding events, and each of
them wants the side that is right about it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from scattergate_flowkit.portable.branches import Branch, Events, Leaf, Line, Split, answers, majority_leaf
from scattergate_flowkit.portable.lines import truest_line
from scattergate_flowkit.portable.settings import REFITTING

# Heights that spread less than this differ by rounding errors alone.
_FLAT = 1e-9


@dataclass(frozen=True, eq=False)
class _SoftFit:
    """A refitted branch, and the share of each event that it had put inside the gate."""

    branch: Branch
    share_inside: np.ndarray


def refit_hard(branch: Branch, events: Events) -> Branch:
    """Fits each split afresh, on any channels, and keeps the new line where it makes fewer errors."""
    if len(events) == 0:
        return branch
    if isinstance(branch, Leaf):
        return majority_leaf(events)
    taken_in = branch.line.takes_in(events.points)
    outer = refit_hard(branch.outer, events.where(~taken_in))
    inner = refit_hard(branch.inner, events.where(taken_in))

    inner_is_right = answers(inner, events.points) == events.inside
    outer_is_right = answers(outer, events.points) == events.inside
    deciding = Events(events.points, inner_is_right).where(inner_is_right != outer_is_right)
    line = branch.line
    if len(deciding) > REFITTING.fewest_events:
        candidate = truest_line(deciding)
        if _misplaced(candidate, deciding) < _misplaced(line, deciding):
            line = candidate
    return Split(line, outer, inner)


def _misplaced(line: Line, events: Events) -> int:
    return int(np.count_nonzero(line.takes_in(events.points) != events.inside))


def refit_soft(tree: Branch, events: Events, sharpnesses: np.ndarray, events_per_pass: int) -> Branch:
    """Nudges every line while an event near one is shared between its sides.

    Hard refits stall where several lines would have to move together. Here each line feels its neighbours.

    Args:
        tree: Its shape, leaves and pairs of channels are kept.
        events: In random order. Each pass takes the next ones.
        sharpnesses: For each pass, the logits for each standard deviation from a line.
        events_per_pass: How many events a pass takes.
    """
    for number, sharpness in enumerate(sharpnesses):
        start = number * events_per_pass % len(events)
        batch = events.part(slice(start, start + events_per_pass))
        tree = _soft_pass(tree, batch, np.ones(len(batch)), sharpness).branch
    return tree


def _soft_pass(branch: Branch, events: Events, shares: np.ndarray, sharpness: float) -> _SoftFit:
    """`shares` is how much of each event comes to this branch."""
    if isinstance(branch, Leaf) or len(events) < REFITTING.fewest_events:
        return _SoftFit(branch, answers(branch, events.points).astype(float))
    line = _sharpened(branch.line, events, shares, sharpness)
    taken_in = expit(line.heights(events.points))
    outer = _soft_side(branch.outer, events, shares * (1 - taken_in), sharpness)
    inner = _soft_side(branch.inner, events, shares * taken_in, sharpness)

    disagreement = inner.share_inside - outer.share_inside
    nearness = taken_in * (1 - taken_in)
    inner_is_better = (disagreement > 0) == events.inside
    deciding_weights = shares * nearness * np.abs(disagreement)
    line = _nudged(line, Events(events.points, inner_is_better), deciding_weights, shares)
    return _SoftFit(Split(line, outer.branch, inner.branch), outer.share_inside + taken_in * disagreement)


def _soft_side(side: Branch, events: Events, shares: np.ndarray, sharpness: float) -> _SoftFit:
    if isinstance(side, Leaf):
        return _SoftFit(side, np.full(len(events), float(side.inside)))
    sent = shares > REFITTING.least_share
    fit = _soft_pass(side, events.where(sent), shares[sent], sharpness)
    # The others count for too little here for their answer to matter.
    share_inside = np.full(len(events), 0.5)
    share_inside[sent] = fit.share_inside
    return _SoftFit(fit.branch, share_inside)


def _sharpened(line: Line, events: Events, shares: np.ndarray, sharpness: float) -> Line:
    """The same line, scaled so that its events' heights have `sharpness` as their standard deviation."""
    heights = line.heights(events.points)
    mean = shares @ heights / shares.sum()
    deviation = np.sqrt(shares @ (heights - mean) ** 2 / shares.sum())
    if deviation < _FLAT:
        return line
    scale = sharpness / deviation
    return Line(line.pair, line.weights * scale, line.offset * scale)


def _nudged(line: Line, wishes: Events, deciding_weights: np.ndarray, shares: np.ndarray) -> Line:
    """A weighted least-squares fit of the change in height: deciding events ask for `pull`, and all events for none."""
    x, y = line.pair
    design = np.vstack([wishes.points[x], wishes.points[y], np.ones(len(wishes))])
    asked = np.where(wishes.inside, REFITTING.pull, -REFITTING.pull)
    weights = deciding_weights + REFITTING.inertia * shares / shares.sum()
    change = np.linalg.lstsq((design * weights) @ design.T, design @ (deciding_weights * asked))[0]
    return Line(line.pair, line.weights + change[:2], line.offset + change[2])
