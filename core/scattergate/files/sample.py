"""A sample: events, channels and keywords, wherever they are kept."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from scattergate.errors import InputError, listed
from scattergate.files.channels import find_channel, scatter_channels
from scattergate.files.dates import acquisition_date

# Small enough for the processor's cache. Models run on the same blocks everywhere, so results agree to the last bit.
BLOCK = 16_384


class Sample(ABC):
    """Events in FlowKit's raw units. Keywords are in lower case and without `$`, as FlowIO gives them."""

    name: str
    channels: Sequence[str]
    labels: Sequence[str]
    keywords: Mapping[str, str]
    event_count: int

    @abstractmethod
    def read(self, columns: Sequence[int], start: int, stop: int, dtype: DTypeLike = np.float32) -> np.ndarray:
        """Events `start` to `stop`, a column for each channel position."""

    def blocks(
        self, columns: Sequence[int], dtype: DTypeLike = np.float32, size: int = BLOCK
    ) -> Iterator[tuple[slice, np.ndarray]]:
        for start in range(0, self.event_count, size):
            stop = min(start + size, self.event_count)
            yield slice(start, stop), self.read(columns, start, stop, dtype)

    def take(self, columns: Sequence[int], rows: np.ndarray) -> np.ndarray:
        """The events at sorted positions, without holding the others."""
        parts = [
            block[rows[slice(*np.searchsorted(rows, [span.start, span.stop]))] - span.start]
            for span, block in self.blocks(columns)
        ]
        return np.concatenate([np.empty((0, len(columns)), np.float32), *parts])

    def events(self, channels: Sequence[str]) -> np.ndarray:
        """All events in the named channels."""
        return self.read([self.column(name) for name in channels], 0, self.event_count)

    def cells(self, column: int) -> list[str]:
        """One channel's values as text, for a column of labels."""
        return [str(value) for value in self.read([column], 0, self.event_count)[:, 0].tolist()]

    def find(self, channel: str) -> int | None:
        return find_channel(channel, self.channels, self.labels, self.name)

    def column(self, channel: str) -> int:
        found = self.find(channel)
        if found is None:
            raise InputError(f"{self.name} has no channel {channel}. Use one of {listed(self.channels, 80)}.")
        return found

    def model_columns(self, channels: Sequence[str]) -> list[int]:
        found = [self.find(name) for name in channels]
        if missing := listed(name for name, index in zip(channels, found, strict=True) if index is None):
            raise InputError(
                f"{self.name} has no {missing}, which this model needs. "
                f"It has {listed(self.scatter or self.channels)}. Record {missing}, or train with --channels."
            )
        return [index for index in found if index is not None]

    def fingerprint(self, channels: Sequence[str]) -> str:
        """Recognises the same events under another file name, or with a channel added."""
        columns, count = self.model_columns(channels), self.event_count
        ends = self.read(columns, 0, min(256, count)), self.read(columns, max(0, count - 256), count)
        return hashlib.sha256(b"%d" % count + ends[0].tobytes() + ends[1].tobytes()).hexdigest()[:16]

    @property
    def scatter(self) -> list[str]:
        return scatter_channels(self.channels, self.labels)

    @property
    def well(self) -> str:
        return (self.keywords.get("wellid") or self.keywords.get("well id") or "").strip()

    @property
    def date(self) -> str:
        return acquisition_date(self.keywords)


Parent = Callable[[Sample], np.ndarray]
"""From a sample to one boolean an event. It must be picklable to run in other processes."""


def parent_mask(parent: Parent | None, sample: Sample) -> np.ndarray:
    if parent is None:
        return np.ones(sample.event_count, bool)
    mask = np.asarray(parent(sample))
    if mask.dtype != bool or mask.shape != (sample.event_count,):
        raise TypeError(f"A parent must give one boolean an event. It gave {mask.dtype} of shape {mask.shape}.")
    return mask


def is_frame(source: Any) -> bool:
    """By its methods, since the base install has no pandas to ask."""
    return hasattr(source, "itertuples")


def is_in_memory(source: Any) -> bool:
    return is_frame(source) or hasattr(source, "pnn_labels")


class MemorySample(Sample):
    """A `flowkit.Sample` or a DataFrame of events."""

    def __init__(self, source: Any, name: str = "The table of events") -> None:
        self.labels, self.keywords = [], {}
        if not is_frame(source):
            if not source.is_preprocessed:
                raise InputError(f"{source.id} was loaded with preprocess=False. Load it again without that option.")
            self.name, self.channels, self.labels = source.id, source.pnn_labels, source.pns_labels
            self.keywords = source.metadata
            self._columns = list(source.get_events(source="raw").T)
            self.event_count = source.event_count
        else:
            self.name = name
            self.channels = [_channel_name(column) for column in source.columns]
            self._columns = [column.to_numpy() for _, column in source.items()]
            self.event_count = len(source)

    def read(self, columns: Sequence[int], start: int, stop: int, dtype: DTypeLike = np.float32) -> np.ndarray:
        events = np.empty((stop - start, len(columns)), dtype)
        for place, index in enumerate(columns):
            try:
                events[:, place] = self._columns[index][start:stop]
            except (TypeError, ValueError) as error:
                raise InputError(f"{self.name}: {self.channels[index]} must hold only numbers ({error}).") from error
        return events

    def cells(self, column: int) -> list[str]:
        return [str(value) for value in self._columns[column]]


def _channel_name(column: Any) -> str:
    """FlowKit's frames have ($PnN, $PnS) pairs as columns, or the two joined by a space."""
    if isinstance(column, tuple):
        return str(column[0])
    name = str(column)
    first, second = name[: len(name) // 2], name[len(name) // 2 + 1 :]
    return first if name == f"{first} {second}" and first == second else name
