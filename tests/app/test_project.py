"""The project's folder, and what the screens work out from it."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scattergate
from helpers import files_in, tube
from scattergate import InputError
from scattergate.model.carried import parent_for
from scattergate.progress import quiet
from scattergate.workflows.look import TubeView
from scattergate_app import plans
from scattergate_app.jobs import Export
from scattergate_app.pictures import Axis
from scattergate_app.project import Gates, Project
from scattergate_app.session import Session
from scattergate_app.sheets import OpenSheet
from scattergate_app.worker import Worker


@pytest.fixture
def session(monkeypatch):
    monkeypatch.setattr(Worker, "warm_up", lambda self: None)
    return Session()


def test_a_sheet_in_the_folder_is_copied_with_its_numbers_and_the_project_can_be_moved(session, tmp_path):
    tube(tmp_path / "data" / "day 1" / "A.fcs")
    (tmp_path / "data" / "My tubes.csv").write_text("Plate 1\nFile name;CFU %;Strain\nday 1\\a.FCS;12,5;-Leu\n")
    before = files_in(tmp_path / "data")
    session.open(tmp_path / "data")
    assert before.items() <= files_in(tmp_path / "data").items()
    shutil.move(tmp_path / "data", tmp_path / "moved")
    session.open(tmp_path / "moved")
    (row,) = OpenSheet(session.project.sheet).rows
    assert (row["file"], row["cfu_percent"], row["Strain"]) == ("../day 1/A.fcs", "12.5", "-Leu")
    assert session.tubes.opened[0].sample.event_count == 3000


def test_a_folder_with_other_files_is_never_taken_for_the_work(session, tmp_path):
    tube(tmp_path / "a.fcs")
    (tmp_path / "gates.xml").write_text("mine")
    with pytest.raises(InputError, match="is no project"):
        session.open(tmp_path, home=tmp_path)
    assert sorted(files_in(tmp_path)) == ["a.fcs", "gates.xml"]


def test_the_gates_that_are_shown_are_those_that_training_finds_and_drawn_ones_are_read_back(session, sheet, tmp_path):
    session.open(sheet.parent, home=tmp_path)
    shown = plans.polygons(session)
    trained = scattergate.train(session.project.sheet, dye="FL1-A>2000").model.card.parent
    assert [shape.vertices.tolist() for shape in shown.values()] == [
        shape.vertices.tolist() for shape in trained.shapes
    ]
    triangle = np.array([[0, 0], [1e5, 0.5], [0, 1e5]])
    plans.save_polygon(session, "Cells", shown["Cells"].channels, triangle)
    assert Project(sheet.parent, tmp_path).choices.gates is Gates.DRAWN
    assert plans.polygons(session)["Cells"].vertices.tolist() == triangle.tolist()


def test_the_counts_of_a_view_are_those_of_apply(singlet_model, stained):
    model = scattergate.load(singlet_model)
    view = TubeView(scattergate.read_inputs(stained[1]).entries[0].open_one(), parent_for(model, None), model)
    counts = view.counts(model.threshold, view.is_live_by("FL1-A", 2000))
    (row,) = model.apply(stained[1])
    assert (counts.cells, round(100 * counts.kept / counts.cells, 2)) == (row["parent_events"], row["live_percent"])


def test_a_model_without_a_parent_is_exported_into_a_new_file(session, run, stained, tmp_path, monkeypatch):
    session.open(stained[0].parent, home=tmp_path)
    session.project.choose(model=session.project.name_of(run / "gate.onnx"))
    chosen = plans.chosen_model(session.project)
    gates, parent = plans.own_gates(session.project, chosen)
    monkeypatch.chdir(tmp_path)
    outcome = Export("export-1", chosen.name, gates, "samples.csv", parent).run(quiet)
    assert (
        outcome.verdict == ["Live was added to 3 of 3 samples."] and session.project.next_folder("export") == "export-2"
    )


@given(st.sampled_from(["FSC-A", "PI-A"]), st.lists(st.floats(-1e4, 1e7), max_size=30), st.floats(0, 1))
def test_a_place_on_any_axis_leads_to_a_value_and_back(channel, values, share):
    axis = Axis.of(channel, np.round(values, 3))
    assert axis.shares(axis.values(np.array(share))) == pytest.approx(share, abs=1e-6)
