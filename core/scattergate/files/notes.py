"""What a user should know about the way in which their inputs were read."""

from scattergate.reason import Reason


class InputNote(Reason, frozen=True):
    """Each kind is worded in `report/wording/inputs.py`."""


class ListedTwice(InputNote, frozen=True):
    sample: str
