"""Annotated FCS and CLR files: their names in an output folder, and writing one alone."""

from pathlib import Path
from typing import Any

from scattergate.errors import InputError
from scattergate.files.fcs.read import FcsSample
from scattergate.files.inputs import open_sample, read_inputs
from scattergate.files.output import PathLike, check_destinations
from scattergate.files.sample import Sample
from scattergate.interface import Option
from scattergate.model.annotate import annotated_copy, write_classes
from scattergate.model.checks import setting_differences
from scattergate.model.parent import MaskFunction, as_parent
from scattergate.model.predictor import Predictor
from scattergate.model.settings import differences_text, grave


def output_stem(stem: Path, sample: Sample | None) -> str:
    """The stem of a file's outputs, with the well for one sample of a plate file."""
    if isinstance(sample, FcsSample) and sample.part:
        return f"{stem.as_posix()}_{sample.part}"
    return stem.as_posix()


def annotated_name(stem: Path, sample: Sample | None) -> str:
    return f"fcs/{output_stem(stem, sample)}.fcs"


def clr_name(stem: Path, sample: Sample | None) -> str:
    return f"clr/{output_stem(stem, sample)}.csv"


def annotate_fcs(
    model: Predictor | PathLike, source: PathLike | Sample, destination: PathLike, *, force: bool = False
) -> None:
    """Copies an FCS file with every value and keyword, and appends P_live. An earlier P_live is replaced.

    Args:
        model: A model, or the path of its file.
        source: The FCS file.
        destination: The copy's path.
        force: Whether a file at `destination` may be replaced. An input never is.
    """
    predictor = Predictor.of(model)
    sample = _open_to_write(predictor, source, Path(destination), force)
    annotated_copy(predictor, sample).write(Path(destination))


def write_clr(
    model: Predictor | PathLike,
    source: Any,
    destination: PathLike,
    *,
    parent: MaskFunction | None = None,
    force: bool = False,
) -> None:
    """Writes a classification results (CLR) file: a column a class, and a row an event.

    Args:
        model: A model, or the path of its file.
        source: One sample: a file, a `flowkit.Sample` or a DataFrame.
        destination: The CLR file's path.
        parent: Events outside it are in no class.
        force: Whether a file at `destination` may be replaced. An input never is.
    """
    predictor = Predictor.of(model)
    population = as_parent(parent)
    sample = _open_to_write(predictor, source, Path(destination), force)
    write_classes(predictor, sample, population, Path(destination))


def _open_to_write(model: Predictor, source: Any, destination: Path, force: bool) -> Sample:
    inputs = read_inputs(source)
    sample = open_sample(inputs)
    read_files = [*inputs.paths, *model.files]
    if isinstance(sample, FcsSample):
        read_files.append(sample.path)
    check_destinations([destination], read_files, force)
    differences = grave(setting_differences(model, sample))
    if differences:
        raise InputError(
            f"{sample.name} is refused: {differences_text(differences, 'for this model')}. "
            f"Align the model with {Option.REFERENCE} first."
        )
    return sample
