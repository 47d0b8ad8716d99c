"""The model's metadata, as docs/model-file.md specifies it."""

import json
from enum import StrEnum
from typing import Annotated, Any, Self

import msgspec
import numpy as np
from msgspec import Meta, Struct, field

from scattergate.errors import InputError
from scattergate.model.curve import Curve
from scattergate.model.distribution import Distribution
from scattergate.model.landmarks import Landmarks
from scattergate.model.landscape import Landscape
from scattergate.model.profiles import Profiles
from scattergate.model.settings import Settings
from scattergate.model.shapes import GateShape, PolygonShape
from scattergate.model.validation import Validation

FORMAT_VERSION = 3
MAX_POPULATIONS = 400
MAX_PROBES = 100
MAX_SHAPES = 50
TWO_CLASSES = ("live", "dead")
PROPOSAL = "This gate is a proposal that no stain has checked."
"""Every output of such a model says so in these words, its stored files too."""


class StoredParent(Struct, frozen=True, eq=False):
    """`gatingml` is empty where the parent differed by sample, or was a function.

    Its members are those in all its `shapes`. It has none unless every gate is a plain shape on scatter.
    """

    path: list[str]
    gatingml: str
    shapes: Annotated[list[GateShape], Meta(max_length=MAX_SHAPES)] = []
    was_found: bool = False

    def __post_init__(self) -> None:
        are_named_polygons = len(self.path) == len(self.shapes) > 0
        are_named_polygons &= all(isinstance(shape, PolygonShape) for shape in self.shapes)
        if self.was_found and not are_named_polygons:
            raise ValueError("the found parent lacks a polygon")

    @property
    def channels(self) -> list[str]:
        """Those of its shapes."""
        channels: list[str] = []
        for shape in self.shapes:
            channels += shape.channels
        return list(dict.fromkeys(channels))

    def __str__(self) -> str:
        return "/".join(self.path)


class Method(StrEnum):
    TWO_STAGE = "two-stage"
    STAGE_1 = "stage 1"
    LABELS = "labels"
    SCREEN = "screen"
    PROPOSAL = "proposal"


class Provenance(Struct, frozen=True):
    """How a model was made. The format stores `method` as a `Method`, followed for a screen by ": " and its winner."""

    method: str = ""
    version: str = ""
    seed: int = 0
    simulated: bool = False
    dates: list[str] = []
    fingerprints: list[str] = []
    dyes: list[str] = []

    @staticmethod
    def stored_method(method: Method, winner: str) -> str:
        if winner:
            return f"{method}: {winner}"
        return method.value

    @property
    def known_method(self) -> Method | None:
        name, _, _ = self.method.partition(": ")
        try:
            return Method(name)
        except ValueError:
            return None

    @property
    def is_proposal(self) -> bool:
        return self.known_method is Method.PROPOSAL

    @property
    def remark(self) -> str:
        """What every file that is made from the model must say."""
        return PROPOSAL if self.is_proposal else ""

    @property
    def winner(self) -> str:
        _, _, winner = self.method.partition(": ")
        return winner


class Probes(Struct, frozen=True, eq=False):
    """Made-up events, and the live probabilities that the fitted model gave them."""

    events: np.ndarray
    p_live: np.ndarray


class Card(Struct, frozen=True, eq=False):
    """Keys that are not named here are passed over, so that the format can grow."""

    channels: Annotated[list[str], Meta(min_length=1)]
    threshold: Annotated[float, Meta(gt=0, le=1)]
    classes: Annotated[list[str], Meta(min_length=2, max_length=3)] = field(default_factory=lambda: list(TWO_CLASSES))
    settings: list[Settings] = []
    parent: StoredParent | None = None
    distribution: Distribution | None = None
    viability: Landmarks | Profiles | Curve | None = None
    withheld: str = ""
    validation: Validation = Validation()
    provenance: Provenance = field(default_factory=Provenance)
    probes: Probes | None = None
    empty_detectors: dict[str, float] = {}
    landscape: Landscape | None = None

    def __post_init__(self) -> None:
        width = len(self.channels)
        if len(set(self.channels)) < width:
            raise ValueError("a channel is named twice")
        if self.distribution and not _fits_channels(self.distribution, width):
            raise ValueError("the distribution has the wrong shape")
        if isinstance(self.viability, Landmarks) and max(self.viability.signals.columns) >= width:
            raise ValueError("the landmarks read a channel that the model lacks")
        if not set(self.empty_detectors) <= set(self.channels):
            raise ValueError("an empty detector is none of the channels")
        if self.landscape and not self.landscape.fits_channels(width):
            raise ValueError("the landscape has the wrong shape")
        if self.probes and not _are_whole_probes(self.probes, width):
            raise ValueError("the probes have the wrong shape")

    def to_json(self) -> str:
        content = msgspec.to_builtins(self, enc_hook=np.ndarray.tolist)
        return json.dumps({"format_version": FORMAT_VERSION, **content}, separators=(",", ":"), allow_nan=False)

    @classmethod
    def from_json(cls, text: bytes, name: str) -> Self:
        try:
            version = msgspec.json.decode(text, type=_Version).format_version
            if version <= FORMAT_VERSION:
                content = _in_todays_format(msgspec.json.decode(text), version)
                return msgspec.convert(content, cls, dec_hook=_finite_array)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, OverflowError) as error:
            raise InputError(
                f"{name} has damaged metadata ({error}). Copy the model again, or train it again."
            ) from error
        raise InputError(
            f"{name} is in model format {version}, which is newer than format {FORMAT_VERSION}. Upgrade scattergate."
        )


class _Version(Struct):
    """Read first, since a newer format may hold anything else."""

    format_version: Annotated[int, Meta(ge=1)]


def _in_todays_format(content: dict[str, Any], version: int) -> dict[str, Any]:
    """In format 1, viability always came from a curve, so it did not name its kind."""
    if version == 1 and isinstance(content.get("viability"), dict):
        content["viability"]["kind"] = "curve"
    return content


def _finite_array(kind: type, value: Any) -> np.ndarray:
    array = np.array(value, float)
    if not np.isfinite(array).all():
        raise ValueError("Expected finite numbers")
    return array


def _fits_channels(known: Distribution, width: int) -> bool:
    if not known.levels.ndim == known.shares.ndim == known.untreated.ndim == 2:
        return False
    channels, levels = known.levels.shape
    populations, shares = known.shares.shape
    return (
        channels == width == known.untreated.shape[1]
        and known.untreated.size > 0
        and known.untreated.min() > 0
        and levels > 2
        and shares == known.levels.size
        and populations <= MAX_POPULATIONS
    )


def _are_whole_probes(probes: Probes, width: int) -> bool:
    count = probes.p_live.size
    return probes.p_live.shape == (count,) and probes.events.shape == (count, width) and count <= MAX_PROBES
