"""Printing: text, tables and progress bars."""

import shutil
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

from scattergate.errors import listed
from scattergate.files.output import Row

_MOST_ROWS = 100


def say(*lines: str, file: TextIO | None = None) -> None:
    stream = file or sys.stdout
    for line in "\n".join(lines).split("\n"):
        # A file's name or keywords could hold a terminal's control codes.
        line = "".join(letter if letter.isprintable() else "?" for letter in line)
        if stream.isatty():
            line = textwrap.fill(
                line, shutil.get_terminal_size().columns, break_long_words=False, break_on_hyphens=False
            )
        encoding = stream.encoding or "utf-8"
        print(line.encode(encoding, "replace").decode(encoding), file=stream)


def progress(steps: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    if total < 2 or not sys.stderr.isatty():
        return steps
    from tqdm import tqdm

    return tqdm(steps, label, total, leave=False, delay=0.3, unit="")


def table(rows: Sequence[Sequence[object]]) -> None:
    """The first column to the left, and the others to the right."""
    cells = [
        ["" if cell is None else f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows
    ]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    for name, *others in cells:
        say("  ".join([name.ljust(first), *map(str.rjust, others, widths)]).rstrip())


def samples(rows: Sequence[Row]) -> None:
    """The figures, then each distinct note once."""

    def figures(row: Row) -> list[object]:
        live, viability = (
            None if row[key] is None else f"{row[key]:.1f}" for key in ("live_percent", "viability_percent")
        )
        interval = viability and f"{row['viability_low']:.0f} to {row['viability_high']:.0f}"
        return [row["file"], row["status"], row["parent_events"], live, viability, interval]

    if len(rows) <= _MOST_ROWS:
        table([["file", "status", "in parent", "live %", "viability %", "90% interval"], *map(figures, rows)])
    files = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["status"] != "error"):
        if row["note"]:
            files[row["note"]].append(row["file"])
    for note, names in list(files.items())[:_MOST_ROWS]:
        about = "All samples" if len(names) == len(rows) > 1 else listed(names, 3)
        say(note if note.startswith(about) else f"{about}: {note}")


def wrote(paths: Sequence[Path]) -> None:
    say(f"Wrote {listed(paths, 6)}")
