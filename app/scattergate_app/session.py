"""What all tabs share: the open project, the worker, and what has been read for the plots."""

from functools import cached_property
from pathlib import Path

import numpy as np

from scattergate.errors import InputError
from scattergate.files.channels import plot_pair
from scattergate.files.entry import Entry
from scattergate.files.inputs import read_inputs
from scattergate.files.stamp import FileStamp, file_stamp
from scattergate.model.shapes import PolygonShape
from scattergate.simulate import simulate_experiment
from scattergate.workflows.look import Pooled, readable
from scattergate_app.pictures import Axis
from scattergate_app.project import HOME, Project
from scattergate_app.sheets import first_rows, write_rows
from scattergate_app.worker import Worker

DEMO = "scattergate-simulated"


class Tubes:
    """The samples of the sheet that can be read."""

    def __init__(self, sheet: Path) -> None:
        self.stamp: FileStamp | None = file_stamp(sheet)
        self.entries = read_inputs(sheet).entries
        self.opened, causes = readable(self.entries)
        if not self.opened:
            raise InputError("\n".join(["None of the tubes can be read.", *list(causes.values())[:5]]))
        self._axes: dict[str, Axis] = {}

    @property
    def names(self) -> list[str]:
        return [item.sample.name for item in self.opened]

    @cached_property
    def channels(self) -> dict[str, str]:
        """By name, each one's title. A label such as CD4 is part of it."""
        titles: dict[str, str] = {}
        for item in self.opened:
            labels = item.sample.labels or [""] * len(item.sample.channels)
            for name, label in zip(item.sample.channels, labels, strict=True):
                titles.setdefault(name, f"{name} ({label})" if label.strip() and label != name else name)
        return titles

    @cached_property
    def pooled(self) -> Pooled:
        return Pooled.of(self.opened)

    @property
    def pair(self) -> list[str]:
        """Forward and side scatter."""
        return [self.pooled.channels[position] for position in plot_pair(self.pooled.channels)]

    @cached_property
    def found_gates(self) -> dict[str, PolygonShape]:
        return self.pooled.found_gates()

    def axis(self, channel: str, values: np.ndarray) -> Axis:
        """The same for every tube, to compare them. `values` set it the first time, except for scatter."""
        if channel not in self._axes:
            shown = self.pooled.values(channel) if channel in self.pooled.channels else values
            self._axes[channel] = Axis.of(channel, shown, self.channels.get(channel, channel))
        return self._axes[channel]


class Session:
    """`greeting` is what there was to say when the project was opened, and `run_greeting` when new tubes were.

    `thumbnails` are by their addresses' keys.
    """

    def __init__(self) -> None:
        self.opened: Project | None = None
        self.greeting: list[str] = []
        self.run_greeting: list[str] = []
        self.worker = Worker()
        self.thumbnails: dict[str, Entry] = {}
        self._tubes: Tubes | None = None

    @property
    def project(self) -> Project:
        if self.opened is None:
            raise InputError("No folder is open yet.")
        return self.opened

    def open(self, folder: Path, home: Path | None = None) -> None:
        """Starts a project for a folder, or takes up the one that is there."""
        if self.worker.is_busy:
            raise InputError("A job is still running in the project that is open. Wait for it, or cancel it.")
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder. Choose the one that holds your FCS files.")
        project = Project(folder.parent if folder.name == HOME else folder, home)
        self.greeting = ["Your earlier work on this folder has been taken up."]
        if not project.sheet.exists():
            rows, self.greeting = first_rows(project.data, project.home)
            project.choose(gate_file=next(iter(project.gate_files()), ""))
            write_rows(project.sheet, rows)
        self.opened = project
        self.run_greeting = []
        self._tubes = None
        self.worker.activity = None
        self.worker.warm_up()

    def open_demo(self) -> None:
        """Simulates an experiment in the working folder, unless it is there already."""
        folder = Path(DEMO)
        if not (folder / "samples.csv").exists():
            simulate_experiment(folder)
            simulate_experiment(folder / "new-days", seed=1, days=[4, 5, 6], doses=(0, 10, 14, 18, 24, 70), hours=[1])
        self.open(folder)
        self.greeting.insert(0, "These are simulated yeast under ethanol. The subfolder new-days is for step 7.")

    @property
    def tubes(self) -> Tubes:
        sheet = self.project.sheet
        if self._tubes is None or self._tubes.stamp != file_stamp(sheet):
            self._tubes = Tubes(sheet)
        return self._tubes
