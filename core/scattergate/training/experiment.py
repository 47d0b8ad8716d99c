"""Everything that training reads, checked and in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.errors import InputError, listed
from scattergate.files.entry import Entry
from scattergate.files.sample import Sample
from scattergate.interface import Option
from scattergate.labels.draws import InParent
from scattergate.labels.source import Labels, LabelSource
from scattergate.labels.tubes import Tube, draw_tube
from scattergate.model.card import StoredParent
from scattergate.model.limits import LIMITS
from scattergate.model.parent import AllEvents, Parent
from scattergate.model.settings import Settings
from scattergate.model.viability import Scope
from scattergate.progress import Progress, quiet
from scattergate.training.batches import align_batches
from scattergate.training.channels import choose_channels, scatter_left_out
from scattergate.training.empty_detectors import ceilings, check_empty, extra_channel_names
from scattergate.training.found_parent import found_parent
from scattergate.training.landscape import landscape_of
from scattergate.training.notes import (
    AlignedByOwnCells,
    BatchesAligned,
    ChannelsLeftOut,
    NoParentFound,
    SmallSamplesLeftOut,
    TrainingNote,
)
from scattergate.training.opened import Opened, open_all, without_copies
from scattergate.training.own_gains import factors_of_others, split_at_main_settings
from scattergate.training.tuning import FOUND


@dataclass(frozen=True)
class Experiment:
    """Tubes of batches that have a reference are already aligned. `settings` are those that they are aligned to.

    `ceilings` has an entry for each of `channels` that is an empty detector. `all_events` are some from inside
    and outside the parent.
    """

    tubes: list[Tube]
    channels: list[str]
    labels: Labels | None
    parent: StoredParent | None
    settings: list[Settings]
    scope: Scope
    notes: list[TrainingNote]
    ceilings: dict[str, float]
    all_events: np.ndarray

    @property
    def batch_count(self) -> int:
        return len({tube.entry.batch for tube in self.tubes})


@dataclass(frozen=True)
class _Reading:
    """How samples are to be read. `channels` ends with the `extra` ones. Without a `parent`, one is found."""

    channels: list[str]
    extra: list[str]
    parent: Parent | None
    source: LabelSource


def gather(
    entries: Sequence[Entry],
    wanted_channels: Sequence[str] | None,
    given_parent: Parent | None,
    source: LabelSource,
    progress: Progress,
    wanted_extra: Sequence[str] = (),
) -> Experiment:
    notes: list[TrainingNote] = []
    opened = open_all(entries)
    samples = [item.sample for item in opened]
    scatter_channels = choose_channels(samples, wanted_channels)
    left_out = scatter_left_out(samples, scatter_channels)
    if left_out and not wanted_channels:
        notes.append(ChannelsLeftOut(tuple(left_out)))
    extra = extra_channel_names(samples, wanted_extra)
    channels = scatter_channels + extra
    opened = without_copies(opened, channels, notes)
    reading = _Reading(channels, extra, given_parent, source)
    own_factors = _own_factors(opened, reading)
    if own_factors:
        notes.append(AlignedByOwnCells(tuple(sample.name for sample in own_factors)))
    experiment = _read(opened, reading, own_factors, notes, progress)
    if extra and experiment.labels:
        # A tube that was only found to lack the dye may have antibodies.
        said_unstained = [item.sample for item in opened if not item.entry.stained]
        unstained = [tube for tube in experiment.tubes if tube.sample in said_unstained]
        check_empty(experiment.tubes, unstained, channels, extra, experiment.labels.channels)
    return experiment


def _own_factors(opened: list[Opened], reading: _Reading) -> dict[Sample, np.ndarray]:
    """With labels and no references, the samples at other gains than most are aligned by their own cells."""
    if not reading.source.is_given or any(item.entry.reference for item in opened):
        return {}
    main, others = split_at_main_settings(opened, reading.channels)
    if not others:
        return {}
    landscape = landscape_of(_read(main, reading, {}, [], quiet).tubes, reading.channels)
    return factors_of_others(others, main[0].sample, landscape, reading.channels)


def _read(
    opened: list[Opened],
    reading: _Reading,
    own_factors: dict[Sample, np.ndarray],
    notes: list[TrainingNote],
    progress: Progress,
) -> Experiment:
    channels = reading.channels
    # A found parent lies where the aligned events do, so a first alignment is made without it.
    glance = align_batches(glances(opened, channels), channels, own_factors)
    all_events = np.concatenate([tube.events for tube in glance.tubes])
    parent = reading.parent or found_parent(all_events, channels)
    if reading.parent is None and isinstance(parent, AllEvents):
        notes.append(NoParentFound())

    in_parent = []
    for item in progress(opened, len(opened), "Reading"):
        factors = dict(zip(channels, glance.factors.get(item.sample, ()), strict=False))
        mask = parent.aligned(factors)(item.sample)
        in_parent.append((item.entry, InParent(item.sample, mask, item.entry.control == "live")))
    labels = None
    if reading.source.is_given:
        labels = reading.source.resolve([events for entry, events in in_parent if entry.stained], channels)
        _check_labels_are_no_input(labels, [name for name in channels if name not in reading.extra], opened[0].sample)
    tubes = [draw_tube(entry, events, parent, channels, labels, len(opened)) for entry, events in in_parent]

    batches = align_batches(_without_small_tubes(tubes, notes), channels, own_factors)
    if batches.references:
        notes.append(BatchesAligned(tuple(batches.references)))
    return Experiment(
        tubes=batches.tubes,
        channels=channels,
        labels=labels,
        parent=parent.stored([tube.sample for tube in batches.tubes]),
        settings=batches.settings,
        scope=batches.scope,
        notes=notes,
        ceilings=ceilings(batches.tubes, channels, reading.extra),
        all_events=all_events,
    )


def glances(opened: list[Opened], channels: list[str]) -> list[Tube]:
    """A few events of each sample, from inside and outside any parent."""
    tubes = []
    for item in opened:
        stride = item.sample.event_count // max(FOUND.events // len(opened), FOUND.least_per_sample) + 1
        mask = np.zeros(item.sample.event_count, bool)
        mask[::stride] = True
        tube = draw_tube(item.entry, InParent(item.sample, mask), AllEvents(), channels, None, len(opened))
        if len(tube.events):
            tubes.append(tube)
    if not tubes:
        raise _too_few_events([item.sample.name for item in opened])
    return tubes


def _too_few_events(names: Sequence[str]) -> InputError:
    return InputError(
        f"{listed(names)}: fewer than {LIMITS.fewest_events} usable events. Check the samples and the parent."
    )


def _check_labels_are_no_input(labels: Labels, channels: list[str], sample: Sample) -> None:
    label_columns = [sample.find(name) for name in labels.channels]
    leaked = [name for name in channels if sample.find(name) in label_columns]
    if leaked:
        raise InputError(
            f"{listed(leaked)} gives the labels, so it cannot be an input too. "
            f"Check {Option.CHANNELS} and {Option.DYE}."
        )


def _without_small_tubes(tubes: list[Tube], notes: list[TrainingNote]) -> list[Tube]:
    fewest = LIMITS.fewest_events
    small = [tube for tube in tubes if len(tube.events) < fewest]
    if not small:
        return tubes
    names = tuple(tube.name for tube in small)
    if len(small) == len(tubes) or any(tube.entry.reference for tube in small):
        raise _too_few_events(names)
    notes.append(SmallSamplesLeftOut(names, fewest))
    return [tube for tube in tubes if len(tube.events) >= fewest]
