"""Everything that training reads, checked and in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.errors import InputError, ScattergateError, listed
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
from scattergate.progress import Progress
from scattergate.training.batches import align_batches
from scattergate.training.channels import choose_channels, scatter_left_out
from scattergate.training.empty_detectors import ceilings, check_empty, extra_channel_names
from scattergate.training.found_parent import found_parent
from scattergate.training.notes import BatchesAligned, ChannelsLeftOut, CopyLeftOut, SmallSamplesLeftOut, TrainingNote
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
class _Opened:
    entry: Entry
    sample: Sample


def gather(
    entries: Sequence[Entry],
    wanted_channels: Sequence[str] | None,
    given_parent: Parent | None,
    source: LabelSource,
    progress: Progress,
    wanted_extra: Sequence[str] = (),
) -> Experiment:
    notes: list[TrainingNote] = []
    opened = _open_all(entries)
    samples = [item.sample for item in opened]
    scatter_channels = choose_channels(samples, wanted_channels)
    left_out = scatter_left_out(samples, scatter_channels)
    if left_out and not wanted_channels:
        notes.append(ChannelsLeftOut(tuple(left_out)))
    extra = extra_channel_names(samples, wanted_extra)
    channels = scatter_channels + extra
    opened = _without_copies(opened, channels, notes)

    glance = align_batches(_glances(opened, channels), channels)
    all_events = np.concatenate([tube.events for tube in glance.tubes])
    parent = given_parent or found_parent(all_events, channels)

    in_parent = []
    for item in progress(opened, len(opened), "Reading"):
        factors = glance.factors.get(item.entry.batch)
        own_parent = parent if factors is None else parent.aligned(dict(zip(channels, factors.tolist(), strict=True)))
        in_parent.append((item.entry, InParent(item.sample, own_parent(item.sample), item.entry.control == "live")))
    labels = None
    if source.is_given:
        labels = source.resolve([events for entry, events in in_parent if entry.stained], channels)
        _check_labels_are_no_input(labels, scatter_channels, samples[0])
    tubes = [draw_tube(entry, events, parent, channels, labels, len(opened)) for entry, events in in_parent]

    batches = align_batches(_without_small_tubes(tubes, notes), channels)
    if batches.references:
        notes.append(BatchesAligned(tuple(batches.references)))
    if extra and labels:
        # A tube that was only found to lack the dye may have antibodies.
        unstained = [item.sample for item in opened if not item.entry.stained]
        check_empty(
            batches.tubes,
            [tube for tube in batches.tubes if tube.sample in unstained],
            channels,
            extra,
            labels.channels,
        )
    stored_parent = parent.stored([tube.sample for tube in batches.tubes])
    return Experiment(
        batches.tubes,
        channels,
        labels,
        stored_parent,
        batches.settings,
        batches.scope,
        notes,
        ceilings(batches.tubes, channels, extra),
        all_events,
    )


def _glances(opened: list[_Opened], channels: list[str]) -> list[Tube]:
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


def _open_all(entries: Sequence[Entry]) -> list[_Opened]:
    opened = []
    problems = []
    for entry in entries:
        # A row with a control or a count speaks of one sample, not of a whole plate file.
        means_one_sample = entry.control or entry.cfu is not None or entry.reference
        try:
            samples = [entry.open_one()] if means_one_sample else entry.open()
        except ScattergateError as error:
            problems.append(error.template)
            continue
        opened += [_Opened(entry, sample) for sample in samples]
    if problems:
        raise InputError("\n".join(problems))
    return opened


def _without_copies(opened: list[_Opened], channels: list[str], notes: list[TrainingNote]) -> list[_Opened]:
    """A copy of a file would be held out while its twin trains."""
    originals: dict[str, _Opened] = {}
    for item in opened:
        # Empty samples are not copies of each other, and get a note of their own.
        key = item.sample.fingerprint(channels) if item.sample.event_count else item.sample.name
        original = originals.setdefault(key, item)
        if original is item:
            continue
        if {original.entry.control, item.entry.control} == {"live", "dead"}:
            raise InputError(
                f"The controls {original.sample.name} and {item.sample.name} hold the same events, so live and dead "
                "cannot be told apart. One is a copy of the other: check the files."
            )
        notes.append(CopyLeftOut(item.sample.name, original.sample.name))
    return list(originals.values())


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
