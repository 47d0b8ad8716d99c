"""The HEADER and TEXT segments of an FCS file, kept byte for byte."""

import re
from collections.abc import Mapping
from typing import Self

from msgspec import Struct

from scattergate.files.keywords import number_in

HEADER_SIZE = 58
_LARGEST_HEADER_OFFSET = 99_999_999


class FcsError(Exception):
    """A fault in a file. Its text ends a sentence that starts with the file's name."""


class Span(Struct, frozen=True):
    """A segment's first and last byte, from the start of its data set. A segment that is absent has 0 for both."""

    first: int = 0
    last: int = 0

    @property
    def size(self) -> int:
        return self.last - self.first + 1

    @property
    def end(self) -> int:
        """The first byte after the segment."""
        return self.last + 1


class Header(Struct, frozen=True):
    """The fixed start of a data set."""

    version: str
    text: Span
    data: Span = Span()
    analysis: Span = Span()

    @classmethod
    def parse(cls, segment: bytes) -> Self:
        """Reads the fields as they stand, right or wrong.

        Args:
            segment: The first `HEADER_SIZE` bytes of a data set.
        """
        fields = [segment[start : start + 8].strip(b" \0") for start in range(10, HEADER_SIZE, 8)]
        # Some writers fill a field with * or text where the offset does not fit. TEXT then has it.
        offsets = [int(field) if field.isdigit() else 0 for field in fields]
        return cls(segment[3:6].decode(), Span(*offsets[0:2]), Span(*offsets[2:4]), Span(*offsets[4:6]))

    def __bytes__(self) -> bytes:
        header = f"FCS{self.version}    "
        for span in (self.text, self.data, self.analysis):
            if span.last > _LARGEST_HEADER_OFFSET:
                span = Span()
            header += f"{span.first:8d}{span.last:8d}"
        return header.encode()


class Text(Struct, frozen=True):
    """Keywords as the file spells them. FlowIO's copy loses `$`, letter case and the keyword after an empty value."""

    delimiter: bytes = b"/"
    pairs: tuple[tuple[bytes, bytes], ...] = ()

    @classmethod
    def parse(cls, segment: bytes) -> Self:
        """Splits the segment, and unescapes nothing.

        Args:
            segment: The whole of TEXT, whose first byte is its delimiter.
        """
        delimiter = segment[:1]
        mark = re.escape(delimiter)
        plain = b"[^%b]++" % mark
        # A doubled delimiter is an escape inside a value. Straight after a keyword, it is an empty value.
        value = b"(?:%b|%b%b)*+" % (plain, mark, mark)
        pair = re.compile(b"(%b)%b(%b)%b?" % (plain, mark, value, mark))
        pairs = []
        match = pair.match(segment, 1)
        while match:
            pairs.append((match[1], match[2]))
            match = pair.match(segment, match.end())
        return cls(delimiter, tuple(pairs))

    def names(self) -> list[str]:
        """The keywords in the file's own spelling."""
        return [key.decode("latin-1") for key, _ in self.pairs]

    def keywords(self, encoding: str = "utf-8") -> dict[str, str]:
        """Values by keyword, in lower case and without `$`. A standard keyword wins over a vendor's of the same name.

        Args:
            encoding: That of the values.
        """
        keywords = {}
        for key, value in sorted(self.pairs, key=lambda pair: pair[0].startswith(b"$")):
            unescaped = value.replace(self.delimiter * 2, self.delimiter)
            keywords[plain_keyword(key.decode("latin-1"))] = unescaped.decode(encoding, "replace")
        return keywords

    def with_values(self, values: Mapping[str, str], encoding: str = "utf-8") -> Self:
        """Values replaced where they stand. New keywords go first, where a trailing empty value cannot swallow them.

        Args:
            values: By keyword. One that is present is found in any letter case, and a new one is written as given.
            encoding: That of the values.
        """
        present = {key.upper() for key, _ in self.pairs}
        replacements = {}
        pairs = []
        for name, value in values.items():
            key = name.encode()
            # The standard has no empty values.
            escaped = value.encode(encoding, "replace").replace(self.delimiter, self.delimiter * 2) or b" "
            if key.upper() in present:
                replacements[key.upper()] = escaped
            else:
                pairs.append((key, escaped))
        for key, old_value in self.pairs:
            pairs.append((key, replacements.get(key.upper(), old_value)))
        return type(self)(self.delimiter, tuple(pairs))

    def without(self, names: list[str]) -> Self:
        """The other keywords.

        Args:
            names: Those to leave out, in the file's own spelling.
        """
        unwanted = {name.encode("latin-1") for name in names}
        return type(self)(self.delimiter, tuple(pair for pair in self.pairs if pair[0] not in unwanted))

    def __bytes__(self) -> bytes:
        written = [key + self.delimiter + value + self.delimiter for key, value in self.pairs]
        return self.delimiter + b"".join(written)


def plain_keyword(name: str) -> str:
    """A keyword as FlowIO gives it: in lower case and without `$`."""
    return name.replace("$", "").strip().lower()


def span_in(keywords: Mapping[str, str], segment: str) -> Span:
    """Where TEXT says that a segment lies.

    Args:
        keywords: As `Text.keywords` gives them.
        segment: `data`, `stext` or `analysis`.
    """
    first = number_in(keywords.get(f"begin{segment}"), 0)
    last = number_in(keywords.get(f"end{segment}"), 0)
    return Span(int(first), int(last))


class FileStart(Struct, frozen=True):
    """HEADER and TEXT as they are written, and the keywords that say where the other segments lie."""

    content: bytes
    offsets: dict[str, str]


def file_start(version: str, text: Text, sizes: Mapping[str, int]) -> FileStart:
    """The start of a file that holds one data set.

    Args:
        version: Such as `3.1`.
        text: The keywords, whose offsets will be replaced.
        sizes: The bytes of DATA, and of STEXT and ANALYSIS if TEXT is to name those, in the order of writing.
    """
    # Offsets have a fixed width, so a trial with any values gives the length of TEXT.
    trial = text.with_values(_offset_keywords(_spans(sizes, HEADER_SIZE)))
    text_span = Span(HEADER_SIZE, HEADER_SIZE + len(bytes(trial)) - 1)
    spans = _spans(sizes, text_span.end)
    offsets = _offset_keywords(spans)
    header = Header(version, text_span, spans["DATA"], spans.get("ANALYSIS", Span()))
    return FileStart(bytes(header) + bytes(text.with_values(offsets)), offsets)


def _spans(sizes: Mapping[str, int], position: int) -> dict[str, Span]:
    spans = {}
    for segment, size in sizes.items():
        if size or segment == "DATA":
            spans[segment] = Span(position, position + size - 1)
        else:
            spans[segment] = Span()
        position += size
    return spans


def _offset_keywords(spans: Mapping[str, Span]) -> dict[str, str]:
    keywords = {"$NEXTDATA": "0"}
    for segment, span in spans.items():
        width = 12 if span.first else 1
        keywords[f"$BEGIN{segment}"] = f"{span.first:0{width}d}"
        keywords[f"$END{segment}"] = f"{span.last:0{width}d}"
    return keywords
