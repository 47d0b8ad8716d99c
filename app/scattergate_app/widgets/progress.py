"""A job's progress, its Cancel button, and its result."""

from collections.abc import Callable
from pathlib import Path

from nicegui import ui

from scattergate.files.record import RECORD
from scattergate_app.downloads import file_address
from scattergate_app.jobs import AnyJob, Train
from scattergate_app.project import Project
from scattergate_app.session import Session
from scattergate_app.widgets.messages import Alerts, box, text

_SECONDS_BETWEEN_LOOKS = 0.1


class JobRunner:
    """Follows the jobs of one kind, also one that was started before this tab was opened.

    Args:
        session: Its worker runs them.
        kind: Their class.
        on_done: Called once one has its result.
    """

    def __init__(self, session: Session, kind: type, on_done: Callable[[], object]) -> None:
        self._session = session
        self._kind = kind
        self._on_done = on_done
        self._buttons: list[ui.button] = []
        self._is_following = False
        self.alerts = Alerts()
        with box("card stack") as self._card:
            self._label = text("")
            self._bar = ui.linear_progress(show_value=False, size="8px").props("rounded instant-feedback")
            with box("line"):
                ui.button("Cancel", on_click=session.worker.cancel).props("outline")
                text("You can close this tab meanwhile. The job goes on.", "soft small")
        activity = session.worker.activity
        if activity and isinstance(activity.job, kind) and activity.failure:
            self.alerts.say(activity.failure)
        self._look()
        ui.timer(_SECONDS_BETWEEN_LOOKS, self._look)

    def button(self, label: str, job: Callable[[], AnyJob], is_main: bool = True) -> ui.button:
        async def start(_: object) -> None:
            project = self._session.project
            self._session.worker.start(job(), project.home)
            if self._kind is Train:
                # The newest model is then the chosen one, even if no tab is open when it is done.
                project.choose(model="")
            self._is_following = True
            self._look()

        button = ui.button(label, on_click=self.alerts.guarding(start)).props("unelevated" if is_main else "outline")
        self._buttons.append(button)
        return button

    def _look(self) -> None:
        activity = self._session.worker.activity
        is_busy = self._session.worker.is_busy
        self._card.visible = is_busy
        for button in self._buttons:
            button.enabled = not is_busy
        if activity is None:
            return
        if activity.is_running:
            self._is_following = isinstance(activity.job, self._kind)
            steps = f": step {activity.done + 1} of {activity.total}" if activity.total > 1 else ""
            self._label.text = f"{activity.label}{steps}…"
            self._bar.value = activity.done / max(activity.total, 1)
            self._bar.props["indeterminate"] = activity.total < 2
        elif self._is_following:
            self._is_following = False
            if activity.failure:
                self.alerts.say(activity.failure)
            else:
                self._on_done()


def file_links(project: Project, folder: str) -> None:
    """A result's files. A subfolder is only named, as it may hold a plate's worth."""
    with box("line small"):
        text(f"In {folder}:", "soft")
        for path in sorted((project.home / folder).iterdir()):
            if path.is_dir() and not path.name.startswith("."):
                text(f"{path.name}/")
            elif path.is_file() and path.name != RECORD:
                ui.link(path.name, file_address(project, path), new_tab=True)


def picture(project: Project, path: Path, description: str, classes: str = "") -> None:
    image = box(f"picture {classes}", "img")
    image.props.update(src=file_address(project, path), alt=description)
