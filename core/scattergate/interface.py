"""The options that messages name, as each interface spells them."""

import re
from enum import Enum, auto


class Option(Enum):
    """Put one in a message's f-string. It stands there as a mark until an `Interface` spells it."""

    ADOPT_CHILDREN = "--adopt-children", "adopt_children=True"
    ALLOW_UNFAMILIAR = "--allow-unfamiliar", "allow_unfamiliar=True"
    BATCH = "--batch", "batch="
    BY = "--by", "by="
    CHANNELS = "--channels", "channels="
    CLR = "--clr", "write_clr"
    DOSE = "--dose", "dose="
    DYE = "--dye", "dye="
    EXTRA_CHANNELS = "--extra-channels", "extra_channels="
    FORCE = "--force", "force=True"
    GATES = "--gates", "scattergate_flowkit.drawn_gate"
    GROUP = "--group", "group="
    IGNORE = "--ignore", "ignore="
    JOIN = "--join", "join="
    LABEL = "--label", "label="
    LIVE = "--live", "live="
    LIVE_GATE = "--live-gate", "live_gate="
    MEDIANS = "--medians", "medians="
    PARENT = "--parent", "parent="
    POLYGONS = "--polygons", "polygons="
    PORTABLE = "--portable", "portable=True"
    PRECISION = "--precision", "precision="
    RECALL = "--recall", "recall="
    REFERENCE = "--reference", "model.aligned_to"
    REPLACE = "--replace", "replace="
    REPORT = "--report", "report=True"
    SCALE_VALUES = "--scale-values", "scattergate.read_inputs(..., scale_values=True)"
    SOURCE = "--source", "source="
    THRESHOLD = "--threshold", "threshold="
    TIME = "--time", "time="

    def __init__(self, command_line: str, python: str) -> None:
        self.command_line = command_line
        self.python = python

    def __str__(self) -> str:
        return f"⟦{self.name}⟧"


_MARK = re.compile(f"⟦({'|'.join(Option.__members__)})⟧")


class Interface(Enum):
    """Where a message will be read."""

    PYTHON = auto()
    COMMAND_LINE = auto()

    def spell(self, template: str) -> str:
        """The text with each option as this interface's users type it."""
        return _MARK.sub(self._spelling, template)

    def _spelling(self, mark: re.Match[str]) -> str:
        option = Option[mark[1]]
        if self is Interface.COMMAND_LINE:
            return option.command_line
        return option.python
