"""Single files that appear whole or not at all, and never in place of another unasked."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, SupportsFloat

from scattergate.errors import InputError
from scattergate.interface import Option

PathLike = str | os.PathLike[str]
Row = dict[str, Any]
"""A row of a table that users get, by column."""

PARTIAL = ".scattergate-partial-"


def partial_name() -> str:
    return PARTIAL + os.urandom(8).hex()


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """The caller has made sure that `path` may be written: by `check_destinations`, or as part of an output folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(partial_name())
    try:
        with partial.open("xb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_files(contents: Mapping[Path, bytes], *, force: bool = False) -> None:
    """None of the files appears until all are written."""
    check_destinations(list(contents), inputs=(), force=force)
    with ExitStack() as stack:
        for path, content in contents.items():
            file = stack.enter_context(whole_file(path))
            file.write(content)
            file.flush()


def check_destinations(paths: Sequence[Path], inputs: Iterable[Path], force: bool) -> None:
    """For files that a caller names one by one. `force` lets them be replaced, unless they are inputs."""
    protect_inputs(inputs, paths)
    if force:
        return
    for path in paths:
        if os.path.lexists(path):
            raise InputError(f"{path} already exists. Choose another name, or replace it with {Option.FORCE}.")


def protect_inputs(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Raises if an output is an input, under whatever name or link."""
    existing = {_identity(path) for path in outputs if path.exists()}
    if not existing:
        return
    for path in inputs:
        if os.path.exists(path) and _identity(path) in existing:  # noqa: PTH110
            raise InputError(f"{path} is an input, and an output would replace it. Write to another folder.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def as_text(cell: Any) -> Any:
    """Spreadsheets run a cell that starts like a formula, unless a quote comes first."""
    if not isinstance(cell, str):
        return cell
    starts_like_formula = re.match(r"\s*[=+\-@]|[\t\r]", cell)
    is_sign_or_number = re.fullmatch(r"[+-][\d.]*", cell)
    if starts_like_formula and not is_sign_or_number:
        return f"'{cell}"
    return cell


def as_typed(cell: str) -> str:
    """A cell of one of our own tables, without the quote that `as_text` put in front."""
    return re.sub(r"^'(?=\s*[=+\-@])", "", cell)


def columns_of(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """In the order in which they first appear."""
    columns: dict[str, Any] = {}
    for row in rows:
        columns.update(row)
    return list(columns)


def csv_bytes(rows: Sequence[Mapping[str, Any]]) -> bytes:
    columns = columns_of(rows)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_text, columns))
    for row in rows:
        writer.writerow([as_text(row.get(column)) for column in columns])
    content = text.getvalue()
    # Excel reads UTF-8 only after a byte order mark. Plain ASCII needs none, and scripts are spared it.
    encoding = "ascii" if content.isascii() else "utf-8-sig"
    return content.encode(encoding, errors="backslashreplace")


def percent(share: SupportsFloat) -> float:
    """As every table gives it."""
    return round(100 * float(share), 2)
