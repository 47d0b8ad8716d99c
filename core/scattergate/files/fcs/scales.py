"""Channels' names, and the way from their stored numbers to FlowKit's raw units."""

import io
import math
from collections.abc import Mapping
from functools import lru_cache

import flowio
import numpy as np
from msgspec import Struct

from scattergate.files.fcs.layout import Column, Layout
from scattergate.files.fcs.text import HEADER_SIZE, Header, Span, Text
from scattergate.files.keywords import amplification_in, is_unset, number_in

# The ASCII record separator, which no name holds.
_DELIMITER = "\x1e"


class Scale(Struct, frozen=True):
    """One channel's name and scale.

    Attributes:
        range: $PnR, or 0 where that is no positive number.
        decades: From $PnE. 0 is linear.
        lowest: The value that a stored 0 has on a log scale.
        time_step: $TIMESTEP for the time channel, and 1 for the others.
        fault: The keyword that leaves the scale unknown, if there is one. The other channels can still be read.
    """

    name: str
    label: str
    range: float
    decades: float
    lowest: float
    gain: float
    time_step: float
    fault: str

    def signal_bits(self, column: Column) -> int:
        """How many of an integer's bits hold its value. Those above the range are flags."""
        if self.range <= 1:
            return column.bits
        return min(column.bits, (math.ceil(self.range) - 1).bit_length())

    def linear(self, stored: np.ndarray, column: Column) -> np.ndarray:
        """Stored numbers without flags or log amplification. This is as far as readers that ignore $PnG go."""
        if not column.is_integer:
            return stored
        bits = self.signal_bits(column)
        if bits < 8 * column.size:
            stored = stored & (2**bits - 1)
        if self.decades > 0:
            return 10 ** (self.decades * stored.astype(float) / self.range) * self.lowest
        return stored

    def raw_units(self, linear: np.ndarray) -> np.ndarray:
        """Linear values after $TIMESTEP and $PnG."""
        if self.time_step != 1:
            linear = linear.astype(float) * self.time_step
        if self.gain != 1:
            linear = linear.astype(float) / self.gain
        return linear


def read_scales(keywords: Mapping[str, str], layout: Layout) -> list[Scale]:
    """FlowIO's reading of a repaired header, so that names and units are exactly FlowKit's.

    Args:
        keywords: As `Text.keywords` gives them.
        layout: Tells the integers from the floats.
    """
    repaired = {"par": str(len(layout.columns)), "tot": "0", "datatype": "I"}
    for number, column in enumerate(layout.columns, 1):
        repaired |= _repaired_channel(keywords, number, column)
    described = _read_with_flowio(tuple(repaired.items()))
    scales = []
    for number, column in enumerate(layout.columns, 1):
        channel = described.channels[number]
        decades, lowest = channel["pne"]
        is_time = number - 1 == described.time_index
        scale = Scale(
            name=channel["pnn"],
            label=channel["pns"],
            range=channel["pnr"],
            decades=decades,
            lowest=lowest,
            gain=channel["png"] or 1.0,
            time_step=number_in(keywords.get("timestep"), 1.0) if is_time else 1.0,
            fault=_fault(keywords, number, column),
        )
        scales.append(scale)
    return scales


def _repaired_channel(keywords: Mapping[str, str], number: int, column: Column) -> dict[str, str]:
    """Keywords that FlowIO can parse. The standard holds floats linear, whatever their $PnE says."""
    prefix = f"p{number}"
    repaired = {f"{prefix}n": keywords.get(f"{prefix}n", "").strip() or f"P{number}"}
    label = keywords.get(f"{prefix}s", "").strip()
    if label:
        repaired[f"{prefix}s"] = label
    repaired[f"{prefix}r"] = str(_range(keywords, number))
    repaired[f"{prefix}g"] = str(number_in(keywords.get(f"{prefix}g"), 1.0))
    amplification = amplification_in(keywords.get(f"{prefix}e", ""))
    if amplification and column.is_integer:
        repaired[f"{prefix}e"] = f"{amplification.decades},{amplification.lowest}"
    return repaired


def _range(keywords: Mapping[str, str], number: int) -> float:
    return max(0.0, number_in(keywords.get(f"p{number}r"), 0.0))


def _fault(keywords: Mapping[str, str], number: int, column: Column) -> str:
    gain = keywords.get(f"p{number}g", "")
    if not is_unset(gain) and math.isnan(number_in(gain, math.nan)):
        return f"$P{number}G"
    if not column.is_integer:
        return ""
    amplification = amplification_in(keywords.get(f"p{number}e", ""))
    if amplification is None:
        return f"$P{number}E"
    # A log scale is spread over the range.
    if amplification.decades > 0 and not _range(keywords, number):
        return f"$P{number}R"
    return ""


@lru_cache(maxsize=2)
def _read_with_flowio(keywords: tuple[tuple[str, str], ...]) -> flowio.FlowData:
    """The files of a plate have the same channels, so this runs once for them all."""
    pairs = []
    for key, value in keywords:
        # FlowIO deletes each $, and would then lose its place at a value that held nothing else.
        text = value.replace(_DELIMITER, " ").replace("$", "") or " "
        pairs.append((key.encode(), text.encode()))
    body = bytes(Text(_DELIMITER.encode(), tuple(pairs)))
    header = Header("3.1", Span(HEADER_SIZE, HEADER_SIZE + len(body) - 1))
    return flowio.FlowData(io.BytesIO(bytes(header) + body), only_text=True, use_header_offsets=True)
