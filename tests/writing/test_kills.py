"""`kill -9` at random points. Afterwards everything is there exactly once, and the next run needs no help."""

import contextlib
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.spool import Spool
from dotmem.notes import dates
from support.transcript import Talk, said
from support.world import DOTMEM, HOOK, Shop, everything_under, run

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="needs process groups")]
SEEDS = range(34 if os.environ.get("DOTMEM_TEST_LONG") else 2)  # for each operation
OLD = dates.iso(time.time() - 250 * 86400)


def notes(prefix, number=12):
    return [
        {"id": f"{prefix}{at}", "title": f"The {prefix}{at}x marmot needs feeding", "created": OLD}
        for at in range(number)
    ]


def kill_during(shop, rng, *arguments, steps, also=()):
    """Kill a command after a random number of visible steps, so that kills fall in the work and not in start-up.

    Half the time its git children are left running. A command that got to its end is run again, to be killed sooner.
    """
    watched = [shop.store, shop.store / ".git", shop.store / ".git/refs/heads", Path(shop.project.state.data), *also]

    def state():
        return [path.stat().st_mtime_ns for path in watched if path.exists()]

    wanted, seen, last = rng.randint(1, steps), 0, state()
    child = subprocess.Popen(
        [*DOTMEM, *map(str, arguments)], cwd=shop.root, start_new_session=True, stdout=subprocess.DEVNULL
    )
    while seen < wanted and child.poll() is None:
        seen += last != (last := state())
        time.sleep(0.0005)
    time.sleep(rng.random() * 0.01)
    with contextlib.suppress(ProcessLookupError):
        (os.killpg if rng.random() < 0.5 else os.kill)(child.pid, signal.SIGKILL)
    assert child.wait() in (0, -signal.SIGKILL)


def assert_sound(shop):
    shop.dotmem("flush")
    shop.store_git("fsck", "--strict")
    assert shop.store_git("status", "--porcelain") == ""
    assert not list(shop.store.glob(".git/**/*.lock"))
    assert "Dotmem: edit" not in shop.store_git("log")  # nothing of ours was taken for a person's edit
    assert not [note for note in shop.notes() if note.get("pinned") or note.get("by_person")]
    state = shop.json("status")
    assert (state["pending_events"], state["problems"]) == (0, {})


def ids(shop):
    return sorted(note["id"] for note in shop.notes() if note["type"] != "summary")


@pytest.fixture(params=SEEDS)
def rng(request):
    return random.Random(f"{request.node.originalname} {request.param}")


def test_capture(shop, rng):
    acknowledged, usual = set(), 0.0
    for number in range(12):
        edit = {"file_path": str(shop.root / f"f{number}.py"), "old_string": "a", "new_string": "b\n" * 50_000}
        payload = {
            "hook_event_name": "PostToolUse",
            "tool_name": "Edit",
            "tool_input": edit,
            "session_id": f"s{number}",
        }
        shop.write("payload.json", json.dumps(payload))
        with (shop.root / "payload.json").open() as stdin:
            began, hook = time.monotonic(), subprocess.Popen([*HOOK, "claude-code"], cwd=shop.root, stdin=stdin)
        if usual:
            time.sleep(usual * rng.uniform(0.5, 1.2))
            hook.kill()
        acknowledged |= {f"s{number}"} if hook.wait() == 0 else set()
        usual = usual or time.monotonic() - began
    assert_sound(shop)
    written = [note["session"] for note in shop.notes("session")]
    assert acknowledged <= set(written) and len(written) == len(set(written))
    assert shop.json("status")["last_failure"] is None


def test_write_up(shop, rng):
    for number in range(3):
        edit = Event(kinds.TOOL, action=kinds.EDIT, paths=[f"f{number}.py"], text="+x")
        for event in (edit, Event(kinds.ANSWER, text=f"Cause: the limit of the thing was {number} items.")):
            Spool(shop.project.state.spool).append(event.replace(session=f"s{number}", agent="claude-code"))
    kill_during(shop, rng, "flush", steps=40)
    assert_sound(shop)
    assert sorted((note["session"], note["type"]) for note in shop.notes()) == [
        (f"s{at}", kind) for at in range(3) for kind in ("bugfix", "session")
    ]
    assert len(shop.commits()) == 4


@pytest.mark.parametrize("way", ["transcript", "hooks", "import"])
def test_conversations(shop, rng, way):
    state, expected = shop.project.state, []
    for number in range(3):
        talk = Talk(shop, f"s{number}", live=False)
        for request, answer in ((f"Raise limit {number}", f"Raised {number}."), (f"Why {number}?", f"As {number}.")):
            talk.prompt(request).answer(answer)
            expected += [request, answer]
            origin = {"session": talk.name, "agent": "claude-code", "transcript": str(talk.path) * (way != "hooks")}
            for kind, text in ((kinds.PROMPT, request), (kinds.ANSWER, answer)) if way != "import" else ():
                Spool(state.spool).append(Event(kind, text=text, **origin))
    command = ("import", talk.path.parent) if way == "import" else ("flush",)
    store = Path(state.conversations)
    folders = [store, store / ".git", store / ".git/refs/heads", Path(state.cursors)]
    kill_during(shop, rng, *command, steps=45, also=folders)
    shop.dotmem(*command)
    assert_sound(shop)
    assert sorted(text for _, text in said(shop)) == sorted(expected)
    run("git", "fsck", "--strict", cwd=store)
    assert run("git", "status", "--porcelain", cwd=store).stdout == ""
    assert "Dotmem: edit" not in run("git", "log", cwd=store).stdout


def test_aging(shop, rng):
    expected = sorted(note.id for note in shop.add(*notes("a")))
    kill_during(shop, rng, "age", steps=28)
    shop.dotmem("age")
    assert_sound(shop)
    assert ids(shop) == expected and len(shop.notes("summary")) == 1 and len(shop.commits()) == 4


def test_sync(shop, rng, tmp_path):
    run("git", "init", "-q", "--bare", remote := tmp_path / "remote.git")
    shop.dotmem("sync", remote)
    other = Shop(tmp_path / "other").init(remote)
    expected = sorted(note.id for note in [*shop.add(*notes("a")), *other.add(*notes("b"))])
    other.store_git("push", "-q")
    kill_during(shop, rng, "sync", steps=26)
    for lock in remote.rglob("*.lock"):  # a real remote runs on another machine, and is not killed with us
        lock.unlink(missing_ok=True)
    shop.dotmem("sync")
    assert_sound(shop)
    assert ids(shop) == expected and run("git", "rev-parse", "main", cwd=remote).stdout.strip() == shop.store_git(
        "rev-parse", "HEAD"
    )


def test_purge(shop, rng, home):
    expected = sorted(note.id for note in shop.add(*notes("a")) if note.id != "a3")
    kill_during(shop, rng, "forget", "a3", "--purge", "--yes", steps=24)
    shop.dotmem("flush")
    if "a3" in ids(shop):  # killed before it had begun
        shop.dotmem("forget", "a3", "--purge", "--yes")
    assert_sound(shop)
    assert ids(shop) == expected and "a3x" not in everything_under(shop.store, home)


def test_import(shop, rng, tmp_path):
    file = tmp_path / "notes.jsonl"
    file.write_text("".join(json.dumps(note) + "\n" for note in notes("a", 200)))
    kill_during(shop, rng, "import", file, steps=14)
    shop.dotmem("import", file)
    assert_sound(shop)
    assert ids(shop) == sorted(note["id"] for note in notes("a", 200)) and len(shop.commits()) == 2
