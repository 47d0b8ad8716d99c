"""Step 5: training, and its verdict."""

from asyncio import to_thread

from msgspec.structs import replace
from nicegui import ui

from scattergate.errors import InputError
from scattergate.report.wording.model import details, verdict
from scattergate_app import plans
from scattergate_app.downloads import file_address
from scattergate_app.jobs import Train
from scattergate_app.plans import ChosenModel
from scattergate_app.project import Project
from scattergate_app.session import Session
from scattergate_app.widgets.fields import model_picker
from scattergate_app.widgets.frame import Foot, command_with_copy
from scattergate_app.widgets.messages import box, heading, message, text
from scattergate_app.widgets.progress import JobRunner
from scattergate_app.wording import message_of


async def show(session: Session, foot: Foot) -> None:
    project = session.project
    chosen = await to_thread(plans.chosen_model, project)
    runner = JobRunner(session, Train, ui.navigate.reload)
    try:
        planned = plans.training_job(session)
    except InputError as error:
        planned = None
        runner.alerts.say(message_of(error))
    is_stale = chosen is not None and _is_stale(project, chosen, planned)
    needs_training = chosen is None or is_stale
    foot.lead_on(not needs_training)
    foot.show_command(planned.command if planned else "")
    if is_stale:
        message(
            ["Your sheet or your choices have changed since this model was trained. Train again to use them."],
            "problem",
        )
    if chosen:
        message(chosen.outcome.verdict if chosen.outcome else verdict(chosen.model), "verdict")
        message(chosen.outcome.notes if chosen.outcome else [])
    else:
        text("You are told first how far the gate can be trusted, from tubes that it did not learn from.", "soft")
    with box("line"):
        if planned:
            runner.button("Train again" if chosen else "Train", lambda: plans.training_job(session), needs_training)
        model_picker(project, chosen)
        if chosen and chosen.training:
            report = project.home / chosen.training.out / "report.html"
            ui.link("Open the full report", file_address(project, report), new_tab=True)
    if chosen:
        _show_method(chosen)


def _is_stale(project: Project, chosen: ChosenModel, planned: Train | None) -> bool:
    training = chosen.training
    if training is None:
        return False
    if planned != replace(training, out=project.next_folder("model"), threshold=None):
        return True
    return project.has_changed_since(training.out, [training.sheet, training.gates])


def _show_method(chosen: ChosenModel) -> None:
    with box("card stack"):
        heading("How it was worked out")
        for line in chosen.outcome.details if chosen.outcome else details(chosen.model):
            text(line, "soft")
        if chosen.training:
            with box("command"):
                command_with_copy(chosen.training.command)
