"""Which curves share a panel, and which panels a figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from scattergate.files.design import Design
from scattergate.report.figures import GROUP_COLOURS, GROUP_MARKERS

T = TypeVar("T")
_PANELS_A_FIGURE = 24


@dataclass(frozen=True)
class Line(Generic[T]):
    """One group at one level of the held factor, with what is drawn for it."""

    group: str
    held: float | None
    content: T


@dataclass(frozen=True)
class Styled(Generic[T]):
    """`label` is "" where the panel's title says it all."""

    content: T
    label: str
    colour: str
    marker: str


@dataclass(frozen=True)
class Panel(Generic[T]):
    title: str
    lines: list[Styled[T]]


def arrange(lines: Sequence[Line[T]], design: Design) -> list[list[Panel[T]]]:
    """The panels of each figure. Groups share a panel while colours can tell them apart. Otherwise times do."""
    groups = list(dict.fromkeys(line.group for line in lines))
    helds = sorted({line.held for line in lines}, key=lambda held: held or 0)
    panels: dict[object, Panel[T]] = {}
    for line in sorted(lines, key=lambda line: line.held or 0):
        held_name = design.held.describe(line.held) if design.held and line.held is not None else ""
        if len(groups) == 1 and len(helds) <= len(GROUP_COLOURS):
            title = line.group
            label = held_name
            style = helds.index(line.held)
        elif len(groups) <= len(GROUP_COLOURS):
            title = held_name
            label = line.group
            style = groups.index(line.group)
        elif len(helds) <= len(GROUP_COLOURS):
            title = line.group
            label = held_name
            style = helds.index(line.held)
        else:
            title = f"{line.group}, {held_name}"
            label = ""
            style = 0
        panel = panels.setdefault(title, Panel(title, []))
        panel.lines.append(Styled(line.content, label, GROUP_COLOURS[style], GROUP_MARKERS[style]))
    ordered = list(panels.values())
    return [ordered[start : start + _PANELS_A_FIGURE] for start in range(0, len(ordered), _PANELS_A_FIGURE)]
