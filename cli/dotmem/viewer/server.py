"""Running the viewer: its port, its token, the browser, and a prompt end."""

import os
import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import uvicorn

from dotmem import folders, paths
from dotmem.errors import InputError
from dotmem.project.registry import Project
from dotmem.viewer import templating
from dotmem.viewer.app import Viewer
from dotmem.viewer.guard import Guard

HOST = "127.0.0.1"
USUAL_PORTS = range(7368, 7378)  # the first that is free, so that a note's address outlasts the run


def listen(port: int | None) -> socket.socket:
    if port is None:
        for usual in USUAL_PORTS:
            with suppress(OSError):
                return socket.create_server((HOST, usual))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Port {port} cannot be used: {cause}. Choose another, or leave out --port.") from None


@contextmanager
def _browser_at(url: str, port: int) -> Iterator[None]:
    """Open a browser by way of a private file, since other users could read the address on its command line."""
    page = Path(paths.viewer_page(port))
    folders.private_dir(page.parent)
    folders.write_atomic(page, templating.render("launch", url=url))
    threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()  # some wait for the browser
    try:
        yield
    finally:
        folders.remove(page)


def serve(home: Project | None, listener: socket.socket, announce: Callable[[str], None], *, browser: bool) -> None:
    """Serve the viewer until Ctrl-C.

    The token lasts for one run, since an open tab would hand a lasting one to whichever program took the port next.
    """
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    url = f"http://{HOST}:{port}/?token={token}"
    viewer = Viewer(home, stopping=lambda: server.should_exit)
    config = uvicorn.Config(
        Guard(viewer.app(), port, token),
        lifespan="off",
        ws="none",
        log_level="critical",  # an address may hold the token
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,  # a write that is cut short is in the journal, and the next one finishes it
    )
    server: uvicorn.Server = uvicorn.Server(config)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        stack.callback(viewer.close)
        announce(url)
        if browser:
            stack.enter_context(_browser_at(url, port))
        server.run([listener])
