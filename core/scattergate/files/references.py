"""The untreated tubes that a sheet marks, one a batch."""

from collections.abc import Sequence

from scattergate.errors import InputError, listed
from scattergate.files.entry import Entry


def references_by_batch(entries: Sequence[Entry]) -> dict[str, Entry]:
    marked: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.reference:
            marked.setdefault(entry.batch, []).append(entry)
    for batch, references in marked.items():
        if len(references) > 1:
            where = f"Batch {batch}" if batch else "The sheet"
            names = listed(entry.name for entry in references)
            raise InputError(f"{where} has {len(references)} references: {names}. Mark one tube a batch.")
    return {batch: references[0] for batch, references in marked.items()}
