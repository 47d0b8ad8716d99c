"""A live/dead gate for flow cytometry, learnt from light scatter alone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scattergate.errors import InputError, MissingExtraError, ScattergateError, ScattergateWarning
from scattergate.extras import require
from scattergate.files.inputs import read_inputs
from scattergate.files.sample import Sample
from scattergate.model.annotate import annotate_fcs, write_clr
from scattergate.model.predictor import Model, load

if TYPE_CHECKING:
    from scattergate.workflows.evaluate import evaluate
    from scattergate.workflows.screen import screen
    from scattergate.workflows.train import train

__all__ = [
    "InputError",
    "MissingExtraError",
    "Model",
    "Sample",
    "ScattergateError",
    "ScattergateWarning",
    "annotate_fcs",
    "evaluate",
    "load",
    "read_inputs",
    "screen",
    "train",
    "write_clr",
]

# These bring plotting or torch with them, so they load on first use.
_ON_DEMAND = {"evaluate": ("workflows", "report"), "screen": ("workflows", "train"), "train": ("workflows", "train")}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'scattergate' has no attribute {name!r}")
    package, extra = _ON_DEMAND[name]
    require(extra, name)
    return getattr(import_module(f"scattergate.{package}.{name}"), name)
