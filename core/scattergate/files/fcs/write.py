"""Writing FCS files: new ones, and copies with channels appended."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scattergate.errors import InputError
from scattergate.files.fcs import spillover
from scattergate.files.fcs.read import FcsSample, number_in
from scattergate.files.fcs.text import Text, file_start
from scattergate.files.output import whole_file
from scattergate.files.sample import BLOCK

P_LIVE = "P_live"
CALL = "P_call"


def write_fcs(path: Path, events: np.ndarray, channels: Sequence[str], keywords: Mapping[str, str]) -> None:
    values = {"$PAR": str(len(channels)), "$TOT": str(len(events)), "$MODE": "L", "$DATATYPE": "F"}
    for number, name in enumerate(channels, 1):
        values |= _channel_keywords(number, name, 32, 262_144)
    data = np.asarray(events, "<f4").tobytes()
    text = Text().with_values({**values, "$BYTEORD": "1,2,3,4", **keywords})
    with whole_file(path) as file:
        file.write(file_start("3.1", text, {"DATA": len(data), "STEXT": 0, "ANALYSIS": 0}) + data)


def _channel_keywords(number: int, name: str, bits: int, limit: int) -> dict[str, str]:
    return {f"$P{number}N": name, f"$P{number}B": str(bits), f"$P{number}E": "0,0", f"$P{number}R": str(limit)}


@dataclass(frozen=True)
class Derived:
    """Channels of values from 0 to 1, computed from a block of stored events. The first is gated at `threshold`."""

    names: Sequence[str]
    compute: Callable[[np.ndarray], np.ndarray]
    threshold: float


class AnnotatedCopy:
    """A sample's own bytes and keywords, with derived channels in place of any that were appended before."""

    def __init__(self, sample: FcsSample, derived: Derived) -> None:
        self._sample, self.derived = sample, derived
        channels = list(sample.channels)
        kept = channels.index(P_LIVE) if P_LIVE in channels else len(channels)
        if not all(name.startswith("P_") for name in channels[kept:]):
            raise InputError(f"{sample.name} has other channels after {P_LIVE}. Annotate the original file instead.")
        self._kept_size = sum(column.size for column in sample.columns[:kept])
        # A file has one data type. In an integer file, $PnG scales the new channels back to 0-1.
        datatype = sample.keywords["datatype"].strip().upper()
        self._size = {"F": 4, "D": 8}.get(datatype) or max(column.size for column in sample.columns[:kept])
        self._gain = 2 ** min(8 * self._size - 1, 23) if datatype == "I" else 0

        values = {"$PAR": str(kept + len(derived.names)), "$TOT": str(sample.event_count)}
        for number, name in enumerate(derived.names, kept + 1):
            values |= _channel_keywords(number, name, 8 * self._size, 2 * self._gain or 1)
            # Some files keep a gain for a channel that they no longer have. 0 means none.
            if self._gain or number_in(sample.keywords.get(f"p{number}g"), 0) not in (0, 1):
                values[f"$P{number}G"] = str(self._gain or 1)
        stale = b"|".join(b"%d" % number for number in range(kept + 1, len(channels) + 1)) or b"0"
        text = sample.text.without(rb"\$?P(%b)\D.*" % stale).with_values(values)
        # Latin-1 maps bytes to characters one to one, so the matrix's names keep their bytes.
        stored = sample.text.keywords("latin-1")
        new, old = ([name.encode().decode("latin-1") for name in names] for names in (derived.names, channels[kept:]))
        matrices = {
            spelling: spillover.resized(stored[key], new, old)
            for spelling in (key.decode("latin-1") for key, _ in text.pairs)
            if (key := spelling.lstrip("$").lower()) in spillover.KEYWORDS
        }
        self._text = text.with_values(matrices, "latin-1")
        self.changes = values | {
            key: value.encode("latin-1").decode(errors="replace") for key, value in matrices.items()
        }

    def _encode(self, values: np.ndarray) -> np.ndarray:
        order, size = self._sample.order, self._size
        if not self._gain:
            return np.ascontiguousarray(values, f"{order}f{size}").view(np.uint8)
        steps = np.floor(values * float(self._gain))
        # Rounding down must not take an event out of the gate.
        inside = values[:, 0] >= self.derived.threshold
        steps[inside, 0] = np.maximum(steps[inside, 0], np.ceil(self.derived.threshold * self._gain))
        cells = np.ascontiguousarray(steps, "<u8").view(np.uint8).reshape(len(values), -1, 8)[:, :, :size]
        return (cells if order == "<" else cells[:, :, ::-1]).reshape(len(values), -1)

    def write(self, path: Path) -> None:
        sample = self._sample
        event_size = self._kept_size + self._size * len(self.derived.names)
        others = sample.other_segments()
        sizes = {"DATA": sample.event_count * event_size} | {name: len(body) for name, body in others.items()}
        with whole_file(path) as file:
            file.write(file_start(sample.version, self._text, sizes))
            for start in range(0, sample.event_count, BLOCK):
                block = sample.stored_bytes(start, min(start + BLOCK, sample.event_count))
                file.write(np.hstack([block[:, : self._kept_size], self._encode(self.derived.compute(block))]).data)
            file.writelines(others.values())
