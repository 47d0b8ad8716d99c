"""Words on the page. All of them are set as text, since most hold a user's names."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from nicegui import ui

from scattergate_app.wording import message_of

_MOST_LINES = 30


def box(classes: str, tag: str = "div") -> ui.element:
    return ui.element(tag).classes(classes)


def text(words: str, classes: str = "") -> ui.label:
    return ui.label(words).classes(f"text {classes}")


def heading(words: str, tag: str = "h2") -> None:
    with ui.element(tag):
        ui.label(words)


def message(lines: Iterable[str], kind: str = "") -> None:
    """`kind` is `problem`, `verdict`, or "" for a remark."""
    shown = list(lines)
    if len(shown) > _MOST_LINES:
        shown[_MOST_LINES:] = [f"And {len(shown) - _MOST_LINES} more."]
    if shown:
        with box(f"message {kind}").props(f"role={'alert' if kind == 'problem' else 'status'}"):
            for line in shown:
                text(line)


def figure(value: str, meaning: str) -> None:
    with ui.element():
        ui.label(value).classes("figure")
        ui.label(meaning).classes("soft small")


def legend(colours: dict[str, str]) -> None:
    with box("line small"):
        for meaning, colour in colours.items():
            box("swatch").style(f"background: {colour}")
            ui.label(meaning)


def notify_of(error: Exception) -> None:
    """For what no `Alerts` caught. Outside any page, there is only the terminal."""
    words = message_of(error)
    with suppress(RuntimeError):
        ui.notify(words, type="negative", multi_line=True, timeout=0, close_button=True)


class Alerts(ui.element):
    """A place on the page that shows why the last action failed."""

    def __init__(self) -> None:
        super().__init__()
        self.style("display: contents")
        self._turn = asyncio.Lock()

    def say(self, words: str) -> None:
        with self.clear():
            message(words.split("\n"), "problem")

    def guarding(self, action: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[None]]:
        """Actions take turns, so that a slow redraw never lands on top of a later one."""

        async def guarded(event: Any) -> None:
            async with self._turn:
                self.clear()
                try:
                    await action(event)
                except Exception as error:
                    self.say(message_of(error))

        return guarded
