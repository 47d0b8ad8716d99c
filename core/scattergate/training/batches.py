"""Bringing the batches of an experiment to one set of settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.errors import InputError, listed
from scattergate.files.references import references_by_batch
from scattergate.files.sample import Sample
from scattergate.labels.tubes import Tube
from scattergate.model.distribution import medians
from scattergate.model.settings import Settings, differences_text, grave
from scattergate.model.viability import Scope


@dataclass(frozen=True)
class AlignedBatches:
    """`settings` are those that the tubes now stand at. `references` names the tubes that aligned their batches.

    `factors` are what each aligned sample was multiplied by.
    """

    tubes: list[Tube]
    settings: list[Settings]
    scope: Scope
    references: list[str]
    factors: dict[Sample, np.ndarray]


def align_batches(tubes: list[Tube], channels: list[str], own_factors: Mapping[Sample, np.ndarray]) -> AlignedBatches:
    """Batches with a reference are aligned to the live controls of the others, or else to the first reference.

    `own_factors` has the samples that their own cells align. There are none where any batch has a reference.
    """
    marked = references_by_batch([tube.entry for tube in tubes])
    references = {tube.entry.batch: tube for tube in tubes if tube.entry is marked.get(tube.entry.batch)}
    others = [tube for tube in tubes if tube.sample not in own_factors]
    unaligned = [tube for tube in others if tube.entry.batch not in references]
    pairs = [(tube.sample, (references.get(tube.entry.batch) or unaligned[0]).sample) for tube in others]
    check_same_settings(pairs, channels)

    if unaligned:
        standards = [tube for tube in unaligned if tube.entry.control == "live"]
    else:
        standards = [next(iter(references.values()))]
    if references and not standards:
        raise InputError("Some batches have a reference, and the others no live control. Mark one in every batch.")
    factors = _factors(tubes, references, standards) if references else dict(own_factors)
    return AlignedBatches(
        tubes=[tube.scaled(factors[tube.sample]) if tube.sample in factors else tube for tube in tubes],
        factors=factors,
        settings=_distinct_settings(unaligned or standards, channels),
        scope=_scope(tubes, all_aligned=not unaligned),
        references=[tube.name for tube in references.values()],
    )


def check_same_settings(pairs: Sequence[tuple[Sample, Sample]], channels: list[str]) -> None:
    """Each sample against the one that it should match. Samples that differ alike share a line."""
    names_by_difference: dict[str, list[str]] = {}
    for sample, other in pairs:
        differences = grave(Settings.of(sample, channels).differences(Settings.of(other, channels)))
        if differences:
            names_by_difference.setdefault(differences_text(differences, f"in {other.name}"), []).append(sample.name)
    lines = [f"{listed(names, 3)}: {difference}." for difference, names in names_by_difference.items()]
    if lines:
        raise InputError(
            "\n".join(lines) + " Train on one set of settings, or give each batch its own settings and mark its "
            'untreated tube with "yes" under reference.'
        )


def _factors(tubes: list[Tube], references: Mapping[str, Tube], standards: Sequence[Tube]) -> dict[Sample, np.ndarray]:
    target = np.mean([medians(tube.events) for tube in standards], axis=0)
    by_batch = {batch: (target / medians(tube.events)).astype(np.float32) for batch, tube in references.items()}
    return {tube.sample: by_batch[tube.entry.batch] for tube in tubes if tube.entry.batch in by_batch}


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
