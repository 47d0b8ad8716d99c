"""A model's answer for each event, as files that other tools read."""

import re
from pathlib import Path

import numpy as np

from scattergate.errors import InputError
from scattergate.files.fcs.read import FcsSample
from scattergate.files.fcs.write import CALL, P_LIVE, AnnotatedCopy, Derived
from scattergate.files.output import as_text, whole_file
from scattergate.files.sample import Sample
from scattergate.interface import Option
from scattergate.model.parent import Parent
from scattergate.model.predictor import Predictor

_CLR_DIGITS = 6
_CLR_STEPS = 10**_CLR_DIGITS


def call_level(position: int | np.ndarray) -> float | np.ndarray:
    """The value of P_call for a class: 0.25, 0.5 or 0.75, which every data type holds exactly. 0 is no call."""
    return (position + 1) / 4


def annotated_copy(model: Predictor, sample: Sample) -> AnnotatedCopy:
    if not isinstance(sample, FcsSample):
        raise InputError(
            f"{sample.name} is not an FCS file, so it has no annotated copy. Use {Option.CLR} or {Option.PORTABLE}."
        )
    columns = sample.model_columns(model.channels)

    def compute(block: np.ndarray) -> np.ndarray:
        return _derived_values(model, sample.decode(block, columns))

    return AnnotatedCopy(sample, Derived(_derived_names(model), compute, model.threshold, model.card.provenance.remark))


def _class_names(model: Predictor) -> list[str]:
    return [re.sub(r"[^\w+-]", "_", name, flags=re.ASCII) for name in model.classes]


def _derived_names(model: Predictor) -> list[str]:
    if len(model.classes) == 2:
        return [P_LIVE]
    other_classes = [f"P_{name}" for name in _class_names(model)[1:]]
    return [P_LIVE, *other_classes, CALL]


def _derived_values(model: Predictor, events: np.ndarray) -> np.ndarray:
    if len(model.classes) == 2:
        values = model.predict(events)[:, None]
    else:
        p_class = model.predict_classes(events)
        values = np.column_stack([p_class, call_level(model.calls(p_class))])
    # An event without a probability is in no class's gate.
    return np.fmax(values, 0)


def write_classes(model: Predictor, sample: Sample, parent: Parent, path: Path) -> None:
    """Writes a classification results (CLR) file: a row an event. An event outside the parent is in no class."""
    in_parent = parent(sample)
    header = ",".join(map(as_text, _class_names(model)))
    with whole_file(path) as file:
        file.write(f"{header}\r\n".encode())
        for span, block in sample.blocks(sample.model_columns(model.channels)):
            p_class = np.fmax(model.predict_classes(block), 0).astype(float)
            p_class[~in_parent[span]] = 0
            file.write(_decimal_rows(_millionths(p_class, model.threshold)))


def _millionths(p_class: np.ndarray, threshold: float) -> np.ndarray:
    """Rounded so that no event crosses the threshold."""
    steps = np.rint(p_class * _CLR_STEPS).astype(np.int32)
    lowest_live = int(np.ceil(threshold * _CLR_STEPS))
    as_live = np.maximum(steps[:, 0], lowest_live)
    as_not_live = np.minimum(steps[:, 0], lowest_live - 1)
    steps[:, 0] = np.where(p_class[:, 0] >= threshold, as_live, as_not_live)
    return steps


def _decimal_rows(steps: np.ndarray) -> bytes:
    """Millionths as CSV text. Building the digits as an array is some twenty times faster than np.savetxt."""
    place_values = 10 ** np.arange(_CLR_DIGITS, -1, -1, dtype=np.int32)
    digits = (steps[..., None] // place_values % 10 + ord("0")).astype(np.uint8)
    cells = np.insert(digits, [1, _CLR_DIGITS + 1], [ord("."), ord(",")], axis=2)
    # The line's end takes the place of its last comma, and one more byte.
    lines = np.pad(cells.reshape(len(steps), -1), ((0, 0), (0, 1)))
    lines[:, -2:] = list(b"\r\n")
    return lines.tobytes()
