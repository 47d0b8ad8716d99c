"""What add-gate is asked to do."""

from dataclasses import dataclass

from scattergate.model.predictor import Predictor
from scattergate_flowkit.drawn import DrawnGate
from scattergate_flowkit.gate_file import GateFile
from scattergate_flowkit.hierarchy.private import GatePath


@dataclass(frozen=True)
class Request:
    """The options of add-gate, with the gates that they name looked up.

    `portable` is true for any form of polygons. `polygons` is the length of a chain, if that is the form.
    """

    model: Predictor
    parent: DrawnGate
    name: str
    adopt_children: bool
    replaced: GatePath | None
    portable: bool
    polygons: int | None
    allow_unfamiliar: bool
    medians: tuple[str, ...]

    @property
    def steps(self) -> int:
        """How many new gates stand between the parent and the one that has the name."""
        return self.polygons - 1 if self.polygons else 0

    @property
    def gates(self) -> GateFile:
        return self.parent.gates

    @property
    def group(self) -> str | None:
        return self.parent.group
