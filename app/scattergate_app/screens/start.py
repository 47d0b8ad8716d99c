"""Step 1: opening a folder."""

from asyncio import to_thread
from pathlib import Path
from typing import Any

from nicegui import ui

from scattergate.errors import InputError
from scattergate_app.project import HOME
from scattergate_app.session import Session
from scattergate_app.widgets.chooser import choose_folder, typed_path
from scattergate_app.widgets.frame import STEPS, Foot
from scattergate_app.widgets.messages import Alerts, box, heading, text


async def show(session: Session, foot: Foot) -> None:
    text(
        "scattergate learns to tell live cells from dead ones by forward and side scatter, so that you can drop the "
        "viability dye or most of your plates. Your files stay on this computer, and are never changed.",
        "soft",
    )
    foot.lead_on(session.opened is not None)
    alerts = Alerts()

    async def open_folder(_: Any) -> None:
        if not (folder.value or "").strip():
            raise InputError("Choose a folder first, or type its path.")
        own_home = typed_path(home.value) if home.value else None
        await to_thread(session.open, typed_path(folder.value), own_home)
        ui.navigate.to(STEPS[1].path)

    async def browse() -> None:
        chosen = await choose_folder("The folder with your FCS files", typed_path(folder.value or "."))
        if chosen:
            folder.value = str(chosen)
            await alerts.guarding(open_folder)(None)

    async def open_demo(_: Any) -> None:
        await to_thread(session.open_demo)
        ui.navigate.to(STEPS[1].path)

    with box("beside"):
        with box("card stack"):
            heading("Open your FCS files")
            text("Subfolders are searched too. A sheet, a FlowJo workspace or earlier work in the folder is picked up.")
            with box("line"):
                ui.button("Choose a folder", icon="folder_open", on_click=browse).props("unelevated")
            with box("line").style("flex-wrap: nowrap"):
                folder = ui.input("Or paste its path", value=str(session.opened.data) if session.opened else "")
                folder.props("outlined dense").style("flex: 1").on("keydown.enter", alerts.guarding(open_folder))
                ui.button("Open", on_click=alerts.guarding(open_folder)).props("outline")
            with ui.expansion("Is that folder read-only?").props("dense").classes("soft small"):
                text(
                    f"Your work goes into a subfolder, {HOME}. Name another place for it here, now and when you come "
                    "back."
                )
                home = ui.input("Keep my work in").props("outlined dense").classes("field wide")
        with box("card stack"):
            heading("Or try it first")
            text(
                "Simulated yeast under ethanol: three days with controls and plate counts. They are written into "
                f"{Path.cwd()}."
            )
            with box("line"):
                ui.button("Open the demo", icon="science", on_click=alerts.guarding(open_demo)).props("outline")
    with box("card stack"):
        heading("What you need")
        text(
            "Microbes: untreated and killed controls, and plate counts across the range of killing, on three days "
            "or more."
        )
        text(
            "Animal cells: a few tubes with a viability dye. Without any, you get a proposal that nothing has checked."
        )
