"""Step 6: looking at the gate in each tube, and moving its threshold."""

from asyncio import to_thread
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from nicegui import ui

from scattergate.interface import Interface
from scattergate.labels.stain import parse_dye
from scattergate.model.assess import assess
from scattergate.model.carried import parent_for
from scattergate.model.parent import Parent
from scattergate.report.wording.samples import note_parts, sample_note, sample_reason
from scattergate.stats.metrics import CallScores
from scattergate.workflows.look import GateCounts, TubeView
from scattergate.workflows.run import Task, plan_tasks
from scattergate_app import plans
from scattergate_app.jobs import THRESHOLDS, Train, own_parent, population
from scattergate_app.pictures import KEPT, LEFT_OUT, OUTSIDE
from scattergate_app.plans import ChosenModel
from scattergate_app.project import DRAWN_GATES
from scattergate_app.session import Session
from scattergate_app.widgets.fields import model_picker, select, tube_stepper
from scattergate_app.widgets.frame import STEPS, Foot, empty_state
from scattergate_app.widgets.messages import Alerts, box, figure, heading, legend, message, text
from scattergate_app.widgets.plot import Drawn, Plot, tube_picture
from scattergate_app.widgets.progress import JobRunner


async def show(session: Session, foot: Foot) -> None:
    chosen = await to_thread(plans.chosen_model, session.project)
    if chosen is None:
        empty_state("There is no gate to look at yet.", STEPS[4], foot)
        return
    tubes = await to_thread(_GatedTubes, session, chosen)
    await _Viewer(session, chosen, tubes, foot).redraw(None)


@dataclass(frozen=True)
class _Gated:
    """`is_live` is by the labels, where the tube has them."""

    position: int
    view: TubeView
    is_live: np.ndarray | None


class _GatedTubes:
    """The sheet's tubes under one model, each aligned as `apply` would align it."""

    def __init__(self, session: Session, chosen: ChosenModel) -> None:
        self._tubes = session.tubes
        self._training = chosen.training
        self._levels = chosen.outcome.levels if chosen.outcome else {}
        self._live_gate: Parent | None = None
        home = session.project.home
        training = chosen.training
        if training and training.live_gate:
            self._live_gate = population(home / training.gates, training.live_gate)
        stored = chosen.model.card.parent
        if training and stored and not stored.shapes and training.gates != DRAWN_GATES:
            parent: Parent | None = population(home / training.gates, training.parent)
        else:
            parent = own_parent(chosen.model)
        entries = [item.entry for item in self._tubes.opened]
        self._tasks = plan_tasks(chosen.model, entries, parent_for(chosen.model, parent), allow_unfamiliar=False)
        self._last: _Gated | None = None
        self.warnings: dict[int, str] = {}

    @property
    def has_labels(self) -> bool:
        return bool(self._levels or self._live_gate)

    def at(self, position: int) -> _Gated:
        if self._last is None or self._last.position != position:
            task = self._tasks[position]
            view = TubeView(self._tubes.opened[position].sample, task.parent, task.model)
            self._last = _Gated(position, view, self._is_live(task, view))
        return self._last

    def check(self, position: int) -> None:
        """Adds to `warnings` why `apply` would not gate a tube, or "" if it would."""
        task = self._tasks[position]
        if task.obstacle:
            self.warnings[position] = sample_reason(task.obstacle)
            return
        result = assess(task.model, self._tubes.opened[position].sample, task.parent, allow_unfamiliar=False).result
        self.warnings[position] = "" if result.is_gated else sample_note(note_parts(result))

    def _is_live(self, task: Task, view: TubeView) -> np.ndarray | None:
        if self._live_gate and task.entry.stained:
            return self._live_gate(view.sample)
        if self._training and view.sample.name in self._levels:
            return view.is_live_by(parse_dye(self._training.dye).channel, self._levels[view.sample.name])
        return None


