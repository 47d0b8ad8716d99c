"""A trained gate."""

from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from scattergate.errors import InputError, listed
from scattergate.files.inputs import open_sample, read_inputs
from scattergate.files.output import PathLike, Row
from scattergate.files.sample import BLOCK, MemorySample, Parent, Sample, is_in_memory
from scattergate.model import runtime
from scattergate.model.alignment import Alignment, align
from scattergate.model.card import Card
from scattergate.model.measure import measure
from scattergate.model.settings import Settings, compare
from scattergate.progress import Progress, quiet
from scattergate.workflows.batch import Job, run_job

MAX_MODEL_BYTES = 200_000_000
# A neighbour search or a kernel holds a distance from each event to each stored one.
_SMALL_STEP = 512


@dataclass(frozen=True, eq=False)
class Model:
    """The bytes of an ONNX file with their metadata. It can be pickled and copied, and never changes."""

    onnx: bytes = field(repr=False)
    card: Card = field(repr=False)
    alignment: Alignment | None = None

    @classmethod
    def from_bytes(cls, onnx: bytes, name: str = "The model") -> Self:
        card = Card.from_json(runtime.read_metadata(onnx, name), name)
        model = cls(onnx, replace(card, threshold=float(np.float32(card.threshold))))
        try:
            probe = np.ones((2, len(card.channels)), np.float32)
            if model._run("p_live", probe).shape != (2,):
                raise ValueError("p_live is not one number an event")
            if len(card.classes) > 2 and model._run("p_class", probe).shape != (2, len(card.classes)):
                raise ValueError("p_class is not one number a class")
        except Exception as error:  # ONNX Runtime's errors share no base.
            cause = str(error).partition("\n")[0][:200] or "an output is missing"
            raise InputError(f"{name} does not run as a scattergate model ({cause}). Train it again.") from error
        return model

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

        Takes raw events: an array in the order of `channels`, a DataFrame or a `flowkit.Sample`. It makes none of the
        checks on a whole sample; `apply` does.
        """
        return self._run("p_live", self._raw(events))

    def predict_classes(self, events: Any) -> np.ndarray:
        """A column of probabilities for each of `classes`."""
        if len(self.classes) > 2:
            return self._run("p_class", self._raw(events))
        p_live = self.predict(events)
        return np.column_stack([p_live, 1 - p_live])

    def calls(self, p_class: np.ndarray) -> np.ndarray:
        """Positions in `classes`: live at the threshold, else the likeliest of the others. NaN gives -1."""
        return class_calls(p_class, self.threshold)

    def aligned(self, events: np.ndarray) -> np.ndarray:
        return events * np.array(self.alignment.factors, np.float32) if self.alignment else events

    def _run(self, output: str, events: np.ndarray) -> np.ndarray:
        factors = np.array(self.alignment.factors, np.float32) if self.alignment else None
        step = _SMALL_STEP if self.card.provenance.method.startswith("screen") else BLOCK
        return runtime.run(self.onnx, output, events, factors, step)

    def _raw(self, events: Any) -> np.ndarray:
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
        if known and known.looks_transformed(events, self.alignment.factors if self.alignment else 1):
            raise InputError(
                "These events are transformed to a 0-1 scale, and the model needs raw ones. Pass the flowkit.Sample "
                'itself, or ask FlowKit for source="raw", as in get_gate_events(..., source="raw").'
            )
        return events

    def require_parent(self, parent: Parent | None) -> None:
        if self.card.parent and parent is None:
            raise InputError(
                f"This model was trained inside the parent {self.card.parent}, and reports on that population. Pass "
                "parent=scattergate_flowkit.stored_parent(model), or parent=scattergate_flowkit.drawn_gate(file, name)."
            )

    def apply(
        self,
        inputs: Any,
        *,
        parent: Parent | None = None,
        allow_unfamiliar: bool = False,
        executor: Executor | None = None,
        progress: Progress = quiet,
    ) -> list[Row]:
        """The rows of summary.csv, for files, folders, sheets, event tables, DataFrames or `flowkit.Sample`s.

        A file that cannot be read gets a row with the status `error`, and the others go on.
        """
        return run_job(Job(self, parent, allow_unfamiliar), read_inputs(inputs), executor, progress)

    def aligned_to(self, reference: Any, *, parent: Parent | None = None) -> Self:
        """This model for a new run, given that run's untreated tube."""
        self.require_parent(parent)
        sample, known = open_sample(reference), self.card.distribution
        if known is None:
            raise InputError("This model does not record its training scatter, so nothing can be aligned to it.")
        plain = replace(self, alignment=None)
        events = measure(plain, sample, parent, predict=False).events
        settings = Settings.of(sample, self.channels)
        alignment = align(sample.name, events, settings, known, self.channels)
        aligned = replace(self, alignment=alignment)
        # Aligning to a killed tube would make every dead cell live.
        if not compare(settings, self.card.settings, "")[0] and known.distance(events) <= known.limit / 2:
            before, after = (np.mean(model._run("p_live", events) >= self.threshold) for model in (plain, aligned))
            if before < 0.25 and before < after / 2:
                raise InputError(
                    f"The reference {sample.name} looks like a killed sample: {before:.0%} of its events are live. "
                    "Give the run's untreated tube."
                )
        return aligned


def class_calls(p_class: np.ndarray, threshold: float) -> np.ndarray:
    calls = np.where(p_class[:, 0] >= threshold, 0, 1 + p_class[:, 1:].argmax(axis=1))
    return np.where(np.isnan(p_class[:, 0]), -1, calls)


def load(path: PathLike) -> Model:
    """Opens a gate.onnx or a stage1.onnx."""
    file = Path(path)
    if not file.is_file():
        raise InputError(f"The model {path} is not a file. Give the path of the gate.onnx that train wrote.")
    if file.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(f"{path} is larger than any model: the limit is {MAX_MODEL_BYTES:,} bytes.")
    return Model.from_bytes(file.read_bytes(), str(path))
