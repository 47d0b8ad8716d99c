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


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A question that names the nearest choice, with a space before it. It is empty if none is near."""
    # Only an error needs this import.
    import difflib

    by_lower_case = {choice.casefold(): choice for choice in choices}
    wanted = name.casefold()
    nearest = difflib.get_close_matches(wanted, by_lower_case, 1, cutoff=0.7)
    if not nearest and len(wanted) > 2:
        nearest = [choice for choice in by_lower_case if wanted in choice]
    if len(nearest) != 1:
        return ""
    return f' Did you mean "{by_lower_case[nearest[0]]}"?'
