"""Our gate against the dye, event by event: what train and evaluate both lead with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scattergate.files.channels import plot_pair
from scattergate.labels.source import UNLABELLED
from scattergate.labels.tubes import Tube
from scattergate.report.wording.dropping import comparison_lines, population_lines
from scattergate.stats.gated import GatedEvents, Novelty
from scattergate.stats.populations import PopulationEffect, population_effects
from scattergate.stats.simpler_gates import SimplerGates, simpler_gates


@dataclass(frozen=True)
class AgainstDye:
    """`tubes` are the samples that say most: those in training count only if there are no others.

    `effects` covers all samples. `pair` names forward and side scatter.
    """

    novelty: Novelty
    tubes: list[GatedEvents]
    pair: tuple[str, str]
    simpler: SimplerGates | None
    effects: list[PopulationEffect]

    @property
    def verdict(self) -> list[str]:
        lines = population_lines(self.effects, self.novelty)
        return lines + comparison_lines(self.simpler, "/".join(self.pair), self.novelty)


def gated_events(tube: Tube, is_kept: np.ndarray, novelty: Novelty, channels: Sequence[str]) -> GatedEvents:
    """`is_kept` has a boolean for each labelled event of the tube."""
    is_labelled = tube.labels != UNLABELLED
    populations = {}
    for path, members in tube.populations.items():
        populations[path] = None if members is None else members[is_labelled]
    return GatedEvents(
        name=tube.name,
        entry=tube.entry,
        novelty=novelty,
        is_live=tube.labels[is_labelled] == 0,
        is_kept=is_kept,
        scatter=tube.events[:, plot_pair(channels)][is_labelled],
        populations=populations,
        scatter_gates={name: members[is_labelled] for name, members in tube.scatter_gates.items()},
    )


def against_dye(tubes: Sequence[GatedEvents], channels: Sequence[str]) -> AgainstDye | None:
    if not tubes:
        return None
    telling = [events for events in tubes if events.novelty is not Novelty.IN_TRAINING] or list(tubes)
    forward, side = plot_pair(channels)
    pair = (channels[forward], channels[side])
    return AgainstDye(telling[0].novelty, telling, pair, simpler_gates(telling), population_effects(tubes))
