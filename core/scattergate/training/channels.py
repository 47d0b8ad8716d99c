"""Choosing the channels that a model reads."""

from collections.abc import Sequence

from scattergate.errors import InputError, listed
from scattergate.files.channels import scatter, without_log_copies
from scattergate.files.sample import Sample
from scattergate.interface import Option


def choose_channels(samples: Sequence[Sample], wanted: Sequence[str] | None) -> list[str]:
    """Those that the user asked for, or else the scatter that all samples have, as the first sample spells them."""
    names = _asked_for(samples, wanted) if wanted else _shared_scatter(samples)
    if len(names) < 2:
        poorest = min(samples, key=lambda sample: len(sample.scatter))
        raise InputError(
            f"Training needs two scatter channels that all samples have, and found {listed(names) or 'none'}. "
            f"{poorest.name} has {listed(poorest.channels, 40)}. Which are scatter? Name them with {Option.CHANNELS}."
        )
    return names


def scatter_left_out(samples: Sequence[Sample], chosen: Sequence[str]) -> list[str]:
    """The scatter that some sample has, and the model does not read."""
    chosen_kinds = {scatter(name) for name in chosen}
    left_out = []
    for sample in samples:
        for name in without_log_copies(sample.scatter):
            if name not in chosen and scatter(name) not in chosen_kinds:
                left_out.append(name)
    return list(dict.fromkeys(left_out))


def _asked_for(samples: Sequence[Sample], wanted: Sequence[str]) -> list[str]:
    first = samples[0]
    names = list(dict.fromkeys(first.channels[first.column(name)] for name in wanted))
    not_scatter = [name for name in names if name not in first.scatter]
    # Names that we cannot place are taken on trust only from an instrument whose scatter we cannot find.
    if not_scatter and len(first.scatter) >= 2:
        raise InputError(
            f"{listed(not_scatter)} is not scatter. Choose from {listed(first.scatter)}. "
            f"A detector that carries no stain goes in {Option.EXTRA_CHANNELS}."
        )
    for sample in samples:
        missing = [name for name in names if sample.find(name) is None]
        if missing:
            raise InputError(f"{sample.name} has no {listed(missing)}. Leave that out of {Option.CHANNELS}.")
    return names


def _shared_scatter(samples: Sequence[Sample]) -> list[str]:
    shared = []
    for name in samples[0].scatter:
        if all(sample.find(name) is not None for sample in samples):
            shared.append(name)
    return without_log_copies(shared)
