"""What every screen has: the steps, a title, the command that repeats it, and the next step."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from nicegui import ui

from scattergate.report.figures import BLUE, ORANGE
from scattergate_app.session import Session
from scattergate_app.widgets.messages import box, heading, message, text
from scattergate_app.wording import message_of


@dataclass(frozen=True)
class Step:
    path: str
    name: str
    title: str


STEPS = (
    Step("/", "Open a folder", "A live/dead gate from light scatter alone"),
    Step("/tubes", "Describe tubes", "Describe the tubes"),
    Step("/gates", "Check the cells", "Check which events count as cells"),
    Step("/dead", "Say what is dead", "Say what is dead"),
    Step("/train", "Train", "Train the gate"),
    Step("/look", "Look", "Look at the gate"),
    Step("/apply", "Apply", "Apply it to new tubes"),
    Step("/export", "Export", "Export"),
)


class Foot:
    """The bar under a screen."""

    def __init__(self, step: Step) -> None:
        self._command = box("command")
        following = STEPS[STEPS.index(step) + 1 :]
        self._next = None
        if following:
            self._next = ui.button(f"Next: {following[0].name}", on_click=lambda: ui.navigate.to(following[0].path))
            self._next.props("unelevated icon-right=arrow_forward")

    def show_command(self, command: str) -> None:
        self._command.clear()
        if command:
            with self._command:
                command_with_copy(command)

    def lead_on(self, is_next: bool) -> None:
        """The button steps back while something on the screen has to be done first."""
        if self._next:
            self._next.props["flat"] = not is_next


def command_with_copy(command: str) -> None:
    copy = ui.button(icon="content_copy", on_click=lambda: ui.clipboard.write(command)).props(
        "flat dense round size=sm"
    )
    copy.props["aria-label"] = "Copy the command"
    copy.tooltip("Copy the command. Run in the project's folder, it repeats this step.")
    with ui.element("code"):
        ui.label(command)


def empty_state(words: str, step: Step, foot: Foot) -> None:
    """For a screen that cannot do anything until an earlier step is done."""
    foot.lead_on(False)
    with box("card stack"):
        text(words)
        with box("line"):
            ui.button(
                f"Go to step {STEPS.index(step) + 1}: {step.name}", on_click=lambda: ui.navigate.to(step.path)
            ).props("unelevated")


def add_page(step: Step, session: Session, show: Callable[[Session, Foot], Awaitable[None]]) -> None:
    @ui.page(step.path, title=f"{step.name} · scattergate")
    async def page() -> None:
        ui.add_css(Path(__file__).with_name("style.css"))
        ui.colors(primary=BLUE, negative=ORANGE)
        with box("shell"):
            _steps(step, session)
            with box("sheet"):
                main = box("main")
                with box("foot", "footer"):
                    foot = Foot(step)
        with main:
            heading(step.title, "h1")
            waiting = ui.spinner(size="md")
            await ui.context.client.connected(timeout=60)
            try:
                if session.opened is None and step is not STEPS[0]:
                    empty_state("No folder is open yet.", STEPS[0], foot)
                else:
                    await show(session, foot)
            except Exception as error:
                message(message_of(error).split("\n"), "problem")
                foot.lead_on(False)
            waiting.delete()
            main.props("data-ready")


def _steps(current: Step, session: Session) -> None:
    with box("steps", "nav"):
        ui.label("scattergate").classes("brand")
        for number, step in enumerate(STEPS, 1):
            with ui.link(target=step.path).classes("step") as link:
                ui.label(str(number)).classes("number")
                ui.label(step.name)
            if step is current:
                link.props("aria-current=step")
        if session.opened:
            with box("place"):
                ui.label("Your work is saved as you go, in")
                ui.label(str(session.opened.home))
