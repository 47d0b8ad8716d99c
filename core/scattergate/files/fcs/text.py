"""The HEADER and TEXT segments of an FCS file, kept byte for byte."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

HEADER_SIZE = 58
_LARGEST_HEADER_OFFSET = 99_999_999


@dataclass(frozen=True)
class Text:
    """Keywords as the file spells them. FlowIO's copy loses `$`, letter case and the keyword after an empty value."""

    delimiter: bytes = b"/"
    pairs: tuple[tuple[bytes, bytes], ...] = ()

    @classmethod
    def parse(cls, segment: bytes) -> Self:
        # A doubled delimiter is an escape inside a value. Straight after a keyword, it is an empty value.
        mark = re.escape(segment[:1])
        pair = re.compile(b"([^%b]++)%b((?:[^%b]++|%b%b)*+)%b?" % ((mark,) * 6))
        pairs, position = [], 1
        while match := pair.match(segment, position):
            pairs.append((match[1], match[2]))
            position = match.end()
        return cls(segment[:1], tuple(pairs))

    def keywords(self, encoding: str = "utf-8") -> dict[str, str]:
        """Keywords in lower case and without `$`. A standard keyword wins over a vendor's of the same name."""
        pairs = sorted(self.pairs, key=lambda pair: pair[0].startswith(b"$"))
        doubled = self.delimiter * 2
        return {
            key.decode("latin-1").replace("$", "").strip().lower(): (
                value.replace(doubled, self.delimiter).decode(encoding, "replace")
            )
            for key, value in pairs
        }

    def with_values(self, values: Mapping[str, str], encoding: str = "utf-8") -> Self:
        """Values replaced where they stand. New keywords go first, where a trailing empty value cannot swallow them."""
        new = {
            key.upper().encode(): value.encode(encoding, "replace").replace(self.delimiter, self.delimiter * 2) or b" "
            for key, value in values.items()
        }
        present = {key.upper() for key, _ in self.pairs}
        added = [(key, value) for key, value in new.items() if key not in present]
        return type(self)(self.delimiter, (*added, *((key, new.get(key.upper(), old)) for key, old in self.pairs)))

    def without(self, pattern: bytes) -> Self:
        unwanted = re.compile(pattern, re.IGNORECASE)
        return type(self)(self.delimiter, tuple(pair for pair in self.pairs if not unwanted.fullmatch(pair[0])))

    def __bytes__(self) -> bytes:
        return self.delimiter.join([b"", *(part for pair in self.pairs for part in pair), b""])


def file_start(version: str, text: Text, sizes: Mapping[str, int]) -> bytes:
    """HEADER and TEXT for a lone data set whose other segments (DATA, STEXT, ANALYSIS) follow in the order given."""

    def lay_out(position: int) -> tuple[dict[str, tuple[int, int]], bytes]:
        spans, values = {}, {"$NEXTDATA": "0"}
        for segment, size in sizes.items():
            spans[segment] = (position, position + size - 1) if size or segment == "DATA" else (0, 0)
            position += size
            # A fixed width lets TEXT hold offsets that depend on its own length.
            for edge, offset in zip(("BEGIN", "END"), spans[segment], strict=True):
                values[f"${edge}{segment}"] = f"{offset:012d}" if offset else "0"
        return spans, bytes(text.with_values(values))

    spans, body = lay_out(HEADER_SIZE + len(lay_out(HEADER_SIZE)[1]))
    return header_segment(version, len(body), spans["DATA"], spans.get("ANALYSIS", (0, 0))) + body


def header_segment(
    version: str, text_size: int, data: tuple[int, int] = (0, 0), analysis: tuple[int, int] = (0, 0)
) -> bytes:
    header = f"FCS{version}    "
    for first, last in ((HEADER_SIZE, HEADER_SIZE + text_size - 1), data, analysis):
        header += f"{first:8d}{last:8d}" if last <= _LARGEST_HEADER_OFFSET else f"{0:8d}{0:8d}"
    return header.encode()
