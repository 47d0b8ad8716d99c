"""How long work reports its progress without printing, and how it is stopped."""

from collections.abc import Callable, Iterable, Iterator
from threading import Event
from typing import Any

from scattergate.errors import CancelledError

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Given the steps, their number and a label, yields the same steps."""


def quiet(steps: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    return steps


def cancellable(progress: Progress, cancel: Event | None) -> Progress:
    """The same progress, which raises `CancelledError` between two steps once `cancel` is set."""
    if cancel is None:
        return progress

    def stop_if_cancelled() -> None:
        if cancel.is_set():
            raise CancelledError("The work was cancelled.")

    def watched(steps: Iterable[Any], total: int, label: str) -> Iterator[Any]:
        stop_if_cancelled()
        for step in progress(steps, total, label):
            stop_if_cancelled()
            yield step
            stop_if_cancelled()

    return watched
