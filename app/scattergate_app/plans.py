"""From the choices that were made on the page to the gates, the model and the training that they stand for."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

import scattergate
from scattergate.errors import InputError
from scattergate.files.names import without_dots
from scattergate.files.record import checksum_of
from scattergate.files.stamp import FileStamp, file_stamp
from scattergate.model.card import StoredParent
from scattergate.model.carried import CarriedParent
from scattergate.model.parent import ROOT_NAME, AllEvents, Parent
from scattergate.model.shapes import PolygonShape
from scattergate.training.found_gatingml import chain_as_gatingml, chain_of_gatingml
from scattergate_app.jobs import Outcome, Train, population
from scattergate_app.project import DRAWN_GATES, NOTES, SHEET, Gates, Project, Route
from scattergate_app.session import Session
from scattergate_app.sheets import first_rows, write_rows


def polygons(session: Session) -> dict[str, PolygonShape]:
    """Cells and Singlets, as they were found or as they have been redrawn."""
    path = session.project.home / DRAWN_GATES
    if session.project.choices.gates is Gates.DRAWN and path.exists():
        return chain_of_gatingml(path)
    return session.tubes.found_gates


def save_polygon(session: Session, name: str, channels: list[str], vertices: np.ndarray) -> None:
    changed = polygons(session) | {name: PolygonShape(channels, vertices)}
    session.project.write(session.project.home / DRAWN_GATES, chain_as_gatingml(changed).encode())
    session.project.choose(gates=Gates.DRAWN)


def chosen_parent(session: Session) -> Parent:
    project = session.project
    if project.choices.gates is Gates.FILE:
        return population(*_own_population(project))
    shapes = {} if project.choices.gates is Gates.ALL else polygons(session)
    return CarriedParent(StoredParent(list(shapes), "", list(shapes.values()))) if shapes else AllEvents()


def _own_population(project: Project) -> tuple[Path, str]:
    if not project.choices.gate_file or not project.choices.parent:
        raise InputError("No population of your workspace is chosen yet. Choose one in step 3.")
    return project.home / project.choices.gate_file, project.choices.parent


def populations_of(path: Path) -> list[str]:
    """The paths of a gate file's populations."""
    return _populations(path, file_stamp(path))


@lru_cache(maxsize=8)
def _populations(path: Path, _stamp: FileStamp | None) -> list[str]:
    from scattergate_flowkit.gate_file import read_gate_file
    from scattergate_flowkit.hierarchy.tree import path_text

    outline = read_gate_file(path).outline
    names = map(path_text, outline.populations())
    # A path that is also the end of another is named from the root.
    return [name if len(outline.matches(name)) == 1 else f"{ROOT_NAME}/{name}" for name in names]


def training_job(session: Session) -> Train:
    """Raises `InputError` where a choice is still open."""
    project = session.project
    choices = project.choices
    gates = ""
    parent = ROOT_NAME if choices.gates is Gates.ALL else ""
    if choices.gates is Gates.FILE:
        gates = choices.gate_file
        parent = _own_population(project)[1]
    elif choices.gates is Gates.DRAWN:
        gates = DRAWN_GATES
        parent = list(polygons(session))[-1]
    dye = ""
    if choices.route is Route.DYE:
        if not choices.dye:
            raise InputError("No dye is chosen yet. Choose its channel in step 4.")
        dye = choices.dye if choices.level is None else f"{choices.dye}>{choices.level:.10g}"
    if choices.route is Route.GATE and not (choices.gates is Gates.FILE and choices.live_gate):
        raise InputError("No live gate is chosen yet. Choose your workspace in step 3, and its live gate in step 4.")
    live_gate = choices.live_gate if choices.route is Route.GATE else ""
    return Train(project.next_folder("model"), SHEET, gates, parent, dye, live_gate, choices.route is Route.PROPOSE)


def command_so_far(session: Session) -> str:
    """That of training with the choices made so far, or "" while one is still open."""
    try:
        return training_job(session).command
    except InputError:
        return ""


def start_run(project: Project, folder: Path) -> list[str]:
    """Chooses a folder's tubes to apply a model to, and says what to know. Its sheet is kept for the next time."""
    if without_dots(folder) == project.data:
        project.choose(run_sheet=SHEET)
        return []
    mark = checksum_of(os.fsencode(project.name_of(folder)))[:6]
    name = f"tubes-{re.sub(r'[^A-Za-z0-9]+', '-', folder.name)[:40]}-{mark}.csv"
    notes = [f"These are the tubes as you left them. If the folder has new files, delete {name} and choose it again."]
    if not (project.home / name).exists():
        rows, notes = first_rows(folder, project.home)
        write_rows(project.home / name, rows)
    project.choose(run_sheet=name)
    return notes


@dataclass(frozen=True)
class ChosenModel:
    """`name` is its path from the project's folder. One that the page did not train has no `outcome`."""

    name: str
    model: scattergate.Model
    outcome: Outcome | None

    @property
    def training(self) -> Train | None:
        return self.outcome.job if self.outcome and isinstance(self.outcome.job, Train) else None


def model_names(project: Project) -> list[str]:
    own = [f"{folder}/gate.onnx" for folder in project.finished("model")]
    names = dict.fromkeys(filter(None, [*own, project.choices.model]))
    return [name for name in names if (project.home / name).is_file()]


def chosen_model(project: Project) -> ChosenModel | None:
    """The one that was picked, or else the newest."""
    names = model_names(project)
    if not names:
        return None
    name = project.choices.model if project.choices.model in names else names[-1]
    folder = Path(name).parent.as_posix()
    outcome = Outcome.read(project.home, folder) if folder in project.finished("model") else None
    return ChosenModel(name, scattergate.load(project.home / name), outcome)


def own_gates(project: Project, chosen: ChosenModel) -> tuple[str, str]:
    """A file with the gates that a model was trained in, which may have been redrawn since. And its parent there."""
    stored = chosen.model.card.parent
    if stored and not stored.gatingml:
        raise InputError(
            f"The gates of {stored} differ by tube, so the model does not hold them. Choose your workspace."
        )
    content = (stored.gatingml if stored else chain_as_gatingml({})).encode()
    name = f"{NOTES}/gates-{checksum_of(content)[:8]}.xml"
    if not (project.home / name).exists():
        project.write(project.home / name, content)
    return name, str(stored or ROOT_NAME)
