"""inspect: what a file's samples hold."""

from dataclasses import dataclass
from pathlib import Path

from scattergate.files.entry import Entry
from scattergate.files.sample import Sample
from scattergate.files.sources import expanded
from scattergate.model.settings import Settings


@dataclass(frozen=True)
class SampleFacts:
    name: str
    events: int
    scatter_channels: list[str]
    channels: list[str]
    date: str
    well: str
    settings: Settings


def inspect_samples(path: Path) -> list[SampleFacts]:
    """One for an ordinary file, and one a well for a plate file. The path may be a pattern."""
    facts = []
    for sample in _samples(path):
        facts.append(
            SampleFacts(
                name=sample.name,
                events=sample.event_count,
                scatter_channels=sample.scatter,
                channels=list(sample.channels),
                date=sample.date,
                well=sample.well,
                settings=Settings.of(sample, sample.scatter),
            )
        )
    return facts


def _samples(path: Path) -> list[Sample]:
    samples = []
    for file in expanded(path):
        samples += Entry(str(file), file, scale_values=True).open()
    return samples
