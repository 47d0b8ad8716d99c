"""A trained gate's answer for each event."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from scattergate.errors import InputError, listed
from scattergate.files.output import PathLike
from scattergate.files.sample import BLOCK, MemorySample, Sample, is_in_memory
from scattergate.model import runtime
from scattergate.model.alignment import Alignment
from scattergate.model.card import Card
from scattergate.model.outline import read_outline
from scattergate.model.shapes import PolygonShape

MAX_MODEL_BYTES = 200_000_000
# A neighbour search or a kernel holds a distance from each event to each stored one. A graph with a constant longer
# than any of our layers is one of those, and takes small blocks.
_WIDEST_LAYER = 256
_SMALL_BLOCK = 512
# Processors round differently, by far less than this.
_PROBE_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Predictor:
    """The bytes of an ONNX file with their metadata. It can be pickled and copied, and never changes."""

    onnx: bytes = field(repr=False)
    card: Card = field(repr=False)
    alignment: Alignment | None = None
    block_size: int = field(default=BLOCK, repr=False)
    # The files that the model and its alignment were read from, which no output may replace.
    files: tuple[Path, ...] = field(default=(), repr=False)

    @classmethod
    def from_bytes(cls, onnx: bytes, name: str = "The model") -> Self:
        """Raises unless the bytes are a whole model that gives the right answers on this computer."""
        outline = read_outline(onnx, name)
        if outline.has_forest and runtime.runs_forests_wrongly():
            raise runtime.wrong_runtime(name, "gives wrong results for models that hold a forest")
        card = Card.from_json(outline.metadata, name)
        card = msgspec.structs.replace(card, threshold=float(np.float32(card.threshold)))
        block_size = _SMALL_BLOCK if outline.longest_axis > max(_WIDEST_LAYER, _most_vertices(card)) else BLOCK
        model = cls(onnx, card, block_size=block_size)
        model._check_outputs(name)
        model._check_probes(name)
        return model

    @classmethod
    def load(cls, path: PathLike) -> Self:
        file = Path(path)
        if not file.is_file():
            raise InputError(f"The model {path} is not a file. Give the path of the gate.onnx that train wrote.")
        if file.stat().st_size > MAX_MODEL_BYTES:
            raise InputError(f"{path} is larger than any model: the limit is {MAX_MODEL_BYTES:,} bytes.")
        return replace(cls.from_bytes(file.read_bytes(), str(path)), files=(file.absolute(),))

    @classmethod
    def of(cls, given: Self | PathLike) -> Self:
        """What a caller passed as a model: the model itself, or the path of its file."""
        if isinstance(given, cls):
            return given
        if isinstance(given, str | os.PathLike):
            return cls.load(given)
        raise InputError(
            f"A {type(given).__name__} was given as the model. Pass the path of a gate.onnx, what scattergate.load "
            "returns, or a training result's .model."
        )

    @property
    def channels(self) -> list[str]:
        return list(self.card.channels)

    @property
    def threshold(self) -> float:
        """An event is live when its probability is at least this."""
        return self.card.threshold

    @property
    def classes(self) -> list[str]:
        return list(self.card.classes)

    def predict(self, events: Any) -> np.ndarray:
        """Each event's live probability, or NaN where its scatter is not finite.

        It makes none of the checks on a whole sample; `apply` does.

        Args:
            events: Raw events: an array in the order of `channels`, a DataFrame or a `flowkit.Sample`.
        """
        return self._run("p_live", self._raw_array(events))

    def predict_classes(self, events: Any) -> np.ndarray:
        """A column of probabilities for each of `classes`.

        Args:
            events: As for `predict`.
        """
        if len(self.classes) > 2:
            return self._run("p_class", self._raw_array(events))
        p_live = self.predict(events)
        return np.column_stack([p_live, 1 - p_live])

    def calls(self, p_class: np.ndarray) -> np.ndarray:
        """Positions in `classes`: live at the threshold, else the likeliest of the others. NaN gives -1.

        Args:
            p_class: What `predict_classes` returns.
        """
        return class_calls(p_class, self.threshold)

    def was_trained_on(self, sample: Sample) -> bool:
        """By its events, whatever its name."""
        return sample.fingerprint(self.channels) in self.card.provenance.fingerprints

    def aligned(self, events: np.ndarray) -> np.ndarray:
        """Raw events as the graph sees them."""
        factors = self._factors()
        if factors is None:
            return events
        return events * factors

    @property
    def factors(self) -> dict[str, float]:
        """What each channel is multiplied by. It is empty unless the model is aligned."""
        if self.alignment is None:
            return {}
        return dict(zip(self.card.channels, self.alignment.factors, strict=True))

    def _factors(self) -> np.ndarray | None:
        if self.alignment is None:
            return None
        return np.array(self.alignment.factors, np.float32)

    def _run(self, output: str, events: np.ndarray) -> np.ndarray:
        return runtime.run(self.onnx, output, events, self._factors(), self.block_size)

    def _raw_array(self, events: Any) -> np.ndarray:
        if is_in_memory(events):
            events = MemorySample(events)
        if isinstance(events, Sample):
            events = events.read(events.model_columns(self.channels), 0, events.event_count)
        events = np.asarray(events)
        if events.ndim != 2 or events.shape[1] != len(self.channels) or events.dtype.kind not in "fiu":
            raise InputError(
                f"The events are {events.dtype} of shape {events.shape}. Give numbers, a row an event, "
                f"in {len(self.channels)} columns: {listed(self.channels)}."
            )
        known = self.card.distribution
        factors = self.alignment.factors if self.alignment else 1
        if known and known.looks_transformed(events, factors):
            raise InputError(
                "These events are transformed to a 0-1 scale, and the model needs raw ones. Pass the flowkit.Sample "
                'itself, or ask FlowKit for source="raw", as in get_gate_events(..., source="raw").'
            )
        return events

    def _check_outputs(self, name: str) -> None:
        events = np.ones((2, len(self.channels)), np.float32)
        try:
            if self._run("p_live", events).shape != (2,):
                raise ValueError("p_live is not one number an event")
            if len(self.classes) > 2 and self._run("p_class", events).shape != (2, len(self.classes)):
                raise ValueError("p_class is not one number a class")
        except Exception as error:  # ONNX Runtime's errors share no base.
            cause, _, _ = str(error).partition("\n")
            if isinstance(error, KeyError):
                cause = f"it has no output {cause}"
            raise InputError(f"{name} does not run as a scattergate model ({cause[:200]}). Train it again.") from error

    def _check_probes(self, name: str) -> None:
        probes = self.card.probes
        if probes is None:
            return
        p_live = self._run("p_live", probes.events)
        if not np.allclose(p_live, probes.p_live, rtol=0, atol=_PROBE_TOLERANCE):
            raise runtime.wrong_runtime(name, "does not give the answers that were stored with the model")


def _most_vertices(card: Card) -> int:
    """The parent's polygons are long constants too, but are not run."""
    shapes = card.parent.shapes if card.parent else []
    return max((len(shape.vertices) for shape in shapes if isinstance(shape, PolygonShape)), default=0)


def class_calls(p_class: np.ndarray, threshold: float) -> np.ndarray:
    p_live = p_class[:, 0]
    likeliest_other = 1 + p_class[:, 1:].argmax(axis=1)
    calls = np.where(p_live >= threshold, 0, likeliest_other)
    return np.where(np.isnan(p_live), -1, calls)
