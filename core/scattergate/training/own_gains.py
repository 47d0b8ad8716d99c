"""Training from labels on days with other gains: each is aligned by its own cells to the best-stained setting."""

from collections.abc import Sequence

import numpy as np

from scattergate.errors import InputError
from scattergate.files.sample import Sample
from scattergate.model.landscape import Landscape
from scattergate.model.own_gains import expected_spreads, run_events
from scattergate.model.settings import Settings, by_settings, differences_text, grave
from scattergate.training.opened import Opened


def split_at_main_settings(opened: Sequence[Opened], channels: list[str]) -> tuple[list[Opened], list[Opened]]:
    """The samples at the settings that have the most stained ones, and the others."""
    stained = {item.sample for item in opened if item.entry.stained}
    groups = by_settings([item.sample for item in opened], channels)
    main = set(max(groups, key=lambda group: len(stained.intersection(group))))
    return [item for item in opened if item.sample in main], [item for item in opened if item.sample not in main]


def factors_of_others(
    others: Sequence[Opened], main: Sample, landscape: Landscape | None, channels: list[str]
) -> dict[Sample, np.ndarray]:
    """Raises `InputError` for a run that cannot be aligned."""
    known = Settings.of(main, channels)
    batches: dict[str, list[Sample]] = {}
    for item in others:
        batches.setdefault(item.entry.batch, []).append(item.sample)
    factors: dict[Sample, np.ndarray] = {}
    for batch in batches.values():
        for run in by_settings(batch, channels):
            factors |= dict.fromkeys(run, _factors_of_run(run, main.name, known, landscape, channels))
    return factors


def _factors_of_run(
    run: list[Sample], main_name: str, known: Settings, landscape: Landscape | None, channels: list[str]
) -> np.ndarray:
    settings = Settings.of(run[0], channels)
    differences = grave(settings.differences(known))
    if landscape and all(difference.channels for difference in differences):
        spreads = expected_spreads(landscape, channels, settings, [known])
        placement = landscape.place(run_events(run, channels), channels, spreads)
        if placement.is_trusted:
            return placement.factors.astype(np.float32)
    raise InputError(
        f"{run[0].name}: {differences_text(differences, f'in {main_name}')}, and its cells do not show how to align "
        'the two. Train on one set of settings, or mark an untreated tube of each batch with "yes" under reference.'
    )
