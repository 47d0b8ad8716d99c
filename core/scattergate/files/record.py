"""What an output folder records of the run that it holds."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, Self

import msgspec
import xxhash
from msgspec import Struct

from scattergate.errors import InputError
from scattergate.version import VERSION

RECORD = "scattergate-run.json"
_CHUNK_BYTES = 2**18


def checksum_of(content: bytes) -> str:
    """XXH128. It is ten times faster than SHA-256, which would add a third to the time of `apply`."""
    return xxhash.xxh3_128_hexdigest(content)


def checksum(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()


def input_checksum(path: Path) -> str | None:
    """None for a file that cannot be read. Its sample's row says why."""
    try:
        return checksum(path) if path.is_file() else None
    except OSError:
        return None


class Fingerprint(Struct, frozen=True):
    """A file by its short name, never its full path, which could name a patient."""

    name: str
    xxh128: str | None


class Origin(Struct, frozen=True):
    """What made a result.

    `paths` are the inputs' places, which are protected and not recorded. `failed` names the inputs for whose sake an
    earlier run must be kept, since they were probably given by mistake.
    """

    command: str
    options: Mapping[str, Any]
    inputs: tuple[Fingerprint, ...]
    paths: tuple[Path, ...]
    failed: tuple[str, ...] = ()


class Record(Struct, frozen=True):
    """`outputs` are named from the folder, with "/"."""

    scattergate: str
    command: str
    options: dict[str, Any]
    inputs: list[Fingerprint]
    outputs: list[Fingerprint]

    def __post_init__(self) -> None:
        for output in self.outputs:
            # Windows' rules are the wider ones: they know both separators, and drives.
            path = PureWindowsPath(output.name)
            if path.anchor or ".." in path.parts or not path.parts:
                raise ValueError(f"{output.name} lies outside the folder")

    @classmethod
    def of(cls, origin: Origin, folder: Path, names: Iterable[str]) -> Self:
        outputs = [Fingerprint(name, checksum(folder / name)) for name in names]
        return cls(VERSION, origin.command, dict(origin.options), list(origin.inputs), outputs)

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        path = folder / RECORD
        if not path.exists():
            return None
        try:
            # The standard library's JSON keeps file names that are not valid Unicode.
            return msgspec.convert(json.loads(path.read_bytes()), cls)
        except (ValueError, msgspec.ValidationError, RecursionError) as error:
            raise InputError(
                f"{path} is damaged ({error}), so it is not known which files there are ours. Choose another folder."
            ) from error

    def to_json(self) -> bytes:
        return json.dumps(msgspec.to_builtins(self), indent=1).encode() + b"\n"
