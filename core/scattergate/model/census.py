"""The populations of a user's gates, counted in one sample with our gate among them."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from scattergate.errors import InputError, ScattergateError, did_you_mean, listed
from scattergate.files.entry import Entry
from scattergate.interface import Option


class CensusOptions(Struct, frozen=True):
    """`medians` names channels. The others say where the drawn populations stand, as they do for add-gate."""

    medians: tuple[str, ...] = ()
    adopt_children: bool = False
    replace: str | None = None


class PopulationFigures(Struct, frozen=True):
    """A figure is None where it cannot be given. `medians` are in the order of the options."""

    path: str
    count: int | None
    percent_of_parent: float | None
    medians: tuple[float | None, ...]


class Census(Struct, frozen=True):
    """`notes` say why figures are missing."""

    populations: tuple[PopulationFigures, ...] = ()
    notes: tuple[str, ...] = ()


def channel_list(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))


def check_median_channels(channels: Sequence[str], entries: Iterable[Entry]) -> None:
    """Raises for a channel that no sample has. It stops reading once all are found, which is mostly at once."""
    missing = list(channels)
    seen: dict[str, None] = {}
    for entry in entries:
        if not missing:
            return
        try:
            samples = entry.open()
        except ScattergateError:
            continue  # That sample's own row will say so.
        for sample in samples:
            missing = [channel for channel in missing if sample.find(channel) is None]
            seen |= dict.fromkeys(filter(None, [*sample.channels, *sample.labels]))
    if missing and seen:
        causes = [f"{Option.MEDIANS}: no sample has {name}.{did_you_mean(name, seen)}" for name in missing]
        raise InputError("\n".join([*causes, f"Choose from {listed(seen, 80)}."]))
