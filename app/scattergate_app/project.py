"""The project's folder: ordinary files, which the command line can use too."""

import os
import re
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from scattergate.errors import InputError
from scattergate.files.draft import cell_for
from scattergate.files.names import without_dots
from scattergate.files.output import whole_file
from scattergate.files.record import RECORD, Record, checksum_of, input_checksum
from scattergate.files.sheet_paths import children

HOME = "scattergate-project"
SHEET = "samples.csv"
DRAWN_GATES = "gates.xml"
# What only the page needs: its choices, and each job's words.
NOTES = "app"


class Gates(StrEnum):
    """Where the cells that count come from."""

    FOUND = "found"
    DRAWN = "drawn"
    FILE = "file"
    ALL = "all"


class Route(StrEnum):
    """What says which cells are dead."""

    CONTROLS = "controls"
    DYE = "dye"
    GATE = "gate"
    PROPOSE = "propose"


class Choices(Struct, frozen=True):
    """Paths lead from the project's folder, so that it can be moved along with the data."""

    gates: Gates = Gates.FOUND
    gate_file: str = ""
    parent: str = ""
    route: Route = Route.CONTROLS
    dye: str = ""
    level: float | None = None
    live_gate: str = ""
    replace: str = ""
    model: str = ""
    run_sheet: str = ""


class Project:
    """`data` is the folder of FCS files, which is only read. All that is written goes into `home`."""

    def __init__(self, data: Path, home: Path | None = None) -> None:
        self.data = without_dots(data)
        self.home = without_dots(home) if home else self.data / HOME
        self.key = checksum_of(os.fsencode(self.home))[:12]
        self._choices_file = self.home / NOTES / "choices.json"
        self.choices = self._read_choices()

    @property
    def is_started(self) -> bool:
        return self._choices_file.exists()

    @property
    def sheet(self) -> Path:
        return self.home / SHEET

    def _read_choices(self) -> Choices:
        if not self.is_started:
            if children(self.home):
                raise InputError(
                    f"{self.home} holds files of yours, and is no project. Choose an empty folder for the work."
                )
            return Choices()
        try:
            return msgspec.json.decode(self._choices_file.read_bytes(), type=Choices)
        except msgspec.DecodeError as error:
            raise InputError(
                f"{self._choices_file} is damaged ({error}). Write only {{}} in it. Your sheet and models are kept."
            ) from error

    def choose(self, **changes: Any) -> None:
        choices = msgspec.structs.replace(self.choices, **changes)
        self.write(self._choices_file, msgspec.json.format(msgspec.json.encode(choices)))
        self.choices = choices

    def write(self, path: Path, content: bytes) -> None:
        with whole_file(path) as file:
            file.write(content)

    def name_of(self, path: Path) -> str:
        """As a command that runs in the project's folder names it."""
        return cell_for(without_dots(path), self.home)

    def finished(self, kind: str) -> list[str]:
        """The folders of whole results, such as `model-1`, from the first."""
        numbers = [number for number in self._numbers(kind) if (self.home / f"{kind}-{number}" / RECORD).exists()]
        return [f"{kind}-{number}" for number in numbers]

    def next_folder(self, kind: str) -> str:
        """No earlier result is ever replaced. The folder of a job that was cancelled is used again."""
        numbers = [int(name.rpartition("-")[2]) for name in self.finished(kind)]
        return f"{kind}-{max(numbers, default=0) + 1}"

    def has_changed_since(self, folder: str, inputs: Iterable[str]) -> bool:
        """Whether any of these files differs from what the result in `folder` was made from."""
        record = Record.read(self.home / folder)
        recorded = {fingerprint.xxh128 for fingerprint in record.inputs} if record else set()
        return any(input_checksum(self.home / name) not in recorded for name in inputs if name)

    def _numbers(self, kind: str) -> list[int]:
        matches = [re.fullmatch(rf"{kind}-([1-9]\d*)", child.name) for child in children(self.home)]
        return sorted(int(match[1]) for match in matches if match)

    def gate_files(self) -> list[str]:
        """The workspaces and Gating-ML files beside the data, workspaces first, and any that was chosen."""
        found = [path for path in sorted(children(self.data)) if path.suffix.lower() in (".wsp", ".xml")]
        found.sort(key=lambda path: path.suffix.lower() != ".wsp")
        names = [self.name_of(path) for path in found if not path.name.startswith(".")]
        return list(dict.fromkeys(filter(None, [*names, self.choices.gate_file])))
