"""Why some samples give no labels. Each kind is worded in `report/wording/labels.py`."""

from scattergate.reason import Reason


class LabelNote(Reason, frozen=True):
    samples: tuple[str, ...]
    channel: str


class LacksDye(LabelNote, frozen=True):
    pass


class NoLevelAtSetting(LabelNote, frozen=True):
    setting: str
