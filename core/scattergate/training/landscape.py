"""Recording where labelled cells lie, by which a later run finds its own gains."""

from collections.abc import Sequence

import msgspec
import numpy as np

from scattergate.files.channels import plot_pair
from scattergate.labels.tubes import Tube
from scattergate.model.landscape import BINS, Landscape, histogram, on_scale_logs
from scattergate.model.own_gains import OWN_GAINS
from scattergate.model.spacing import spread_over
from scattergate.training.tuning import LANDSCAPE


def landscape_of(tubes: Sequence[Tube], channels: list[str]) -> Landscape | None:
    """None unless both classes have events on scale."""
    labelled = [tube for tube in tubes if tube.stain_percent is not None]
    if not labelled:
        return None
    # Every tube weighs the same, as far as its events go.
    most = max(LANDSCAPE.events // len(labelled), LANDSCAPE.least_per_tube)
    live = np.concatenate([tube.events[:most][tube.labels[:most] == 0] for tube in labelled])
    dead = np.concatenate([tube.events[:most][tube.labels[:most] > 0] for tube in labelled])
    outside = np.concatenate([_outside_in_proportion(tube, most) for tube in labelled])
    pair = plot_pair(channels)
    logs = [on_scale_logs(events[:, pair]) for events in (live, dead, outside)]
    if min(len(logs[0]), len(logs[1])) < LANDSCAPE.fewest_in_class:
        return None

    low, high = np.percentile(np.concatenate(logs[:2]), LANDSCAPE.percentiles, axis=0)
    step = np.clip((high - low + 2 * LANDSCAPE.margin) / BINS, *LANDSCAPE.steps).round(4)
    start = ((low + high - BINS * step) / 2).round(4)
    counts = np.array([histogram(class_logs, start, step) for class_logs in logs]).astype(int)
    all_logs = [np.log(np.maximum(events, 1e-30), dtype=float) for events in (live, dead)]
    log_medians = np.array([np.median(values, axis=0) for values in all_logs])
    log_ratios = np.array([np.median(values - values[:, [pair[1]]], axis=0) for values in all_logs])
    landscape = Landscape(pair, start, step, counts, log_medians.round(4), log_ratios.round(4), largest_gap=1.0)
    return msgspec.structs.replace(landscape, largest_gap=_largest_gap(landscape, labelled, channels))


def _largest_gap(landscape: Landscape, tubes: Sequence[Tube], channels: list[str]) -> float:
    """Cells that change from day to day in training may do so later too."""
    gaps = []
    for tube in spread_over(tubes, LANDSCAPE.tubes_tried):
        events = np.concatenate([tube.events[: OWN_GAINS.events], _outside_in_proportion(tube, OWN_GAINS.events)])
        gaps.append(landscape.place(events, channels, np.full(2, OWN_GAINS.widest_spread)).gap)
    return round(float(np.clip(LANDSCAPE.gap_multiple * max(gaps), *LANDSCAPE.gaps)), 3)


def _outside_in_proportion(tube: Tube, most_inside: int) -> np.ndarray:
    """As many as go with that many events of the parent."""
    share_taken = min(most_inside, len(tube.events)) / tube.parent_events
    count = round(share_taken * (tube.sample.event_count - tube.parent_events)) if len(tube.outside) else 0
    return tube.outside[np.arange(count) % max(len(tube.outside), 1)]
