"""A live/dead gate for flow cytometry, learnt from light scatter alone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scattergate.errors import CancelledError, InputError, MissingExtraError, ScattergateError, ScattergateWarning
from scattergate.extras import require
from scattergate.files.inputs import read_inputs
from scattergate.files.sample import Sample
from scattergate.model.parent import Parent
from scattergate.model.result import Status
from scattergate.workflows.apply import apply
from scattergate.workflows.event_files import annotate_fcs, write_clr
from scattergate.workflows.model import Model, load

if TYPE_CHECKING:
    from scattergate.workflows.curves import curves
    from scattergate.workflows.evaluate import evaluate
    from scattergate.workflows.propose import propose
    from scattergate.workflows.screen import screen
    from scattergate.workflows.sheet import sheet
    from scattergate.workflows.train import train

__all__ = [
    "CancelledError",
    "InputError",
    "MissingExtraError",
    "Model",
    "Parent",
    "Sample",
    "ScattergateError",
    "ScattergateWarning",
    "Status",
    "annotate_fcs",
    "apply",
    "curves",
    "evaluate",
    "load",
    "propose",
    "read_inputs",
    "screen",
    "sheet",
    "train",
    "write_clr",
]

# These load on first use, so that `apply` starts fast. Each has the extra that it needs.
_EXTRA_OF_WORKFLOW = {
    "curves": "report",
    "evaluate": "report",
    "propose": "train",
    "screen": "train",
    "sheet": None,
    "train": "train",
}


def __getattr__(name: str) -> Any:
    if name not in _EXTRA_OF_WORKFLOW:
        raise AttributeError(f"module 'scattergate' has no attribute {name!r}")
    extra = _EXTRA_OF_WORKFLOW[name]
    if extra:
        require(extra, name)
    return getattr(import_module(f"scattergate.workflows.{name}"), name)
