"""Step 8: taking the gate, the tables and the figures elsewhere."""

from asyncio import to_thread
from typing import Any

from nicegui import ui

from scattergate.errors import InputError
from scattergate.model.parent import ROOT_NAME
from scattergate_app import plans
from scattergate_app.jobs import Export, Outcome
from scattergate_app.plans import ChosenModel
from scattergate_app.project import DRAWN_GATES, SHEET, Project
from scattergate_app.session import Session
from scattergate_app.widgets.chooser import choose_file
from scattergate_app.widgets.fields import model_picker, replaced_gate, select
from scattergate_app.widgets.frame import STEPS, Foot, empty_state
from scattergate_app.widgets.messages import box, heading, message, text
from scattergate_app.widgets.progress import JobRunner, file_links

_FORMS = {
    "exact": "Exact: with copies of the FCS files that have a P_live channel, each cell's probability of being live",
    "portable": "Polygons: nearly the same cells, on your original files",
    "sorter": "For a sorter: a chain of three plain polygons",
}
_SORTER_POLYGONS = 3


async def show(session: Session, foot: Foot) -> None:
    project = session.project
    chosen = await to_thread(plans.chosen_model, project)
    if chosen is None:
        empty_state("There is no gate to export yet.", STEPS[4], foot)
        return
    runner = JobRunner(session, Export, ui.navigate.reload)
    _latest_export(project, chosen)
    with box("card stack"):
        heading("The gate, for FlowJo, a sorter or any tool that reads Gating-ML")
        await _Form(project, chosen, runner, foot).change_gates(None)
    with box("card stack"):
        heading("Tables and figures")
        for kind in "model", "results", "curves":
            for folder in project.finished(kind)[::-1]:
                file_links(project, folder)
        if not project.finished("results"):
            text("Step 7 adds the table of viabilities, and kill curves as PDF and SVG.", "soft small")


def _latest_export(project: Project, chosen: ChosenModel) -> None:
    for folder in project.finished("export")[::-1]:
        outcome = Outcome.read(project.home, folder)
        if outcome and isinstance(outcome.job, Export) and outcome.job.model == chosen.name:
            message(
                [*outcome.verdict, f"It is in {project.home / folder}. Keep that folder's files together."], "verdict"
            )
            message(outcome.notes, "problem")
            file_links(project, folder)
            message(outcome.details)
            return


class _Form:
    def __init__(self, project: Project, chosen: ChosenModel, runner: JobRunner, foot: Foot) -> None:
        self._project = project
        self._chosen = chosen
        self._foot = foot
        self._replaced: ui.select | None = None
        self._parent: ui.select | None = None
        self.change_gates = runner.alerts.guarding(self._change_gates)
        training = chosen.training
        trained_in = training.gates if training and training.gates != DRAWN_GATES else ""
        files = {name: _title(name) for name in filter(None, [*project.gate_files(), trained_in])}
        sheets = {SHEET: "The tubes of step 2"}
        if project.choices.run_sheet not in ("", SHEET):
            sheets[project.choices.run_sheet] = "The new tubes of step 7"
        with box("line"):
            self._gates = select(
                "Add it to", {"": "A new Gating-ML file", **files}, trained_in, self.change_gates, is_wide=True
            )
            ui.button("Choose a FlowJo workspace", on_click=self._browse).props("flat")
            self._sheet = select("For", sheets, SHEET, self._show_command)
        self._placing = box("line")
        self._form = ui.radio(_FORMS, value="exact", on_change=self._show_command).props("dense").classes("stack")
        with box("line"):
            runner.button("Export the gate", self._job)
            model_picker(project, chosen)

    async def _browse(self) -> None:
        path = await choose_file("A FlowJo workspace of these tubes", self._project.data, (".wsp", ".xml"))
        if path:
            name = self._project.name_of(path)
            self._gates.set_options({**dict(self._gates.options), name: _title(name)}, value=name)

    async def _change_gates(self, _: Any) -> None:
        self._placing.clear()
        self._parent = self._replaced = None
        if self._gates.value:
            names = await to_thread(plans.populations_of, self._project.home / self._gates.value)
            with self._placing:
                self._parent = select(
                    "In the population", [ROOT_NAME, *names], str(self._chosen.model.card.parent), is_wide=True
                )
                below = ui.element()

            def change_parent(_: Any = None) -> None:
                assert self._parent is not None
                with below.clear():
                    self._replaced = replaced_gate(self._project, names, self._parent.value or "", self._show_command)
                self._show_command()

            self._parent.on_value_change(change_parent)
            change_parent()
        self._show_command()

    def _show_command(self, _: Any = None) -> None:
        is_open = self._gates.value and not (self._parent and self._parent.value)
        self._foot.show_command("" if is_open else self._job().command)

    def _job(self) -> Export:
        project = self._project
        if not self._gates.value:
            gates, parent = plans.own_gates(project, self._chosen)
        elif self._parent and self._parent.value:
            gates = self._gates.value
            parent = self._parent.value
        else:
            raise InputError("Choose the population that the gate goes in: your single cells.")
        return Export(
            out=project.next_folder("export"),
            model=self._chosen.name,
            gates=gates,
            sheet=self._sheet.value,
            parent=parent,
            replace=self._replaced.value if self._replaced else "",
            portable=self._form.value == "portable",
            polygons=_SORTER_POLYGONS if self._form.value == "sorter" else None,
        )


def _title(name: str) -> str:
    kind = "FlowJo workspace" if name.lower().endswith(".wsp") else "Gating-ML"
    return f"A copy of {name.rpartition('/')[2]} ({kind})"
