"""The record that lets a stopped apply go on where it was."""

import json
from pathlib import Path

import msgspec
from msgspec import Struct

from scattergate.files.record import checksum_of
from scattergate.files.stamp import FileStamp, file_stamp
from scattergate.model.assess import Assessment
from scattergate.model.census import Census
from scattergate.model.result import Status
from scattergate.workflows.run import Task


class FinishedEntry(Struct, frozen=True):
    """What a worker hands back. There is a census for each assessment. `outputs` are named from the output folder."""

    assessments: list[Assessment]
    outputs: list[str]
    checksum: str | None
    censuses: list[Census]


class _Line(Struct, frozen=True):
    key: str
    output_stamps: list[FileStamp | None]
    finished: FinishedEntry


class Journal:
    """A line for each finished entry. A line counts only while its file, its outputs and the job are unchanged.

    Args:
        path: The journal's file.
        staged: The folder in which the outputs wait.
        job_key: Differs for any two jobs that could give other results.
    """

    def __init__(self, path: Path, staged: Path, job_key: str) -> None:
        self._path = path
        self._staged = staged
        self._job_key = job_key
        self._lines: dict[str, _Line] = {}
        if path.is_file():
            for text in path.read_bytes().splitlines():
                try:
                    line = msgspec.convert(json.loads(text), _Line)
                except (ValueError, msgspec.ValidationError):
                    continue  # A kill can cut a line.
                self._lines[line.key] = line

    def key(self, task: Task, *details: object) -> str | None:
        """None for a sample in memory, of which nothing shows that it is the same as last time."""
        entry = task.entry
        if not isinstance(entry.source, Path):
            return None
        facts = (self._job_key, entry.name, entry.well, entry.scale_values, task.model.alignment, task.obstacle)
        return checksum_of(ascii((facts, entry.source, file_stamp(entry.source), details)).encode())

    def finished(self, key: str | None) -> FinishedEntry | None:
        if key not in self._lines:
            return None
        line = self._lines[key]
        if self._stamps(line.finished) != line.output_stamps:
            return None
        return line.finished

    def add(self, key: str | None, finished: FinishedEntry) -> None:
        """An error may pass, as when a file was still being copied, so it is tried again."""
        if key is None or any(item.result.status is Status.ERROR for item in finished.assessments):
            return
        line = _Line(key, self._stamps(finished), finished)
        with self._path.open("a", encoding="ascii") as file:
            file.write("\n" + json.dumps(msgspec.to_builtins(line)))

    def _stamps(self, finished: FinishedEntry) -> list[FileStamp | None]:
        return [file_stamp(self._staged / name) for name in finished.outputs]
