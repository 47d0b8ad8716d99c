"""Lists to choose from."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from nicegui import ui

import scattergate
from scattergate.model.parent import ROOT_NAME
from scattergate_app.plans import ChosenModel, model_names
from scattergate_app.project import Project
from scattergate_app.widgets.chooser import choose_file
from scattergate_app.widgets.messages import box

Handler = Callable[[Any], Awaitable[None] | None]


def select(
    label: str,
    options: Sequence[Any] | dict[Any, str],
    value: Any,
    on_change: Handler | None = None,
    is_wide: bool = False,
) -> ui.select:
    """A value that is not among the options leaves it empty."""
    choices = options if isinstance(options, dict) else list(options)
    field = ui.select(choices, label=label, value=value if value in choices else None, on_change=on_change)
    return field.props("outlined dense options-dense").classes("field wide" if is_wide else "field")


def tube_stepper(names: Sequence[str], on_change: Handler) -> ui.select:
    """Its value is a position in `names`. Page Up and Page Down step through them too."""

    def step(by: int) -> None:
        field.value = (field.value + by) % len(names)

    def on_key(event: Any) -> None:
        if event.action.keydown and (event.key.page_down or event.key.page_up):
            step(1 if event.key.page_down else -1)

    with box("line").style("gap: 2px; flex-wrap: nowrap"):
        ui.button(icon="chevron_left", on_click=lambda: step(-1)).props('flat dense aria-label="Previous tube"')
        field = select("Tube (Page Up, Page Down)", dict(enumerate(names)), 0, on_change, is_wide=True)
        ui.button(icon="chevron_right", on_click=lambda: step(1)).props('flat dense aria-label="Next tube"')
    ui.keyboard(on_key, ignore=["textarea"])
    return field


def model_picker(project: Project, chosen: ChosenModel | None) -> None:
    """The screen is built again for another model."""

    def pick(name: str) -> None:
        project.choose(model=name)
        ui.navigate.reload()

    async def browse() -> None:
        path = await choose_file("A saved model", project.data, (".onnx",))
        if path:
            scattergate.load(path)
            pick(project.name_of(path))

    if chosen:
        names = {name: name.removesuffix("/gate.onnx") for name in model_names(project)}
        select("Model", names, chosen.name, lambda event: pick(event.value))
    ui.button("Use a saved model", on_click=browse).props("flat")


def replaced_gate(
    project: Project, populations: Sequence[str], parent: str, on_change: Handler | None = None
) -> ui.select:
    """Which of a user's gates ours takes the place of. Its value is "" for none."""
    below = [name for name in populations if parent == ROOT_NAME or name.startswith(f"{parent}/")]
    options = {"": "None: move my gates under it", **{name: name for name in below}}
    remembered = project.choices.replace or project.choices.live_gate
    field = select(
        "Your dye's gate, which ours replaces",
        options,
        remembered if remembered in options else "",
        on_change,
        is_wide=True,
    )
    field.on_value_change(lambda event: project.choose(replace=event.value))
    return field
