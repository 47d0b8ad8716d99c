"""The samples that training is given, each once."""

from collections.abc import Sequence
from dataclasses import dataclass

from scattergate.errors import InputError, ScattergateError
from scattergate.files.entry import Entry
from scattergate.files.sample import Sample
from scattergate.training.notes import CopyLeftOut, TrainingNote


@dataclass(frozen=True)
class Opened:
    entry: Entry
    sample: Sample


def open_all(entries: Sequence[Entry]) -> list[Opened]:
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
        opened += [Opened(entry, sample) for sample in samples]
    if problems:
        raise InputError("\n".join(problems))
    return opened


def without_copies(opened: list[Opened], channels: list[str], notes: list[TrainingNote]) -> list[Opened]:
    """A copy of a file would be held out while its twin trains."""
    originals: dict[str, Opened] = {}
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
