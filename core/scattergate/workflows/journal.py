"""The record that lets a stopped run go on where it was."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from scattergate.files.entry import Entry
from scattergate.files.output import Row


def _stamp(path: Path) -> tuple[str, int, int, int] | None:
    with suppress(OSError, ValueError):
        status = path.stat()
        return str(path.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


class Journal:
    """A line for each finished file. A line counts only while its file, its outputs and the job are unchanged."""

    def __init__(self, folder: Path, job: str) -> None:
        self.path, self._job = folder / ".scattergate-progress", job
        self._done = {}
        for line in self.path.read_bytes().splitlines() if self.path.is_file() else ():
            with suppress(ValueError, TypeError):  # A kill can cut the last line.
                key, rows, outputs = json.loads(line)
                self._done[key] = rows, outputs

    def key(self, entry: Entry, *details: object) -> str:
        stamp = _stamp(entry.source) if isinstance(entry.source, Path) else None
        return hashlib.sha256(ascii((self._job, entry.name, entry.well, stamp, details)).encode()).hexdigest()

    def rows(self, key: str) -> list[Row]:
        rows, outputs = self._done.get(key, ([], []))
        return rows if all(tuple(stamp) == _stamp(Path(stamp[0])) for stamp in outputs) else []

    def add(self, key: str, rows: list[Row], written: list[Path]) -> None:
        if all(row["status"] != "error" for row in rows):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a") as file:
                file.write("\n" + json.dumps([key, rows, list(filter(None, map(_stamp, written)))]))

    def finish(self) -> None:
        self.path.unlink(missing_ok=True)
