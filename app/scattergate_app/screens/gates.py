"""Step 3: checking Cells and Singlets, or picking a population of a workspace."""

from asyncio import to_thread
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from nicegui import ui

from scattergate.model.parent import AllEvents
from scattergate.model.shapes import PolygonShape
from scattergate.workflows.look import Pooled, TubeView, chain_members
from scattergate_app import plans
from scattergate_app.pictures import KEPT, OUTSIDE
from scattergate_app.project import DRAWN_GATES, Gates
from scattergate_app.session import Session
from scattergate_app.widgets.chooser import choose_file
from scattergate_app.widgets.fields import select, tube_stepper
from scattergate_app.widgets.frame import Foot
from scattergate_app.widgets.messages import Alerts, box, figure, legend, message, text
from scattergate_app.widgets.plot import Drawn, Plot, tube_picture

_DRAG = "Drag a corner, or the whole outline. Cells should keep the dead cells too, and lose only the debris."
_DRAW = "Click each corner on the plot. Finish with a double click or Enter, or give up with Esc."


async def show(session: Session, foot: Foot) -> None:
    project = session.project
    tubes = await to_thread(lambda: session.tubes)
    await to_thread(lambda: tubes.found_gates)
    kinds = {Gates.FOUND: "Cells and Singlets, found for me"}
    if (project.home / DRAWN_GATES).exists():
        kinds[Gates.DRAWN] = "As I drew them"
    kinds[Gates.FILE] = f"A population of {project.choices.gate_file.rpartition('/')[2] or 'my workspace'}"
    kinds[Gates.ALL] = "All events"

    def pick(event: Any) -> None:
        # Drawing sets this field too, and needs no new screen.
        if event.value is not project.choices.gates:
            project.choose(gates=event.value)
            ui.navigate.reload()

    def show_as_drawn() -> None:
        kind.set_options({Gates.FOUND: kinds[Gates.FOUND], Gates.DRAWN: "As I drew them"} | kinds, value=Gates.DRAWN)

    kind = ui.radio(kinds, value=project.choices.gates, on_change=pick).props("inline dense")
    if project.choices.gates is Gates.FILE:
        await _OwnPopulation(session, foot).redraw(None)
    elif project.choices.gates is Gates.ALL:
        message(["Debris and doublets will be counted as cells. That suits bacteria, whose scatter lies in the noise."])
        foot.show_command(plans.command_so_far(session))
    else:
        await _Polygons(session, foot, show_as_drawn).redraw(None)


class _Polygons:
    def __init__(self, session: Session, foot: Foot, on_drawn: Callable[[], None]) -> None:
        self._on_drawn = on_drawn
        self._session = session
        self._foot = foot
        self._events: Pooled | TubeView = session.tubes.pooled
        self._plots: dict[str, tuple[Plot, ui.label, list[str]]] = {}
        channels = {name: polygon.channels for name, polygon in plans.polygons(session).items()}
        if not channels:
            message(
                ["Scatter does not set these cells apart from debris, so all events count, unless you draw a gate."]
            )
            channels = {"Cells": session.tubes.pair}
        alerts = Alerts()
        self.redraw = alerts.guarding(self._redraw)
        tube_stepper(["All tubes together", *session.tubes.names], alerts.guarding(self._change_tube))
        self._hint = text(_DRAG, "soft small")
        with box("beside"):
            for name, pair in channels.items():
                with ui.element():
                    with box("line").style("justify-content: space-between"):
                        share = text("")
                        ui.button(f"Redraw {name}", on_click=partial(self._start_drawing, name)).props("flat dense")
                    plot = Plot().on("polygon", alerts.guarding(partial(self._save, name)), throttle=0.15)
                self._plots[name] = (plot, share, pair)

    def _start_drawing(self, name: str) -> None:
        self._hint.text = _DRAW
        self._plots[name][0].start_drawing()

    async def _change_tube(self, event: Any) -> None:
        tubes = self._session.tubes
        self._events = TubeView(tubes.opened[event.value - 1].sample, AllEvents()) if event.value else tubes.pooled
        await self._redraw(None)

    async def _save(self, name: str, event: Any) -> None:
        plot, _, channels = self._plots[name]
        if event.args["corners"]:
            plans.save_polygon(self._session, name, channels, plot.vertices(event.args["corners"]))
            self._on_drawn()
        await self._redraw(None)

    async def _redraw(self, _: Any) -> None:
        polygons = plans.polygons(self._session)
        for name, (drawn, caption) in (await to_thread(self._draw, polygons)).items():
            plot, share, _ = self._plots[name]
            plot.show(drawn, polygons[name].vertices if name in polygons else None)
            share.text = caption
        self._hint.text = _DRAG
        self._foot.show_command(plans.command_so_far(self._session))

    def _draw(self, polygons: dict[str, PolygonShape]) -> dict[str, tuple[Drawn, str]]:
        members = dict(zip(polygons, chain_members(polygons, self._events), strict=True))
        pictures = {}
        above = None
        for name, (_, _, (x, y)) in self._plots.items():
            shown = np.ones(len(self._events.values(x)), bool) if above is None else above
            above = members.get(name, shown)
            drawn = tube_picture(self._session.tubes, self._events, x, y, [(shown & ~above, OUTSIDE), (above, KEPT)])
            pictures[name] = drawn, f"{name}: {np.count_nonzero(above) / (np.count_nonzero(shown) or 1):.1%} of these"
        return pictures


