"""Who is let in. Every request passes here first, and every response leaves with the same headers.

There is no cookie. A browser sends a cookie to every port of a host, so any other local server that the user visits
would receive it, and SameSite counts that server's forms as ours. The page keeps the token in localStorage, which
belongs to one port, and sends it in a header, which no other origin can make the browser do.
"""

from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dotmem.notes.note import MAX_BYTES
from dotmem.viewer import templating

HEALTH = "/api/health"
MAX_FORM = 4 * MAX_BYTES  # the longest note, with every byte percent-encoded
_READING = ("GET", "HEAD")


class Guard:
    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self.app = app
        self.token = token.encode()
        self.hosts = [name if port == 80 else f"{name}:{port}" for name in ("127.0.0.1", "localhost")]
        self.headers = {
            "Content-Security-Policy": templating.policy(),
            "Cache-Control": "no-store",
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "X-DNS-Prefetch-Control": "off",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self.headers)
            await send(message)

        await (self._refusal(Request(scope)) or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if host not in self.hosts:  # as when a site points its own name at this machine
            return PlainTextResponse(f"The viewer answers only at {' and '.join(self.hosts)}.", 403)
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("The viewer answers only its own pages.", 403)
        if request.scope["path"] != HEALTH and not self._has_token(request):
            return HTMLResponse(templating.render("locked"), 401, {"WWW-Authenticate": "Bearer"})
        length = request.headers.get("content-length", "")
        if request.method not in _READING and not (length.isdecimal() and int(length) <= MAX_FORM):
            return PlainTextResponse(f"Nothing was saved: a note has at most {MAX_BYTES:,} bytes.", 413)
        return None

    def _has_token(self, request: Request) -> bool:
        """Return True if the request has the token. In the address it is good only for reading."""
        offered = [request.headers.get("authorization", "").removeprefix("Bearer ")]
        if request.method in _READING:
            offered.append(request.query_params.get("token", ""))
        return any(compare_digest(token.encode(errors="replace"), self.token) for token in offered)
