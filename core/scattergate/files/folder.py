"""An output folder, which holds one run.

A run's files are written to a hidden folder inside it, and take their places only once all are whole. The run that
was there is moved aside first, and is put back if anything fails.
"""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from scattergate.errors import InputError, listed
from scattergate.files.output import PARTIAL, PathLike, partial_name, protect_inputs
from scattergate.files.record import RECORD, Origin, Record, checksum
from scattergate.interface import Option

JOURNAL = ".scattergate-progress"


class Stage:
    """Where a run's files wait. `new` is laid out like the output folder, and `earlier` takes the run before."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.new = path / "new"
        self.earlier = path / "earlier"

    def write(self, contents: Mapping[str, bytes]) -> None:
        for name, content in contents.items():
            (self.new / name).write_bytes(content)


class OutputFolder:
    """Every command and every `.save` writes through this.

    Args:
        path: The folder. It may hold other files, which are left alone.
        force: Whether an earlier run of ours may be replaced.
        inputs: The files that the run reads.
    """

    def __init__(self, path: PathLike, force: bool, inputs: Iterable[Path]) -> None:
        self.path = Path(path)
        self._force = force
        self._inputs = list(inputs)

    def check(self, names: Iterable[str], failed_inputs: Sequence[str] = ()) -> list[str]:
        """Raises unless a run that writes these files can be saved. Returns the files that it would replace."""
        names = list(names)
        self._check_writable(self.path)
        for stage in self._stages():
            self._roll_back(stage)
        protect_inputs(self._inputs, [self.path / name for name in names])
        replaced = self._replaceable_run()
        if replaced and failed_inputs:
            raise InputError(
                f"{listed(failed_inputs, 4)} was not found or cannot be read, so the earlier results in {self.path} "
                "are kept. Check the name, or choose another folder."
            )
        self._check_free(set(names).difference(replaced))
        for subfolder in {Path(name).parent for name in names} - {Path()}:
            self._check_writable(self.path / subfolder)
        return replaced

    def save(self, contents: Mapping[str, bytes], origin: Origin) -> list[Path]:
        """Writes a whole run whose files are in memory, and returns their paths."""
        self.check(contents, origin.failed)
        with self.staging() as stage:
            stage.write(contents)
            return self.commit(stage, list(contents), origin)

    @contextmanager
    def staging(self, resume_key: str | None = None) -> Iterator[Stage]:
        """With a key, the stage outlasts an interruption, and the same key finds it again."""
        is_new_folder = not self.path.exists()
        name = PARTIAL + resume_key if resume_key else partial_name()
        stage = Stage(self.path.absolute() / name)
        try:
            stage.new.mkdir(parents=True, exist_ok=True)
            yield stage
        except BaseException as error:
            is_interruption = not isinstance(error, OSError | InputError)
            if not (resume_key and is_interruption):
                self._discard(stage, is_new_folder)
            if isinstance(error, OSError):
                error.filename = self._final_place(stage, error.filename)
            raise

    def commit(self, stage: Stage, names: Sequence[str], origin: Origin) -> list[Path]:
        """Puts the staged files of these names in the place of the earlier run, and returns their paths."""
        _check_distinct(names)
        record = Record.of(origin, stage.new, names)
        stage.write({RECORD: record.to_json()})
        # Again, since the work may have taken long enough for the folder to change.
        replaced = self.check(names, origin.failed)
        try:
            stage.earlier.mkdir()
            if (self.path / RECORD).exists():
                _move([RECORD, *replaced], self.path, stage.earlier)
            _move([*names, RECORD], stage.new, self.path)
        except BaseException:
            self._roll_back(stage)
            raise
        for leftover in self._stages():
            shutil.rmtree(leftover.path, ignore_errors=True)
        (self.path / JOURNAL).unlink(missing_ok=True)
        self._remove_empty_folders(replaced)
        return [self.path / name for name in names]

    def changed_since(self, record: Record) -> list[str]:
        """The run's files that were edited or removed."""
        changed = []
        for output in record.outputs:
            path = self.path / output.name
            if path.is_symlink() or not path.is_file() or checksum(path) != output.xxh128:
                changed.append(output.name)
        return changed

    def _check_writable(self, folder: Path) -> None:
        nearest = folder.absolute()
        while not os.path.lexists(nearest) and nearest != nearest.parent:
            nearest = nearest.parent
        if not nearest.is_dir():
            raise InputError(f"The results cannot go to {folder}, because {nearest.name} is a file. Give a folder.")
        trial = nearest / partial_name()
        try:
            trial.mkdir()
            trial.rmdir()
        except OSError as error:
            raise InputError(f"{folder} cannot be written to: {error.strerror}. Choose another folder.") from error

    def _replaceable_run(self) -> list[str]:
        """The files that are left of the earlier run. Raises unless all of them may go."""
        record = Record.read(self.path)
        if record is None:
            return []
        names = [output.name for output in record.outputs if os.path.lexists(self.path / output.name)]
        protect_inputs(self._inputs, [self.path / name for name in names])
        if names and not self._force:
            raise InputError(
                f"{self.path} already holds the results of {record.command}: {listed(names, 4)}. "
                f"Choose another folder, or replace all of them with {Option.FORCE}."
            )
        for name in names:
            _check_unlocked(self.path / name)
        edited = sorted(set(self.changed_since(record)).intersection(names))
        if edited:
            raise InputError(
                f"{listed(edited, 4)} in {self.path} was edited since scattergate wrote it, so it is not replaced. "
                "Move it out of the folder, or choose another folder."
            )
        return names

    def _check_free(self, names: Iterable[str]) -> None:
        taken = set()
        for name in names:
            if os.path.lexists(self.path / name):
                taken.add(name)
            for folder in Path(name).parents:
                if (self.path / folder).is_file():
                    taken.add(folder.as_posix())
        if taken:
            raise InputError(
                f"{self.path} already has {listed(sorted(taken), 4)}, and no record that scattergate wrote it. Such "
                f"a file is never replaced, not even with {Option.FORCE}. Move it away, or choose another folder."
            )

    def _stages(self) -> list[Stage]:
        return [Stage(path) for path in self.path.glob(f"{PARTIAL}*") if path.is_dir()]

    def _roll_back(self, stage: Stage) -> None:
        """Undoes a commit that failed or was killed. The new record moves last, so it is staged until the end."""
        if not stage.earlier.is_dir():
            return
        unfinished = Record.read(stage.new)
        if unfinished is None:
            return
        changed = self.changed_since(unfinished)
        for output in unfinished.outputs:
            if output.name not in changed and not (stage.new / output.name).exists():
                _move([output.name], self.path, stage.new)
        for path in sorted(stage.earlier.rglob("*")):
            name = path.relative_to(stage.earlier).as_posix()
            if path.is_file() and not os.path.lexists(self.path / name):
                _move([name], stage.earlier, self.path)
        shutil.rmtree(stage.earlier)
        self._remove_empty_folders(output.name for output in unfinished.outputs)

    def _discard(self, stage: Stage, is_new_folder: bool) -> None:
        if stage.earlier.exists() and (stage.new / RECORD).exists():
            return  # It could not be rolled back, and holds the earlier run until the next command does that.
        shutil.rmtree(stage.path, ignore_errors=True)
        with suppress(OSError):
            if not self._stages():
                (self.path / JOURNAL).unlink(missing_ok=True)
            if is_new_folder:
                self.path.rmdir()

    def _final_place(self, stage: Stage, filename: str | None) -> str:
        """An error names a file as the user knows it, not as it is staged."""
        if filename is None:
            return str(self.path)
        return str(filename).replace(str(stage.new), str(self.path))

    def _remove_empty_folders(self, names: Iterable[str]) -> None:
        folders: set[Path] = set()
        for name in names:
            folders.update(Path(name).parents[:-1])
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                (self.path / folder).rmdir()


def _check_distinct(names: Iterable[str]) -> None:
    """Windows and macOS do not tell letter case apart."""
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise InputError(f"Two outputs would both be called {name}. Rename the input that one of them is from.")


def _move(names: Iterable[str], source: Path, destination: Path) -> None:
    for name in names:
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            (source / name).replace(destination / name)
        except PermissionError as error:
            raise _locked(name) from error


def _check_unlocked(path: Path) -> None:
    try:
        if path.is_file():
            path.open("r+b").close()
    except PermissionError as error:
        raise _locked(str(path)) from error


def _locked(name: str) -> InputError:
    return InputError(
        f"{name} cannot be replaced: it is read-only, or open in another program such as Excel. Close it, and try "
        "again. The earlier results are as they were."
    )
