"""Why some samples give no labels."""

from scattergate.errors import listed
from scattergate.labels import notes


def label_note(note: notes.LabelNote) -> str:
    match note:
        case notes.LacksDye():
            return (
                f"{listed(note.samples)}: next to no event is positive for {note.channel}, unlike in the other tubes, "
                'so the dye seems to be missing. No labels are taken from there. In a sheet, write "no" under stained '
                'for a tube without dye, or "live" under control for a stained one in which every cell lives.'
            )
        case notes.NoLevelAtSetting():
            return (
                f"{listed(note.samples)}: at {note.setting}, {note.channel} does not show two populations, so there is "
                "no level for that setting. No labels are taken from there."
            )
    raise TypeError(f"{note.code} has no wording.")
