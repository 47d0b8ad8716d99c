"""The spillover matrix in an FCS file's keywords."""

from collections.abc import Sequence

import numpy as np

from scattergate.errors import InputError
from scattergate.files.sample import Sample

KEYWORDS = ("spillover", "spill")


def _split(value: str) -> tuple[list[str], list[list[str]]] | None:
    count, *cells = value.split(",")
    size = int(count) if count.strip().isdigit() else 0
    if not size or len(cells) != size + size * size:
        return None
    return cells[:size], [cells[row * size : (row + 1) * size] for row in range(1, size + 1)]


def resized(value: str, add: Sequence[str], drop: Sequence[str] = ()) -> str:
    """The same matrix with identity rows and columns added. FlowKit wants one for each channel that is not scatter."""
    if not (parts := _split(value)):
        return value
    names, rows = parts
    kept = [index for index, name in enumerate(names) if name not in drop]
    new = [name for name in add if name not in {names[index].strip() for index in kept}]
    size = len(kept) + len(new)
    cells = [cell for row in kept for cell in [*(rows[row][index] for index in kept), *["0"] * len(new)]]
    cells += ["1" if row == column else "0" for row in range(len(kept), size) for column in range(size)]
    return ",".join([str(size), *(names[index] for index in kept), *new, *cells])


def compensated(sample: Sample, channel: str) -> np.ndarray:
    """One channel of every event, compensated where the sample's matrix covers it."""
    column = sample.column(channel)
    columns, weights = [column], np.ones(1)
    value = next((sample.keywords[key] for key in KEYWORDS if key in sample.keywords), "")
    if "," in value:
        try:
            names, rows = _split(value) or ([], [])
            matrix = np.linalg.inv(np.array(rows, float))
            # Some instruments list channel numbers in place of names.
            found = [
                int(name) - 1 if name.isdigit() and name not in sample.channels else sample.find(name.strip())
                for name in names
            ]
            if column in found:
                used = np.flatnonzero(matrix[:, found.index(column)])
                columns = [range(len(sample.channels)).index(found[index]) for index in used]  # type: ignore[arg-type]
                weights = matrix[used, found.index(column)]
        except ValueError as error:
            raise InputError(
                f"{sample.name} has a spillover matrix that is damaged or names channels that the file lacks, so "
                f"{channel} cannot be compensated. Export the file again, or take the labels from --live-gate."
            ) from error
    return np.concatenate([np.empty(0), *(block @ weights for _, block in sample.blocks(columns, float))])
