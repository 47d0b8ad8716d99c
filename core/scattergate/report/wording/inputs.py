"""Notes on how the inputs were read."""

from scattergate.files import notes


def input_note(note: notes.InputNote) -> str:
    match note:
        case notes.ListedTwice():
            return f"{note.sample} is listed twice, and is used once."
    raise TypeError(f"{note.code} has no wording.")
