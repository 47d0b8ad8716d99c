"""A viability dye, with its level at each setting of its detector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from scattergate.errors import InputError
from scattergate.files.fcs.spillover import compensated
from scattergate.files.sample import Sample
from scattergate.interface import Option
from scattergate.labels.draws import Draw, InParent, draws_of, pooled_scatter, pooled_values
from scattergate.labels.level import find_level
from scattergate.labels.notes import LabelNote, LacksDye, NoLevelAtSetting
from scattergate.labels.undyed import lacking_dye
from scattergate.model.settings import Settings, by_settings, differences_text, grave


@dataclass(frozen=True, eq=False)
class Stain:
    """A dye at one setting. `setting` is empty if it is the only one.

    `values` (compensated) and `forward_scatter` are of some events, for the report.
    """

    channel: str
    level: float
    level_was_found: bool
    setting: str
    samples: frozenset[Sample]
    values: np.ndarray
    forward_scatter: np.ndarray


@dataclass(frozen=True)
class SettledDye:
    """`notes` name the samples that none of the `stains` labels."""

    channel: str
    stains: list[Stain]
    notes: list[LabelNote]

    def level_of(self, sample: Sample) -> float | None:
        for stain in self.stains:
            if sample in stain.samples:
                return stain.level
        return None


@dataclass(frozen=True)
class Dye:
    """A stain as the user gave it. Without a level, one has to be found."""

    channel: str
    level: float | None


def parse_dye(text: str) -> Dye:
    channel, sign, written_level = text.partition(">")
    if not sign:
        return Dye(channel.strip(), None)
    try:
        level = float(written_level.lstrip("="))
    except ValueError:
        level = math.nan
    if not math.isfinite(level):
        raise InputError(f'The dye is "{text}". Write a channel, or a channel and a plain number, as in "BL3-H>158".')
    return Dye(channel.strip(), level)


def settle(dye: Dye, stained: Sequence[InParent], model_channels: Sequence[str]) -> SettledDye:
    """Raises `InputError` unless some of the samples get a level."""
    first = stained[0].sample
    channel = first.channels[first.column(dye.channel)]
    for tube in stained:
        if tube.sample.find(channel) is None:
            raise InputError(
                f'{tube.sample.name} has no channel {channel}. If it is unstained, write "no" under stained.'
            )
    draws = draws_of(stained, model_channels, partial(compensated, channel=channel))
    if not len(pooled_values(draws)):
        raise InputError(f"No event in the parent has a value in {channel}. Check the channel and the parent.")
    groups = _by_setting(draws, channel)
    if dye.level is not None and len(groups) > 1:
        raise _one_level_for_two_settings(groups[1][0].source.sample, first, channel)

    stains = []
    notes: list[LabelNote] = []
    for group in groups:
        setting = _setting_text(group[0].source.sample, channel) if len(groups) > 1 else ""
        level = _first_level(group) if dye.level is None else dye.level
        if level is None:
            notes.append(NoLevelAtSetting(sample_names(group), channel, setting))
            continue
        undyed = lacking_dye(group, level)
        if undyed:
            notes.append(LacksDye(sample_names(undyed), channel))
        dyed = [draw for draw in group if draw not in undyed]
        if dye.level is None:
            level = _level_of(dyed) or level
        samples = frozenset(draw.source.sample for draw in dyed)
        forward_scatter = pooled_scatter(dyed)[:, 0]
        stains.append(Stain(channel, level, dye.level is None, setting, samples, pooled_values(dyed), forward_scatter))
    if not stains:
        raise InputError(
            f"{channel} does not show two populations, of which one is far brighter than live cells of its size. So no "
            "level between live and dead can be found. Check the channel, add a sample with both live and dead cells, "
            f'or give {Option.DYE} a level: "{channel}>1000".'
        )
    return SettledDye(channel, stains, notes)


def sample_names(draws: Sequence[Draw]) -> tuple[str, ...]:
    return tuple(draw.source.sample.name for draw in draws)


def _first_level(draws: Sequence[Draw]) -> float | None:
    """Stained live cells can be far brighter than a tube without dye, so tubes with two populations decide."""
    with_two_populations = [draw for draw in draws if _level_of([draw]) is not None]
    if not with_two_populations:
        return _level_of(draws)
    # The two populations of a killed tube may both be dead.
    deciding = [draw for draw in draws if draw in with_two_populations or draw.source.is_live_control]
    return _level_of(deciding)


def _level_of(draws: Sequence[Draw]) -> float | None:
    return find_level(pooled_values(draws), pooled_scatter(draws)[:, 1])


def _by_setting(draws: Sequence[Draw], channel: str) -> list[list[Draw]]:
    draw_of = {draw.source.sample: draw for draw in draws}
    return [list(map(draw_of.__getitem__, group)) for group in by_settings(list(draw_of), [channel])]


def _setting_text(sample: Sample, channel: str) -> str:
    settings = Settings.of(sample, [channel])
    parts = [f"voltage {voltage:g}" for voltage in settings.voltages.values()]
    parts += [f"gain {gain:g}" for gain in settings.gains.values() if gain != 1]
    return ", ".join(parts) or f"the setting of {sample.name}"


def _one_level_for_two_settings(sample: Sample, first: Sample, channel: str) -> InputError:
    differences = grave(Settings.of(sample, [channel]).differences(Settings.of(first, [channel])))
    return InputError(
        f"{sample.name}: {differences_text(differences, f'in {first.name}')}, so one level cannot label both. Give "
        f"{Option.DYE} the channel alone, and a level is found for each setting. Or use {Option.LIVE_GATE}, with a "
        "gate for each sample."
    )
