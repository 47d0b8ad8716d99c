"""The results of step 7: the answer, each refusal, the plate map, the table and kill curves."""

from asyncio import to_thread

from nicegui import ui

from scattergate.errors import InputError
from scattergate.files.conditions import condition_columns
from scattergate.files.output import as_typed
from scattergate.files.survival import Columns, SurvivalTable, read_survival
from scattergate.files.tables.read import any_table, has_several_cells
from scattergate.model.viability import Viability
from scattergate.report.wording.numbers import viability_text
from scattergate_app.jobs import Curves, Outcome
from scattergate_app.project import NOTES, Project
from scattergate_app.session import Session
from scattergate_app.widgets.fields import select
from scattergate_app.widgets.frame import command_with_copy
from scattergate_app.widgets.messages import box, message, text
from scattergate_app.widgets.progress import JobRunner, file_links, picture
from scattergate_app.wording import message_of

_ROWS_A_PAGE = 24


async def show_results(session: Session, outcome: Outcome) -> None:
    project = session.project
    message(outcome.verdict, "verdict")
    if outcome.notes:
        message(["What was withheld, why, and what to do:", *outcome.notes], "problem")
    message(outcome.details)
    with ui.tabs().props("dense no-caps align=left active-color=primary") as tabs:
        names = ["Table", "Kill curves"]
        if outcome.pictures:
            names.insert(0, "Plate map")
        for name in names:
            ui.tab(name)
    with ui.tab_panels(tabs, value=names[0]).classes("card").style("padding: 0"):
        if outcome.pictures:
            with ui.tab_panel("Plate map"):
                for name in outcome.pictures:
                    picture(project, project.home / NOTES / name, "Each tube's figure in its well")
                text("An x marks a tube without this figure.", "soft small")
        with ui.tab_panel("Table"):
            _table(project, outcome)
        with ui.tab_panel("Kill curves"):
            await _curves(session, f"{outcome.job.out}/summary.csv")
    file_links(project, outcome.job.out)


def _table(project: Project, outcome: Outcome) -> None:
    table = any_table(project.home / outcome.job.out / "summary.csv", has_several_cells)
    rows = [dict(zip(table.header, map(as_typed, cells), strict=True)) for _, cells in table.rows()]
    has_viability = any(row["viability_percent"] for row in rows)
    shown = []
    for row in rows:
        figure = _viability(row) if has_viability else row["live_percent"]
        shown.append(
            {
                "file": row["file"],
                "status": row["status"],
                "cells": row["parent_events"],
                "figure": figure,
                "note": row["note"],
            }
        )
    headings = {
        "file": "Tube",
        "status": "Status",
        "cells": "Cells",
        "figure": "Viability (90% interval)" if has_viability else "In the gate, %",
        "note": "Note",
    }
    columns = [{"name": name, "field": name, "label": label, "align": "left"} for name, label in headings.items()]
    ui.table(rows=shown, columns=columns, row_key="file", pagination=_ROWS_A_PAGE).props("flat dense wrap-cells").style(
        "width: 100%"
    )


def _viability(row: dict[str, str]) -> str:
    if not row["viability_percent"]:
        return ""
    viability = Viability(*(float(row[f"viability_{part}"]) for part in ("percent", "low", "high")))
    return viability_text(viability, is_below_resolution=viability.starts_at_zero)


async def _curves(session: Session, summary: str) -> None:
    project = session.project
    try:
        table = await to_thread(read_survival, project.home / summary, Columns())
    except InputError as error:
        text("A kill curve needs a dose or a time for each tube. Add that column above, and apply again.")
        text(message_of(error), "soft small")
        return
    with box("stack").style("width: 100%"):
        controls = box("line")
        runner = JobRunner(session, Curves, lambda: _show_curves(project, summary, shown))
        shown = box("stack")
    with controls:
        _curve_options(project, summary, table, runner)
    _show_curves(project, summary, shown)


def _curve_options(project: Project, summary: str, table: SurvivalTable, runner: JobRunner) -> None:
    design = table.design
    columns = {"": "None"} | {column: column for column in condition_columns([tube.entry for tube in table.tubes])}
    dose = select("Dose", columns, design.dose.column if design.dose else "")
    time = select("Time", columns, design.time.column if design.time else "")
    source = select(
        "Fit to", {"": "Whichever has more", "estimates": "Estimates from scatter", "plates": "Plate counts"}, ""
    )
    apart = {column: ui.checkbox(f"A curve for each {column}", value=True) for column in design.groups}

    def job() -> Curves:
        pooled = tuple(column for column, tick in apart.items() if not tick.value)
        return Curves(project.next_folder("curves"), summary, dose.value, time.value, pooled, source.value)

    runner.button("Fit kill curves", job)


def _show_curves(project: Project, summary: str, place: ui.element) -> None:
    outcomes = [Outcome.read(project.home, folder) for folder in project.finished("curves")]
    own = [item for item in outcomes if item and isinstance(item.job, Curves) and item.job.table == summary]
    if not own:
        return
    outcome = own[-1]
    with place.clear():
        with box("beside"):
            picture(project, project.home / outcome.job.out / "curves.svg", "Survival, with each fitted curve", "paper")
            with box("stack"):
                message(outcome.verdict, "verdict")
                message(outcome.notes)
        file_links(project, outcome.job.out)
        with box("command"):
            command_with_copy(outcome.job.command)
