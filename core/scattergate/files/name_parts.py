"""The parts of files' names that vary, as columns."""

import re
from collections import Counter
from collections.abc import Sequence

from scattergate.files.sheet_columns import COLUMNS, heading_problems
from scattergate.files.units import read_amount, split_heading

_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.](\d\d)[-_.](\d\d)(?!\d)")
_SEPARATORS = re.compile(r"[_\s]+")
_NUMBERED_WORD = re.compile(r"([^\W\d_]{3,})-?\d+")


class _Slot:
    """One place in the names, with what has stood there so far."""

    def __init__(self) -> None:
        self.parts: set[str] = set()
        self.kinds: set[str] = set()

    def add(self, part: str) -> None:
        self.parts.add(part)
        self.kinds.add(_kind(part))

    def fit(self, part: str) -> int:
        return (part in self.parts) + (_kind(part) in self.kinds)


def varying_parts(stems: Sequence[str]) -> dict[str, list[str]]:
    """By heading, a cell for each name. Doses, times, dates and the like of `rep2` are headed so, others by place."""
    has_separators = any(_SEPARATORS.search(stem) for stem in stems)
    split = [_parts(stem, has_separators) for stem in stems]
    slots = [_Slot() for _ in range(max(map(len, split)))]
    cells = [[""] * len(stems) for _ in slots]
    # The longest names set the places, and shorter ones fit into them.
    for row in sorted(range(len(stems)), key=lambda row: -len(split[row])):
        for place, part in zip(_places(split[row], slots), split[row], strict=True):
            slots[place].add(part)
            cells[place][row] = part
    columns: dict[str, list[str]] = {}
    for number, column in enumerate(cells, 1):
        if len(set(column)) > 1:
            heading = _heading(column)
            is_free = heading and heading not in (*columns, *COLUMNS) and not heading_problems([heading])
            columns[heading if is_free else f"part_{number}"] = column
    return columns


def _parts(stem: str, has_separators: bool) -> list[str]:
    """A date stays whole, and so does `10 mM`. Hyphens part names that have nothing else."""
    dates_marked = _DATE.sub(r"\1/\2/\3", stem)
    words = _SEPARATORS.split(dates_marked) if has_separators else dates_marked.split("-")
    parts: list[str] = []
    for word in filter(None, words):
        is_unit = len(word) > 1 and split_heading(word)[1]
        if parts and is_unit and re.fullmatch(r"[\d.]+", parts[-1]):
            parts[-1] += f" {word}"
        else:
            parts.append(word.replace("/", "-"))
    return parts


def _places(parts: Sequence[str], slots: Sequence[_Slot]) -> list[int]:
    """Rising places that fit the parts best, and the earliest of those."""
    spare = len(slots) - len(parts)
    # For each number of places skipped at most, the best fit so far and its places.
    best: list[tuple[int, list[int]]] = [(0, [])] * (spare + 1)
    for position, part in enumerate(parts):
        for skipped, (fit, places) in enumerate(best):
            place = position + skipped
            best[skipped] = (fit + slots[place].fit(part), [*places, place])
            if skipped and best[skipped - 1][0] >= best[skipped][0]:
                best[skipped] = best[skipped - 1]
    return best[-1][1]


def _kind(part: str) -> str:
    if _DATE.fullmatch(part):
        return "date"
    amount = read_amount(part)
    if amount is not None and amount.unit.kind:
        return "time" if amount.unit.kind == "time" else "dose"
    word = _NUMBERED_WORD.fullmatch(part)
    if word:
        return word[1].lower()
    return "" if amount is None else "0"


def _heading(column: Sequence[str]) -> str:
    """A bare number says nothing of its column, so `0` does not outvote `10mM`."""
    kinds = Counter(kind for kind in map(_kind, filter(None, column)) if kind != "0")
    return kinds.most_common(1)[0][0] if kinds else ""
