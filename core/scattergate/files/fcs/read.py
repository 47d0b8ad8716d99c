"""The FCS reader: FlowIO interprets the channels, and numpy views the data a block at a time."""

import io
import mmap
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from scattergate.errors import InputError
from scattergate.files.fcs.layout import read_layout
from scattergate.files.fcs.offsets import DATA_SET_START, Room, count_events, locate_events
from scattergate.files.fcs.scales import read_scales
from scattergate.files.fcs.text import HEADER_SIZE, FcsError, Header, Span, Text, span_in
from scattergate.files.keywords import number_in
from scattergate.files.sample import Sample

MAX_DATA_SETS = 2_000
MAX_TEXT_BYTES = 20_000_000
_ADVICE = "Copy it again, or export it again from the instrument as FCS 3.1."


class FcsSample(Sample):
    """One data set of an FCS file. Its events stay on disk until they are read.

    Args:
        path: The file.
        name: What messages call it.
        file: The same file, open.
        base: Where the data set starts in it.

    Attributes:
        part: What tells this data set from the others of its file: a well, or else a position. "" if it is alone.
    """

    def __init__(self, path: Path, name: str, file: BinaryIO, base: int) -> None:
        self.path = path
        self.name = name
        self.base = base
        self.part = ""
        self.file_size = file.seek(0, io.SEEK_END)
        self.header = self._read_header(file)
        self.text = self._read_text(file)
        self.keywords = self.text.keywords()

        stated = [self.header.data, span_in(self.keywords, "data")]
        self.layout = read_layout(self.keywords, stated)
        self.event_count = count_events(self.keywords.get("tot", ""), stated, self.layout.event_size)
        room = Room(file, base, self.file_size - base, self.header.text, list(self._other_spans().values()))
        self._events = locate_events(room, stated, self.event_count, self.layout.event_size)

        self.scales = read_scales(self.keywords, self.layout)
        self.channels = [scale.name for scale in self.scales]
        self.labels = [scale.label for scale in self.scales]

    def _read_header(self, file: BinaryIO) -> Header:
        file.seek(self.base)
        segment = file.read(HEADER_SIZE)
        if not self.file_size:
            raise FcsError("is empty")
        if len(segment) < HEADER_SIZE and (self.base or b"FCS".startswith(segment[:3])):
            raise FcsError("is cut short before its header ends")
        if not re.match(rb"FCS[23]\.\d", segment):
            raise FcsError("is not an FCS 2 or FCS 3 file")
        return Header.parse(segment)

    def _read_text(self, file: BinaryIO) -> Text:
        span = self.header.text
        if not 0 < span.first < span.last or span.size > MAX_TEXT_BYTES:
            raise FcsError(f"has keywords at impossible offsets, or more than {MAX_TEXT_BYTES:,} bytes of them")
        if self.base + span.end > self.file_size:
            raise FcsError("is cut short inside its keywords")
        file.seek(self.base + span.first)
        return Text.parse(file.read(span.size))

    def _other_spans(self) -> dict[str, Span]:
        """Supplemental TEXT and ANALYSIS, where the data set has them."""
        analysis = span_in(self.keywords, "analysis")
        if not analysis.first:
            analysis = self.header.analysis
        spans = {}
        for name, span in (("STEXT", span_in(self.keywords, "stext")), ("ANALYSIS", analysis)):
            last = min(span.last, self.file_size - self.base - 1)
            if 0 < span.first < last and span.first != self.header.text.first:
                spans[name] = Span(span.first, last)
        return spans

    @property
    def end(self) -> int:
        """The position in the file after this data set's keywords and events."""
        return self.base + max(self.header.text.last, self._events.end)

    def set_part(self, part: str) -> None:
        """Names the sample as one of several in its file."""
        self.part = part
        self.name = f"{self.name}#{part}"

    def stored_bytes(self, start: int, stop: int) -> np.ndarray:
        """Events `start` to `stop` as the file holds them, a row of bytes each."""
        event_size = self.layout.event_size
        block = np.empty((stop - start, event_size), np.uint8)
        with _opened(self.path, self.name) as file:
            file.seek(self.base + self._events.first + start * event_size)
            bytes_read = file.readinto(block.reshape(-1).data)
        if bytes_read != block.size:
            raise InputError(f"{self.name} changed while it was being read. Try again once it is complete.")
        return block

    def read(self, columns: Sequence[int], start: int, stop: int, dtype: DTypeLike = np.float32) -> np.ndarray:
        return self.decode(self.stored_bytes(start, stop), columns, dtype)

    def decode(self, block: np.ndarray, columns: Sequence[int], dtype: DTypeLike = np.float32) -> np.ndarray:
        """Stored events in raw units.

        Args:
            block: From `stored_bytes`.
            columns: The channels' positions.
            dtype: That of the result.
        """
        events = np.empty((len(block), len(columns)), dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            for place, index in enumerate(columns):
                events[:, place] = self.scales[index].raw_units(self.linear_values(block, index))
        return events

    def linear_values(self, block: np.ndarray, index: int) -> np.ndarray:
        """One channel of stored events, after $PnE and before $PnG.

        Args:
            block: From `stored_bytes`.
            index: The channel's position.
        """
        scale = self.scales[index]
        if scale.fault:
            raise InputError(
                f"{self.name}: the scale of {scale.name} is unknown, as the keyword {scale.fault} is damaged. {_ADVICE}"
            )
        return scale.linear(self.layout.values(block, index), self.layout.columns[index])

    def other_segments(self) -> dict[str, bytes]:
        """Supplemental TEXT and ANALYSIS, which a copy must keep. One that TEXT names without having it is empty."""
        spans = self._other_spans()
        segments: dict[str, bytes] = {}
        with _opened(self.path, self.name) as file:
            for name in ("STEXT", "ANALYSIS"):
                if name in spans:
                    file.seek(self.base + spans[name].first)
                    segments[name] = file.read(spans[name].size)
                elif f"begin{name.lower()}" in self.keywords:
                    segments[name] = b""
        return segments


@contextmanager
def _opened(path: Path, name: str) -> Iterator[io.BufferedReader]:
    """Whatever goes wrong is told under the file's short name."""
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error
    except FcsError as fault:
        raise InputError(f"{name} {fault}. {_ADVICE}") from None
    except KeyError as error:
        raise InputError(f"{name} lacks the keyword ${error.args[0].upper()}. {_ADVICE}") from error
    except ValueError as error:
        raise InputError(f"{name} has a damaged header ({error}). {_ADVICE}") from error


def read_data_set(path: Path, name: str, base: int) -> FcsSample:
    """One data set, without reading the others.

    Args:
        path: The file.
        name: What messages call it.
        base: Where the data set starts.
    """
    with _opened(path, name) as file:
        return FcsSample(path, name, file, base)


def read_data_sets(path: Path, name: str) -> list[FcsSample]:
    """Every data set of a file, as it is stored.

    Args:
        path: The file.
        name: What messages call it.
    """
    data_sets: list[FcsSample] = []
    with _opened(path, name) as file:
        base: int | None = 0
        while base is not None:
            if len(data_sets) == MAX_DATA_SETS:
                raise FcsError(f"has more than {MAX_DATA_SETS:,} data sets")
            data_sets.append(FcsSample(path, name, file, base))
            base = _next_base(data_sets[-1], file)
    return data_sets


def _stated_step(data_set: FcsSample) -> int:
    return int(number_in(data_set.keywords.get("nextdata"), 0))


def _next_base(data_set: FcsSample, file: BinaryIO) -> int | None:
    step = _stated_step(data_set)
    if step > 0:
        return min(data_set.base + step, data_set.file_size)
    if data_set.file_size - data_set.end < HEADER_SIZE:
        return None
    # Files that were joined end to end do not point at each other, and a vendor's data may lie between them.
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        match = DATA_SET_START.search(content, data_set.end)
        return match.start() if match else None


def read_fcs(path: Path, name: str) -> list[FcsSample]:
    """The samples of a file: one, or one a well for a plate file.

    Args:
        path: The file.
        name: What messages call it. Each of several samples gets its part after a `#`.
    """
    samples: list[FcsSample] = []
    previous = None
    for data_set in read_data_sets(path, name):
        if previous is None or not _is_second_copy(data_set, previous):
            samples.append(data_set)
        previous = data_set
    if len(samples) > 1:
        for sample, part in zip(samples, _parts(samples), strict=True):
            sample.set_part(part)
    return samples


def _is_second_copy(data_set: FcsSample, previous: FcsSample) -> bool:
    """An LMD file holds one sample twice, as FCS 2 and as FCS 3. Only the first copy records the voltages."""
    if not (previous.header.version.startswith("2") and data_set.header.version.startswith("3")):
        return False
    # Two files that were joined may hold as many events by chance, since acquisition stops at a round number.
    belong_together = _stated_step(previous) > 0 or data_set.path.suffix.lower() == ".lmd"
    return belong_together and data_set.event_count == previous.event_count


def well_part(sample: Sample) -> str:
    """A sample's well, in characters that a file's name may hold."""
    return re.sub(r"[^\w-]", "_", sample.well)


def _parts(samples: list[FcsSample]) -> list[str]:
    wells = [well_part(sample) for sample in samples]
    if all(wells) and len(set(wells)) == len(wells):
        return wells
    return [str(position) for position in range(1, len(samples) + 1)]
