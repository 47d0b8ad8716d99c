"""Recording the training scatter, against which every later sample is checked."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scattergate.labels.source import UNLABELLED
from scattergate.labels.tubes import Tube
from scattergate.model.alignment import FEWEST_EVENTS, medians
from scattergate.model.card import MAX_POPULATIONS
from scattergate.model.distribution import Distribution
from scattergate.model.mixtures import shares_below

_QUANTILES = np.linspace(0.025, 0.975, 20)
_EVENTS = 20_000
# An ordinary new day differs by up to a fifth of its events. Batches that differ more in training raise the limit.
_LIMITS = (0.25, 0.35)
_MOST_TARGETS = 24


def training_distribution(tubes: Sequence[Tube]) -> Distribution:
    # A labelled tube counts as its classes, so that any mixture of them is familiar.
    populations = [
        (tube, label, events)
        for tube in tubes
        for label in (None, *np.setdiff1d(tube.labels, [UNLABELLED]))
        if len(events := (tube.events if label is None else tube.events[tube.labels == label])[:_EVENTS])
        >= FEWEST_EVENTS
    ]
    populations = populations[:: len(populations) // MAX_POPULATIONS + 1]
    pooled = np.concatenate([events[:: len(events) // 1000 + 1] for _, _, events in populations])
    levels = np.quantile(pooled, _QUANTILES, axis=0, method="nearest").T.astype(float)
    shares = np.array([shares_below(events, levels) for _, _, events in populations]).round(3)

    untreated = [tube for tube in tubes if tube.entry.reference] or [t for t in tubes if t.entry.control == "live"]
    if untreated:
        targets = np.mean([medians(tube.events[:_EVENTS]) for tube in untreated], axis=0)[None]
    else:
        # With no tube known to be untreated, a reference takes whichever sample or live class it resembles most.
        candidates = [events for _, label, events in populations if not label]
        targets = np.array([medians(events) for events in candidates[:: len(candidates) // _MOST_TARGETS + 1]])
    parent_share = min(tube.parent_events / tube.sample.event_count for tube in tubes)
    known = Distribution(levels, shares, _LIMITS[0], targets.astype(float), round(parent_share, 4))

    batches = np.array([tube.entry.batch for tube, _, _ in populations])
    between = [
        replace(known, shares=shares[others]).distance(events)
        for tube, label, events in populations
        if label is None and (others := batches != tube.entry.batch).any()
    ]
    return replace(known, limit=round(float(np.clip(1.5 * max(between, default=0), *_LIMITS)), 3))
