"""Choosing a folder or a file on this computer. A browser's own dialog would not tell us where it lies."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from nicegui import ui

from scattergate.files.names import without_dots
from scattergate.files.sheet_paths import children
from scattergate.files.sources import is_fcs, is_hidden
from scattergate.report.wording.numbers import counted
from scattergate_app.widgets.messages import box, heading, text

_MOST_LISTED = 500


def typed_path(words: str) -> Path:
    """Windows copies a path with quotes around it."""
    return without_dots(Path(os.path.expanduser(words.strip().strip('"'))))  # noqa: PTH111


async def choose_folder(title: str, start: Path) -> Path | None:
    return await _Chooser(title, start, ()).chosen()


async def choose_file(title: str, start: Path, suffixes: Sequence[str]) -> Path | None:
    return await _Chooser(title, start, suffixes).chosen()


class _Chooser:
    """Without `suffixes`, it chooses a folder."""

    def __init__(self, title: str, start: Path, suffixes: Sequence[str]) -> None:
        self._suffixes = suffixes
        with ui.dialog() as self._dialog, box("card stack dialog"):
            heading(title)
            self._path = ui.input("Path: type or paste one, and press Enter").props("outlined dense autofocus")
            self._path.on("keydown.enter", lambda: self._go(typed_path(self._path.value or "")))
            self._listing = box("folders")
            self._contents = text("", "soft small")
            with box("line"):
                if not suffixes:
                    ui.button("Use this folder", on_click=self._use_folder).props("unelevated")
                ui.button("Cancel", on_click=self._dialog.close).props("flat")
        self._go(without_dots(start))

    async def chosen(self) -> Path | None:
        path = await self._dialog
        self._dialog.delete()
        return path

    def _use_folder(self) -> None:
        path = typed_path(self._path.value or "")
        if os.path.isdir(path):  # noqa: PTH112
            self._dialog.submit(path)
        else:
            self._go(path)

    def _go(self, path: Path) -> None:
        # Path's own tests raise for a name that is too long, or in a folder that cannot be entered.
        if self._suffixes and os.path.isfile(path):  # noqa: PTH113
            self._dialog.submit(path)
            return
        if not os.path.isdir(path):  # noqa: PTH112
            self._contents.text = f"{path} was not found, or is not a folder. Check its spelling."
            return
        self._path.value = str(path)
        contents = sorted(
            (child for child in children(path) if not is_hidden(child)), key=lambda child: child.name.casefold()
        )
        folders = list(filter(os.path.isdir, contents))
        files = [child for child in contents if child.suffix.lower() in self._suffixes]
        with self._listing.clear():
            self._item("Up one folder", "arrow_upward", path.parent)
            for child in [*files, *folders][:_MOST_LISTED]:
                self._item(child.name, "description" if child in files else "folder", child)
        self._contents.text = (
            f"This folder holds {counted(sum(map(is_fcs, contents)), 'FCS file', 'FCS files')} of its own."
        )

    def _item(self, name: str, icon: str, path: Path) -> None:
        ui.button(name, icon=icon, color=None, on_click=partial(self._go, path)).props("flat dense align=left")
