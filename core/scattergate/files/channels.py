"""Scatter channels under each vendor's names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from scattergate.errors import InputError, listed

_SCATTER = re.compile(
    r"(?P<laser>(?:\d{3}(?:nm)?|violet|blue|red|uv|[vb])[\W_]*)?"
    r"(?P<side>fsc|ssc|fals|forward[\W_]*scatter|side[\W_]*scatter|fs|ss)"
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


class Scatter(NamedTuple):
    """What a scatter channel measures. Two spellings of one channel compare equal."""

    detector: str
    measure: str
    log: bool


@lru_cache(maxsize=4096)
def scatter(name: str) -> Scatter | None:
    match = _SCATTER.fullmatch(bare(name))
    if not match:
        return None
    words = _WORDS.findall(f"{match['laser'] or ''} {match['rest']}".replace("_", " "))
    measure = next((_MEASURES[word] for word in words if word in _MEASURES), "")
    others = [word for word in words if word not in _MEASURES and word not in ("lin", "linear", "log")]
    return Scatter(" ".join(["FSC" if match["side"][0] == "f" else "SSC", *others]), measure, "log" in words)


def bare(name: str) -> str:
    """A name without the letter case, the label and the slash that FlowJo changes."""
    return name.partition("::")[0].strip().casefold().replace("/", "_")


def scatter_channels(names: Sequence[str], labels: Sequence[str] = ()) -> list[str]:
    """The scatter among a sample's channels. Labels ($PnS) count only where no name ($PnN) tells."""
    return [name for name in names if scatter(name)] or [
        name for name, label in zip(names, labels, strict=False) if scatter(label)
    ]


def without_log_copies(names: Sequence[str]) -> list[str]:
    """Some instruments store one signal twice, linear and log-amplified."""
    kinds = {scatter(name) for name in names}
    return [name for name in names if not ((kind := scatter(name)) and kind.log and kind._replace(log=False) in kinds)]


def find_channel(wanted: str, names: Sequence[str], labels: Sequence[str], where: str) -> int | None:
    """The position of a channel: by its name, then by its label, then by what it measures."""
    kind = scatter(wanted)
    for candidates, key, target in (
        (names, str, wanted),
        (names, bare, bare(wanted)),
        (labels, bare, bare(wanted)),
        (names if kind else (), scatter, kind),
    ):
        found = [index for index, name in enumerate(candidates) if key(name) == target]
        if len(found) > 1:
            raise InputError(
                f"{where} has {len(found)} channels that could be {wanted}: {listed(names[i] for i in found)}. "
                "Which is meant? Use a name that only one of them has."
            )
        if found:
            return found[0]
    return None


def plot_pair(names: Sequence[str]) -> tuple[int, int]:
    """The two channels that a biologist would plot: forward against side scatter, area where there is one."""

    def first(side: str, taken: int) -> int:
        def rank(index: int) -> tuple[bool, bool]:
            kind = scatter(names[index]) or Scatter("", "", False)
            return not kind.detector.startswith(side), kind.measure != "A"

        return min((index for index in range(len(names)) if index != taken), key=rank)

    forward = first("FSC", -1)
    return forward, first("SSC", forward)
