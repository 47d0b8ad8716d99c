"""Scatter channels under each vendor's names."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from scattergate.errors import InputError, listed

# Back scatter (Sony), light loss (BD) and scatter by angle (Apogee) stay detectors of their own: they are plotted as
# forward or side scatter, but a model trained on one must not read another.
_DETECTORS = {
    "FSC": r"fsc|fals|fws|forward[\W_]*scatter|fs",
    "SSC": r"ssc|rals|sws|side[\W_]*scatter|ss",
    "BSC": r"bsc|back[\W_]*scatter",
    "LightLoss": r"light[\W_]*loss",
    "SALS": "sals",
    "MALS": "mals",
    "LALS": "lals",
}
_FORWARD = ("FSC", "SALS", "LightLoss")
_SIDE = ("SSC", "BSC", "LALS", "MALS")

_LASER = r"\d{3}(?:nm)?(?:_\d\d)?|violet|blue|yellow|green|red|uv|[vb]|(?:yg|[yr])(?=[\W_]*[fs]sc)"
_SCATTER = re.compile(
    rf"(?P<laser>(?:{_LASER})[\W_]*)?"
    rf"(?P<detector>{'|'.join(_DETECTORS.values())})"
    r"(?P<rest>(?:[\W_\d].*|(?:area|height|width|lin|log|[ahw])+)?)"
)
_WORDS = re.compile(r"area|height|width|peak|int|tof|lin(?:ear)?|log|[ahw](?=lin|log|\b)|[a-z]+|\d+")
_MEASURES = {
    "a": "A",
    "area": "A",
    "int": "A",
    "h": "H",
    "height": "H",
    "peak": "H",
    "w": "W",
    "width": "W",
    "tof": "W",
}
_SCALES = ("lin", "linear", "log")
# BD's FACSDiscover records when each pulse peaked. That is the instrument's timing, and no light.
_TIME_OF_PEAK = "-t"


class Scatter(Struct, frozen=True):
    """What a scatter channel measures. Two spellings of one channel compare equal.

    Attributes:
        detector: Its kind, such as `FSC`, and then any words that tell it from others of that kind.
        measure: `A`, `H` or `W`, or "" where the name does not say.
        log: Whether the name says that it is log-amplified.
    """

    detector: str
    measure: str
    log: bool


@lru_cache(maxsize=4096)
def scatter(name: str) -> Scatter | None:
    """What a channel measures, or None if it is not scatter.

    Args:
        name: Any vendor's name for it.
    """
    match = _SCATTER.fullmatch(bare(name))
    if not match or match["rest"].endswith(_TIME_OF_PEAK):
        return None
    kind = next(kind for kind, names in _DETECTORS.items() if re.fullmatch(names, match["detector"]))
    laser = match["laser"] or ""
    words = _WORDS.findall(f"{laser} {match['rest']}".replace("_", " "))
    measures = [_MEASURES[word] for word in words if word in _MEASURES]
    qualifiers = [word for word in words if word not in _MEASURES and word not in _SCALES]
    return Scatter(" ".join([kind, *qualifiers]), measures[0] if measures else "", log="log" in words)


def bare(name: str) -> str:
    """A channel's name without the letter case, the label and the slash that FlowJo changes."""
    return name.partition("::")[0].strip().casefold().replace("/", "_")


def scatter_channels(names: Sequence[str], labels: Sequence[str] = ()) -> list[str]:
    """The names of the channels that are scatter.

    Args:
        names: Each channel's $PnN.
        labels: Each channel's $PnS. These count only where no name tells.
    """
    by_name = [name for name in names if scatter(name)]
    if by_name:
        return by_name
    return [name for name, label in zip(names, labels, strict=False) if scatter(label)]


def without_log_copies(names: Sequence[str]) -> list[str]:
    """Of a signal that is stored twice, linear and log-amplified, only the linear channel.

    Args:
        names: Channels' names.
    """
    kinds = {scatter(name) for name in names}
    kept = []
    for name in names:
        kind = scatter(name)
        is_copy = kind is not None and kind.log and Scatter(kind.detector, kind.measure, log=False) in kinds
        if not is_copy:
            kept.append(name)
    return kept


def find_channel(wanted: str, names: Sequence[str], labels: Sequence[str], where: str) -> int | None:
    """The position of a channel, or None if it is absent. Raises InputError if several fit equally.

    Args:
        wanted: Looked for as a name, then as a label, then by what it measures.
        names: Each channel's $PnN.
        labels: Each channel's $PnS.
        where: The sample's name, for the message.
    """
    positions = (
        [index for index, name in enumerate(names) if name == wanted]
        or _spelt_alike(wanted, names)
        or _spelt_alike(wanted, labels)
        or _measuring_the_same(wanted, names)
    )
    if len(positions) > 1:
        candidates = listed(names[index] for index in positions)
        raise InputError(
            f"{where} has {len(positions)} channels that could be {wanted}: {candidates}. "
            "Which is meant? Use a name that only one of them has."
        )
    return positions[0] if positions else None


def _spelt_alike(wanted: str, names: Sequence[str]) -> list[int]:
    target = bare(wanted)
    return [index for index, name in enumerate(names) if bare(name) == target]


def _measuring_the_same(wanted: str, names: Sequence[str]) -> list[int]:
    kind = scatter(wanted)
    if kind is None:
        return []
    return [index for index, name in enumerate(names) if scatter(name) == kind]


def plot_pair(names: Sequence[str]) -> tuple[int, int]:
    """The positions of the two channels that a biologist would plot: forward, then side scatter.

    Args:
        names: At least two channels' names.
    """
    positions = list(range(len(names)))
    forward = min(positions, key=lambda index: _plot_rank(names[index], _FORWARD))
    positions.remove(forward)
    side = min(positions, key=lambda index: _plot_rank(names[index], _SIDE))
    return forward, side


def _plot_rank(name: str, detectors: Sequence[str]) -> tuple[int, bool]:
    """Lowest for the first of the detectors, and then for area."""
    kind = scatter(name)
    if kind is None:
        return len(detectors), True
    detector = kind.detector.split()[0]
    preference = detectors.index(detector) if detector in detectors else len(detectors)
    return preference, kind.measure != "A"
