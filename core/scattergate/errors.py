"""What can go wrong."""

from collections.abc import Iterable

from scattergate.interface import Interface


class ScattergateError(Exception):
    """The base of our errors. The message says what, where and what to do.

    Args:
        template: The message, with any option in it as an `Option`. `str(error)` spells those for Python.
    """

    def __init__(self, template: str) -> None:
        super().__init__(Interface.PYTHON.spell(template))
        self.template = template


class InputError(ScattergateError, ValueError):
    """A file, a sheet or an argument cannot be used."""


class MissingExtraError(ScattergateError, ImportError):
    """An optional part of scattergate is not installed."""


class CancelledError(ScattergateError):
    """The caller stopped the work."""


class ScattergateWarning(UserWarning):
    """The work was done, but its result needs a second look."""


def listed(items: Iterable[object], most: int = 12) -> str:
    """Items for a message, cut short where a whole plate would bury it."""
    names = [str(item) for item in items]
    text = ", ".join(names[:most])
    if len(names) > most:
        text += f" and {len(names) - most} more"
    return text
