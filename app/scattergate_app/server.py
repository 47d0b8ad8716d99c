"""Starting the page, on this computer alone."""

import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from nicegui import app, core, ui

from scattergate_app.downloads import add_downloads
from scattergate_app.guard import HOST, Guard
from scattergate_app.screens import apply, dead, export, gates, look, start, train, tubes
from scattergate_app.session import Session
from scattergate_app.widgets.frame import STEPS, add_page
from scattergate_app.widgets.messages import notify_of

_SCREENS = (start, tubes, gates, dead, train, look, apply, export)
# A tab that was asleep, or busy with a large table, has this long to come back without reloading.
_RECONNECT_SECONDS = 30
# The table of tubes comes back whole after each change.
_LARGEST_MESSAGE_BYTES = 16_000_000


def serve(folder: Path | None, announce: Callable[[str], None], opens_browser: bool) -> None:
    """Runs until the process is interrupted.

    Args:
        folder: One with FCS files, to open at once.
        announce: Is given the page's address, once the page can be opened.
        opens_browser: Whether to open it too.
    """
    session = Session()
    if folder is not None:
        session.open(folder)
    site = FastAPI(openapi_url=None)
    add_downloads(site, session)
    for step, screen in zip(STEPS, _SCREENS, strict=True):
        add_page(step, session, screen.show)
    core.sio.eio.max_http_buffer_size = _LARGEST_MESSAGE_BYTES
    app.on_exception(notify_of)
    ui.run_with(
        site,
        title="scattergate",
        language="en-US",
        tailwind=False,
        binding_refresh_interval=None,
        reconnect_timeout=_RECONNECT_SECONDS,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    with socket.create_server((HOST, 0)) as listener:
        guard = Guard(site, listener.getsockname()[1])
        announce(guard.address)
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[guard.address], daemon=True).start()
        # The log of requests would hold the token.
        config = uvicorn.Config(
            guard, log_level="warning", access_log=False, proxy_headers=False, timeout_graceful_shutdown=2
        )
        try:
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
        finally:
            session.worker.stop()
