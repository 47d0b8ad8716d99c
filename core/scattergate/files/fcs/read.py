"""The FCS reader: FlowIO interprets the header, and numpy views the data a block at a time."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import flowio
import numpy as np
from numpy.typing import DTypeLike

from scattergate.errors import InputError
from scattergate.files.fcs.text import HEADER_SIZE, Text, header_segment
from scattergate.files.sample import Sample

MAX_CHANNELS = 2_000
MAX_EVENTS = 500_000_000
MAX_DATA_SETS = 2_000
MAX_TEXT_BYTES = 20_000_000


class _FaultError(Exception):
    """A fault that we can name."""


@dataclass(frozen=True)
class Column:
    """Where a channel lies in an event's bytes. `kind` is `u` or `f`."""

    offset: int
    size: int
    kind: str


class FcsSample(Sample):
    """One data set of an FCS file. Its events stay on disk until they are read."""

    def __init__(self, path: Path, name: str, file: BinaryIO, base: int) -> None:
        self.path, self.name, self.base = path, name, base
        self.part = ""  # What tells this data set from the others of a plate file.
        self.file_size = file.seek(0, io.SEEK_END)
        file.seek(base)
        header = file.read(HEADER_SIZE)
        if len(header) < HEADER_SIZE and (base or b"FCS".startswith(header[:3])):
            raise _FaultError("is cut short before its header ends" if self.file_size else "is empty")
        if not re.match(rb"FCS[23]\.\d", header):
            raise _FaultError("is not an FCS 2 or FCS 3 file")
        self.version = header[3:6].decode()
        self.offsets = [int(header[at : at + 8].strip(b" \0") or 0) for at in range(10, HEADER_SIZE, 8)]
        self.text = self._read_text(file)
        self.keywords = self.text.keywords()
        self.order, self.columns = _layout(self.keywords)
        self.event_size = self.columns[-1].offset + self.columns[-1].size
        self.data_start, self.event_count = self._locate_data(file)
        described = self._flowio_header()
        self.channels, self.labels = described.pnn_labels, described.pns_labels
        self._scales = [described.channels[number + 1] for number in range(len(self.columns))]
        self._time = described.time_index

    def _read_text(self, file: BinaryIO) -> Text:
        first, last = self.offsets[:2]
        if not 0 < first < last or last - first > MAX_TEXT_BYTES:
            raise _FaultError(f"has keywords at impossible offsets, or more than {MAX_TEXT_BYTES:,} bytes of them")
        if self.base + last >= self.file_size:
            raise _FaultError("is cut short inside its keywords")
        file.seek(self.base + first)
        return Text.parse(file.read(last - first + 1))

    def _locate_data(self, file: BinaryIO) -> tuple[int, int]:
        """HEADER and TEXT each say where the events are. Either may be wrong, so each is held against $TOT."""
        stated = [tuple(self.offsets[2:4]), tuple(_offset(self.keywords, key) for key in ("begindata", "enddata"))]
        spans = [(first, last - first + 1) for first, last in stated if first > 0]
        total = self.keywords.get("tot", "").strip()
        count = int(total) if total or not spans else spans[0][1] // self.event_size
        size = count * self.event_size
        if count == 0 and all(length < self.event_size or length == 1 for _, length in spans):
            return 0, 0
        room = self.file_size - self.base
        if spans and all(first + size > room for first, _ in spans):
            raise _FaultError(f"is cut short: it promises {count:,} events, but holds only {self.file_size:,} bytes")
        if not 0 <= count <= MAX_EVENTS:
            raise _FaultError(f"claims {count:,} events, and the limit is {MAX_EVENTS:,}")

        def holds_the_events(first: int, length: int) -> bool:
            if first + size > room or (first < self.offsets[1] and first + size > self.offsets[0]):
                return False
            if length - size >= self.event_size:
                file.seek(self.base + first + size)
                return not file.read(min(length - size, 4096)).strip(b" \0")
            return length >= size - 1

        starts = {first for first, length in spans if holds_the_events(first, length)}
        if len(starts) > 1:
            starts = {first for first in starts if first == self.offsets[1] + 1 or first + size == room}
        if len(starts) != 1:
            raise _FaultError(f"has data offsets that disagree with each other or with its count of {count:,} events")
        return self.base + starts.pop(), count

    def _flowio_header(self) -> flowio.FlowData:
        """FlowIO's reading of a repaired header, so that channels and units are exactly FlowKit's."""
        values = {"par": str(len(self.columns)), "tot": str(self.event_count), "datatype": "I"}
        for number in range(1, len(self.columns) + 1):
            values[f"p{number}n"] = f"P{number}"
            for key in (f"p{number}{letter}" for letter in "nsegr"):
                if value := self.keywords.get(key, "").strip():
                    values[key] = value
        pairs = tuple((key.encode(), value.replace("\x1e", " ").encode()) for key, value in values.items())
        body = bytes(Text(b"\x1e", pairs))
        header = header_segment(self.version, len(body))
        return flowio.FlowData(io.BytesIO(header + body), only_text=True, use_header_offsets=True)

    def stored_bytes(self, start: int, stop: int) -> np.ndarray:
        """Events as the file holds them, a row of bytes each."""
        block = np.empty((stop - start, self.event_size), np.uint8)
        with self.path.open("rb") as file:
            file.seek(self.data_start + start * self.event_size)
            if file.readinto(block.reshape(-1).data) != block.size:
                raise InputError(f"{self.name} changed while it was being read. Try again once it is complete.")
        return block

    def read(self, columns: Sequence[int], start: int, stop: int, dtype: DTypeLike = np.float32) -> np.ndarray:
        return self.decode(self.stored_bytes(start, stop), columns, dtype)

    def decode(self, block: np.ndarray, columns: Sequence[int], dtype: DTypeLike = np.float32) -> np.ndarray:
        events = np.empty((len(block), len(columns)), dtype)
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            for place, index in enumerate(columns):
                events[:, place] = self._raw_units(self._stored_values(block, index), index)
        return events

    def _stored_values(self, block: np.ndarray, index: int) -> np.ndarray:
        column = self.columns[index]
        cells = block[:, column.offset : column.offset + column.size]
        if column.size in (1, 2, 4, 8):
            values = cells.view(f"{self.order}{column.kind}{column.size}")[:, 0]
        else:
            weights = 256 ** np.arange(column.size, dtype=np.uint64)
            values = cells @ (weights if self.order == "<" else weights[::-1])
        # Bits above the range are flags, not signal.
        limit = self._scales[index]["pnr"]
        if column.kind == "u" and 1 < limit <= 2 ** (8 * column.size - 1):
            return values & (2 ** (int(limit) - 1).bit_length() - 1)
        return values

    def _raw_units(self, values: np.ndarray, index: int) -> np.ndarray:
        scale = self._scales[index]
        decades, start = scale["pne"]
        if index == self._time:
            values = values.astype(float) * number_in(self.keywords.get("timestep"), 1.0)
        if decades > 0:
            values = 10 ** (decades * values.astype(float) / scale["pnr"]) * start
        return values if scale["png"] in (0, 1) else values.astype(float) / scale["png"]

    def other_segments(self) -> dict[str, bytes]:
        """Supplemental TEXT and ANALYSIS, which a copy must keep although nothing here reads them."""
        segments = {}
        with self.path.open("rb") as file:
            for name, header in (("STEXT", [0, 0]), ("ANALYSIS", self.offsets[4:])):
                first, last = (_offset(self.keywords, edge + name.lower()) for edge in ("begin", "end"))
                first, last = (first, last) if first else header
                if 0 < first < min(last, self.file_size) and first != self.offsets[0]:
                    file.seek(self.base + first)
                    segments[name] = file.read(min(last - first + 1, self.file_size))
                elif f"begin{name.lower()}" in self.keywords:
                    segments[name] = b""
        return segments


