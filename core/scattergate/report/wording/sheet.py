"""What a new sheet holds, and what is left to do."""

from collections.abc import Sequence

from scattergate.errors import listed
from scattergate.files.draft import Cells, Draft
from scattergate.files.join import Joined
from scattergate.report.wording.numbers import counted

_MOST_NAMED = 8


def overview(rows: Sequence[Cells]) -> str:
    batches = {row["batch"] for row in rows}
    return f"{counted(len(rows), 'sample', 'samples')} in {counted(len(batches), 'batch', 'batches')}."


def draft_notes(draft: Draft) -> list[str]:
    lines = [f"{problem} It has a row all the same." for problem in draft.unreadable[:_MOST_NAMED]]
    if len(draft.unreadable) > _MOST_NAMED:
        lines.append(f"{len(draft.unreadable)} files cannot be read in all.")
    if draft.undated:
        lines.append(f"No date is recorded in {listed(draft.undated, 3)}. Check the batch there: it is one day's run.")
    if draft.passed_over:
        lines.append(f"Left out, as they hold scattergate's own copies: {listed(draft.passed_over)}.")
    return lines


def join_notes(joined: Joined) -> list[str]:
    pairs = [theirs if ours == theirs else f"{theirs} (the files' {ours})" for ours, theirs in joined.pairs]
    lines = [f"{joined.table} matches {counted(joined.matched, 'sample', 'samples')}, by {listed(pairs)}."]
    if joined.without_row:
        lines.append(
            f"Samples with no row in it ({len(joined.without_row)}): {listed(joined.without_row, _MOST_NAMED)}."
        )
    if joined.without_file:
        lines.append(f"Rows with no sample ({len(joined.without_file)}): {listed(joined.without_file, _MOST_NAMED)}.")
    if joined.undecided:
        lines.append(
            f"Several of its rows match {listed(joined.undecided, 3)}, and differ in {listed(joined.differing)}. Those "
            "cells are left empty. Keep one row for each culture, or fill them in yourself."
        )
    if joined.across_batches:
        lines.append(
            f"The counts of {listed(joined.across_batches, 3)} are left empty, as each would serve several batches. "
            f"Add a date column to {joined.table}."
        )
    return lines


def next_steps(rows: Sequence[Cells], guessed: Sequence[str]) -> list[str]:
    steps = []
    unnamed = [column for column in guessed if column.startswith("part_") and column in rows[0]]
    if unnamed:
        examples = [
            f"{column} ({listed(filter(None, dict.fromkeys(row[column] for row in rows)), 3)})" for column in unnamed
        ]
        steps.append(f"Rename these parts of the names for what they are, or delete them: {listed(examples)}.")
    if not any(row["control"] for row in rows):
        steps.append(
            'To train from controls, write "live" under control for untreated tubes, and "dead" for killed ones.'
        )
    if not any(row.get("cfu_percent") or row.get("colonies") for row in rows):
        steps.append("For a viability, add plate counts: cfu_percent, or columns headed colonies and dilution.")
    return steps
