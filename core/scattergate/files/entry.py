"""An entry: a file to be opened, with what the sheet says about it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scattergate.errors import InputError, listed
from scattergate.files.fcs.read import read_fcs
from scattergate.files.output import Row
from scattergate.files.sample import Sample
from scattergate.files.tables.events import TableSample, is_event_header
from scattergate.files.tables.table import SUFFIXES, read_table


def well_position(well: str) -> tuple[str, int] | None:
    """The row and column of a well, so that a1 and A01 are one."""
    match = re.fullmatch(r"([A-Za-z]{1,2})[ _-]?(\d{1,2})", well.strip())
    return (match[1].upper(), int(match[2])) if match else None


@dataclass(frozen=True)
class Entry:
    """`source` is a path, or a sample already in memory. `cfu` is in percent."""

    name: str
    source: Path | Sample
    well: str = ""
    control: str = ""
    cfu: float | None = None
    colonies: float | None = None
    dilution: float | None = None
    cells_plated: float | None = None
    batch: str = ""
    stained: bool = True
    reference: bool = False
    condition: Mapping[str, str] = field(default_factory=dict)
    scale_values: bool = False

    def open(self) -> list[Sample]:
        if isinstance(self.source, Sample):
            return [self.source]
        if not self.source.is_file():
            raise InputError(f"{self.name} was not found at {self.source}. Check its name and folder.")
        try:
            if self.source.suffix.lower() in SUFFIXES:
                return [self._open_table(self.source)]
            samples = read_fcs(self.source, self.name)
        except OSError as error:
            raise InputError(f"{self.name} cannot be read: {error.strerror}.") from error
        if len(samples) == 1 or not self.well:
            return list(samples)
        wanted = well_position(self.well) or self.well
        chosen = [sample for sample in samples if (well_position(sample.part) or sample.part) == wanted]
        if not chosen:
            raise InputError(f"{self.name} has no well {self.well}. It has {listed(s.part for s in samples)}.")
        return list(chosen)

    def _open_table(self, path: Path) -> Sample:
        table = read_table(path, self.name, is_event_header)
        if table is None:
            raise InputError(
                f'{self.name} is neither a sheet nor an event table. A sheet needs a column headed "file". '
                "An event table needs two scatter columns, such as FSC-A and SSC-A."
            )
        return TableSample(table, self.scale_values)

    def open_one(self) -> Sample:
        first, *others = self.open()
        if others:
            raise InputError(f"{self.name} holds {len(others) + 1} samples. List it in a sheet, a row for each well.")
        return first

    def described(self, row: Row) -> Row:
        """The row with the sheet's own columns after ours."""
        own = {key: value for key, value in (("batch", self.batch), ("well", self.well)) if value and key not in row}
        return row | own | {f"sheet_{key}" if key in row else key: value for key, value in self.condition.items()}
