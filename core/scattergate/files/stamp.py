"""Telling that a file has changed, without reading it."""

from pathlib import Path

from msgspec import Struct


class FileStamp(Struct, frozen=True):
    """Differs once a file has been written to."""

    size: int
    modified: int
    changed: int


def file_stamp(path: Path) -> FileStamp | None:
    """None for a file that is not there."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return FileStamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)
