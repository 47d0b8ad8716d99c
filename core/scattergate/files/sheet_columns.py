"""A sheet's headings."""

import re
from collections import Counter

from scattergate.files.tables.events import is_event_header

COLUMNS = (
    "file",
    "well",
    "control",
    "batch",
    "stained",
    "reference",
    "cfu_percent",
    "colonies",
    "dilution",
    "cells_plated",
)
_BY_LETTERS = {column.replace("_", ""): column for column in COLUMNS} | {"filename": "file", "wellid": "well"}
# "controls" and "refrence" are this alike to our headings, and "dose" or "patch" less so.
_MISSPELLING_LIKENESS = 0.85


def column_name(heading: str) -> str:
    """Our name for a column, in whatever case and punctuation it is headed. Any other column keeps its heading."""
    return _BY_LETTERS.get(plain_heading(heading), heading.strip())


def plain_heading(heading: str) -> str:
    """Equal for headings that differ only in letter case and punctuation."""
    return re.sub(r"[\W_]", "", heading.lower().replace("%", "percent"))


def is_sheet_header(cells: list[str]) -> bool:
    """Whether a row heads a list of files, and not of events."""
    return "file" in map(column_name, cells) and not is_event_header(cells)


def heading_problems(columns: list[str], checks_spelling: bool = True) -> list[str]:
    """Headings that repeat, or that may be meant as one of ours and would be taken for a condition.

    Args:
        columns: From `column_name`.
        checks_spelling: Whether to look for the second kind.
    """
    problems = []
    for column, count in Counter(columns).items():
        if column and count > 1:
            problems.append(f'two columns are headed "{column}". Keep one.')
    absent = [column for column in COLUMNS if column not in columns]
    for heading in columns:
        if heading in COLUMNS or not checks_spelling:
            continue
        meant = _probably_meant(heading, absent)
        if meant:
            problems.append(f'is the column "{heading}" meant as {meant}? Head it so, or name it less alike.')
    return problems


def as_meant(columns: list[str]) -> list[str]:
    """With each heading that `heading_problems` doubts put right, so that the cells under it can be checked too."""
    absent = [column for column in COLUMNS if column not in columns]
    return [heading if heading in COLUMNS else _probably_meant(heading, absent) or heading for heading in columns]


def _probably_meant(heading: str, absent: list[str]) -> str:
    # Inputs without a sheet should not wait for this import.
    import difflib

    if heading.lower().startswith("cfu") and "cfu_percent" in absent and "colonies" in absent:
        return "cfu_percent"
    alike = difflib.get_close_matches(heading.lower(), absent, 1, _MISSPELLING_LIKENESS)
    return alike[0] if alike else ""
