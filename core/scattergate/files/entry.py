"""An entry: a file to be opened, with what the sheet says about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scattergate.errors import InputError, listed
from scattergate.files.fcs.read import read_fcs
from scattergate.files.sample import Sample
from scattergate.files.sheet_columns import is_sheet_header
from scattergate.files.tables.events import TableSample, is_event_header
from scattergate.files.tables.read import is_table_file, read_table
from scattergate.files.wells import Bookmark, well_key

_ARCHIVE = "is a compressed archive. Unpack it, and name the FCS files or their folder."
_NOT_SAMPLES = {
    ".wsp": "is a FlowJo workspace, which holds gates and no events. Name its FCS files or their folder.",
    ".xml": "is XML, as gates are, and holds no events. Name the FCS files or their folder.",
    ".onnx": "is a model, not a sample. Name FCS files, a folder or a sheet in its place.",
    ".acs": "is a zip archive of a workspace and its files. Rename it to .zip, unpack it, and name the FCS files.",
    ".zip": _ARCHIVE,
    ".7z": _ARCHIVE,
    ".gz": _ARCHIVE,
    ".rar": _ARCHIVE,
    ".tar": _ARCHIVE,
    ".tgz": _ARCHIVE,
}


@dataclass(frozen=True)
class Entry:
    """One row of a sheet, or a file that was named by itself.

    Attributes:
        name: What results and messages call it. It holds no more of the path than tells it from the others.
        source: The file's path, or a sample that is already in memory.
        well: Picks one sample of a plate file.
        control: `live`, `dead` or "".
        cfu: The plate count in percent, as the sheet gives it or as its colonies do.
        condition: The cells of all other columns, by heading.
        scale_values: Whether the user vouches for an event table that looks like FlowJo's channel values.
        batch_from_date: Whether the batch is the day of acquisition, because the user gave none.
        sheet: The name of the sheet that lists it, or "".
        bookmark: Where its well was found in a plate file.
    """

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
    batch_from_date: bool = False
    sheet: str = ""
    bookmark: Bookmark | None = field(default=None, repr=False, compare=False)

    def open(self) -> list[Sample]:
        """Its samples: one, or every well of a plate file for which no well is given."""
        if isinstance(self.source, Sample):
            return [self.source]
        self._check_kind_of_file(self.source)
        if is_table_file(self.source):
            return [self._open_table(self.source)]
        return self._open_fcs(self.source)

    def open_one(self) -> Sample:
        """Its sample. Raises InputError if it has several."""
        samples = self.open()
        if len(samples) > 1:
            raise InputError(f"{self.name} holds {len(samples)} samples. List it in a sheet, a row for each well.")
        return samples[0]

    def _check_kind_of_file(self, path: Path) -> None:
        try:
            is_file = path.is_file()
        except OSError as error:
            raise InputError(f"{self.name} cannot be read: {error.strerror}.") from error
        if is_file:
            if path.suffix.lower() in _NOT_SAMPLES:
                raise InputError(f"{self.name} {_NOT_SAMPLES[path.suffix.lower()]}")
        elif path.is_dir():
            raise InputError(f"{self.name} is a folder, and one file is needed here. Name a file in it.")
        elif self.sheet:
            raise InputError(f"{self.name} was not found. In {self.sheet}, give its path from the sheet's folder.")
        elif path.parent.is_dir():
            raise InputError(f"{self.name} was not found in its folder. Check its name.")
        else:
            raise InputError(f"{self.name} was not found, as its folder does not exist. Check the folder's name.")

    def _open_fcs(self, path: Path) -> list[Sample]:
        wanted = well_key(self.well)
        if self.bookmark and well_key(self.bookmark.part) == wanted:
            sample = self.bookmark.open(path, self.name)
            if sample is not None:
                return [sample]
        samples = read_fcs(path, self.name)
        # A file's only sample may be placed in any well, unless the file was a whole plate when it was listed.
        if not self.well or (len(samples) == 1 and not self.bookmark):
            return list(samples)
        chosen: list[Sample] = [sample for sample in samples if well_key(sample.part or sample.well) == wanted]
        if not chosen:
            wells = listed(sample.part or sample.well for sample in samples)
            raise InputError(f"{self.name} has no well {self.well}. It has {wells}.")
        return chosen

    def _open_table(self, path: Path) -> Sample:
        table = read_table(path, self.name, is_event_header)
        if table is not None:
            return TableSample(table, self.scale_values)
        if read_table(path, self.name, is_sheet_header) is not None:
            raise InputError(
                f"{self.name} is a sheet, which lists samples and holds no events. Name one of the files that it lists."
            )
        raise InputError(
            f'{self.name} is neither a sheet nor an event table. A sheet needs a column headed "file". '
            "An event table needs two scatter columns, such as FSC-A and SSC-A."
        )
