"""Everything that training reads, checked and in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from scattergate.errors import InputError, ScattergateError, listed
from scattergate.files.channels import scatter, without_log_copies
from scattergate.files.entry import Entry
from scattergate.files.inputs import read_inputs
from scattergate.files.sample import Parent, Sample, parent_mask
from scattergate.labels.source import Labels, LabelSource
from scattergate.labels.tubes import Tube, draw
from scattergate.model.alignment import FEWEST_EVENTS, medians
from scattergate.model.card import StoredParent
from scattergate.model.settings import Settings
from scattergate.model.viability import ANY_DAY, SAME_RUN, WITH_REFERENCE
from scattergate.progress import Progress
from scattergate.report.wording.inputs import input_note
from scattergate.workflows.batch import references


@dataclass(frozen=True)
class Experiment:
    """Tubes of batches that have a reference are already aligned. `settings` are those that they are aligned to."""

    tubes: list[Tube]
    channels: list[str]
    labels: Labels | None
    parent: StoredParent | None
    settings: list[Settings]
    scope: str
    notes: list[str]
    paths: tuple[Path, ...]

    @property
    def batches(self) -> list[str]:
        return list(dict.fromkeys(tube.entry.batch for tube in self.tubes))


def gather(
    sources: Any, channels: Sequence[str] | None, parent: Parent | None, source: LabelSource, progress: Progress
) -> Experiment:
    inputs = read_inputs(sources, strict=True)
    notes = list(map(input_note, inputs.notes))
    opened = _open_all(list(inputs.entries))
    names = _choose_channels([sample for _, sample in opened], channels, notes)
    opened = _without_copies(opened, names, notes)
    masks = [parent_mask(parent, sample) for _, sample in progress(opened, len(opened), "Reading")]
    pairs = list(zip(opened, masks, strict=True))
    labels = source.resolve([(s, mask) for (entry, s), mask in pairs if entry.stained]) if source else None
    first = opened[0][1]
    if labels and (leaked := [name for name in names if first.find(name) in map(first.find, labels.channels)]):
        raise InputError(
            f"{listed(leaked)} gives the labels, so it cannot be an input too. Check --channels and --dye."
        )

    tubes = [draw(entry, sample, mask, names, labels, len(opened)) for (entry, sample), mask in pairs]
    if small := [tube.name for tube in tubes if len(tube.events) < FEWEST_EVENTS]:
        message = f"{listed(small)}: fewer than {FEWEST_EVENTS} usable events{' in the parent' * bool(parent)}"
        tubes = [tube for tube in tubes if len(tube.events) >= FEWEST_EVENTS]
        if not tubes or any(entry.reference and sample.name in small for entry, sample in opened):
            raise InputError(f"{message}. Check the samples and the parent.")
        notes.append(f"{message}, so left out of training.")
    tubes, settings, scope = _aligned(tubes, names, notes)
    return Experiment(tubes, names, labels, _stored(parent, tubes), settings, scope, notes, inputs.paths)


def _open_all(entries: list[Entry]) -> list[tuple[Entry, Sample]]:
    opened, problems = [], []
    for entry in entries:
        try:
            # A row with a control or a count speaks of one sample, not of a whole plate file.
            samples = [entry.open_one()] if entry.control or entry.cfu is not None or entry.reference else entry.open()
            opened += [(entry, sample) for sample in samples]
        except ScattergateError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return opened


def _choose_channels(samples: list[Sample], wanted: Sequence[str] | None, notes: list[str]) -> list[str]:
    first = samples[0]
    if wanted:
        names = list(dict.fromkeys(first.channels[first.column(name)] for name in wanted))
        # Names that we cannot place are taken on trust only from an instrument whose scatter we cannot find.
        if len(first.scatter) >= 2 and (others := [name for name in names if name not in first.scatter]):
            raise InputError(
                f"{listed(others)} is not scatter, which is all a gate may read. Choose from {listed(first.scatter)}."
            )
        for sample in samples:
            if missing := [name for name in names if sample.find(name) is None]:
                raise InputError(f"{sample.name} has no {listed(missing)}. Leave that out of --channels.")
    else:
        names = without_log_copies([n for n in first.scatter if all(s.find(n) is not None for s in samples)])
        kinds = {scatter(name) for name in names}
        anywhere = dict.fromkeys(name for sample in samples for name in without_log_copies(sample.scatter))
        if partial := [name for name in anywhere if name not in names and scatter(name) not in kinds]:
            notes.append(f"Not every sample has {listed(partial)}, so the model does without.")
    if len(names) < 2:
        poorest = min(samples, key=lambda sample: len(sample.scatter))
        raise InputError(
            f"Training needs two scatter channels that all samples have, and found {listed(names) or 'none'}. "
            f"{poorest.name} has {listed(poorest.channels, 40)}. Which are scatter? Name them with --channels."
        )
    return names


def _without_copies(
    opened: list[tuple[Entry, Sample]], channels: list[str], notes: list[str]
) -> list[tuple[Entry, Sample]]:
    """A copy of a file would be held out while its twin trains."""
    seen: dict[str, tuple[Entry, Sample]] = {}
    for entry, sample in opened:
        before, twin = seen.setdefault(
            sample.fingerprint(channels) if sample.event_count else sample.name, (entry, sample)
        )
        if twin is not sample:
            if {before.control, entry.control} == {"live", "dead"}:
                raise InputError(
                    f"The controls {twin.name} and {sample.name} hold the same events, so live and dead cannot be "
                    "told apart. One is a copy of the other: check the files."
                )
            notes.append(f"{sample.name} holds the same events as {twin.name}, and is left out.")
    return list(seen.values())


def _aligned(tubes: list[Tube], channels: list[str], notes: list[str]) -> tuple[list[Tube], list[Settings], str]:
    marked = {batch: tubes[at] for batch, at in references([tube.entry for tube in tubes]).items()}
    plain = [tube for tube in tubes if tube.entry.batch not in marked]
    for tube in tubes:
        anchor = marked.get(tube.entry.batch) or plain[0]
        own, usual = (Settings.of(one.sample, channels) for one in (tube, anchor))
        if grave := own.differences(usual, f"in {anchor.name}")[0]:
            raise InputError(
                f"{tube.name}: {'; '.join(grave)}. Train on one set of settings, or give each batch its own settings "
                'and mark its untreated tube with "yes" under reference.'
            )
    anchors = [tube for tube in plain if tube.entry.control == "live"] if plain else list(marked.values())[:1]
    if marked:
        if not anchors:
            raise InputError("Some batches have a reference, and the others no live control. Mark one in every batch.")
        target = np.mean([medians(tube.events) for tube in anchors], axis=0)
        factors = {batch: (target / medians(tube.events)).astype(np.float32) for batch, tube in marked.items()}
        tubes = [replace(t, events=t.events * factors[t.entry.batch]) if t.entry.batch in marked else t for t in tubes]
        notes.append(f"Batches were aligned by their references: {listed(tube.name for tube in marked.values())}.")
    settings = {repr(found): found for tube in plain or anchors if (found := Settings.of(tube.sample, channels))}
    dates = {tube.sample.date for tube in tubes}
    one_run = len({tube.entry.batch for tube in tubes}) == 1 or (len(dates) == 1 and "" not in dates)
    return tubes, list(settings.values()), SAME_RUN if one_run else ANY_DAY if plain else WITH_REFERENCE


def _stored(parent: Parent | None, tubes: list[Tube]) -> StoredParent | None:
    if parent is None:
        return None
    if hasattr(parent, "stored"):
        return parent.stored([tube.sample for tube in tubes])
    return StoredParent([getattr(parent, "__name__", type(parent).__name__)], "")
