"""Labels for events: from stains, from a table's column, or from a drawn gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from scattergate.errors import InputError, listed
from scattergate.files.channels import scatter
from scattergate.files.fcs.spillover import compensated
from scattergate.files.sample import Sample
from scattergate.interface import Option
from scattergate.labels.stain import Stain, find_level, parse_dye
from scattergate.model.card import TWO_CLASSES
from scattergate.model.parent import MaskFunction, Parent, as_parent
from scattergate.model.settings import Settings, differences_text, grave

UNLABELLED = -1
LABEL_OPTIONS = f"{Option.DYE}, {Option.LABEL} or {Option.LIVE_GATE}"
# More events than this would not move the level.
_STAIN_EVENTS = 300_000
_EMPTY_CELLS = ("nan", "none", "na", "n/a", "<na>")


@dataclass(frozen=True)
class InParent:
    """A sample with one boolean an event, for whether it lies in the parent."""

    sample: Sample
    mask: np.ndarray


@dataclass(frozen=True)
class Labels:
    """`of` gives each event's position in `classes`. `channels` are the ones that the labels were read from.

    `description` is stored in the model, and is only ever shown.
    """

    classes: list[str]
    of: Callable[[Sample], np.ndarray]
    description: str
    channels: list[str]
    stains: list[Stain] = field(default_factory=list)


@dataclass(frozen=True)
class LabelSource:
    """What the user asked for. At most one of `dyes`, `column` and `gate` is set."""

    dyes: Sequence[str] = ()
    column: str | None = None
    live: object = None
    gate: Parent | None = None

    @classmethod
    def from_arguments(
        cls, dye: str | Sequence[str], label: str | None, live: object, live_gate: MaskFunction | None
    ) -> Self:
        dyes = [dye] if isinstance(dye, str) else list(dye)
        gate = None if live_gate is None else as_parent(live_gate, "live_gate")
        return cls(dyes, label, live, gate)

    def __post_init__(self) -> None:
        given = [source for source in (self.dyes, self.column, self.gate) if source]
        if len(given) > 1:
            raise InputError(f"Labels come from one place. Give only one of {LABEL_OPTIONS}.")
        if (self.column is None) != (self.live is None):
            raise InputError(
                f"{Option.LABEL} and {Option.LIVE} go together: the column, and the value in it that means live."
            )
        if len(self.dyes) > 2:
            raise InputError(f"{Option.DYE} takes two dyes at most: Annexin V, then PI.")

    @property
    def is_given(self) -> bool:
        return bool(self.dyes or self.column or self.gate)

    @property
    def files(self) -> tuple[Path, ...]:
        return self.gate.files if self.gate else ()

    def options(self) -> dict[str, Any]:
        """For an output folder's record."""
        return {
            "dye": list(self.dyes),
            "label": self.column,
            "live": None if self.live is None else str(self.live),
            "live_gate": self.gate.name if self.gate else None,
        }

    def resolve(self, stained: Sequence[InParent]) -> Labels:
        """Settles levels and classes on the stained samples."""
        if not stained:
            raise InputError("No usable sample is stained, so there are no labels. Check the sheet's stained column.")
        if self.gate:
            return _from_gate(self.gate)
        if self.column:
            return _from_column(self.column, _plain_value(self.live), [tube.sample for tube in stained])
        return _from_stains([_stain(text, stained) for text in self.dyes])


def _from_gate(gate: Parent) -> Labels:
    def of(sample: Sample) -> np.ndarray:
        return (~gate(sample)).astype(np.int8)

    name = "/".join(gate.path or [])
    dye_channels = [channel for channel in gate.channels if not scatter(channel)]
    return Labels(list(TWO_CLASSES), of, f"the drawn gate {name}".strip(), dye_channels)


def _stain(text: str, stained: Sequence[InParent]) -> Stain:
    dye = parse_dye(text)
    first = stained[0].sample
    channel = first.channels[first.column(dye.channel)]
    parts = []
    for tube in stained:
        _check_same_detector(tube.sample, first, channel)
        values = compensated(tube.sample, channel)[tube.mask]
        stride = len(values) * len(stained) // _STAIN_EVENTS + 1
        parts.append(values[::stride])
    values = np.concatenate(parts)
    values = values[np.isfinite(values)]
    if not len(values):
        raise InputError(f"No event in the parent has a value in {channel}. Check the channel and the parent.")
    if dye.level is None:
        return Stain(channel, find_level(values, channel), level_was_found=True, values=values)
    return Stain(channel, dye.level, level_was_found=False, values=values)


def _check_same_detector(sample: Sample, first: Sample, channel: str) -> None:
    if sample.find(channel) is None:
        raise InputError(f'{sample.name} has no channel {channel}. If it is unstained, write "no" under stained.')
    differences = grave(Settings.of(sample, [channel]).differences(Settings.of(first, [channel])))
    if differences:
        raise InputError(
            f"{sample.name}: {differences_text(differences, f'in {first.name}')}, so one level cannot label both. Use "
            f'{Option.LIVE_GATE}, with a gate for each sample, or write "no" under stained for these samples.'
        )


def _from_stains(stains: list[Stain]) -> Labels:
    def of(sample: Sample) -> np.ndarray:
        labels = np.zeros(sample.event_count, np.int8)
        missing = np.zeros(sample.event_count, bool)
        # The second dye outranks the first: a cell that takes up PI is dead, with or without Annexin V.
        for position, stain in enumerate(stains, 1):
            values = compensated(sample, stain.channel)
            labels[values > stain.level] = position
            missing |= np.isnan(values)
        labels[missing] = UNLABELLED
        return labels

    classes = list(TWO_CLASSES) if len(stains) == 1 else ["live", "early", "late"]
    levels = ", then ".join(f"{stain.channel} above {stain.level:g}" for stain in stains)
    return Labels(classes, of, f"the stain {levels}", [stain.channel for stain in stains], stains)


def _plain_value(cell: object) -> str:
    """So that 1, 1.0 and 1,0 are one value, and so are Live and LIVE. A cell without a value gives nothing."""
    text = " ".join(str(cell).casefold().split())
    if text in _EMPTY_CELLS:
        return ""
    try:
        return f"{float(text.replace(',', '.')):g}"
    except ValueError:
        return text


def _column_values(sample: Sample, column: str) -> list[str]:
    cells = sample.cells(sample.column(column))
    plain = {cell: _plain_value(cell) for cell in set(cells)}
    return [plain[cell] for cell in cells]


def _class_name(value: str) -> str:
    """A class gives its name to a channel, which must not be taken for P_live, P_call or a channel's number."""
    if value in ("live", "call") or value[0].isdigit():
        return f"class_{value}"
    return value


def _from_column(column: str, live: str, samples: Sequence[Sample]) -> Labels:
    values: set[str] = set()
    for sample in samples:
        values.update(_column_values(sample, column))
    values.discard("")
    if live not in values or len(values) > 3:
        raise InputError(
            f"{samples[0].name}: {column} holds {listed(sorted(values)) or 'nothing'}. "
            f'It must hold two or three values, and {Option.LIVE} ("{live}") must be one of them.'
        )
    others = sorted(values - {live})
    positions = {value: position for position, value in enumerate([live, *others])}

    def of(sample: Sample) -> np.ndarray:
        return np.array([positions.get(value, UNLABELLED) for value in _column_values(sample, column)], np.int8)

    classes = ["live", *map(_class_name, others)] if len(others) > 1 else list(TWO_CLASSES)
    return Labels(classes, of, f"the column {column}", [column])
