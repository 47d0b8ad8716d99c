"""A gate from weak labels alone: the two stages, with the live peak and the cells beside it as controls."""

from dataclasses import replace

import numpy as np

from scattergate.errors import InputError
from scattergate.files.channels import plot_pair
from scattergate.files.entry import Entry
from scattergate.files.output import percent
from scattergate.interface import Option
from scattergate.labels.live_peak import LivePeak, find_live_peak, has_dead_beside, weak_labels
from scattergate.labels.tubes import Tube
from scattergate.model.card import TWO_CLASSES, Method
from scattergate.model.drift import kinds_of
from scattergate.model.validation import Validation
from scattergate.training.experiment import Experiment
from scattergate.training.fitted import Fitted, HeldOutFigures
from scattergate.training.notes import OnlyAProposal
from scattergate.training.tuning import TWO_STAGE
from scattergate.training.two_stage import fit_two_stage

_ADVICE = f"A proposal is only for animal cells of which most live. Stain one tube, and train with {Option.DYE}."


def proposal(experiment: Experiment, threshold: float, seed: int) -> tuple[Experiment, Fitted]:
    """The experiment with the gate's own calls as its labels, and the gate. Raises `InputError` if there is none."""
    most = max(TWO_STAGE.pool_events // len(experiment.tubes), TWO_STAGE.least_pool_events)
    events = np.concatenate([tube.events[:most] for tube in experiment.tubes])
    labels = weak_labels(events, _live_peaks(events, experiment.channels))

    first = experiment.tubes[0]
    stand_ins = [_stand_in(first, "live", events[labels == 0]), _stand_in(first, "dead", events[labels == 1])]
    network = fit_two_stage([*stand_ins, _stand_in(first, "", events)], experiment.channels, seed).network

    tubes = []
    figures = []
    for tube in experiment.tubes:
        is_live = network.predict_proba(tube.events)[:, 0] >= threshold
        tubes.append(replace(tube, labels=(~is_live).astype(np.int8)))
        figures.append(HeldOutFigures(tube, live_percent=percent(is_live.mean())))
    validation = Validation(samples=len(tubes), batches=experiment.batch_count)
    fitted = Fitted(Method.PROPOSAL, network, list(TWO_CLASSES), threshold, OnlyAProposal(), validation, figures)
    return replace(experiment, tubes=tubes), fitted


def _live_peaks(events: np.ndarray, channels: list[str]) -> dict[tuple[int, int], LivePeak]:
    """Clumps of dead cells have the forward area of a live cell, but not its height. So both are looked at."""
    forward, side = plot_pair(channels)
    peaks = {(forward, side): _main_peak(events[:, [forward, side]])}
    kinds = kinds_of(channels)
    for column, kind in enumerate(kinds):
        if column != forward and kind.detector == kinds[forward].detector and kind.measure != "W":
            peak = find_live_peak(events[:, [column, side]])
            if peak:
                peaks[column, side] = peak
    return peaks


def _main_peak(scatter: np.ndarray) -> LivePeak:
    peak = find_live_peak(scatter)
    if peak is None:
        raise InputError(
            "These cells form no clear live peak on forward and side scatter, or there are too few of them, so no gate "
            f"can be proposed. {_ADVICE}"
        )
    if not has_dead_beside(peak, scatter):
        raise InputError(
            "These cells form one peak, with no dead population beside it at lower forward scatter. They may all be "
            f"live or all dead, so no gate can be proposed. {_ADVICE}"
        )
    return peak


def _stand_in(tube: Tube, control: str, events: np.ndarray) -> Tube:
    """The stages read only a tube's events and its row of the sheet."""
    return replace(tube, entry=Entry(tube.name, tube.sample, control=control), events=events)
