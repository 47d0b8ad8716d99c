"""A sample: events, channels and keywords, wherever they are kept."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from scattergate.errors import InputError, did_you_mean, listed
from scattergate.files.channels import find_channel, scatter_channels
from scattergate.files.dates import acquisition_date
from scattergate.files.keywords import is_marked_log
from scattergate.interface import Option

# Small enough for the processor's cache. Models run on the same blocks everywhere, so results agree to the last bit.
BLOCK = 16_384
# Stored models hold fingerprints, so this cannot change.
_FINGERPRINT_EVENTS = 256


class Sample(ABC):
    """Events in FlowKit's raw units. Keywords are in lower case and without `$`, as FlowIO gives them."""

    name: str
    channels: Sequence[str]
    labels: Sequence[str]
    keywords: Mapping[str, str]
    event_count: int

    @abstractmethod
    def read(self, columns: Sequence[int], start: int, stop: int, dtype: DTypeLike = np.float32) -> np.ndarray:
        """A run of events, a row each.

        Args:
            columns: The channels' positions.
            start: The first event.
            stop: The event after the last.
            dtype: That of the result.
        """

    def block_rows(self, size: int = BLOCK) -> Iterator[slice]:
        """The positions of all events, `size` at a time."""
        for start in range(0, self.event_count, size):
            yield slice(start, min(start + size, self.event_count))

    def blocks(
        self, columns: Sequence[int], dtype: DTypeLike = np.float32, size: int = BLOCK
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """All events a block at a time, each block after its positions.

        Args:
            columns: The channels' positions.
            dtype: That of the blocks.
            size: The events in a block.
        """
        for rows in self.block_rows(size):
            yield rows, self.read(columns, rows.start, rows.stop, dtype)

    def take(self, columns: Sequence[int], rows: np.ndarray) -> np.ndarray:
        """Some events, without holding the others.

        Args:
            columns: The channels' positions.
            rows: The events' positions, sorted.
        """
        events = np.empty((len(rows), len(columns)), np.float32)
        for span, block in self.blocks(columns):
            first, stop = np.searchsorted(rows, [span.start, span.stop])
            events[first:stop] = block[rows[first:stop] - span.start]
        return events

    def events(self, channels: Sequence[str]) -> np.ndarray:
        """All events, a row each.

        Args:
            channels: Names or labels, such as `["FSC-A", "SSC-A"]`.
        """
        return self.read([self.column(name) for name in channels], 0, self.event_count)

    def cells(self, column: int) -> list[str]:
        """The values at one channel position as text, for a column of labels."""
        values = self.read([column], 0, self.event_count)[:, 0]
        return [str(value) for value in values.tolist()]

    def find(self, channel: str) -> int | None:
        """The position of a channel by its name, its label or another vendor's name for it. None if it is absent."""
        return find_channel(channel, self.channels, self.labels, self.name)

    def column(self, channel: str) -> int:
        """As `find`, but raises InputError for a channel that is absent."""
        position = self.find(channel)
        if position is None:
            suggestion = did_you_mean(channel, [*self.channels, *filter(None, self.labels)])
            raise InputError(
                f"{self.name} has no channel {channel}.{suggestion} Use one of {listed(self.channels, 80)}."
            )
        return position

    def model_columns(self, channels: Sequence[str]) -> list[int]:
        """The positions of a model's channels. Raises InputError with all that are absent."""
        columns = []
        missing = []
        for name in channels:
            position = self.find(name)
            if position is None:
                missing.append(name)
            else:
                columns.append(position)
        if missing:
            raise InputError(
                f"{self.name} has no {listed(missing)}, which this model needs. "
                f"It has {listed(self.scatter or self.channels)}. "
                f"Record {listed(missing)}, or train with {Option.CHANNELS}."
            )
        return columns

    def fingerprint(self, channels: Sequence[str]) -> str:
        """Recognises the same events in a model's channels under another file name, or with a channel added."""
        columns = self.model_columns(channels)
        count = self.event_count
        first_events = self.read(columns, 0, min(_FINGERPRINT_EVENTS, count))
        last_events = self.read(columns, max(0, count - _FINGERPRINT_EVENTS), count)
        content = b"%d" % count + first_events.tobytes() + last_events.tobytes()
        return hashlib.sha256(content).hexdigest()[:16]

    @property
    def scatter(self) -> list[str]:
        """The names of the scatter channels."""
        return scatter_channels(self.channels, self.labels)

    @property
    def well(self) -> str:
        """The well that the instrument recorded, or ""."""
        well = self.keywords.get("wellid") or self.keywords.get("well id") or ""
        return well.strip()

    @property
    def date(self) -> str:
        """The day of acquisition, such as `14-FEB-2024`, or ""."""
        return acquisition_date(self.keywords)


def is_frame(source: Any) -> bool:
    """Whether this is a DataFrame. It is told by its methods, since the base install has no pandas to ask."""
    return hasattr(source, "itertuples")


def is_in_memory(source: Any) -> bool:
    """Whether this is a DataFrame or a `flowkit.Sample`."""
    return is_frame(source) or hasattr(source, "pnn_labels")


class MemorySample(Sample):
    """Events that the caller already holds.

    Args:
        source: A `flowkit.Sample`, or a DataFrame with a row an event.
        name: What messages call a DataFrame.
    """

    def __init__(self, source: Any, name: str = "The table of events") -> None:
        self._misread: set[int] = set()
        if is_frame(source):
            self._take_frame(source, name)
        else:
            self._take_flowkit_sample(source)

    def _take_frame(self, frame: Any, name: str) -> None:
        self.name = name
        self.channels = [_channel_name(column) for column in frame.columns]
        self.labels = []
        self.keywords = {}
        self.event_count = len(frame)
        self._columns = [column.to_numpy() for _, column in frame.items()]

    def _take_flowkit_sample(self, sample: Any) -> None:
        if not sample.is_preprocessed:
            raise InputError(f"{sample.id} was loaded with preprocess=False. Load it again without that option.")
        self.name = sample.id
        self.channels = sample.pnn_labels
        self.labels = sample.pns_labels
        self.keywords = sample.metadata
        self.event_count = sample.event_count
        self._columns = list(sample.get_events(source="raw").T)
        if self.keywords.get("datatype", "").strip().upper() in ("F", "D"):
            for index in range(len(self.channels)):
                if is_marked_log(self.keywords.get(f"p{index + 1}e", "")):
                    self._misread.add(index)

    def read(self, columns: Sequence[int], start: int, stop: int, dtype: DTypeLike = np.float32) -> np.ndarray:
        events = np.empty((stop - start, len(columns)), dtype)
        for place, index in enumerate(columns):
            if index in self._misread:
                raise InputError(
                    f"{self.name}: FlowKit has read {self.channels[index]} as log-amplified, but the file holds "
                    "floats, which are always linear. Give the file's path instead, or load its annotated copy."
                )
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
    heading = str(column)
    first_half = heading[: len(heading) // 2]
    if heading == f"{first_half} {first_half}":
        return first_half
    return heading
