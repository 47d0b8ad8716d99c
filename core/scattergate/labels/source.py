"""Labels for events: from stains, from a table's column, or from a drawn gate."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from scattergate.errors import InputError, listed
from scattergate.files.channels import scatter
from scattergate.files.fcs.spillover import compensated
from scattergate.files.sample import Parent, Sample, parent_mask
from scattergate.labels.stain import Stain, find_level, parse_dye
from scattergate.model.settings import Settings

UNLABELLED = -1
_STAIN_EVENTS = 300_000


@dataclass(frozen=True)
class Labels:
    """`of` gives each event's position in `classes`. `channels` are the ones that the labels were read from."""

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

    def __post_init__(self) -> None:
        if sum(map(bool, (self.dyes, self.column, self.gate))) > 1:
            raise InputError("Labels come from one place. Give only one of --dye, --label and --live-gate.")
        if (self.column is None) != (self.live is None):
            raise InputError("--label and --live go together: the column, and the value in it that means live.")
        if len(self.dyes) > 2:
            raise InputError("--dye can be given twice at most: Annexin V, then PI.")

    def __bool__(self) -> bool:
        return bool(self.dyes or self.column or self.gate)

    def resolve(self, stained: Sequence[tuple[Sample, np.ndarray]]) -> Labels:
        """Settles levels and classes on the stained samples, each with its parent's mask."""
        if not stained:
            raise InputError("No usable sample is stained, so there are no labels. Check the sheet's stained column.")
        if self.dyes:
            return _from_stains([_stain(text, stained) for text in self.dyes])
        if self.column:
            return _from_column(self.column, _value(self.live), [sample for sample, _ in stained])
        gate = self.gate
        return Labels(
            ["live", "dead"],
            lambda sample: (~parent_mask(gate, sample)).astype(np.int8),
            f"the drawn gate {'/'.join(getattr(gate, 'path', []))}".strip(),
            [name for name in getattr(gate, "channels", []) if not scatter(name)],
        )


def label_source(dye: str | Sequence[str], label: str | None, live: object, live_gate: Parent | None) -> LabelSource:
    return LabelSource([dye] if isinstance(dye, str) else dye, label, live, live_gate)


def _stain(text: str, stained: Sequence[tuple[Sample, np.ndarray]]) -> Stain:
    wanted, level = parse_dye(text)
    first = stained[0][0]
    channel = first.channels[first.column(wanted)]
    parts = []
    for sample, mask in stained:
        if sample.find(channel) is None:
            raise InputError(f'{sample.name} has no channel {channel}. If it is unstained, write "no" under stained.')
        own, usual = (Settings.of(one, [channel]) for one in (sample, first))
        if grave := own.differences(usual, f"in {first.name}")[0]:
            raise InputError(
                f"{sample.name}: {'; '.join(grave)}, so one level cannot label both. Use --live-gate, with a gate "
                'for each sample, or write "no" under stained for these samples.'
            )
        values = compensated(sample, channel)[mask]
        parts.append(values[:: len(values) * len(stained) // _STAIN_EVENTS + 1])
    values = np.concatenate(parts)
    values = values[np.isfinite(values)]
    if not len(values):
        raise InputError(f"No event in the parent has a value in {channel}. Check the channel and the parent.")
    return Stain(channel, find_level(values, channel) if level is None else level, level is None, values)


def _from_stains(stains: list[Stain]) -> Labels:
    def of(sample: Sample) -> np.ndarray:
        labels, missing = np.zeros(sample.event_count, np.int8), np.zeros(sample.event_count, bool)
        # The second dye outranks the first: a cell that takes up PI is dead, with or without Annexin V.
        for position, stain in enumerate(stains, 1):
            values = compensated(sample, stain.channel)
            labels[values > stain.level] = position
            missing |= np.isnan(values)
        labels[missing] = UNLABELLED
        return labels

    classes = ["live", "dead"] if len(stains) == 1 else ["live", "early", "late"]
    description = ", then ".join(f"{stain.channel} above {stain.level:g}" for stain in stains)
    return Labels(classes, of, f"the stain {description}", [stain.channel for stain in stains], stains)


def _value(cell: object) -> str:
    """So that 1, 1.0 and 1,0 are one value, and so are Live and LIVE."""
    text = str(cell).strip().casefold()
    try:
        text = f"{float(text.replace(',', '.')):g}"
    except ValueError:
        text = " ".join(text.split())
    return "" if text in ("nan", "none", "na", "n/a", "<na>") else text


def _from_column(column: str, live: str, samples: Sequence[Sample]) -> Labels:
    def cells(sample: Sample) -> list[str]:
        text = sample.cells(sample.column(column))
        values = {cell: _value(cell) for cell in set(text)}
        return [values[cell] for cell in text]

    seen = Counter(cell for sample in samples for cell in cells(sample) if cell)
    if live not in seen or len(seen) > 3:
        raise InputError(
            f"{samples[0].name}: {column} holds {listed(sorted(seen)) or 'nothing'}. "
            f'It must hold two or three values, and --live ("{live}") must be one of them.'
        )
    others = sorted(set(seen) - {live})
    positions = {value: position for position, value in enumerate([live, *others])}
    names = [f"class_{value}" if value in ("live", "call") or value[0].isdigit() else value for value in others]
    return Labels(
        ["live", *names] if len(others) > 1 else ["live", "dead"],
        lambda sample: np.array([positions.get(cell, UNLABELLED) for cell in cells(sample)], np.int8),
        f"the column {column}",
        [column],
    )
