"""A density plot, on which a polygon or a level can be dragged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from nicegui import ui

from scattergate.report.figures import Picture
from scattergate.workflows.look import Pooled, TubeView
from scattergate_app.pictures import Axis, density
from scattergate_app.session import Tubes

# More events than about this many change no picture. Counts are always of all of them.
_MOST_DRAWN = 200_000


@dataclass(frozen=True)
class Drawn:
    """A picture that is ready to be shown. It is made off the server's own thread."""

    image: str
    x: Axis
    y: Axis

    @classmethod
    def of(
        cls, x: Axis, x_values: np.ndarray, y: Axis, y_values: np.ndarray, layers: Sequence[tuple[np.ndarray, str]]
    ) -> "Drawn":
        some = slice(None, None, (len(x_values) // _MOST_DRAWN) | 1)
        shown_layers = [(members[some], colour) for members, colour in layers]
        png = density(x.shares(x_values[some]), y.shares(y_values[some]), shown_layers)
        return cls(Picture(png, "").as_address, x, y)


def tube_picture(
    tubes: Tubes, events: Pooled | TubeView, x: str, y: str, layers: Sequence[tuple[np.ndarray, str]]
) -> Drawn:
    """On the axes that all tubes share."""
    x_values = events.values(x)
    y_values = events.values(y)
    return Drawn.of(tubes.axis(x, x_values), x_values, tubes.axis(y, y_values), y_values, layers)


class Plot(ui.element, component="plot.js"):
    """It emits `polygon` with `corners`, which are none if drawing was given up, and `level` with a `share`."""

    def __init__(self) -> None:
        super().__init__()
        self._drawn: Drawn | None = None
        no_axis = {"title": "", "ticks": []}
        self.props.update(x=no_axis, y=no_axis, shown=0, drawing=False)

    def show(self, drawn: Drawn, polygon: np.ndarray | None = None, level: float | None = None) -> None:
        self._drawn = drawn
        corners = []
        if polygon is not None:
            corners = np.column_stack([drawn.x.shares(polygon[:, 0]), drawn.y.shares(polygon[:, 1])]).tolist()
        self.props.update(
            image=drawn.image,
            x={"title": drawn.x.title, "ticks": drawn.x.ticks()},
            y={"title": drawn.y.title, "ticks": drawn.y.ticks()},
            polygon=corners,
            level=None if level is None else float(drawn.y.shares(level)),
            drawing=False,
            shown=self.props["shown"] + 1,
        )
        self.update()

    def start_drawing(self) -> None:
        self.props["drawing"] = True
        self.update()

    def vertices(self, corners: Sequence[Sequence[float]]) -> np.ndarray:
        """In the channels' own units, to as many digits as anyone can point."""
        assert self._drawn is not None
        shares = np.array(corners, float)
        values = np.column_stack([self._drawn.x.values(shares[:, 0]), self._drawn.y.values(shares[:, 1])])
        return np.vectorize(lambda value: float(f"{value:.5g}"))(values)

    def level(self, share: float) -> float:
        assert self._drawn is not None
        return float(f"{self._drawn.y.values(np.array(share, float)):.3g}")
