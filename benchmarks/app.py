"""What someone waits for in the app, from the click to the new picture."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.browser import User, open_browser, running_app
from benchmarks.timing import seconds
from benchmarks.workloads import plate

# The process that trains is still loading its libraries then, on one of the cores.
_SECONDS_TO_SETTLE = 8


def _redraw_seconds(user: User, action: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        with user.redraw():
            action()
        times.append(time.perf_counter() - start)
        time.sleep(0.5)
    return statistics.median(times)


def _with_large_tubes(user: User) -> dict[str, float]:
    keys = user.page.keyboard
    time.sleep(_SECONDS_TO_SETTLE)
    user.step("Check the cells")
    found = {"Checking the cells: another tube": _redraw_seconds(user, lambda: keys.press("PageDown"))}
    corner = user.page.locator("circle.handle").first
    found["Dragging a gate"] = _redraw_seconds(user, lambda: user.drag(corner, 3, -3))
    user.step("Say what is dead")
    user.go("A viability dye", "radio")
    user.pick("The dye's channel", "FL1-A")
    user.sees("above the level")
    found["Dragging the dye's level"] = _redraw_seconds(
        user, lambda: user.drag(user.page.locator("circle.handle"), 0, 2)
    )
    user.step("Train")
    user.go("Train")
    user.step("Look")
    found["Looking: another tube"] = _redraw_seconds(user, lambda: keys.press("PageDown"))
    user.page.locator(".q-slider__track-container").focus()
    found["Moving the threshold"] = _redraw_seconds(user, lambda: keys.press("ArrowRight"))
    return found


def _opening_seconds(user: User, folder: Path) -> float:
    def open_folder() -> None:
        with user.new_screen():
            user.choose_path("Choose a folder", folder)

    return seconds(open_folder)


def retraining_seconds(tubes: Path, rounds: int) -> list[float]:
    """From the click to the verdict, each time after a corner of Cells was moved. The first training is not timed."""
    times = []
    with open_browser() as browser, running_app(tubes.parent, tubes) as (address, _):
        user = User(browser, address)
        for _ in range(rounds + 1):
            user.step("Check the cells")
            with user.redraw():
                user.drag(user.page.locator("circle.handle").first, 3, -3)
            user.step("Train")
            times.append(seconds(lambda: user.go("Train")))
    return times[1:]


def app(folder: Path) -> Iterator[str]:
    sizes = []
    with open_browser() as browser:
        for times in 1, 10:
            large = plate(folder / f"large-{times}", 6, 100_000 * times)
            many = plate(folder / f"many-{times}", 384 * times, 10_000 // times)
            with running_app(folder, large) as (address, _):
                user = User(browser, address)
                found = {f"{job}, 100,000 events": wait for job, wait in _with_large_tubes(user).items()}
                user.step("Open a folder")
                found["Opening a folder of 384 tubes"] = _opening_seconds(user, many)
            sizes.append(found)
    usual, tenfold = sizes
    for job in usual:
        yield f"| {job} | {usual[job]:.2g} s | {tenfold[job]:.2g} s |"
