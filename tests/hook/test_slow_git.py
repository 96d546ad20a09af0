"""Hooks give up on a git that does not answer, and conclude nothing from its silence."""

import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from dotmem import processes
from dotmem.project.checkout import Checkout
from dotmem.project.reminder_files import may_have_moved
from dotmem.recall import renames
from support.agents import eventually
from support.world import run

pytestmark = [pytest.mark.processes, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@contextmanager
def stuck_git(tmp_path, monkeypatch):
    """Put a git on PATH that never answers, and check at the end that every call was killed with its child.

    The detached worker, which is known by its niceness, gets the real git.
    """
    folder, pids = tmp_path / "bin", tmp_path / "pids"
    folder.mkdir()
    (folder / "git").write_text(
        f'#!/bin/sh\n[ "$(nice)" = {os.nice(0)} ] || exec {shutil.which("git")} "$@"\n'
        f"sleep 200 &\necho $$ $! >> {pids}\nwait\necho finished >> {pids}\n"
    )
    (folder / "git").chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        yield
    started = pids.read_text().split()
    assert started and "finished" not in started
    eventually(lambda: not any(map(is_running, started)), seconds=20)


def test_a_reminder_comes_and_the_silence_is_not_cached(shop, tmp_path, monkeypatch):
    shop.write("shop/cart.py", "cached = True\n")
    tried = shop.commit("Cache totals")
    shop.add({"type": "lesson", "title": "Totals are cached", "files": ["shop/cart.py"], "commit": tried})
    shop.git("revert", "--no-edit", "HEAD")
    with stuck_git(tmp_path, monkeypatch):
        assert "Totals are cached" in shop.session().read("shop/cart.py")
    assert "was reverted" in shop.dotmem("search", "totals").stdout


def test_a_renamed_file_is_not_called_gone(shop, tmp_path, monkeypatch):
    shop.add({"type": "lesson", "title": "Totals are pure", "files": ["shop/cart.py"]})
    shop.git("mv", "shop/cart.py", "shop/basket.py")
    shop.commit("Rename")
    with shop.workspace() as workspace, monkeypatch.context() as patch:
        patch.setattr(processes, "_deadline", 0)
        renames.record(workspace)
    assert may_have_moved(shop.project)
    with stuck_git(tmp_path, monkeypatch):
        context = shop.session().start()
        shop.settle()
    assert "Totals are pure" in context and "gone" not in context
    assert "Totals are pure" in shop.session("s2").read("shop/basket.py")


@pytest.mark.slow
def test_a_start_leaves_dates_and_typed_text_to_the_worker(shop, tmp_path, monkeypatch):
    shop.write(".memory/lessons/old.md", "Keep prices in cents\n")
    shop.store_git("add", "-A")
    shop.store_git("commit", "-qm", "Add a lesson", "--date=2020-05-06T12:00:00Z")
    shop.write(".memory/MEMORY.md", (shop.store / "MEMORY.md").read_text() + "\nNever deploy on Fridays\n")
    with stuck_git(tmp_path, monkeypatch):
        assert "Keep prices in cents" in shop.session().start()
        shop.settle()
    dates = {note["title"]: note["created"][:10] for note in shop.notes()}
    assert dates["Keep prices in cents"] == "2020-05-06" and "Never deploy on Fridays" in dates


@pytest.mark.slow
def test_aged_notes_are_read_from_history_once_git_answers(shop, tmp_path, monkeypatch):
    shop.add(*({"type": "change", "title": f"Marmot step {day}", "created": f"2020-01-0{day}"} for day in range(1, 6)))
    shop.dotmem("age")
    shop.dotmem("remember", "LESSON: keep prices in cents")
    shutil.rmtree(shop.project.state.cache)
    with stuck_git(tmp_path, monkeypatch):
        assert "cents" in shop.session().start()
        shop.settle()
    assert len(shop.json("search", "marmot", "--type", "change")) == 5


def test_an_event_is_captured_when_only_git_can_read_the_head(shop, tmp_path, monkeypatch):
    shop.write(".git/HEAD", "ref: refs/heads/.invalid\n")  # as with a reftable
    with stuck_git(tmp_path, monkeypatch):
        shop.session().prompt("Fix the cart")
    assert shop.json("status")["pending_events"] == 1


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="only root can give files away")
def test_a_checkout_of_another_user_is_read_and_runs_nothing(bare_shop, tmp_path):
    shop, ran = bare_shop, tmp_path / "ran"
    shop.write(".gitattributes", "*.py filter=own diff=own\n")
    shop.write("shop/cart.py", "marmot = 1\n")
    shop.commit("Add a marmot")
    shop.git("switch", "-qc", "marmots")
    for name in ("filter.own.clean", "diff.own.textconv", "diff.external", "core.fsmonitor"):
        shop.git("config", name, f"touch {ran}; cat")
    shop.git("config", "filter.own.required", "true")
    shop.write("conftest.py", "changed = True\n")
    run("chown", "-R", "12345", shop.root)
    assert "dubious ownership" in run("git", "log", cwd=shop.root, code=128).stderr
    checkout = Checkout(str(shop.root))
    assert "conftest.py" in checkout.start_changed_files()()
    assert checkout.git("log", "--format=%s", "-Smarmot") == "Add a marmot\n"
    assert "+changed = True" in checkout.git("diff-index", "-p", "HEAD")
    assert not ran.exists()
