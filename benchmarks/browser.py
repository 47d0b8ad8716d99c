"""Running the app, and driving it in Chromium as a user would."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

MISSING = "This needs Chromium on the PATH. On Debian: apt-get install chromium."
_LONGEST_JOB_MILLISECONDS = 180_000
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]


def chromium() -> str | None:
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def open_browser() -> Iterator[Browser]:
    if not chromium():
        raise SystemExit(MISSING)
    expect.set_options(timeout=_LONGEST_JOB_MILLISECONDS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium(), args=_QUIET) as browser,
    ):
        yield browser


@contextmanager
def running_app(working_folder: Path, *arguments: str | Path) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    """The address that it printed, and its process."""
    command = [sys.executable, "-m", "scattergate_cli", "app", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, cwd=working_folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.terminate()


class User:
    """`problems` gathers the page's own errors, and any request that leaves the app."""

    def __init__(self, browser: Browser, address: str, width: int = 1366, height: int = 768) -> None:
        self.page: Page = browser.new_context(viewport={"width": width, "height": height}).new_page()
        self.problems: list[str] = []
        own = address.partition("?")[0]
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("request", lambda sent: sent.url.startswith((own, "data:")) or self.problems.append(sent.url))
        self.page.set_default_timeout(_LONGEST_JOB_MILLISECONDS)
        self.page.goto(address)
        self.wait()

    def wait(self) -> None:
        self.page.wait_for_selector(".main[data-ready]")

    def click(self, name: str, role: str = "button") -> None:
        self.page.get_by_role(role, name=name).first.click()

    @contextmanager
    def new_screen(self) -> Iterator[None]:
        with self.page.expect_navigation(timeout=_LONGEST_JOB_MILLISECONDS):
            yield
        self.wait()

    def go(self, name: str, role: str = "button") -> None:
        """Clicks what leads to another screen, perhaps after a job."""
        with self.new_screen():
            self.click(name, role)

    def step(self, name: str) -> None:
        with self.new_screen():
            self.page.locator("nav").get_by_text(name, exact=True).click()

    def pick(self, field: str, option: str) -> None:
        self.page.locator(".q-select", has_text=field).first.click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def choose_path(self, button: str, path: Path) -> None:
        self.click(button)
        field = self.page.get_by_label("Path: type or paste one")
        field.fill(str(path))
        field.press("Enter")
        if path.is_dir():
            self.click("Use this folder")

    def sees(self, words: str) -> None:
        expect(self.page.locator("body")).to_contain_text(words)

    def cell(self, column: str, row: int) -> Locator:
        return self.page.get_by_label(f"{column}, row {row}", exact=True)

    def paste(self, text: str) -> None:
        """As Excel's cells arrive."""
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.page.keyboard.press("ControlOrMeta+v")

    @contextmanager
    def redraw(self) -> Iterator[None]:
        """Waits for the last plot's next picture."""
        plot = self.page.locator("svg.plot").last
        before = plot.get_attribute("data-shown")
        yield
        script = "before => [...document.querySelectorAll('svg.plot')].at(-1).dataset.shown !== before"
        self.page.wait_for_function(script, arg=before)

    def drag(self, handle: Locator, right: float, down: float) -> None:
        box = handle.bounding_box()
        x = box["x"] + box["width"] / 2
        y = box["y"] + box["height"] / 2
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + right, y + down, steps=2)
        self.page.mouse.up()

    @property
    def command(self) -> str:
        return self.page.locator("footer code").inner_text()
