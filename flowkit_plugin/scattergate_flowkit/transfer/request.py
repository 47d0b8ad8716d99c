"""What add-gate is asked to do."""

from dataclasses import dataclass
from pathlib import Path

from scattergate import Model


@dataclass(frozen=True)
class Request:
    """The options of add-gate. Gates are named as on the command line."""

    model: Model
    gates: Path
    out: Path
    parent: str
    name: str = "Live"
    adopt_children: bool = False
    replace: str | None = None
    group: str | None = None
    portable: bool = False
    allow_unfamiliar: bool = False
