"""Samples that were gated and also measured, and their figures condition by condition."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.files.conditions import aliquot_keys
from scattergate.files.entry import Entry
from scattergate.model.result import SampleResult


@dataclass(frozen=True)
class EvaluatedSample:
    entry: Entry
    result: SampleResult
    well: str
    stain_percent: float | None
    in_training: bool


@dataclass(frozen=True)
class Condition:
    """The aliquots of one culture. `levels` has the sheet's cells that they share, and the figures are their means."""

    batch: str
    levels: dict[str, str]
    live_percent: float | None
    viability_percent: float | None
    stain_percent: float | None
    cfu_percent: float | None
    in_training: bool
    samples: list[str]


def by_condition(samples: Sequence[EvaluatedSample]) -> list[Condition]:
    cultures: dict[Hashable, list[EvaluatedSample]] = {}
    for key, sample in zip(aliquot_keys([sample.entry for sample in samples]), samples, strict=True):
        cultures.setdefault(key, []).append(sample)
    return [_condition(aliquots) for aliquots in cultures.values()]


def _condition(aliquots: list[EvaluatedSample]) -> Condition:
    first = aliquots[0].entry
    levels = {}
    for column, cell in first.condition.items():
        if all(aliquot.entry.condition.get(column) == cell for aliquot in aliquots):
            levels[column] = cell
    # The gate is meant for tubes without dye, so those speak for it where there are any.
    unstained = [aliquot for aliquot in aliquots if not aliquot.entry.stained]
    results = [aliquot.result for aliquot in unstained or aliquots]
    live_percent = _mean(result.live_percent for result in results)
    viability_percent = _mean(result.viability.percent for result in results if result.viability)
    stain_percent = _mean(aliquot.stain_percent for aliquot in aliquots)
    # A log kill leaves a count that two decimals would round to zero.
    cfu_percent = _mean((aliquot.entry.cfu for aliquot in aliquots), decimals=9)
    in_training = any(aliquot.in_training for aliquot in aliquots)
    names = [aliquot.result.name for aliquot in aliquots]
    return Condition(
        first.batch, levels, live_percent, viability_percent, stain_percent, cfu_percent, in_training, names
    )


def _mean(values: Iterable[float | None], decimals: int = 2) -> float | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    return round(float(np.mean(known)), decimals)
