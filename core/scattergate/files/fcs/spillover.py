"""The spillover matrix in an FCS file's keywords."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from scattergate.errors import InputError
from scattergate.files.sample import Sample

KEYWORDS = ("spillover", "spill")


class Spillover(NamedTuple):
    """A sample's matrix, and the positions of the channels that it covers."""

    columns: list[int]
    matrix: np.ndarray


class _Written(Struct, frozen=True):
    """The keyword's cells, kept as text so that a copy changes no digit."""

    names: list[str]
    rows: list[list[str]]


def _split(value: str) -> _Written | None:
    count, *cells = value.split(",")
    if not count.strip().isdecimal():
        return None
    size = int(count)
    if not size or len(cells) != size + size * size:
        return None
    rows = [cells[start : start + size] for start in range(size, len(cells), size)]
    return _Written(cells[:size], rows)


def resized(value: str, add: Sequence[str], drop: Sequence[str] = ()) -> str:
    """The same matrix with identity rows and columns added. FlowKit wants one for each channel that is not scatter.

    Args:
        value: The keyword's value. One that is no matrix is returned as it is.
        add: The channels to add.
        drop: The channels to take out first.
    """
    written = _split(value)
    if written is None:
        return value
    kept = [index for index, name in enumerate(written.names) if name not in drop]
    names = [written.names[index] for index in kept]
    present = {name.strip() for name in names}
    new_names = [name for name in add if name not in present]
    size = len(kept) + len(new_names)
    cells = []
    for row in kept:
        cells += [written.rows[row][column] for column in kept]
        cells += ["0"] * len(new_names)
    for row in range(len(kept), size):
        identity_row = ["0"] * size
        identity_row[row] = "1"
        cells += identity_row
    return ",".join([str(size), *names, *new_names, *cells])


def matrix_of(sample: Sample) -> Spillover | None:
    """A sample's own matrix, or None if it has none. Raises InputError for one that cannot be used.

    Args:
        sample: Any sample.
    """
    values = [sample.keywords[key] for key in KEYWORDS if key in sample.keywords]
    if not values or "," not in values[0]:
        return None
    spillover = _usable(_split(values[0]), sample)
    if spillover is None:
        raise InputError(
            f"{sample.name} has a spillover matrix that is damaged or names channels that the file lacks, so it cannot "
            "be compensated. Export the file again, or use gates from a workspace that has its own matrix."
        )
    return spillover


def _usable(written: _Written | None, sample: Sample) -> Spillover | None:
    if written is None:
        return None
    # Some instruments list channel numbers in place of names.
    by_number = {str(index + 1): index for index in range(len(sample.channels))}
    columns = []
    for name in written.names:
        column = sample.find(name.strip())
        if column is None:
            column = by_number.get(name.strip())
        if column is None:
            return None
        columns.append(column)
    try:
        matrix = np.array(written.rows, float)
        is_invertible = np.linalg.matrix_rank(matrix) == len(columns)
    except ValueError:
        return None
    return Spillover(columns, matrix) if is_invertible else None


def compensated(sample: Sample, channel: str, spillover: Spillover | None = None) -> np.ndarray:
    """One channel of every event, compensated where the matrix covers it.

    Args:
        sample: Any sample.
        channel: A name or a label.
        spillover: The default is the sample's own. One that unmixes has more columns than rows.
    """
    column = sample.column(channel)
    spillover = spillover or matrix_of(sample)
    if spillover is None or column not in spillover.columns:
        columns = [column]
        weights = np.ones(1)
    else:
        sources, detectors = spillover.matrix.shape
        invert = np.linalg.inv if sources == detectors else np.linalg.pinv
        all_weights = invert(spillover.matrix)[:, spillover.columns.index(column)]
        is_needed = all_weights != 0
        columns = np.array(spillover.columns)[is_needed].tolist()
        weights = all_weights[is_needed]
    values = np.empty(sample.event_count)
    for rows, block in sample.blocks(columns, float):
        values[rows] = block @ weights
    return values
