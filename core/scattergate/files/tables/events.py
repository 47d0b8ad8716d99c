"""A table with a row an event."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import DTypeLike

from scattergate.errors import InputError
from scattergate.files.channels import scatter_channels
from scattergate.files.sample import Sample
from scattergate.files.tables.table import Table
from scattergate.interface import Option

_MISSING = {"", "na", "n/a", "#n/a", "nan", "inf", "-inf", "null"}
_FLOWJO_CHANNELS = 1024


def is_event_header(cells: list[str]) -> bool:
    """Whether a row names at least two scatter channels."""
    return len(scatter_channels(cells)) >= 2


class TableSample(Sample):
    """Columns are read as numbers on first use, so others may hold anything.

    Args:
        table: With a column a channel.
        scale_values: Whether the user vouches for scatter that looks like FlowJo's channel values.
    """

    def __init__(self, table: Table, scale_values: bool) -> None:
        self.name = table.name
        self.keywords = {}
        # FlowJo heads a column "$PnN :: $PnS".
        self.channels = [heading.partition("::")[0].strip() for heading in table.header]
        self.labels = [heading.partition("::")[2].strip() for heading in table.header]
        self._table = table
        self._numbers: dict[int, np.ndarray] = {}

        scatter_names = set(self.scatter)
        scatter = self._parse([index for index, name in enumerate(self.channels) if name in scatter_names])
        self.event_count = len(scatter)
        if not scale_values and _are_channel_values(scatter):
            raise InputError(
                f"{self.name}: all scatter values are whole numbers below {_FLOWJO_CHANNELS}. Is this a FlowJo export "
                'in channel values? Export it again as "CSV - Scale values". '
                f"If these are the instrument's own values, pass {Option.SCALE_VALUES}."
            )

    def _parse(self, columns: list[int]) -> np.ndarray:
        values = self._table.plain_numbers(columns)
        if values is None:
            values = np.fromiter(self._each_number(columns), float).reshape(-1, len(columns))
        self._numbers.update(zip(columns, values.T, strict=True))
        return values

    def _each_number(self, columns: list[int]) -> Iterator[float]:
        for row_number, cells in self._table.rows():
            for column in columns:
                yield self._number(cells[column], row_number, column)

    def _number(self, cell: str, row_number: int, column: int) -> float:
        if cell.strip().lower() in _MISSING:
            return np.nan
        try:
            return self._table.number(cell)
        except ValueError as error:
            channel = self.channels[column]
            raise InputError(f'{self.name}, row {row_number}: {channel} is "{cell[:40]}", {error}') from None

    def read(self, columns: Sequence[int], start: int, stop: int, dtype: DTypeLike = np.float32) -> np.ndarray:
        unread = [column for column in columns if column not in self._numbers]
        if unread:
            self._parse(unread)
        events = np.column_stack([self._numbers[column][start:stop] for column in columns])
        with np.errstate(over="ignore"):
            return events.astype(dtype)

    def cells(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self._table.rows()]


def _are_channel_values(scatter: np.ndarray) -> bool:
    values = scatter[np.isfinite(scatter)]
    return values.size > 0 and bool(np.isin(values, np.arange(_FLOWJO_CHANNELS)).all())