class _OwnPopulation:
    def __init__(self, session: Session, foot: Foot) -> None:
        self._session = session
        self._foot = foot
        project = session.project
        alerts = Alerts()
        self.redraw = alerts.guarding(self._load)
        with box("line"):
            select(
                "Workspace or Gating-ML",
                project.gate_files(),
                project.choices.gate_file,
                lambda event: self._use(event.value),
            )
            ui.button("Choose another file", on_click=self._browse).props("flat")
            self._parent = select("Population", [], None, alerts.guarding(self._redraw), is_wide=True)
        text(
            "Pick your single cells: the gate that a viability gate would be drawn in, with the dead cells "
            "still in it.",
            "soft small",
        )
        with box("beside") as self._view:
            self._plot = Plot()
            with box("stack"):
                self._tube = tube_stepper(session.tubes.names, alerts.guarding(self._redraw))
                self._figures = box("figures")
                legend({"In the population": KEPT, "Other events": OUTSIDE})
        self._view.visible = False
        foot.lead_on(False)

    def _use(self, name: str) -> None:
        self._session.project.choose(gate_file=name, parent="", live_gate="", replace="")
        ui.navigate.reload()

    async def _browse(self) -> None:
        project = self._session.project
        path = await choose_file("A FlowJo workspace, or Gating-ML", project.data, (".wsp", ".xml"))
        if path:
            self._use(project.name_of(path))

    async def _load(self, _: Any) -> None:
        project = self._session.project
        if project.choices.gate_file:
            names = await to_thread(plans.populations_of, project.home / project.choices.gate_file)
            self._parent.set_options(names, value=project.choices.parent if project.choices.parent in names else None)

    async def _redraw(self, _: Any) -> None:
        if not self._parent.value:
            return
        self._session.project.choose(parent=self._parent.value)
        self._view.visible = True
        self._foot.lead_on(True)
        self._foot.show_command(plans.command_so_far(self._session))
        drawn, inside = await to_thread(self._draw)
        self._plot.show(drawn)
        with self._figures.clear():
            figure(f"{np.count_nonzero(inside):,}", "events in the population")
            figure(f"{np.count_nonzero(inside) / max(len(inside), 1):.1%}", "of this tube")

    def _draw(self) -> tuple[Drawn, np.ndarray]:
        tubes = self._session.tubes
        view = TubeView(tubes.opened[self._tube.value].sample, plans.chosen_parent(self._session))
        x, y = tubes.pair
        layers = [(~view.in_parent, OUTSIDE), (view.in_parent, KEPT)]
        return tube_picture(tubes, view, x, y, layers), view.in_parent
