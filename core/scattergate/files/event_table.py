"""A table with a row an event."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import DTypeLike

from scattergate.errors import InputError
from scattergate.files.channels import scatter_channels
from scattergate.files.sample import BLOCK, Sample
from scattergate.files.table import Table

_MISSING = {"", "na", "n/a", "#n/a", "nan", "inf", "-inf", "null"}
_FLOWJO_CHANNELS = 1024


def is_event_header(cells: list[str]) -> bool:
    return len(scatter_channels(cells)) >= 2


class TableSample(Sample):
    """Columns are read as numbers on first use, so others may hold anything."""

    def __init__(self, table: Table, scale_values: bool) -> None:
        self._table, self.name, self.keywords = table, table.name, {}
        # FlowJo heads a column "$PnN :: $PnS".
        self.channels = [heading.partition("::")[0].strip() for heading in table.header]
        self.labels = [heading.partition("::")[2].strip() for heading in table.header]
        self._numbers: dict[int, np.ndarray] = {}
        scatter = self._parse([index for index, name in enumerate(self.channels) if name in self.scatter])
        self.event_count = len(scatter)
        values = scatter[np.isfinite(scatter)]
        if not scale_values and values.size and np.isin(values, np.arange(_FLOWJO_CHANNELS)).all():
            raise InputError(
                f"{self.name}: all scatter values are whole numbers below {_FLOWJO_CHANNELS}. Is this a FlowJo export "
                'in channel values? Export it again as "CSV - Scale values". '
                "If these are the instrument's own values, pass --scale-values."
            )

    def _parse(self, columns: list[int]) -> np.ndarray:
        rows, parts = self._table.rows(), [np.empty((0, len(columns)))]
        while block := list(islice(rows, BLOCK)):
            parts.append(np.column_stack([self._parse_block(block, column) for column in columns]))
        values = np.concatenate(parts)
        self._numbers |= dict(zip(columns, values.T, strict=True))
        return values

    def _parse_block(self, block: list[tuple[int, list[str]]], column: int) -> np.ndarray:
        if self._table.decimal_mark == ".":
            try:
                return np.array([cells[column] for _, cells in block], float)
            except ValueError:
                pass  # The slower reading knows more spellings, and names the row.
        return np.array([self._number(number, cells[column], column) for number, cells in block])

    def _number(self, row: int, cell: str, column: int) -> float:
        if cell.strip().lower() in _MISSING:
            return np.nan
        try:
            return self._table.number(cell)
        except ValueError as error:
            raise InputError(f'{self.name}, row {row}: {self.channels[column]} is "{cell[:40]}", {error}') from None

    def read(self, columns: Sequence[int], start: int, stop: int, dtype: DTypeLike = np.float32) -> np.ndarray:
        if unread := [column for column in columns if column not in self._numbers]:
            self._parse(unread)
        with np.errstate(over="ignore"):
            return np.column_stack([self._numbers[column][start:stop] for column in columns]).astype(dtype)

    def cells(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self._table.rows()]
