"""Step 2: describing the tubes."""

from scattergate.report.wording.numbers import counted
from scattergate_app.jobs import command_line
from scattergate_app.project import SHEET
from scattergate_app.session import Session
from scattergate_app.widgets.frame import Foot
from scattergate_app.widgets.grid import SheetEditor
from scattergate_app.widgets.messages import text


async def show(session: Session, foot: Foot) -> None:
    project = session.project
    text(
        "Write live or dead under control, give each day its own batch, and add any doses and plate counts. With a "
        "dye, the batch is enough. Click a heading to rename it.",
        "soft",
    )
    summary = text("", "small")

    def on_check(is_sound: bool) -> None:
        rows = editor.sheet.rows
        batches = {row.get("batch", "") for row in rows}
        counts = f"{counted(len(rows), 'tube', 'tubes')} in {counted(len(batches), 'batch', 'batches')}."
        summary.text = " ".join([counts, *session.greeting])
        foot.lead_on(is_sound)

    editor = SheetEditor(session, project.sheet, on_check, "tall")
    data = ".." if project.home.parent == project.data else project.name_of(project.data)
    foot.show_command(command_line("scattergate", "sheet", data, "--out", SHEET))
    await editor.check_files()
