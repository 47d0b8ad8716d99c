"""A model's answer for each event, as files that other tools read."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scattergate.errors import InputError
from scattergate.files.fcs.read import FcsSample
from scattergate.files.fcs.write import CALL, P_LIVE, AnnotatedCopy, Derived
from scattergate.files.inputs import open_sample
from scattergate.files.output import PathLike, as_text, protect, whole_file
from scattergate.files.sample import Parent, Sample, parent_mask
from scattergate.model.settings import Settings, compare

if TYPE_CHECKING:
    from scattergate.model.predictor import Model

_CLR_DIGITS = 6


def call_level(position: int | np.ndarray) -> float | np.ndarray:
    """The value of P_call for a class: 0.25, 0.5 or 0.75, which every data type holds exactly. 0 is no call."""
    return (position + 1) / 4


def _class_names(model: "Model") -> list[str]:
    return [re.sub(r"[^\w+-]", "_", name, flags=re.ASCII) for name in model.classes]


def annotated_copy(model: "Model", sample: Sample) -> AnnotatedCopy:
    if not isinstance(sample, FcsSample):
        raise InputError(f"{sample.name} is not an FCS file, so it has no annotated copy. Use --clr or --portable.")
    columns = sample.model_columns(model.channels)
    three = len(model.classes) > 2

    def compute(block: np.ndarray) -> np.ndarray:
        events = sample.decode(block, columns)
        values = model.predict_classes(events) if three else model.predict(events)[:, None]
        if three:
            values = np.column_stack([values, call_level(model.calls(values))])
        # An event without a probability is in no class's gate.
        return np.fmax(values, 0)

    names = [P_LIVE, *(f"P_{name}" for name in _class_names(model)[1:]), CALL] if three else [P_LIVE]
    return AnnotatedCopy(sample, Derived(names, compute, model.threshold))


def _open_for_writing(model: "Model", source: PathLike | Sample, destination: PathLike) -> Sample:
    sample = open_sample(source)
    protect(
        [Path(path) for path in (source, getattr(sample, "path", None)) if isinstance(path, str | Path)],
        [Path(destination)],
    )
    known = [model.alignment.settings] if model.alignment else model.card.settings
    if grave := compare(Settings.of(sample, model.channels), known, "for this model")[0]:
        raise InputError(f"{sample.name} is refused: {'; '.join(grave)}. Align the model with aligned_to first.")
    return sample


def annotate_fcs(model: "Model", source: PathLike | Sample, destination: PathLike) -> None:
    """Copies an FCS file with every value and keyword, and appends P_live. An earlier P_live is replaced."""
    annotated_copy(model, _open_for_writing(model, source, destination)).write(Path(destination))


def write_clr(
    model: "Model", source: PathLike | Sample, destination: PathLike, *, parent: Parent | None = None
) -> None:
    """Writes a classification results (CLR) file: a row an event. An event outside `parent` is in no class."""
    sample = _open_for_writing(model, source, destination)
    mask, scale = parent_mask(parent, sample), 10**_CLR_DIGITS
    with whole_file(Path(destination)) as file:
        file.write(",".join(map(as_text, _class_names(model))).encode() + b"\r\n")
        for span, block in sample.blocks(sample.model_columns(model.channels)):
            p_class = np.fmax(model.predict_classes(block), 0).astype(float) * mask[span, None]
            steps = np.rint(p_class * scale).astype(np.int32)
            # Rounding must not move an event across the threshold.
            edge = int(np.ceil(model.threshold * scale))
            steps[:, 0] = np.where(
                p_class[:, 0] >= model.threshold, steps[:, 0].clip(edge), steps[:, 0].clip(0, edge - 1)
            )
            file.write(_decimal_rows(steps))


def _decimal_rows(steps: np.ndarray) -> bytes:
    """Millionths as CSV text. Building the digits as an array is some twenty times faster than np.savetxt."""
    digits = steps[..., None] // 10 ** np.arange(_CLR_DIGITS, -1, -1, dtype=np.int32) % 10 + ord("0")
    cells = np.insert(digits.astype(np.uint8), [1, _CLR_DIGITS + 1], [ord("."), ord(",")], axis=2)
    lines = np.pad(cells.reshape(len(steps), -1), ((0, 0), (0, 1)))
    lines[:, -2:] = list(b"\r\n")
    return lines.tobytes()