class _Viewer:
    def __init__(self, session: Session, chosen: ChosenModel, tubes: _GatedTubes, foot: Foot) -> None:
        self._session = session
        self._chosen = chosen
        self._tubes = tubes
        self._foot = foot
        self._threshold = chosen.model.threshold
        project = session.project
        runner = JobRunner(session, Train, ui.navigate.reload)
        alerts = Alerts()
        self.redraw = alerts.guarding(self._redraw)
        channels = session.tubes.channels
        with box("line"):
            self._tube = tube_stepper(session.tubes.names, self.redraw)
            self._x = select("Across", channels, session.tubes.pair[0], self.redraw)
            self._y = select("Up", channels, session.tubes.pair[1], self.redraw)
        with box("beside"):
            with box("stack").style("flex: none"):
                self._plot = Plot()
                self._legend = ui.element()
            with box("stack"):
                self._colouring = ui.radio(
                    {"gate": "Colour by the gate", "dye": "Colour by the dye"}, value="gate", on_change=self.redraw
                )
                self._colouring.props("inline dense").visible = tubes.has_labels
                self._counts = box("card stack")
                with box("card stack"):
                    self._heading = text("")
                    slider = ui.slider(min=THRESHOLDS[0], max=THRESHOLDS[-1], step=THRESHOLDS[0], value=self._threshold)
                    slider.props('dense aria-label="Threshold"')
                    slider.on_value_change(alerts.guarding(self._move))
                    with box("line soft small").style("justify-content: space-between; margin-top: -10px"):
                        ui.label("Higher yield: loses fewer live cells")
                        ui.label("Purer: lets in fewer dead ones")
                    self._held_out = box("figures")
                    with box("line") as self._saving:
                        runner.button("Save as a new model", self._job)
                        text("It is trained and tested again, on the sheet as it is now.", "soft small")
                with box("line"):
                    model_picker(project, chosen)
        self._saving.visible = False

    def _job(self) -> Train:
        assert self._chosen.training is not None
        out = self._session.project.next_folder("model")
        return msgspec.structs.replace(self._chosen.training, out=out, threshold=self._threshold)

    async def _move(self, event: Any) -> None:
        self._threshold = round(float(event.sender.value), 2)
        await self._redraw(None)

    async def _redraw(self, _: Any) -> None:
        drawn, colours, gated, counts = await to_thread(self._draw)
        self._plot.show(drawn)
        with self._legend.clear():
            legend(colours)
        if gated.position not in self._tubes.warnings:
            # The picture need not wait for the checks, but the figures must.
            self._counts.style("visibility: hidden")
            await to_thread(self._tubes.check, gated.position)
        with self._counts.clear().style("visibility: visible"):
            _show_counts(self._tubes.warnings[gated.position], counts)
        self._heading.text = f"The gate keeps a cell whose score for being live is at least {self._threshold:.2f}."
        outcome = self._chosen.outcome
        with self._held_out.clear():
            if outcome and outcome.held_out:
                _show_scores(outcome.held_out[THRESHOLDS.index(round(self._threshold, 2))], "on held-out events")
        is_moved = round(self._threshold, 2) != round(self._chosen.model.threshold, 2)
        training = self._chosen.training
        self._saving.visible = is_moved and training is not None
        if training:
            self._foot.show_command(self._job().command if is_moved else training.command)

    def _draw(self) -> tuple[Drawn, dict[str, str], _Gated, GateCounts]:
        gated = self._tubes.at(self._tube.value)
        view = gated.view
        if self._colouring.value == "dye" and gated.is_live is not None:
            is_blue = gated.is_live
            meanings = ("Live by the dye", "Dead by the dye")
        else:
            is_blue = view.is_kept(self._threshold)
            meanings = ("Kept as live", "Left out as dead")
        layers = [(~view.in_parent, OUTSIDE), (view.in_parent & ~is_blue, LEFT_OUT), (view.in_parent & is_blue, KEPT)]
        drawn = tube_picture(self._session.tubes, view, self._x.value, self._y.value, layers)
        colours = {meanings[0]: KEPT, meanings[1]: LEFT_OUT, "Not counted as cells": OUTSIDE}
        return drawn, colours, gated, view.counts(self._threshold, gated.is_live)


def _show_counts(warning: str, counts: GateCounts) -> None:
    heading("This tube")
    if warning:
        message(
            ["This tube fails the model's checks, so it gets no figures.", Interface.COMMAND_LINE.spell(warning)],
            "problem",
        )
        return
    with box("figures"):
        figure(f"{counts.kept:,}", f"of {counts.cells:,} cells kept")
        figure(f"{counts.kept / max(counts.cells, 1):.1%}", "in the gate")
        if counts.against_labels:
            _show_scores(counts.against_labels, "")
    if counts.against_labels:
        text(
            "Purity is the live share of the kept cells, and yield the kept share of the live ones. A tube that was "
            "in training flatters both.",
            "soft small",
        )
    else:
        text(
            "The share in the gate is not the viability: a dying cell can still look live.",
            "soft small",
        )


def _show_scores(scores: CallScores, where: str) -> None:
    for name, share in ("purity", scores.precision), ("yield", scores.recall):
        figure("none" if share is None else f"{share:.1%}", f"{name} {where}")
