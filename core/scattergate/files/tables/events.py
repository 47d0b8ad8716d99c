"""A table with a row an event."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from scattergate.errors import InputError
from scattergate.files.channels import scatter_channels
from scattergate.files.sample import Sample
from scattergate.files.tables.table import Table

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
        values = self._table.plain_numbers(columns)
        if values is None:
            cells = (
                self._number(number, row[column], column) for number, row in self._table.rows() for column in columns
            )
            values = np.fromiter(cells, float).reshape(-1, len(columns))
        self._numbers |= dict(zip(columns, values.T, strict=True))
        return values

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
