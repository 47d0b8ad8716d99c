"""What a user should know about the way in which their inputs were read."""

from scattergate.reason import Reason


class InputNote(Reason, frozen=True):
    """Each kind is worded in `report/wording/inputs.py`."""


class ListedTwice(InputNote, frozen=True):
    sample: str


class SubfoldersPassedOver(InputNote, frozen=True):
    folder: str
    subfolders: tuple[str, ...]


class FilesFoundBesideSheet(InputNote, frozen=True):
    """A sheet's Windows paths lead nowhere, and only their last folders show that these are the files."""

    sheet: str
    example: str


class AmbiguousAmount(InputNote, frozen=True):
    sheet: str
    column: str
    cell: str


class DatesAsBatches(InputNote, frozen=True):
    dates: int


class UndatedSamples(InputNote, frozen=True):
    """Dates could not become batches, because these samples have none."""

    samples: tuple[str, ...]


class DatesWithoutReference(InputNote, frozen=True):
    dates: tuple[str, ...]


class ReferenceServesItsSheet(InputNote, frozen=True):
    """Other inputs were in the same batch as these references, and have been set apart."""

    references: tuple[str, ...]


class ColoniesWithoutControl(InputNote, frozen=True):
    samples: tuple[str, ...]


class ColoniesWithoutBatch(InputNote, frozen=True):
    samples: tuple[str, ...]
