"""Finding a data set's events. HEADER and TEXT each say where they are, and either or both may be wrong."""

import mmap
import re
from collections.abc import Sequence
from typing import BinaryIO

from msgspec import Struct

from scattergate.files.fcs.text import HEADER_SIZE, FcsError, Span

MAX_EVENTS = 500_000_000
DATA_SET_START = re.compile(rb"FCS[23]\.\d {4}[ \d]{32}")

_BLANK = b" \0"
_CHECKSUM_SIZE = 8
# What may follow the events: padding, the standard's checksum, and then perhaps a file that was joined on.
_AFTER_EVENTS = re.compile(rb"[ \0]*+(\d{8})?[ \0\r\n]*+(\Z|%b)" % DATA_SET_START.pattern)
# Real events do not stay blank for this many bytes.
_LOOK_AHEAD = 4096


class Room(Struct, frozen=True):
    """The bytes of a file from the start of one data set.

    Attributes:
        base: Where the data set starts in the file. All other offsets count from there.
        size: The bytes from there to the end of the file.
        others: Supplemental TEXT and ANALYSIS.
    """

    file: BinaryIO
    base: int
    size: int
    text: Span
    others: Sequence[Span]

    def read(self, start: int, stop: int) -> bytes:
        """The bytes between two offsets, or as many as it takes to tell padding from events."""
        self.file.seek(self.base + start)
        return self.file.read(max(0, min(stop - start, _LOOK_AHEAD)))

    def is_blank(self, start: int, stop: int) -> bool:
        return not self.read(start, stop).strip(_BLANK)

    def can_hold(self, events: Span) -> bool:
        """Whether the span lies in the file and clear of TEXT."""
        if events.first < HEADER_SIZE or events.end > self.size:
            return False
        text = self.text
        if events.first == text.last:
            # TEXT's own end is often one too high. If it is not, its last byte is the delimiter that closes it.
            delimiter = self.read(text.first, text.first + 1)
            ending = self.read(text.last - 1, text.end)
            return ending[1:] != delimiter or ending[:1] == delimiter
        return events.first > text.last or events.end <= text.first

    def has_data_set_within(self, events: Span) -> bool:
        with mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return DATA_SET_START.search(content, self.base + events.first, self.base + events.end) is not None

    def nothing_before(self, events: Span) -> bool:
        """Whether only padding lies between the segment before and the span."""
        ends = [span.end for span in (self.text, *self.others) if span.first < events.first]
        start = max(ends, default=HEADER_SIZE)
        return self.is_blank(max(start, events.first - _LOOK_AHEAD), events.first)

    def nothing_after(self, events: Span) -> bool:
        """Whether only padding lies between the span and the next segment."""
        starts = [span.first for span in (self.text, *self.others) if span.first >= events.end]
        following = self.read(events.end, min(starts, default=self.size))
        return bool(_AFTER_EVENTS.match(following))


def count_events(total: str, stated: Sequence[Span], event_size: int) -> int:
    """The number of events.

    Args:
        total: $TOT, which FCS 2.0 may leave out.
        stated: Where HEADER and TEXT say that the events are.
        event_size: The bytes of one event.
    """
    spans = [span for span in stated if span.first > 0]
    if total.strip() or not spans:
        return int(total)
    return spans[0].size // event_size


def locate_events(room: Room, stated: Sequence[Span], count: int, event_size: int) -> Span:
    """Where the events are. Raises FcsError unless exactly one place fits.

    Args:
        room: The file.
        stated: Where HEADER and TEXT say that they are.
        count: The number of events.
        event_size: The bytes of one event.
    """
    spans = [span for span in stated if span.first > 0]
    if count == 0 and all(span.size < event_size or span.size == 1 for span in spans):
        return Span()
    search = _Search(room, stated, count * event_size, event_size)
    starts = search.starts()
    is_cut_short = spans and all(span.first + search.data_size > room.size for span in spans)
    if not starts and is_cut_short:
        file_size = room.base + room.size
        raise FcsError(f"is cut short: it promises {count:,} events, but holds only {file_size:,} bytes")
    if not 0 <= count <= MAX_EVENTS:
        raise FcsError(f"claims {count:,} events, and the limit is {MAX_EVENTS:,}")
    if len(starts) != 1:
        raise FcsError(f"has data offsets that disagree with each other or with its count of {count:,} events")
    events = search.events_at(starts.pop())
    if not room.nothing_after(events) and room.has_data_set_within(events):
        raise FcsError(f"is cut short: another file starts where some of its {count:,} events should be")
    return events


