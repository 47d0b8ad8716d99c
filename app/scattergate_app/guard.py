"""Only the browser that was given the address may use the page. Any other program or site gets 403."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
_REFUSAL = "This page needs the whole address that scattergate printed when it started, token included."


class Guard:
    """Stands in front of every request, the websocket's too."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.app = app
        self._host = f"{HOST}:{port}"
        self._token = secrets.token_urlsafe(32)
        # Browsers share cookies between ports, so two apps at once need two names.
        self._cookie = f"scattergate-{port}"

    @property
    def address(self) -> str:
        return f"http://{self._host}/?token={self._token}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        connection = HTTPConnection(scope)
        if self._admits(connection):
            await self.app(scope, receive, self._with_headers(send))
        elif scope["type"] == "websocket":
            # Closed before it is accepted, a websocket is answered with 403.
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(_REFUSAL, 403)(scope, receive, send)

    def _admits(self, connection: HTTPConnection) -> bool:
        headers = connection.headers
        own_origin = f"http://{self._host}"
        if headers.getlist("host") != [self._host] or headers.get("origin", own_origin) != own_origin:
            return False
        offered = [connection.query_params.get("token", ""), connection.cookies.get(self._cookie, "")]
        return any(secrets.compare_digest(token.encode(), self._token.encode()) for token in offered)

    def _with_headers(self, send: Send) -> Send:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("set-cookie", f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict")
                headers["referrer-policy"] = "no-referrer"
                headers["x-content-type-options"] = "nosniff"
                # The framework compiles its templates in the page. Nothing may come from anywhere else.
                headers.append(
                    "content-security-policy",
                    f"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: ws://{self._host}; "
                    "frame-ancestors 'none'",
                )
            await send(message)

        return send_with_headers
