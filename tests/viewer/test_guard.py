"""Who is let in, and how the command starts and ends."""

import json
import os
import shlex
import signal
import socket
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from dotmem.store import locks
from dotmem.viewer.app import PAGES
from dotmem.viewer.guard import MAX_FORM
from dotmem.viewer.server import listen
from support.world import Shop

NOTE = {"id": "pool1", "title": "Pool connections leak", "body": "Close them."}
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and file modes")


def test_everything_but_health_needs_the_token(shop, viewer):
    shop.add(NOTE)
    before = shop.commits()
    others = [("GET", "/"), ("GET", "/projects"), ("GET", "commits"), ("GET", "/nowhere")]
    for method, path in [*others, *((method, viewer.base + path.format(note="pool1")) for method, path in PAGES)]:
        for token in (None, "Bearer ", "Bearer wrong", "Bearer é"):
            reply = viewer.send(method, path, Authorization=token)
            assert (reply.status, "Pool" in reply.text, "shop" in reply.text) == (401, False, False), (method, path)
    assert shop.commits() == before
    health = viewer.get("/api/health", Authorization=None)
    assert (health.status, json.loads(health.text), health.headers["server"]) == (200, {"status": "ok"}, None)


def test_the_token_in_an_address_only_reads_and_is_never_echoed(shop, viewer):
    shop.add(NOTE)
    reply = viewer.get(f"/?token={viewer.token}", Authorization=None)
    assert reply.ids == ["pool1"]
    assert viewer.token not in reply.text + str(reply.headers)
    assert "set-cookie" not in reply.headers
    assert viewer.post(f"act?token={viewer.token}", {"do": "forget:pool1"}, Authorization=None).status == 401


def test_another_host_or_origin_is_refused_even_with_the_token(shop, viewer):
    shop.add(NOTE)
    for host in (f"example.com:{viewer.port}", f"127.0.0.1.example.com:{viewer.port}", "127.0.0.1"):
        assert viewer.get(Host=host).status == viewer.get("/api/health", Host=host).status == 403
    for origin in ("https://example.com", "null", f"http://127.0.0.1:{viewer.port + 1}"):
        assert (
            viewer.post("act", {"do": "forget:pool1"}, Origin=origin).status == viewer.get(Origin=origin).status == 403
        )
    assert viewer.get(Host=f"localhost:{viewer.port}").ids == ["pool1"]
    assert viewer.post("act", {"do": "pin:pool1"}, Origin=viewer.origin).status == 303


def test_every_answer_carries_the_policy(viewer):
    for reply in (viewer.get(), viewer.get("/nowhere"), viewer.get(Authorization=None), viewer.get(Host="other")):
        policy = reply.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert reply.headers["cache-control"] == "no-store"


@posix
def test_nothing_outside_the_store_is_served(shop, viewer):
    (shop.store / "link.md").symlink_to(shop.write("private.md", "Outside the store"))
    for path in (
        "notes/link.md",
        "notes/..%2Fprivate.md",
        "notes/..%5Cprivate.md/edit",
        "/../private.md",
        "/.git/HEAD",
    ):
        reply = viewer.get(path)
        assert (reply.status, "Outside the store" in reply.text) == (404, False), path


def test_an_oversized_form_is_refused_unread(viewer):
    assert viewer.send("POST", "notes/any/edit", **{"Content-Length": str(MAX_FORM + 1)}).status == 413


def test_it_listens_on_loopback_only():
    with listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_a_notes_address_outlasts_the_run_and_a_rename_but_the_token_does_not(shop, start):
    shop.add(NOTE)
    first, second = (start(shop.root, ["--no-browser"]) for _ in range(2))
    assert first.port != second.port
    first.stop(), second.stop()
    again = start(shop.root.rename(shop.root.with_name("store")), ["--no-browser"])
    assert again.port == first.port
    assert NOTE["title"] in again.get(f"{first.base}/notes/pool1").main
    assert again.get(Authorization=f"Bearer {first.token}").status == 401


def test_a_port_in_use_is_named(shop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} cannot be used" in shop.dotmem("view", "--no-browser", "--port", port, code=2).stderr


@posix
def test_the_browser_is_given_a_private_file_and_not_the_token(shop, start, tmp_path):
    given = tmp_path / "given"
    record = "import sys, pathlib; pathlib.Path(sys.argv[1]).write_text(sys.argv[2])"
    browser = shlex.join([sys.executable, "-c", record, str(given)]) + " %s"
    viewer = start(shop.root, ["--port", "0"], env={"BROWSER": browser})
    for _ in range(600):
        if given.exists() and given.read_text():
            break
        time.sleep(0.05)
    assert viewer.token not in given.read_text()
    file = Path(url2pathname(urlsplit(given.read_text()).path))
    assert viewer.url in file.read_text()
    assert file.stat().st_mode & 0o077 == 0
    viewer.stop()
    assert not file.exists()


@posix
def test_ctrl_c_ends_it_with_a_stream_open_and_a_write_waiting(shop, viewer):
    shop.add(NOTE)
    with (
        locks.acquire(shop.project.state.data, "store", 10),
        viewer.open("GET", "commits") as stream,
        socket.create_connection(("127.0.0.1", viewer.port)) as waiting,
    ):
        assert stream.readline().decode() == f"data: {shop.store_git('rev-parse', 'HEAD')}\n"
        lines = [f"POST {viewer.base}/act HTTP/1.1", f"Host: 127.0.0.1:{viewer.port}", "Content-Length: 12"]
        waiting.sendall("\r\n".join([*lines, f"Authorization: Bearer {viewer.token}", "", "do=pin:pool1"]).encode())
        assert viewer.get("/api/health").status == 200
        viewer.process.send_signal(signal.SIGINT)
        assert viewer.process.wait(30) == 0  # the write would wait for two minutes


def test_outside_a_project_it_lists_them_all(start, home, tmp_path):
    viewer = start(home)
    assert "No project has a memory yet" in viewer.get("/").main
    for folder in ("one", "two"):
        Shop(tmp_path / folder / "shop").init()
    addresses = {part.partition('"')[0] for part in viewer.get("/").main.split('href="')[1:]}
    assert [viewer.get(address).status for address in addresses] == [200, 200]
    assert viewer.get("/p/shop-00000000").status == 404
