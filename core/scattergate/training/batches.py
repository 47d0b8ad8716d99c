"""Bringing the batches of an experiment to one set of settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scattergate.errors import InputError
from scattergate.files.references import references_by_batch
from scattergate.labels.tubes import Tube
from scattergate.model.distribution import medians
from scattergate.model.settings import Settings, differences_text, grave
from scattergate.model.viability import Scope


@dataclass(frozen=True)
class AlignedBatches:
    """`settings` are those that the tubes now stand at. `references` names the tubes that aligned their batches.

    `factors` are what those batches were multiplied by.
    """

    tubes: list[Tube]
    settings: list[Settings]
    scope: Scope
    references: list[str]
    factors: dict[str, np.ndarray]


def align_batches(tubes: list[Tube], channels: list[str]) -> AlignedBatches:
    """Batches with a reference are aligned to the live controls of the others, or else to the first reference."""
    marked = references_by_batch([tube.entry for tube in tubes])
    references = {tube.entry.batch: tube for tube in tubes if tube.entry is marked.get(tube.entry.batch)}
    unaligned = [tube for tube in tubes if tube.entry.batch not in references]
    for tube in tubes:
        _check_same_settings(tube, references.get(tube.entry.batch) or unaligned[0], channels)

    if unaligned:
        standards = [tube for tube in unaligned if tube.entry.control == "live"]
    else:
        standards = [next(iter(references.values()))]
    if references and not standards:
        raise InputError("Some batches have a reference, and the others no live control. Mark one in every batch.")
    factors = _factors(references, standards) if references else {}
    return AlignedBatches(
        tubes=_aligned(tubes, factors),
        factors=factors,
        settings=_distinct_settings(unaligned or standards, channels),
        scope=_scope(tubes, all_aligned=not unaligned),
        references=[tube.name for tube in references.values()],
    )


def _check_same_settings(tube: Tube, other: Tube, channels: list[str]) -> None:
    differences = grave(Settings.of(tube.sample, channels).differences(Settings.of(other.sample, channels)))
    if differences:
        raise InputError(
            f"{tube.name}: {differences_text(differences, f'in {other.name}')}. Train on one set of settings, or give "
            'each batch its own settings and mark its untreated tube with "yes" under reference.'
        )


def _factors(references: Mapping[str, Tube], standards: Sequence[Tube]) -> dict[str, np.ndarray]:
    target = np.mean([medians(tube.events) for tube in standards], axis=0)
    return {batch: (target / medians(tube.events)).astype(np.float32) for batch, tube in references.items()}


def _aligned(tubes: list[Tube], factors: Mapping[str, np.ndarray]) -> list[Tube]:
    aligned = []
    for tube in tubes:
        if tube.entry.batch in factors:
            aligned.append(replace(tube, events=tube.events * factors[tube.entry.batch]))
        else:
            aligned.append(tube)
    return aligned


def _distinct_settings(tubes: Sequence[Tube], channels: list[str]) -> list[Settings]:
    distinct = []
    for tube in tubes:
        settings = Settings.of(tube.sample, channels)
        if settings not in distinct:
            distinct.append(settings)
    return distinct


def _scope(tubes: Sequence[Tube], all_aligned: bool) -> Scope:
    batches = {tube.entry.batch for tube in tubes}
    dates = {tube.sample.date for tube in tubes}
    is_one_day = len(dates) == 1 and "" not in dates
    if len(batches) == 1 or is_one_day:
        return Scope.SAME_RUN
    if all_aligned:
        return Scope.WITH_REFERENCE
    return Scope.ANY_DAY
