"""Step 4: saying what is dead."""

from asyncio import to_thread
from typing import Any

import numpy as np
from nicegui import ui

from scattergate.errors import InputError
from scattergate.files.channels import scatter
from scattergate.labels.stain import Dye, Stain
from scattergate.workflows.look import preview_stain
from scattergate_app import plans
from scattergate_app.pictures import KEPT, LEFT_OUT, Axis
from scattergate_app.project import Gates, Route
from scattergate_app.session import Session
from scattergate_app.widgets.fields import select
from scattergate_app.widgets.frame import STEPS, Foot, empty_state
from scattergate_app.widgets.messages import Alerts, box, figure, legend, message, text
from scattergate_app.widgets.plot import Drawn, Plot

_ROUTES = {
    Route.CONTROLS: "Controls and plate counts",
    Route.DYE: "A viability dye",
    Route.GATE: "A live gate in my workspace",
    Route.PROPOSE: "Nothing: propose a gate",
}


async def show(session: Session, foot: Foot) -> None:
    project = session.project
    await to_thread(lambda: session.tubes)

    def pick(event: Any) -> None:
        project.choose(route=event.value)
        ui.navigate.reload()

    ui.radio(_ROUTES, value=project.choices.route, on_change=pick).props("inline dense")
    foot.show_command(plans.command_so_far(session))
    match project.choices.route:
        case Route.CONTROLS:
            _controls(session, foot)
        case Route.DYE:
            await _DyeLevel(session, foot).change_dye(None)
        case Route.GATE:
            await _live_gate(session, foot)
        case Route.PROPOSE:
            message(
                [
                    "For animal cells, most of which are alive.",
                    "The main peak of scatter is taken to be live, and the cells to its left dead. No stain checks "
                    "that, so the result is only a proposal, and it never gives a viability. Look at every tube "
                    "afterwards.",
                ]
            )


def _controls(session: Session, foot: Foot) -> None:
    entries = session.tubes.entries
    live = sum(entry.control == "live" for entry in entries)
    dead = sum(entry.control == "dead" for entry in entries)
    counted = sum(entry.cfu is not None and not entry.control for entry in entries)
    with box("card stack"):
        with box("figures"):
            figure(str(live), "live controls")
            figure(str(dead), "dead controls")
            figure(str(counted), "treated tubes with a plate count")
        text(
            "The controls teach the gate. The plate counts teach it a viability, and without them there is none.",
            "soft",
        )
    if not live or not dead:
        empty_state(
            "This needs a live and a dead control. Mark them in the table, or choose another way above.", STEPS[1], foot
        )


async def _live_gate(session: Session, foot: Foot) -> None:
    project = session.project
    choices = project.choices
    if choices.gates is not Gates.FILE or not choices.parent:
        empty_state("First choose your workspace, and the population that your live gate is drawn in.", STEPS[2], foot)
        return
    names = await to_thread(plans.populations_of, project.home / choices.gate_file)
    below = [name for name in names if name.startswith(f"{choices.parent}/")]
    if not below:
        empty_state(
            f"No gate is drawn in {choices.parent}. Choose the population above your live gate.", STEPS[2], foot
        )
        return

    def pick(event: Any) -> None:
        project.choose(live_gate=event.value)
        foot.lead_on(True)
        foot.show_command(plans.command_so_far(session))

    foot.lead_on(choices.live_gate in below)
    select("The gate that holds your live cells", below, choices.live_gate, pick, is_wide=True)
    text(f"The other events of {choices.parent} are taken to be dead.", "soft")


class _DyeLevel:
    def __init__(self, session: Session, foot: Foot) -> None:
        self._session = session
        self._foot = foot
        self._stain: Stain | None = None
        alerts = Alerts()
        self.change_dye = alerts.guarding(self._change_dye)
        dyes = {
            name: title
            for name, title in session.tubes.channels.items()
            if not scatter(name) and name.casefold() != "time"
        }
        with box("beside"):
            self._plot = Plot().on("level", alerts.guarding(self._drag), throttle=0.15)
            with box("stack"):
                self._dye = select(
                    "The dye's channel", dyes, session.project.choices.dye, self.change_dye, is_wide=True
                )
                with box("stack") as self._controls:
                    text("Drag the line so that it passes above every kind of live cell, the large ones too.")
                    with box("line"):
                        self._level = ui.number("Level").props("outlined dense").classes("field")
                        self._level.on("change", alerts.guarding(self._type), args=[])
                        self._reset = ui.button("Find it for me", on_click=alerts.guarding(self._find)).props("flat")
                    self._figures = box("figures")
                    legend({"Live": KEPT, "Dead": LEFT_OUT})
                    self._source = text("", "soft small")
        self._plot.visible = self._controls.visible = False

    async def _change_dye(self, _: Any) -> None:
        project = self._session.project
        self._foot.lead_on(False)
        self._plot.visible = self._controls.visible = False
        if not self._dye.value:
            return
        if self._dye.value != project.choices.dye:
            project.choose(dye=self._dye.value, level=None)
        try:
            self._stain = await to_thread(self._preview, project.choices.level)
        except InputError:
            # Without a level there is still a plot, on which to set one.
            self._stain = await to_thread(self._preview, np.inf)
            await self._redraw()
            raise
        await self._redraw()

    def _preview(self, level: float | None) -> Stain:
        tubes = self._session.tubes
        parent = plans.chosen_parent(self._session)
        return preview_stain(tubes.opened, parent, Dye(self._dye.value, level), tubes.pooled.channels)

    async def _drag(self, event: Any) -> None:
        self._session.project.choose(level=self._plot.level(event.args["share"]))
        await self._redraw()

    async def _type(self, _: Any) -> None:
        if self._level.value is not None:
            self._session.project.choose(level=float(self._level.value))
        await self._redraw()

    async def _find(self, _: Any) -> None:
        self._session.project.choose(level=None)
        await self._change_dye(None)

    async def _redraw(self) -> None:
        stain = self._stain
        assert stain is not None
        given = self._session.project.choices.level
        level = stain.level if given is None else given
        is_dead = stain.values > level
        tubes = self._session.tubes
        x = tubes.axis(tubes.pair[0], stain.forward_scatter)
        y = Axis.of(stain.channel, stain.values, tubes.channels[self._dye.value])
        layers = [(~is_dead, KEPT), (is_dead, LEFT_OUT)]
        self._plot.show(
            await to_thread(Drawn.of, x, stain.forward_scatter, y, stain.values, layers), level=min(level, y.high)
        )
        self._plot.visible = self._controls.visible = True
        self._level.value = level if np.isfinite(level) else None
        self._reset.visible = given is not None
        with self._figures.clear():
            figure(f"{is_dead.mean():.1%}", "of cells are above the level")
        found = "This level was found from a few tubes. Training finds it again from all of them."
        self._source.text = found if given is None and np.isfinite(level) else ""
        self._foot.lead_on(bool(np.isfinite(level)))
        self._foot.show_command(plans.command_so_far(self._session))
