"""What stands in a hierarchy for a gate that cannot be evaluated."""

from collections.abc import Sequence
from typing import NoReturn

import flowkit

from scattergate.reason import Reason
from scattergate_flowkit.hierarchy.private import Gate


class UnreadGate(Gate):
    """It has a name and a place, so it can be found, moved and replaced, but it has no members.

    Args:
        name: The population's name.
        cause: Why it cannot be evaluated.
        channels: Those that it is drawn on, as far as they are known.
    """

    def __init__(self, name: str, cause: Reason, channels: Sequence[str] = ()) -> None:
        super().__init__(name, [flowkit.Dimension(channel) for channel in channels])
        self.gate_type = "UnreadGate"
        self.cause = cause

    def apply(self, df_events: object) -> NoReturn:
        raise NotImplementedError(f"the gate {self.gate_name} was not read")