class _Search(Struct, frozen=True):
    """The offsets at which events of a known total size could start."""

    room: Room
    stated: Sequence[Span]
    data_size: int
    event_size: int

    def events_at(self, start: int) -> Span:
        return Span(start, start + self.data_size - 1)

    def starts(self) -> set[int]:
        """The starts that have the best kind of evidence."""
        if self.data_size < 0:
            return set()
        return self._stated_rightly() or self._filling_the_room() or self._with_a_useless_end()

    def _has_right_size(self, span: Span) -> bool:
        """Many instruments are one byte off at the end."""
        return abs(span.size - self.data_size) <= 1

    def _stated_rightly(self) -> set[int]:
        starts = set()
        for span in self.stated:
            if self._has_right_size(span) and self.room.can_hold(self.events_at(span.first)):
                starts.add(self._true_start(span))
        if len(starts) <= 1:
            return starts
        snug = {start for start in starts if start in (self.room.text.end, self.room.size - self.data_size)}
        return snug or starts

    def _true_start(self, span: Span) -> int:
        """A span of about the right size can still be shifted, and then leaves bytes of events outside it."""
        stated = self.events_at(span.first)
        clear_before = self.room.nothing_before(stated)
        clear_after = self.room.nothing_after(stated)
        if clear_before and clear_after:
            return span.first
        rivals = {span.end - self.data_size}
        if not clear_before and not clear_after:
            rivals.add(self.room.text.end)
        fitting = [start for start in rivals if self._stands_alone(self.events_at(start))]
        return fitting[0] if len(fitting) == 1 else span.first

    def _stands_alone(self, events: Span) -> bool:
        return self.room.can_hold(events) and self.room.nothing_before(events) and self.room.nothing_after(events)

    def _filling_the_room(self) -> set[int]:
        """Places that leave nothing but padding on either side."""
        candidates = {span.first for span in self.stated} | {span.end - self.data_size for span in self.stated}
        candidates = {start for start in candidates if self.room.can_hold(self.events_at(start))}
        if not candidates:
            candidates = self._only_place_after_text()
        starts = set()
        for start in candidates:
            events = self.events_at(start)
            if self._stands_alone(events) and not self._may_take_in_padding(events):
                starts.add(start)
        return starts

    def _only_place_after_text(self) -> set[int]:
        """With no usable offset, the events must fill the rest of the file exactly, but for a checksum."""
        after_text = self.room.text.end
        if any(self._has_right_size(span) and span.first >= after_text for span in self.stated):
            # Offsets of the right size that run past the end are those of a file that was cut.
            return set()
        events = self.events_at(after_text)
        if self.room.size - events.end in (0, _CHECKSUM_SIZE):
            return {events.first}
        return set()

    def _may_take_in_padding(self, events: Span) -> bool:
        """A count that is too high reaches into what lies around the events, which must not be read as events."""
        start_is_stated = any(span.first == events.first for span in self.stated)
        if not start_is_stated and self.room.is_blank(events.first, events.first + self.event_size):
            return True
        end_is_stated = any(events.last <= span.end <= self.room.size + 1 for span in self.stated)
        last_event = self.room.read(events.end - self.event_size, events.end)
        return not end_is_stated and not last_event.strip(_BLANK + b"0123456789")

    def _with_a_useless_end(self) -> set[int]:
        """Stated starts, where a vendor's data follows and the stated end suggests no other reading."""
        starts = set()
        for span in self.stated:
            events = self.events_at(span.first)
            if not self.room.can_hold(events) or self._may_take_in_padding(events):
                continue
            if self._is_padded(span, events) or self._end_says_nothing(span, events):
                starts.add(span.first)
        return starts

    def _is_padded(self, span: Span, events: Span) -> bool:
        return span.end > events.end and self.room.is_blank(events.end, span.end) and not self._start_may_be_wrong(span)

    def _end_says_nothing(self, span: Span, events: Span) -> bool:
        is_impossible = span.last < span.first or span.end > self.room.size + 1
        is_near = abs(span.size - self.data_size) < self.event_size and not self._start_may_be_wrong(span)
        return (is_impossible or is_near) and self.room.nothing_before(events)

    def _start_may_be_wrong(self, span: Span) -> bool:
        """Whether the events could as well lie against the stated end."""
        against_end = self.events_at(span.end - self.data_size)
        return self.room.can_hold(against_end) and self.room.nothing_before(against_end)
