"""How long work reports its progress without printing."""

from collections.abc import Callable, Iterable
from typing import Any

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Given the steps, their number and a label, yields the same steps."""


def quiet(steps: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    return steps
