"""The tutorials' pictures, from the app on its simulated demo: python -m manual.pictures"""

import io
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.browser import User, open_browser, running_app

FOLDER = Path(__file__).parents[1] / "docs" / "pictures"
_MILLISECONDS_TO_SETTLE = 1_000


def photograph(user: User, name: str) -> None:
    user.page.add_style_tag(content=".place { visibility: hidden }")  # It names a folder of this computer.
    user.page.mouse.move(0, 0)
    user.page.wait_for_timeout(_MILLISECONDS_TO_SETTLE)
    with Image.open(io.BytesIO(user.page.screenshot())) as picture:
        # A palette makes the file a third of the size.
        picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(FOLDER / f"{name}.png", optimize=True)


def kill_curve(user: User, new_days: Path) -> None:
    user.go("Open the demo")
    photograph(user, "tubes")
    user.go("Next:")
    photograph(user, "cells")
    user.step("Train")
    user.go("Train")
    photograph(user, "plate-verdict")
    user.step("Apply")
    with user.new_screen():
        user.choose_path("Choose a folder of new tubes", new_days)
    with user.new_screen():
        user.page.get_by_role("button", name="Apply", exact=True).click()
    user.click("Table", "tab")
    photograph(user, "table")
    user.click("Kill curves", "tab")
    user.click("Fit kill curves")
    user.sees("that kills half (LD50)")
    user.page.locator(".main code").last.scroll_into_view_if_needed()
    photograph(user, "curves")


def dropping_the_dye(user: User) -> None:
    user.step("Say what is dead")
    user.go("A viability dye", "radio")
    user.page.locator(".q-select").click()
    user.click("FL1-A", "option")
    user.sees("This level was found")
    photograph(user, "level")
    user.step("Train")
    user.go("Train")
    photograph(user, "dye-verdict")
    user.step("Look")
    _show_a_half_dead_tube(user)
    photograph(user, "look")
    user.step("Export")
    photograph(user, "export")


def _show_a_half_dead_tube(user: User) -> None:
    user.page.evaluate("document.activeElement.blur()")
    for _ in range(7):
        with user.redraw():
            user.page.keyboard.press("PageDown")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, open_browser() as browser, running_app(Path(folder)) as (address, _):
        visitor = User(browser, address)
        kill_curve(visitor, Path(folder, "scattergate-simulated", "new-days"))
        dropping_the_dye(visitor)
