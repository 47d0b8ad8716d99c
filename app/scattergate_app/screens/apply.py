"""Step 7: applying a model to a folder, and fitting kill curves to the result."""

from asyncio import to_thread
from pathlib import Path
from typing import Any

from nicegui import ui

from scattergate.model.parent import ROOT_NAME
from scattergate_app import plans
from scattergate_app.jobs import Apply, Outcome
from scattergate_app.plans import ChosenModel
from scattergate_app.project import DRAWN_GATES, SHEET
from scattergate_app.screens.results import show_results
from scattergate_app.session import Session
from scattergate_app.widgets.chooser import choose_folder
from scattergate_app.widgets.fields import model_picker, replaced_gate
from scattergate_app.widgets.frame import STEPS, Foot, empty_state
from scattergate_app.widgets.grid import SheetEditor
from scattergate_app.widgets.messages import Alerts, box, message, text
from scattergate_app.widgets.progress import JobRunner


async def show(session: Session, foot: Foot) -> None:
    project = session.project
    chosen = await to_thread(plans.chosen_model, project)
    if chosen is None:
        empty_state("There is no model yet. Train one, or use one that you have saved.", STEPS[4], foot)
        with box("line"):
            model_picker(project, None)
        return
    sheet = project.choices.run_sheet if (project.home / project.choices.run_sheet).is_file() else ""
    outcome = _latest_outcome(session, chosen, sheet)
    foot.lead_on(outcome is not None)
    alerts = Alerts()

    async def browse() -> None:
        folder = await choose_folder("The folder with the new tubes", project.data)
        if folder:
            await alerts.guarding(use_folder)(folder)

    async def use_folder(folder: Path) -> None:
        session.run_greeting = await to_thread(plans.start_run, project, folder)
        ui.navigate.reload()

    def use_own() -> None:
        session.run_greeting = plans.start_run(project, project.data)
        ui.navigate.reload()

    with box("line"):
        ui.button("Choose a folder of new tubes", icon="folder_open", on_click=browse).props(
            "outline" if sheet else "unelevated"
        )
        if sheet != SHEET:
            ui.button("Use the tubes of step 2", on_click=use_own).props("flat")
        model_picker(project, chosen)
    if not sheet:
        text("Each tube gets a viability with its interval, or the reason why it gets none.", "soft")
        return
    runner = JobRunner(session, Apply, ui.navigate.reload)
    with ui.expansion(f"The tubes and options ({sheet})", value=outcome is None).classes("card").props("dense"):
        await _options(session, chosen, sheet, runner, foot)
    if outcome:
        foot.show_command(outcome.job.command)
        if project.has_changed_since(outcome.job.out, [sheet]):
            message(["The tubes' table has changed since these results. Apply again to use it."], "problem")
        await show_results(session, outcome)


def _latest_outcome(session: Session, chosen: ChosenModel, sheet: str) -> Outcome | None:
    """Results of another model or of other tubes are never shown as these."""
    for folder in reversed(session.project.finished("results")):
        outcome = Outcome.read(session.project.home, folder)
        if (
            outcome
            and isinstance(outcome.job, Apply)
            and (outcome.job.model, outcome.job.sheet) == (chosen.name, sheet)
        ):
            return outcome
    return None


async def _options(session: Session, chosen: ChosenModel, sheet: str, runner: JobRunner, foot: Foot) -> None:
    project = session.project
    training = chosen.training
    gates = training.gates if training and training.gates != DRAWN_GATES else ""
    parent = training.parent if training and gates else ROOT_NAME

    def job() -> Apply:
        out = project.next_folder("results")
        if gates and counts_populations.value:
            return Apply(out, chosen.name, sheet, gates, parent, replaced.value, unfamiliar.value)
        return Apply(out, chosen.name, sheet, allow_unfamiliar=unfamiliar.value)

    def show_command(_: Any = None) -> None:
        foot.show_command(job().command)

    with box("stack").style("width: 100%"):
        text(
            "Mark this run's live and dead controls: they test the model on the day. To align a run at other voltages "
            "(--reference), add a column headed reference, and write yes for its untreated tube.",
            "soft small",
        )
        message(session.run_greeting)
        editor = SheetEditor(session, project.home / sheet, lambda _: None)
        with box("line"):
            runner.button("Apply", job)
            unfamiliar = ui.checkbox("Gate unfamiliar tubes too (--allow-unfamiliar)", on_change=show_command)
            if gates:
                counts_populations = ui.checkbox("Count my populations", value=True, on_change=show_command)
                populations = await to_thread(plans.populations_of, project.home / gates)
                replaced = replaced_gate(project, populations, parent, show_command)
    show_command()
    await editor.check_files()
