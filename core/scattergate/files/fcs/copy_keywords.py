"""The keywords of an annotated copy: which change, and to what."""

import math
import re
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from scattergate.files.fcs import spillover
from scattergate.files.fcs.read import FcsSample
from scattergate.files.fcs.text import Text, plain_keyword
from scattergate.files.keywords import is_marked_log, number_in

DATATYPES = {4: "F", 8: "D"}
# flowCore takes a float's top as $PnR - 1.
_DERIVED_RANGE = 2
_REMARK = "SCATTERGATE_REMARK"
_CHANNEL_KEYWORD = re.compile(r"(?:flowcore_)?p(\d+)\D.*")


class CopyFormat(Struct, frozen=True):
    """How a copy stores its events.

    Attributes:
        kept: How many of the sample's channels it keeps.
        float_size: The bytes of each value.
        converts: Whether the kept channels are stored otherwise than in the sample.
    """

    kept: int
    float_size: int
    converts: bool


class CopyKeywords(Struct, frozen=True):
    """A copy's TEXT, with the values that were set in it and the keywords that were taken out."""

    text: Text
    changes: dict[str, str]
    removed: list[str]


def channel_keywords(number: int, name: str, bits: int, limit: int) -> dict[str, str]:
    """What the standard requires of a linear channel.

    Args:
        number: Its position, from 1.
        name: $PnN.
        bits: $PnB.
        limit: $PnR.
    """
    return {f"$P{number}N": name, f"$P{number}B": str(bits), f"$P{number}E": "0,0", f"$P{number}R": str(limit)}


def copy_keywords(sample: FcsSample, storage: CopyFormat, derived_names: Sequence[str], remark: str) -> CopyKeywords:
    """All but the offsets.

    Args:
        sample: The original.
        storage: The copy's format.
        derived_names: The channels that follow the kept ones.
        remark: What is to be said of those channels, if anything.
    """
    changes = {"$PAR": str(storage.kept + len(derived_names)), "$TOT": str(sample.event_count)}
    changes |= _marks(sample, storage)
    if remark:
        changes[_REMARK] = remark
    if storage.converts:
        changes["$DATATYPE"] = DATATYPES[storage.float_size]
        changes["$BYTEORD"] = "1,2,3,4" if sample.layout.order == "<" else "4,3,2,1"
    for index in range(storage.kept):
        changes |= _kept_channel(sample, storage, index)
    for number, name in enumerate(derived_names, storage.kept + 1):
        changes |= _derived_channel(sample, storage, number, name)

    outdated = _outdated(sample, storage, changes)
    text = sample.text.without(outdated).with_values(changes)
    matrices = _resized_matrices(sample, storage, derived_names)
    for name, value in matrices.items():
        changes[name] = value.encode("latin-1").decode(errors="replace")
    return CopyKeywords(text.with_values(matrices, "latin-1"), changes, outdated)


def _marks(sample: FcsSample, storage: CopyFormat) -> dict[str, str]:
    """$LAST_MODIFIED is optional, and is left out so that the same inputs give the same bytes."""
    was_modified = sample.keywords.get("originality", "").strip().lower() == "datamodified"
    originality = "DataModified" if storage.converts or was_modified else "Appended"
    return {"$ORIGINALITY": originality, "$LAST_MODIFIER": "scattergate"}


def _outdated(sample: FcsSample, storage: CopyFormat, changes: dict[str, str]) -> list[str]:
    """The time of an earlier modification, and what describes channels that were appended before."""
    set_again = {name.upper() for name in changes}
    outdated = []
    for name in sample.text.names():
        keyword = plain_keyword(name)
        match = _CHANNEL_KEYWORD.fullmatch(keyword)
        is_of_dropped_channel = match and storage.kept < int(match[1]) <= len(sample.channels)
        if (keyword in ("last_modified", _REMARK.lower()) or is_of_dropped_channel) and name.upper() not in set_again:
            outdated.append(name)
    return outdated


def _kept_channel(sample: FcsSample, storage: CopyFormat, index: int) -> dict[str, str]:
    """$PnG stays, so each reader goes on applying or ignoring it."""
    number = index + 1
    scale = sample.scales[index]
    changes = {}
    if storage.converts:
        changes[f"$P{number}B"] = str(8 * storage.float_size)
        changes |= _own_datatype(sample, storage, number)
    # Some readers apply $PnE to floats, and others do not.
    if is_marked_log(sample.keywords.get(f"p{number}e", "")):
        changes[f"$P{number}E"] = "0,0"
    if scale.decades > 0:
        changes |= _range_keywords(sample, number, math.ceil(scale.lowest * 10**scale.decades))
        if f"p{number}d" not in sample.keywords:
            changes[f"$P{number}D"] = f"Logarithmic,{scale.decades:g},{scale.lowest:g}"
    elif not scale.range:
        changes |= _range_keywords(sample, number, _range_of_values(sample, index))
    return changes


def _derived_channel(sample: FcsSample, storage: CopyFormat, number: int, name: str) -> dict[str, str]:
    changes = channel_keywords(number, name, 8 * storage.float_size, _DERIVED_RANGE)
    changes |= _range_keywords(sample, number, _DERIVED_RANGE)
    changes |= _own_datatype(sample, storage, number)
    changes[f"$P{number}D"] = "Linear,0,1"
    # Some files keep the gain and label of a channel that they no longer have. A gain of 0 means none.
    if number_in(sample.keywords.get(f"p{number}g"), 0) not in (0, 1):
        changes[f"$P{number}G"] = "1"
    if sample.keywords.get(f"p{number}s", "").strip():
        changes[f"$P{number}S"] = name
    return changes


def _own_datatype(sample: FcsSample, storage: CopyFormat, number: int) -> dict[str, str]:
    """FCS 3.2 lets a channel have a type of its own."""
    if f"p{number}datatype" not in sample.keywords:
        return {}
    return {f"$P{number}DATATYPE": DATATYPES[storage.float_size]}


def _range_keywords(sample: FcsSample, number: int, limit: int) -> dict[str, str]:
    """flowCore cannot open a file of its own that lacks its range for any channel."""
    changes = {f"$P{number}R": str(limit)}
    if "flowcore_p1rmax" in sample.keywords:
        changes[f"flowCore_$P{number}Rmin"] = sample.keywords.get(f"flowcore_p{number}rmin", "0")
        changes[f"flowCore_$P{number}Rmax"] = str(limit - 1)
    return changes


def _range_of_values(sample: FcsSample, index: int) -> int:
    """A range for a channel that has none. flowCore cuts off what lies above it."""
    largest = 0.0
    for rows in sample.block_rows():
        values = sample.linear_values(sample.stored_bytes(rows.start, rows.stop), index)
        largest = float(np.max(values[np.isfinite(values)].astype(float), initial=largest))
    return math.ceil(largest) + 1


def _resized_matrices(sample: FcsSample, storage: CopyFormat, derived_names: Sequence[str]) -> dict[str, str]:
    """In Latin-1, which maps bytes to characters one to one, so that the matrix's names keep their bytes."""
    keywords = sample.text.keywords("latin-1")
    added = [name.encode().decode("latin-1") for name in derived_names]
    dropped = [name.encode().decode("latin-1") for name in sample.channels[storage.kept :]]
    matrices = {}
    for name in sample.text.names():
        keyword = plain_keyword(name)
        if keyword in spillover.KEYWORDS:
            matrices[name] = spillover.resized(keywords[keyword], added, dropped)
    return matrices