def number_in(text: str | None, default: float) -> float:
    """A keyword's number. Instruments write NA, or nothing, where they have none."""
    try:
        value = float(text or "")
    except ValueError:
        return default
    return value if np.isfinite(value) else default


def _offset(keywords: Mapping[str, str], key: str) -> int:
    return int(number_in(keywords.get(key), 0))


def _layout(keywords: Mapping[str, str]) -> tuple[str, list[Column]]:
    count = int(keywords["par"])
    if not 0 < count <= MAX_CHANNELS:
        raise _FaultError(f"claims {count:,} channels, and the limit is {MAX_CHANNELS:,}")
    if keywords.get("mode", "L").strip().upper() != "L":
        raise _FaultError("holds histograms, not list-mode events")
    order = [int(place) for place in keywords["byteord"].split(",")]
    if order not in (sorted(order), sorted(order, reverse=True)):
        raise _FaultError(f"has the byte order {keywords['byteord']}, which is not supported")
    columns, offset = [], 0
    for channel in range(1, count + 1):
        kind = keywords.get(f"p{channel}datatype", keywords["datatype"]).strip().upper()
        bits = keywords[f"p{channel}b"].strip()
        if not bits.isdigit() or int(bits) not in {"I": range(8, 65, 8), "F": [32], "D": [64]}.get(kind, ()):
            raise _FaultError(f"stores channel {channel} as type {kind} in {bits} bits, which is not supported")
        columns.append(Column(offset, int(bits) // 8, "u" if kind == "I" else "f"))
        offset += columns[-1].size
    return "<" if order == sorted(order) else ">", columns


def read_data_sets(path: Path, name: str) -> list[FcsSample]:
    """Every data set of a file, as it is stored."""
    advice = "Copy it again, or export it again from the instrument as FCS 3.1."
    try:
        with path.open("rb") as file:
            found = [FcsSample(path, name, file, 0)]
            while (step := _offset(found[-1].keywords, "nextdata")) > 0:
                if len(found) == MAX_DATA_SETS:
                    raise _FaultError(f"has more than {MAX_DATA_SETS:,} data sets")
                found.append(FcsSample(path, name, file, min(found[-1].base + step, found[-1].file_size)))
    except _FaultError as fault:
        raise InputError(f"{name} {fault}. {advice}") from None
    except KeyError as error:
        raise InputError(f"{name} lacks the keyword ${error.args[0].upper()}. {advice}") from error
    except ValueError as error:
        raise InputError(f"{name} has a damaged header ({error}). {advice}") from error
    return found


def read_fcs(path: Path, name: str) -> list[FcsSample]:
    """The samples of a file: one, or one a well for a plate file."""
    found = read_data_sets(path, name)
    # An LMD file holds one sample twice. Only the first copy records the voltages.
    if [sample.version[0] for sample in found] == ["2", "3"] and found[0].event_count == found[1].event_count:
        return found[:1]
    if len(found) > 1:
        wells = [re.sub(r"[^\w-]", "_", sample.well) for sample in found]
        distinct = all(wells) and len(set(wells)) == len(wells)
        for position, (sample, well) in enumerate(zip(found, wells, strict=True), 1):
            sample.part = well if distinct else str(position)
            sample.name = f"{name}#{sample.part}"
    return found
