"""Notes on how the inputs were read."""

from scattergate.errors import listed
from scattergate.files import notes


def input_note(note: notes.InputNote) -> str:
    """A note in English.

    Args:
        note: One of `Inputs.notes`.
    """
    match note:
        case notes.ListedTwice():
            return f"{note.sample} is listed twice, and is used once."
        case notes.SubfoldersPassedOver():
            return (
                f"{note.folder} has subfolders with FCS files, which were not read: {listed(note.subfolders)}. "
                "To include one, name it too."
            )
        case notes.FilesFoundBesideSheet():
            return (
                f"The folder that {note.sheet} gives for its files is not on this computer, so files such as "
                f"{note.example} were taken from the sheet's own folder. Check that they are the same files."
            )
        case notes.AmbiguousAmount():
            return (
                f'In {note.sheet}, "{note.cell}" under {note.column} could have decimals or thousands, so plots may '
                "misplace it. Write it without a thousands separator, or with one more decimal."
            )
        case notes.DatesAsBatches():
            return f"No batches were given, so each of the files' {note.dates} dates is one."
        case notes.UndatedSamples():
            return (
                f"No date is recorded in {listed(note.samples)}, so dates cannot stand for batches, and all samples "
                "without a batch are taken as one. If they are from several days, list them in a sheet with a batch "
                "column."
            )
        case notes.DatesWithoutReference():
            return (
                f"A reference aligns only the samples of its own date, so those of {listed(note.dates)} are not "
                "aligned. Mark a reference for each date, or add a batch column to group the samples yourself."
            )
        case notes.ReferenceServesItsSheet():
            return (
                f"A reference ({listed(note.references)}) aligns only the samples of its own sheet, so each sheet is "
                "a batch of its own. To align other samples by it, list them in the same sheet."
            )
        case notes.ColoniesWithoutControl():
            return (
                f"The colonies of {listed(note.samples)} are not used: no live control of the same sheet, batch and "
                "time has colonies and a dilution to compare with. Add that control, or give cfu_percent or "
                "cells_plated."
            )
        case notes.ColoniesWithoutBatch():
            return (
                f"The colonies of {listed(note.samples)} are not used: no date could be read from the file, so the "
                "day that they belong to is unknown. Add a batch column."
            )
    raise TypeError(f"{note.code} has no wording.")
