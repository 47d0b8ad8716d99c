"""The notes of many samples, each said once."""

import re
from collections.abc import Iterable

from msgspec import Struct

from scattergate.errors import listed
from scattergate.model.reasons import Effect
from scattergate.report.summary import SummaryRow
from scattergate.report.wording.samples import NotePart

_MOST_NAMES = 3


class SharedNote(Struct, frozen=True):
    """`text` is the first sample's. It `varies` if the others' have other figures."""

    samples: list[str]
    text: str
    varies: bool
    withholds: bool

    def line(self, of_all: int) -> str:
        is_named_in_text = len(self.samples) == 1 and self.samples[0] in self.text
        return self.text if is_named_in_text else f"{self.subject(of_all)}: {self.text}"

    def subject(self, of_all: int) -> str:
        """Whom it is about, among this many samples."""
        count = len(self.samples)
        if count == 1:
            return self.samples[0]
        many = f"All {count} samples" if count == of_all else f"{count} samples"
        if self.varies:
            return f"{many}, such as {self.samples[0]}"
        return many if count == of_all else f"{many} ({listed(self.samples, _MOST_NAMES)})"


def shared_notes(rows: Iterable[SummaryRow]) -> list[SharedNote]:
    """Errors first, then whatever else withholds a figure, then remarks."""
    by_kind: dict[tuple[str, str], list[tuple[str, NotePart]]] = {}
    for row in rows:
        name = row.result.name
        for part in row.note_parts:
            by_kind.setdefault((part.code, _cause(part, name)), []).append((name, part))
    kinds = sorted(by_kind.values(), key=lambda found: _rank(found[0][1]))
    notes = []
    for found in kinds:
        first = found[0][1]
        varies = any(part.text != first.text for _, part in found)
        notes.append(SharedNote([name for name, _ in found], first.alone, varies, not first.is_remark))
    return notes


def _cause(part: NotePart, name: str) -> str:
    """What parts one kind of note further: for an error all its words, and for any other its closing advice."""
    words = re.sub(r"\d[\d,.]*\d|\d", "0", part.text.replace(name, ""))
    if part.effect is Effect.ERROR:
        return words
    sentences = words.split(". ")
    return sentences[-1] if len(sentences) > 1 else ""


def _rank(part: NotePart) -> tuple[bool, bool]:
    return part.effect is not Effect.ERROR, part.is_remark
