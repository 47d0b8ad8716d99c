"""Outputs that appear whole or not at all, and never in place of an input."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, SupportsFloat

from scattergate.errors import InputError

PathLike = str | os.PathLike[str]
Row = dict[str, Any]
_PARTIAL = ".scattergate-partial-"


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{_PARTIAL}{os.urandom(8).hex()}")
    try:
        with partial.open("xb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def clear_partial_files(folder: Path) -> None:
    """Removes what a killed run left."""
    for path in folder.rglob(f"{_PARTIAL}*"):
        path.unlink(missing_ok=True)


def write_files(contents: Mapping[Path, bytes], inputs: Iterable[Path] = ()) -> None:
    """None of the files appears until all are written."""
    protect(inputs, contents)
    with ExitStack() as stack:
        for path, content in contents.items():
            file = stack.enter_context(whole_file(path))
            file.write(content)
            file.flush()


def protect(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Raises if an output is an input, under whatever name or link."""
    existing = {(status.st_dev, status.st_ino) for path in outputs if path.exists() and (status := path.stat())}
    for path in inputs if existing else ():
        if path.exists() and ((status := path.stat()).st_dev, status.st_ino) in existing:
            raise InputError(f"{path} is an input, and an output would replace it. Write to another folder.")


def protect_model(folder: Path, force: bool) -> None:
    if (folder / "gate.onnx").exists() and not force:
        raise InputError(
            f"{folder / 'gate.onnx'} is a trained model. Choose another folder, or replace it with --force."
        )


def as_text(cell: Any) -> Any:
    """Spreadsheets run a cell that starts like a formula, unless a quote comes first."""
    if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) and not re.fullmatch(r"[+-][\d.]*", cell):
        return f"'{cell}"
    return cell


def csv_bytes(rows: Sequence[Row]) -> bytes:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_text, columns))
    writer.writerows([as_text(row.get(column)) for column in columns] for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def percent(share: SupportsFloat | None) -> float | None:
    return None if share is None else round(100 * float(share), 2)
