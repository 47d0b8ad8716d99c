"""Printing: text, tables and progress bars."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

from scattergate.errors import listed
from scattergate.files.output import Row
from scattergate.report.sample_notes import shared_notes
from scattergate.report.summary import SummaryRow
from scattergate.report.wording.numbers import interval, viability_cell

_MOST_ROWS = 30


def say(*lines: str, file: TextIO | None = None) -> None:
    stream = file or sys.stdout
    encoding = stream.encoding or "utf-8"
    for line in "\n".join(lines).split("\n"):
        # A file's name or keywords could hold a terminal's control codes.
        text = "".join(letter if letter.isprintable() else "?" for letter in line)
        if stream.isatty():
            width = shutil.get_terminal_size().columns
            text = textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
        print(text.encode(encoding, "replace").decode(encoding), file=stream)


def progress(steps: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    if total < 2 or not sys.stderr.isatty():
        return steps
    from tqdm import tqdm

    return tqdm(steps, label, total, leave=False, delay=0.3, unit="")


def table(rows: Sequence[Sequence[object]]) -> None:
    """The first column to the left, and the others to the right."""
    texts = [list(map(_cell_text, row)) for row in rows]
    first_width, *widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    for first, *others in texts:
        cells = [first.ljust(first_width), *map(str.rjust, others, widths)]
        say("  ".join(cells).rstrip())


def _cell_text(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, int):
        return f"{cell:,}"
    if isinstance(cell, float):
        return f"{cell:.1f}"
    return str(cell)


def samples(rows: Sequence[SummaryRow]) -> None:
    """The figures, unless there are too many to read here. Then each kind of note once, errors first."""
    if len(rows) <= _MOST_ROWS:
        table([["file", "status", "cells", "in gate %", "viability %", "90% interval"], *map(_figures, rows)])
    notes = shared_notes(rows)
    for note in notes[:_MOST_ROWS]:
        say(note.line(len(rows)))
    if len(rows) > _MOST_ROWS or len(notes) > _MOST_ROWS or any(note.varies for note in notes):
        say("Each sample's own figures and note are in the table that was written.")


def _figures(row: SummaryRow) -> list[object]:
    result = row.result
    cells: list[object] = [result.name, result.status, result.parent_events, result.live_percent]
    viability = result.viability
    if viability is None:
        return [*cells, None, None]
    return [*cells, viability_cell(viability, result.is_below_resolution), interval(viability.low, viability.high)]


def family_leaders(leaders: Sequence[Row]) -> None:
    columns = ("accuracy", "precision", "recall", "auc")
    rows = [["best of each family", *columns, "model"]]
    for leader in leaders:
        scores = [f"{leader[column] or 0:.3f}" for column in columns]
        rows.append([leader["family"], *scores, leader["model"]])
    table(rows)


def wrote(paths: Sequence[Path], folder: Path) -> None:
    """A subfolder stands for the files in it."""
    shown = dict.fromkeys(folder / path.relative_to(folder).parts[0] for path in paths)
    say(f"Wrote {listed(shown, 6)}")
