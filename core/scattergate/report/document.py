"""report.html: one file that works offline and prints. It starts with the answer, and ends with the method."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2

from scattergate.files.output import Row, columns_of
from scattergate.report.figures import STYLE, Picture, Plot, drawing

_HEADINGS = {
    "auc": "AUC",
    "f1": "F1",
    "cfu_percent": "plate count %",
    "live_percent": "in the gate %",
    "parent_events": "cells",
    "accuracy_sd": "SD",
}


@dataclass(frozen=True)
class Tile:
    """A small picture of one sample. `picture` is None if there is nothing to show."""

    name: str
    figure: str
    picture: Picture | None


@dataclass(frozen=True)
class Section:
    """One that has only a title and a `text` is left out. `terms` are pairs of a name and its explanation.

    The `rows` of one that `is_folded` open on a click.
    """

    title: str
    text: str = ""
    plots: Iterable[Plot | Picture] = ()
    rows: Sequence[Row] = ()
    paragraphs: Sequence[str] = ()
    terms: Sequence[tuple[str, str]] = ()
    tiles: Sequence[Tile] = ()
    is_folded: bool = False


@dataclass(frozen=True)
class Document:
    """The `notes` follow the first of the `results`, so that the answer and its figure stand together."""

    title: str
    is_simulated: bool
    answer: Sequence[str]
    notes: Sequence[str]
    results: Sequence[Section]
    method: Sequence[Section]


@dataclass(frozen=True)
class _Drawn:
    section: Section
    pictures: list[Picture]
    headings: list[str]
    rows: list[list[str]]

    @property
    def is_empty(self) -> bool:
        return not (self.pictures or self.rows or self.section.paragraphs or self.section.terms or self.section.tiles)


def html_of(document: Document) -> bytes:
    with drawing(STYLE):
        results = _drawn_sections(document.results)
        method = _drawn_sections(document.method)
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = environment.get_template("page.html").render(document=document, results=results, method=method)
    return page.encode(errors="backslashreplace")


def _drawn_sections(sections: Sequence[Section]) -> list[_Drawn]:
    return [drawn for drawn in map(_drawn, sections) if not drawn.is_empty]


def _drawn(section: Section) -> _Drawn:
    pictures = [plot if isinstance(plot, Picture) else plot.picture() for plot in section.plots]
    columns = [column for column in columns_of(section.rows) if _is_worth_showing(column, section.rows)]
    rows = []
    for row in section.rows:
        rows.append([_cell_text(column, row.get(column)) for column in columns])
    return _Drawn(section, pictures, list(map(_heading, columns)), rows)


def _is_worth_showing(column: str, rows: Sequence[Row]) -> bool:
    """A condition's list of files is too long for the page."""
    return column != "files" and any(row.get(column) not in (None, "") for row in rows)


def _heading(column: str) -> str:
    return _HEADINGS.get(column, column.replace("_", " ").replace("percent", "%"))


def _cell_text(column: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    if "percent" not in column:
        return f"{value:.3f}"
    if 0 < value < 0.1:  # A count from a log kill is not zero.
        return f"{value:.2g}"
    return f"{value:.1f}"
