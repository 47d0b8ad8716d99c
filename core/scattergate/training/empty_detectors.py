"""Detectors that carry no stain. Their autofluorescence rises in dead cells, so a model may read them beside scatter.

A dye that leaks into one would give the labels away, and the model would fail once the dye is dropped.
"""

import re
from collections.abc import Sequence

import numpy as np

from scattergate.errors import InputError, listed
from scattergate.files.channels import plot_pair
from scattergate.files.sample import Sample
from scattergate.interface import Option
from scattergate.labels.level import find_level
from scattergate.labels.tubes import Tube
from scattergate.training.tuning import EMPTY

# A pulse's width hides the brightness by which a stain would show.
_NO_BRIGHTNESS = re.compile(r"time|.*([\W_]w|width)", re.IGNORECASE)
_MOST_LISTED = 80


def extra_channel_names(samples: Sequence[Sample], wanted: Sequence[str]) -> list[str]:
    """As the first sample spells them."""
    first = samples[0]
    names = list(dict.fromkeys(first.channels[first.column(name)] for name in wanted))
    unfit = [name for name in names if name in first.scatter or _NO_BRIGHTNESS.fullmatch(name)]
    if unfit:
        raise InputError(
            f"{Option.EXTRA_CHANNELS} takes the areas or heights of fluorescence detectors. Leave out {listed(unfit)}."
        )
    for sample in samples:
        missing = [name for name in names if sample.find(name) is None]
        if missing:
            raise InputError(f"{sample.name} has no {listed(missing)}. Leave that out of {Option.EXTRA_CHANNELS}.")
    return names


def check_empty(
    tubes: Sequence[Tube], unstained: Sequence[Tube], channels: list[str], extra: Sequence[str], dyes: Sequence[str]
) -> None:
    """Raises `InputError` unless the `extra` channels are as dark in all `tubes` as in the `unstained` among them."""
    if not unstained:
        raise InputError(
            f"{Option.EXTRA_CHANNELS} needs a tube of the same cells with no dye and no antibodies, to show that those "
            'detectors are empty. Add it to a sheet, with "no" under stained.'
        )
    _, side = plot_pair(channels)
    stained = [tube for tube in tubes if tube not in unstained]
    lit = []
    for name in extra:
        column = channels.index(name)
        is_dye = any(tubes[0].sample.find(dye) == tubes[0].sample.find(name) for dye in dyes)
        if is_dye or _has_bright_population(unstained, column, side) or _is_brighter(stained, unstained, column, side):
            lit.append(name)
    if not lit:
        return
    dark = [name for name in extra if name not in lit]
    advice = f"These are empty: {listed(dark, _MOST_LISTED)}." if dark else "Choose detectors far from every stain."
    raise InputError(
        f"The dye or a stain leaks into {listed(lit, _MOST_LISTED)}: cells are brighter there than unstained cells of "
        f"their size. A model would learn the stain, and fail without it. Take those out of {Option.EXTRA_CHANNELS}. "
        f"{advice}"
    )


def ceilings(tubes: Sequence[Tube], channels: list[str], extra: Sequence[str]) -> dict[str, float]:
    """For each extra channel, a brightness that few cells reach without a stain."""
    if not extra:
        return {}
    tops = np.max([np.percentile(tube.events, EMPTY.ceiling_percentile, axis=0) for tube in tubes], axis=0)
    return {name: float(EMPTY.ceiling_multiple * tops[channels.index(name)]) for name in extra}


def _has_bright_population(unstained: Sequence[Tube], column: int, side: int) -> bool:
    """A tube that lacks only the dye still has its antibodies."""
    for tube in unstained:
        values, side_scatter = tube.events[: EMPTY.events, [column, side]].T
        level = find_level(values, side_scatter)
        if level is not None and np.mean(values > level) > EMPTY.most_autofluorescent:
            return True
    return False


def _is_brighter(stained: Sequence[Tube], unstained: Sequence[Tube], column: int, side: int) -> bool:
    scale = _BrightnessForSize(np.concatenate([tube.events[: EMPTY.events, [column, side]] for tube in unstained]))
    plain = [scale.of(tube.events[: EMPTY.events, [column, side]]) for tube in unstained]
    for tube in stained:
        percentiles = list(EMPTY.percentiles)
        if tube.stain_percent is not None:
            # The dye may leak from only a few dead cells. Their median then stands this high in the tube.
            percentiles.append(min((100 + tube.stain_percent) / 2, EMPTY.highest_percentile))
        brightness = np.percentile(scale.of(tube.events[: EMPTY.events, [column, side]]), percentiles)
        usual = np.max([np.percentile(values, percentiles) for values in plain], axis=0)
        if (brightness - usual > EMPTY.most_excess * np.maximum(usual, 1)).any():
            return True
    return False


class _BrightnessForSize:
    """Larger cells are brighter and vary more, so brightness is measured against unstained cells of one size.

    Its unit is the range of their middle two thirds. Events are [n, 2]: the channel, and side scatter.
    """

    def __init__(self, unstained: np.ndarray) -> None:
        by_size = unstained[np.argsort(unstained[:, 1])]
        bands = np.array_split(by_size, np.clip(len(by_size) // EMPTY.band_events, 1, EMPTY.most_bands))
        self._sizes = [np.median(band[:, 1]) for band in bands]
        low, self._medians, high = np.transpose([np.percentile(band[:, 0], [16, 50, 84]) for band in bands])
        self._spreads = np.maximum(high - low, 1e-9)

    def of(self, events: np.ndarray) -> np.ndarray:
        values, sizes = events.T
        return (values - np.interp(sizes, self._sizes, self._medians)) / np.interp(sizes, self._sizes, self._spreads)
