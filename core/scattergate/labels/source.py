"""Labels for events: from stains, from a table's column, or from a drawn gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from scattergate.errors import InputError, listed
from scattergate.files.channels import scatter
from scattergate.files.fcs.spillover import compensated
from scattergate.files.sample import Sample
from scattergate.interface import Option
from scattergate.labels.draws import InParent, draws_of
from scattergate.labels.notes import LabelNote, LacksDye
from scattergate.labels.stain import SettledDye, Stain, parse_dye, sample_names, settle
from scattergate.labels.undyed import lacking_dye
from scattergate.model.card import TWO_CLASSES
from scattergate.model.parent import MaskFunction, Parent, as_parent

UNLABELLED = -1
LABEL_OPTIONS = f"{Option.DYE}, {Option.LABEL} or {Option.LIVE_GATE}"
_EMPTY_CELLS = ("nan", "none", "na", "n/a", "<na>")


@dataclass(frozen=True)
class Labels:
    """`of` gives each event's position in `classes`. `channels` are the ones that the labels were read from.

    `description` is stored in the model, and is only ever shown. `of` must not be asked about the samples that are
    `left_out`, for which `notes` give the reasons.
    """

    classes: list[str]
    of: Callable[[Sample], np.ndarray]
    description: str
    channels: list[str]
    stains: list[Stain] = field(default_factory=list)
    left_out: frozenset[Sample] = frozenset()
    notes: list[LabelNote] = field(default_factory=list)
    gate: Parent | None = None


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

    def resolve(self, stained: Sequence[InParent], model_channels: Sequence[str]) -> Labels:
        """Settles levels and classes on the samples that the sheet does not call unstained."""
        if not stained:
            raise InputError("No usable sample is stained, so there are no labels. Check the sheet's stained column.")
        if self.gate:
            return _from_gate(self.gate, stained, model_channels)
        samples = [tube.sample for tube in stained]
        if self.column:
            return _from_column(self.column, _plain_value(self.live), samples)
        return _from_dyes([settle(parse_dye(text), stained, model_channels) for text in self.dyes], samples)


def _from_gate(gate: Parent, stained: Sequence[InParent], model_channels: Sequence[str]) -> Labels:
    def of(sample: Sample) -> np.ndarray:
        return (~gate(sample)).astype(np.int8)

    description = f"the drawn gate {'/'.join(gate.path or [])}".strip()
    dye_channels = [channel for channel in gate.channels if not scatter(channel)]
    labels = Labels(list(TWO_CLASSES), of, description, dye_channels, gate=gate)
    undyed = lacking_dye(draws_of(stained, model_channels, of), level=0.5) if dye_channels else []
    if not undyed:
        return labels
    left_out = frozenset(draw.source.sample for draw in undyed)
    return replace(labels, left_out=left_out, notes=[LacksDye(sample_names(undyed), listed(dye_channels))])


def _from_dyes(dyes: list[SettledDye], samples: Sequence[Sample]) -> Labels:
    def of(sample: Sample) -> np.ndarray:
        labels = np.zeros(sample.event_count, np.int8)
        missing = np.zeros(sample.event_count, bool)
        # The second dye outranks the first: a cell that takes up PI is dead, with or without Annexin V.
        for position, dye in enumerate(dyes, 1):
            values = compensated(sample, dye.channel)
            labels[values > dye.level_of(sample)] = position
            missing |= np.isnan(values)
        labels[missing] = UNLABELLED
        return labels

    stains = []
    notes = []
    left_out: set[Sample] = set()
    for dye in dyes:
        stains += dye.stains
        notes += dye.notes
        left_out.update(sample for sample in samples if dye.level_of(sample) is None)
    classes = list(TWO_CLASSES) if len(dyes) == 1 else ["live", "early", "late"]
    description = "the stain " + ", then ".join(map(_levels_text, dyes))
    return Labels(classes, of, description, [dye.channel for dye in dyes], stains, frozenset(left_out), notes)


def _levels_text(dye: SettledDye) -> str:
    levels = []
    for stain in dye.stains:
        levels.append(f"{stain.level:g} at {stain.setting}" if stain.setting else f"{stain.level:g}")
    return f"{dye.channel} above {listed(levels, 4)}"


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
