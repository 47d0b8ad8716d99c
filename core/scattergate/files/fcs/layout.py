"""How an event's bytes hold its channels."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from scattergate.files.fcs.text import FcsError, Span

MAX_CHANNELS = 2_000
_BITS_BY_TYPE: dict[str, Sequence[int]] = {"I": range(1, 65), "F": [32], "D": [64]}
_NUMPY_SIZES = (1, 2, 4, 8)


class Column(Struct, frozen=True):
    """Where a channel lies in an event's bytes. `bits` is its $PnB, which may not fill its `size`."""

    offset: int
    size: int
    bits: int
    is_integer: bool


class Layout(Struct, frozen=True):
    """`order` is numpy's sign for the byte order."""

    order: str
    columns: list[Column]

    @property
    def event_size(self) -> int:
        last = self.columns[-1]
        return last.offset + last.size

    def values(self, block: np.ndarray, index: int) -> np.ndarray:
        """One channel's numbers as they are stored, with no bit masked.

        Args:
            block: A row of bytes an event.
            index: The channel's position.
        """
        column = self.columns[index]
        cells = block[:, column.offset : column.offset + column.size]
        if column.size in _NUMPY_SIZES:
            kind = "u" if column.is_integer else "f"
            return cells.view(f"{self.order}{kind}{column.size}")[:, 0]
        weights = 256 ** np.arange(column.size, dtype=np.uint64)
        if self.order == ">":
            weights = weights[::-1]
        return cells @ weights


class _Storage(Struct, frozen=True):
    bits: int
    is_integer: bool


def read_layout(keywords: Mapping[str, str], data_spans: Sequence[Span]) -> Layout:
    """The layout that a data set's keywords describe.

    Args:
        keywords: As `Text.keywords` gives them.
        data_spans: Where HEADER and TEXT say that the events are. Their size tells how a $PnB such as 10 is stored.
    """
    count = int(keywords["par"])
    if not 0 < count <= MAX_CHANNELS:
        raise FcsError(f"claims {count:,} channels, and the limit is {MAX_CHANNELS:,}")
    if keywords.get("mode", "L").strip().upper() != "L":
        raise FcsError("holds histograms, not list-mode events")
    order = _byte_order(keywords["byteord"])
    channels = [_storage(keywords, number) for number in range(1, count + 1)]
    sizes = [math.ceil(channel.bits / 8) for channel in channels]
    if any(channel.bits % 8 for channel in channels):
        sizes = _padded_sizes(sizes, sum(channel.bits for channel in channels), int(keywords["tot"]), data_spans)
    columns = []
    offset = 0
    for channel, size in zip(channels, sizes, strict=True):
        columns.append(Column(offset, size, channel.bits, channel.is_integer))
        offset += size
    return Layout(order, columns)


def _byte_order(written: str) -> str:
    places = [int(place) for place in written.split(",")]
    if places == sorted(places):
        return "<"
    if places == sorted(places, reverse=True):
        return ">"
    raise FcsError(f"has the byte order {written}, which is not supported")


def _storage(keywords: Mapping[str, str], number: int) -> _Storage:
    datatype = keywords.get(f"p{number}datatype", keywords["datatype"]).strip().upper()
    bits = keywords[f"p{number}b"].strip()
    if not bits.isdigit() or int(bits) not in _BITS_BY_TYPE.get(datatype, ()):
        raise FcsError(f"stores channel {number} as type {datatype} in {bits} bits, which is not supported")
    return _Storage(int(bits), is_integer=datatype == "I")


def _padded_sizes(fewest_bytes: list[int], event_bits: int, event_count: int, data_spans: Sequence[Span]) -> list[int]:
    """The standard packs odd widths bit against bit, but instruments pad them to whole bytes or to whole words."""
    whole_words = [2 ** math.ceil(math.log2(size)) for size in fewest_bytes]
    for sizes in (fewest_bytes, whole_words):
        data_size = event_count * sum(sizes)
        if any(abs(span.size - data_size) <= 1 for span in data_spans):
            return sizes
    # The stated end is wrong. If it does not look packed and there is one way to pad, the events' place decides.
    packed_size = event_count * event_bits // 8
    looks_packed = any(packed_size - 1 <= span.size < event_count * sum(fewest_bytes) for span in data_spans)
    if fewest_bytes == whole_words and not looks_packed:
        return fewest_bytes
    raise FcsError("packs its values in parts of bytes, which is not supported")
