"""The model's metadata, as docs/model-file.md specifies it."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self, get_args, get_origin

import numpy as np

from scattergate.errors import InputError
from scattergate.model.distribution import Distribution
from scattergate.model.settings import Settings
from scattergate.model.viability import P_LEVELS, Curve

FORMAT_VERSION = 1
MAX_POPULATIONS = 400


@dataclass(frozen=True)
class StoredParent:
    """`gatingml` is empty where the parent differed by sample, or was a function."""

    path: list[str]
    gatingml: str

    def __str__(self) -> str:
        return "/".join(self.path)


@dataclass(frozen=True)
class Provenance:
    method: str = ""
    version: str = ""
    seed: int = 0
    simulated: bool = False
    dates: list[str] = field(default_factory=list)
    fingerprints: list[str] = field(default_factory=list)
    dyes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Card:
    channels: list[str]
    threshold: float
    classes: list[str] = field(default_factory=lambda: ["live", "dead"])
    settings: list[Settings] = field(default_factory=list)
    parent: StoredParent | None = None
    distribution: Distribution | None = None
    viability: Curve | None = None
    withheld: str = ""
    validation: dict[str, Any] = field(default_factory=dict)
    provenance: Provenance = field(default_factory=Provenance)

    def to_json(self) -> str:
        content = {"format_version": FORMAT_VERSION, **asdict(self)}
        return json.dumps(content, default=lambda array: array.tolist(), separators=(",", ":"), allow_nan=False)

    @classmethod
    def from_json(cls, text: bytes, name: str) -> Self:
        try:
            content = json.loads(text)
            if (version := content["format_version"]) == FORMAT_VERSION:
                card = from_plain(cls, content)
                card._check()
                return card
            if not version > FORMAT_VERSION:
                raise ValueError(f"format_version {version}")
        except (KeyError, TypeError, ValueError, IndexError, RecursionError, OverflowError) as error:
            raise InputError(f"{name} has damaged metadata ({error}). Copy it again, or train it again.") from error
        raise InputError(
            f"{name} is in model format {version}, which is newer than format {FORMAT_VERSION}. Upgrade scattergate."
        )

    def _check(self) -> None:
        sound = {
            "channels": 0 < len(set(self.channels)) == len(self.channels),
            "threshold": 0 < self.threshold <= 1,
            "classes": len(self.classes) in (2, 3),
        }
        if known := self.distribution:
            sound["distribution"] = (
                known.levels.shape[0] == known.untreated.shape[1] == len(self.channels)
                and known.levels.shape[1] > 2
                and known.shares.shape[1:] == (known.levels.size,)
                and len(known.shares) <= MAX_POPULATIONS
            )
        if curve := self.viability:
            sound["viability"] = (
                curve.value.shape == curve.low.shape == curve.high.shape == (max(len(curve.value), 2),)
                and (not len(curve.anchors) or curve.anchors.shape[1:] == (1 + P_LEVELS.size,))
                and len(curve.anchors) <= MAX_POPULATIONS
            )
        if not all(sound.values()):
            raise ValueError(", ".join(key for key in sound if not sound[key]))


def from_plain(kind: Any, value: Any) -> Any:
    """JSON as the annotated type, or a TypeError. Unknown keys are passed over, so that the format can grow."""
    origin, inner = get_origin(kind), get_args(kind)
    if type(None) in inner:
        return None if value is None else from_plain(inner[0], value)
    if kind is np.ndarray:
        if not np.isfinite(array := np.array(value, float)).all():
            raise ValueError("a value that is not finite")
        return array
    expected = dict if hasattr(kind, "__dataclass_fields__") else int | float if kind is float else origin or kind
    if kind is not Any and not isinstance(value, expected):
        raise TypeError(f"{str(value)[:30]} in place of a {getattr(expected, '__name__', 'number')}")
    if origin is list:
        return [from_plain(inner[0], item) for item in value]
    if origin is dict:
        return {key: from_plain(inner[1], item) for key, item in value.items()}
    if expected is dict:
        return kind(
            **{part.name: from_plain(part.type, value[part.name]) for part in fields(kind) if part.name in value}
        )
    return value
