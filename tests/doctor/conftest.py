import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from dotmem.doctor.checks import CHECKS, diagnose
from dotmem.doctor.probe import Probe


@pytest.fixture
def server_not_tried(monkeypatch):
    """Spares a test that is about something else the start of a real MCP server at every check."""
    monkeypatch.setattr(Probe, "server", lambda *_: "")


@pytest.fixture
def doctor(bare_shop):
    """What one check finds. Those before it run too, as it may build on them."""

    def doctor(name, fix=False):
        checks = CHECKS[: [check.name for check in CHECKS].index(name) + 1]
        return [each for each in diagnose(str(bare_shop.root), fix=fix, checks=checks) if each.check == name]

    return doctor


@pytest.fixture
def says(doctor):
    def says(name, fix=False):
        return "\n".join(f"{each.state}: {each.summary} {' '.join(each.details)}" for each in doctor(name, fix))

    return says


@pytest.fixture
def repairs(doctor, says):
    """Checks that a fault is found, is still there after a look, and is gone after a repair."""

    def repairs(name, fault):
        assert fault in says(name)
        assert any(each.state == "fixed" and fault in each.summary for each in doctor(name, fix=True))
        assert {each.state for each in doctor(name)} == {"ok"}

    return repairs


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        self.end_headers()

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def refusing_server():
    """The address of a server on loopback that accepts nobody's login."""
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
