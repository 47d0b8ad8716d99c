"""Writing FCS files: new ones, and copies with channels appended."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct

from scattergate.errors import InputError
from scattergate.files.fcs.copy_keywords import DATATYPES, CopyFormat, channel_keywords, copy_keywords
from scattergate.files.fcs.read import FcsSample
from scattergate.files.fcs.text import Text, file_start
from scattergate.files.output import whole_file
from scattergate.files.sample import Sample

P_LIVE = "P_live"
CALL = "P_call"

_NEW_FILE_RANGE = 262_144
_FLOAT32_WHOLE_BITS = 24


def write_fcs(path: Path, events: np.ndarray, channels: Sequence[str], keywords: Mapping[str, str]) -> None:
    """Writes a new FCS 3.1 file of floats.

    Args:
        path: The file.
        events: A row an event, and a column a channel.
        channels: Their names.
        keywords: Any others, such as `$DATE`.
    """
    values = {"$PAR": str(len(channels)), "$TOT": str(len(events)), "$MODE": "L", "$DATATYPE": "F"}
    for number, name in enumerate(channels, 1):
        values |= channel_keywords(number, name, 32, _NEW_FILE_RANGE)
    values["$BYTEORD"] = "1,2,3,4"
    text = Text().with_values({**values, **keywords})
    data = np.asarray(events, "<f4").tobytes()
    start = file_start("3.1", text, {"DATA": len(data), "STEXT": 0, "ANALYSIS": 0})
    with whole_file(path) as file:
        file.write(start.content)
        file.write(data)


class Derived(Struct, frozen=True):
    """Channels of values from 0 to 1, computed from a block of stored events. The first is gated at `threshold`."""

    names: Sequence[str]
    compute: Callable[[np.ndarray], np.ndarray]
    threshold: float
    remark: str = ""


class AnnotatedCopy:
    """A sample's events and keywords, with derived channels in place of any that were appended before.

    Most readers ignore $PnG, so only floats can hold a probability for all of them. A file has one data type, so the
    copy of an integer file holds floats throughout.

    Args:
        sample: The original.
        derived: The channels to append.

    Attributes:
        changes: Every keyword that the copy sets, with its value.
        removed: Every keyword of the original that the copy lacks.
    """

    def __init__(self, sample: FcsSample, derived: Derived) -> None:
        self.derived = derived
        self._sample = sample
        self._storage = _copy_format(sample)
        self._dtype = np.dtype(f"{sample.layout.order}f{self._storage.float_size}")
        self._other_segments = sample.other_segments()

        channel_count = self._storage.kept + len(derived.names)
        sizes = {"DATA": sample.event_count * channel_count * self._dtype.itemsize}
        for name, content in self._other_segments.items():
            sizes[name] = len(content)
        keywords = copy_keywords(sample, self._storage, derived.names, derived.remark)
        self._start = file_start(sample.header.version, keywords.text, sizes)
        self.changes = keywords.changes | self._start.offsets
        self.removed = keywords.removed

    def write(self, path: Path) -> None:
        """Writes the copy, a block of events at a time.

        Args:
            path: The new file.
        """
        with whole_file(path) as file:
            file.write(self._start.content)
            for rows in self._sample.block_rows():
                block = self._sample.stored_bytes(rows.start, rows.stop)
                file.write(np.hstack([self._kept_bytes(block), self._derived_bytes(block)]).data)
            file.writelines(self._other_segments.values())

    def _kept_bytes(self, block: np.ndarray) -> np.ndarray:
        kept = self._storage.kept
        if not self._storage.converts:
            return block[:, : kept * self._dtype.itemsize]
        values = np.empty((len(block), kept), self._dtype)
        for index in range(kept):
            values[:, index] = self._sample.linear_values(block, index)
        return values.view(np.uint8)

    def _derived_bytes(self, block: np.ndarray) -> np.ndarray:
        computed = self.derived.compute(block)
        values = np.array(computed, self._dtype, order="C")
        # We compare in single precision and other readers in double, where a value at the threshold may fall short.
        is_inside = computed[:, 0] >= self.derived.threshold
        falls_short = is_inside & (values[:, 0].astype(float) < self.derived.threshold)
        values[falls_short, 0] = np.nextafter(values[falls_short, 0].astype(np.float32), np.float32(1))
        return values.view(np.uint8)


def _kept_channels(sample: Sample) -> int:
    """How many channels come before those of an earlier annotation."""
    if P_LIVE not in sample.channels:
        return len(sample.channels)
    kept = sample.channels.index(P_LIVE)
    if not all(name.startswith("P_") for name in sample.channels[kept:]):
        raise InputError(f"{sample.name} has other channels after {P_LIVE}. Annotate the original file instead.")
    return kept


def _copy_format(sample: FcsSample) -> CopyFormat:
    kept = _kept_channels(sample)
    float_size = max((_exact_float_size(sample, index) for index in range(kept)), default=4)
    has_that_type = sample.keywords["datatype"].strip().upper() == DATATYPES[float_size]
    is_uniform = all(not column.is_integer and column.size == float_size for column in sample.layout.columns[:kept])
    return CopyFormat(kept, float_size, converts=not (has_that_type and is_uniform))


def _exact_float_size(sample: FcsSample, index: int) -> int:
    """The bytes of a float that holds a channel's values unrounded, so that no event crosses the edge of a gate."""
    column = sample.layout.columns[index]
    scale = sample.scales[index]
    if not column.is_integer:
        return column.size
    if scale.decades > 0 or scale.signal_bits(column) > _FLOAT32_WHOLE_BITS:
        return 8
    return 4
