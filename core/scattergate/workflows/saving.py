"""What every workflow does about its output folder: check it before the work, and record what made the result."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from scattergate.files.folder import OutputFolder
from scattergate.files.inputs import Inputs
from scattergate.files.output import PathLike
from scattergate.files.record import Fingerprint, Origin, checksum_of, input_checksum
from scattergate.files.stamp import file_stamp
from scattergate.model.parent import Parent
from scattergate.model.predictor import Predictor
from scattergate.model.result import SampleResult, Status


class Sources:
    """Every file that a run reads.

    Args:
        inputs: The samples and their sheets.
        other_files: Such as the model, the gates and a reference.
    """

    def __init__(self, inputs: Inputs, other_files: Iterable[Path]) -> None:
        # By each file's absolute path, the name under which it is recorded.
        self._names: dict[Path, str] = {}
        for entry in inputs.entries:
            if isinstance(entry.source, Path):
                self._names[entry.source] = entry.name
        for path in (*inputs.paths, *other_files):
            if path.absolute() not in self._names and not path.is_dir():
                self._names[path.absolute()] = path.name

    def checked_folder(self, out: PathLike, force: bool, outputs: Iterable[str]) -> OutputFolder:
        """Raises now, before the work, if a run with these outputs could not be saved there."""
        folder = OutputFolder(out, force, self._names)
        missing = [name for path, name in self._names.items() if file_stamp(path) is None]
        folder.check(outputs, missing)
        return folder

    def origin(
        self,
        command: str,
        options: Mapping[str, Any],
        results: Sequence[SampleResult] = (),
        known_checksums: Mapping[Path, str | None] | None = None,
    ) -> Origin:
        checksums = dict(known_checksums or {})
        fingerprints = []
        for path, name in self._names.items():
            if path not in checksums:
                checksums[path] = input_checksum(path)
            fingerprints.append(Fingerprint(name, checksums[path]))
        failed = [fingerprint.name for fingerprint in fingerprints if fingerprint.xxh128 is None]
        if results and all(result.status is Status.ERROR for result in results):
            failed = [result.name for result in results]
        return Origin(command, options, tuple(fingerprints), tuple(self._names), tuple(failed))


def model_options(model: Predictor, parent: Parent, allow_unfamiliar: bool, inputs: Inputs) -> dict[str, Any]:
    """The options that every workflow with a model records."""
    return {
        "model_xxh128": checksum_of(model.onnx),
        "parent": parent.name,
        "reference": model.alignment.reference if model.alignment else None,
        "allow_unfamiliar": bool(allow_unfamiliar),
        "scale_values": inputs.entries[0].scale_values,
    }


def save_run(folder: PathLike, contents: Mapping[str, bytes], origin: Origin, force: bool) -> list[Path]:
    return OutputFolder(folder, force, origin.paths).save(contents, origin)
