"""What can go wrong, and the check for optional installs."""

from collections.abc import Iterable
from importlib.util import find_spec


class ScattergateError(Exception):
    """The base of our errors. The message says what, where and what to do."""


class InputError(ScattergateError, ValueError):
    """A file, a sheet or an argument cannot be used."""


class MissingExtraError(ScattergateError, ImportError):
    """An optional part of scattergate is not installed."""


class ScattergateWarning(UserWarning):
    """The work was done, but its result needs a second look."""


_EXTRAS = {
    "flowkit": ["flowkit"],
    "report": ["jinja2", "matplotlib", "openpyxl"],
    "train": ["jinja2", "matplotlib", "pandas", "sklearn", "imblearn", "torch", "onnx", "skl2onnx"],
    "dask": ["distributed"],
}
_EXTRAS["all"] = _EXTRAS["flowkit"] + _EXTRAS["train"]


def installed(extra: str) -> bool:
    return all(find_spec(module) for module in _EXTRAS[extra])


def require(extra: str, purpose: str) -> None:
    if not installed(extra):
        raise MissingExtraError(f'{purpose} needs the [{extra}] extra. Run: pip install "scattergate[{extra}]"')


def listed(items: Iterable[object], most: int = 12) -> str:
    """Items for a message, cut short where a whole plate would bury it."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
