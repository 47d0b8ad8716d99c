"""The wells of a plate file, and where each lies in it."""

import re
from pathlib import Path

from msgspec import Struct

from scattergate.errors import InputError
from scattergate.files.fcs.read import FcsSample, read_data_set, read_fcs
from scattergate.files.stamp import FileStamp, file_stamp


def well_position(well: str) -> tuple[str, int] | None:
    """The row and column of a well, so that a1 and A01 are one. None for a name that is no well's."""
    match = re.fullmatch(r"([A-Za-z]{1,2})[ _-]?(\d{1,2})", well.strip())
    if match is None:
        return None
    return match[1].upper(), int(match[2])


def well_key(well: str) -> str:
    """Equal for two spellings of one well."""
    position = well_position(well)
    if position is None:
        return well
    row, column = position
    return f"{row}{column}"


class Bookmark(Struct, frozen=True):
    """Where a sample lay in its file. With it, any process opens one well without reading the others' keywords.

    Attributes:
        part: The sample's well or position, or "" for a file's only sample.
        well: Its own $WELLID.
        base: Where its data set starts.
    """

    part: str
    well: str
    date: str
    base: int
    stamp: FileStamp | None

    def open(self, path: Path, name: str) -> FcsSample | None:
        """The sample as the file holds it now, or None if the file has changed.

        Args:
            path: The file.
            name: What messages call it.
        """
        try:
            if file_stamp(path) != self.stamp:
                return None
            sample = read_data_set(path, name, self.base)
        except (InputError, OSError):
            return None
        # Some drives keep times too coarsely to show every change.
        if sample.well != self.well:
            return None
        sample.set_part(self.part)
        return sample


class Contents:
    """What each FCS file holds. Each file's keywords are read once."""

    def __init__(self) -> None:
        self._by_well: dict[Path, dict[str, list[Bookmark]]] = {}

    def holds_one_sample(self, path: Path) -> bool:
        return "" in self._wells_of(path)

    def bookmarks(self, path: Path, well: str) -> list[Bookmark]:
        """The samples that an entry stands for. There are none if the file cannot be read, or lacks the well.

        Args:
            path: An FCS file.
            well: A well of it, or "" for all.
        """
        by_well = self._wells_of(path)
        if well and not self.holds_one_sample(path):
            return by_well.get(well_key(well), [])
        everything = []
        for bookmarks in by_well.values():
            everything += bookmarks
        return everything

    def _wells_of(self, path: Path) -> dict[str, list[Bookmark]]:
        if path not in self._by_well:
            self._by_well[path] = _read_bookmarks(path)
        return self._by_well[path]


def _read_bookmarks(path: Path) -> dict[str, list[Bookmark]]:
    try:
        if not path.is_file():
            return {}
        stamp = file_stamp(path)
        samples = read_fcs(path, path.name)
    except (InputError, OSError):
        # Opening the entry says the same, as that sample's error alone.
        return {}
    by_well: dict[str, list[Bookmark]] = {}
    for sample in samples:
        bookmark = Bookmark(sample.part, sample.well, sample.date, sample.base, stamp)
        by_well.setdefault(well_key(sample.part), []).append(bookmark)
    return by_well
