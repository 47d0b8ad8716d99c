"""When training cannot start, all that is wrong with its inputs is said at once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from scattergate.errors import InputError
from scattergate.files.entry import Entry
from scattergate.files.folder import OutputFolder
from scattergate.files.inputs import read_inputs
from scattergate.files.output import PathLike
from scattergate.files.sample import Sample
from scattergate.files.sheet import SheetError
from scattergate.files.sheet_paths import is_file
from scattergate.labels.source import LabelSource
from scattergate.labels.stain import parse_dye
from scattergate.training.batches import check_same_settings
from scattergate.training.channels import choose_channels
from scattergate.training.controls import require_controls


@contextmanager
def with_all_problems(
    samples: Any, labels: LabelSource, channels: Sequence[str] | None, out: PathLike | None, force: bool
) -> Iterator[None]:
    """Adds the other problems to the first one that is raised. They are looked for only then, and so cost nothing."""
    try:
        yield
    except InputError as error:
        if isinstance(samples, Iterator):
            raise  # It cannot be read again.
        problems = _Problems(error)
        entries = error.entries if isinstance(error, SheetError) else problems.entries_of(samples)
        if entries:
            _check_samples(entries, labels, channels, problems)
        if out is not None:
            problems.attempt(partial(OutputFolder(out, force, []).check, []))
        if len(problems.lines) == len(error.template.split("\n")):
            raise
        raise InputError("\n".join(problems.lines)) from error


class _Problems:
    """Each check words its problem as it would alone, so that none is said twice."""

    def __init__(self, first: InputError) -> None:
        self.lines = dict.fromkeys(first.template.split("\n"))

    def attempt(self, check: Callable[[], Any]) -> Any:
        """What the check returns, or None if it fails."""
        try:
            return check()
        except InputError as error:
            self.lines |= dict.fromkeys(error.template.split("\n"))
            return None

    def entries_of(self, samples: Any) -> Sequence[Entry]:
        inputs = self.attempt(partial(read_inputs, samples, strict=True))
        return inputs.entries if inputs else ()


def _check_samples(
    entries: Sequence[Entry], labels: LabelSource, channels: Sequence[str] | None, problems: _Problems
) -> None:
    opened: list[tuple[Entry, Sample]] = []
    for entry in entries:
        # A sheet has already named its missing files.
        if isinstance(entry.source, Sample) or is_file(entry.source):
            named = entry if entry.name else replace(entry, name=entry.source.name)
            opened += [(entry, sample) for sample in problems.attempt(named.open) or []]
    if not opened:
        return
    if not labels.is_given:
        problems.attempt(partial(require_controls, entries))
    samples = [sample for _, sample in opened]
    chosen = problems.attempt(partial(choose_channels, samples, channels))
    if chosen and not labels.is_given and not any(entry.reference for entry in entries):
        problems.attempt(partial(check_same_settings, [(sample, samples[0]) for sample in samples], chosen))
    stained = [sample for entry, sample in opened if entry.stained]
    for dye in labels.dyes if stained else ():
        problems.attempt(partial(_check_dye, dye, stained))


def _check_dye(dye: str, stained: Sequence[Sample]) -> None:
    channel = parse_dye(dye).channel
    if all(sample.find(channel) is None for sample in stained):
        stained[0].column(channel)
