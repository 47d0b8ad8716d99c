"""The spillover matrix in an FCS file's keywords."""

from collections.abc import Sequence
from contextlib import suppress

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


def matrix_of(sample: Sample) -> tuple[list[int], np.ndarray] | None:
    """The positions of the channels that a sample's matrix covers, and the matrix."""
    value = next((sample.keywords[key] for key in KEYWORDS if key in sample.keywords), "")
    if "," not in value:
        return None
    numbers = {str(index + 1): index for index in range(len(sample.channels))}
    names, rows = _split(value) or ([], [])
    # Some instruments list channel numbers in place of names.
    found = [numbers.get(name) if (index := sample.find(name.strip())) is None else index for name in names]
    with suppress(ValueError):
        matrix = np.array(rows, float)
        if found and None not in found and np.linalg.matrix_rank(matrix) == len(found):
            return [index for index in found if index is not None], matrix
    raise InputError(
        f"{sample.name} has a spillover matrix that is damaged or names channels that the file lacks, so it cannot be "
        "compensated. Export the file again, or use gates from a workspace that has its own matrix."
    )


def compensated(sample: Sample, channel: str) -> np.ndarray:
    """One channel of every event, compensated where the sample's matrix covers it."""
    columns, weights = [sample.column(channel)], np.ones(1)
    if (stored := matrix_of(sample)) and columns[0] in stored[0]:
        weights = np.linalg.inv(stored[1])[:, stored[0].index(columns[0])]
        columns, weights = np.array(stored[0])[weights != 0].tolist(), weights[weights != 0]
    return np.concatenate([np.empty(0), *(block @ weights for _, block in sample.blocks(columns, float))])
