"""When the machine misbehaves, the agent is never blocked, nothing else is held up, and the user is told."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from dotmem.errors import DotmemError
from dotmem.events import spool
from dotmem.events.event import ANSWER, PROMPT, Event
from dotmem.events.lengths import MAX_TEXT
from dotmem.events.spool import Spool
from dotmem.project import health
from dotmem.store import locks
from dotmem.worker.main import flush
from support.world import DOTMEM, HOOK, run, worker_processes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")
PROMPT_PAYLOAD = {"hook_event_name": "UserPromptSubmit", "prompt": "Fix the cart", "session_id": "s1"}
# Root may write anywhere, unless it gives up that capability.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []


def limited(limit):
    # Under a limit on file size, Python would leave cut-off byte code in the source tree and break every later run.
    return ["env", "PYTHONDONTWRITEBYTECODE=1", "sh", "-c", f'ulimit {limit}; exec "$@"', "sh"]


def wait_in_spool(shop):
    """A fixed bug, captured without starting the worker."""
    session = shop.session()
    session.fail("pytest -q", "FAILED tests/test_cart.py::test_discount - assert 1490 == 1350")
    session.edit("shop/cart.py", "a", "b")
    session.run("pytest -q", "1 passed")
    answer = Event(ANSWER, text="Cause: the discount was subtracted as cents.", session="s1", time=time.time())
    Spool(shop.project.state.spool).append(answer)
    return session


@contextmanager
def read_only(folder):
    run("chmod", "-R", "a-w", folder)
    try:
        yield
    finally:
        run("chmod", "-R", "u+w", folder)


def test_a_full_disk(shop):
    wait_in_spool(shop)
    reply = run(*limited("-f 0"), *HOOK, "claude-code", stdin=json.dumps(PROMPT_PAYLOAD), cwd=shop.root)
    assert "too large" in json.loads(reply.stdout)["systemMessage"]
    for blocks in (0, 1, 2, 8, 64):  # so that it strikes at different writes
        done = run(*limited(f"-f {blocks}"), *DOTMEM, "flush", cwd=shop.root, code=None)
        assert "Traceback" not in done.stderr and "unexpected" not in done.stderr
    shop.dotmem("flush")
    assert len(shop.notes("bugfix")) == 1 and shop.store_git("status", "--porcelain") == ""


def test_a_read_only_store_is_still_recalled_and_loses_nothing(shop):
    shop.dotmem("remember", "LESSON: keep prices in cents")
    session = wait_in_spool(shop)
    with read_only(shop.store):
        run(*AS_A_USER, *DOTMEM, "work", cwd=shop.root)
        assert "cents" in run(*AS_A_USER, *DOTMEM, "search", "cents", cwd=shop.root).stdout
    session.start()
    assert "Permission denied" in session.notice
    shop.settle()
    assert len(shop.notes("bugfix")) == 1


def test_read_only_user_folders_block_no_prompt(shop, home):
    with read_only(home):
        for payload in (PROMPT_PAYLOAD, {"hook_event_name": "SessionStart"}):
            reply = run(*AS_A_USER, *HOOK, "claude-code", stdin=json.dumps(payload), cwd=shop.root)
            assert json.loads(reply.stdout or "{}").keys() <= {"systemMessage"}
            assert reply.stdout or payload is not PROMPT_PAYLOAD


def test_no_git_on_path(shop, monkeypatch, tmp_path):
    shop.dotmem("remember", "LESSON: keep prices in cents")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        session = shop.session()
        session.fix_the_discount()
        assert "cents" in session.start() and "git is not on PATH" in session.notice
        assert "git is not on PATH" in shop.dotmem("flush", code=1).stderr
        shop.settle()
    shop.dotmem("flush")
    assert len(shop.notes("bugfix")) == 1


@pytest.mark.parametrize(
    "content",
    [
        "",
        "\0" * 99,
        '{"kind": "tool", "text": 3}',
        '{"kind": "tool", "paths": ["a\\u0000b"]}',
        '{"kind": "answer", "agent": "x", "time": 1e300}',
        '{"kind": "odd"}',
    ],
)
def test_one_bad_event_holds_up_no_other(shop, content):
    wait_in_spool(shop)
    Path(Spool(shop.project.state.spool).folder, "s1", "000000009-bad.tool").write_text(content)
    shop.dotmem("flush")
    assert len(shop.notes("bugfix")) == 1 and shop.json("status")["pending_events"] == 0


@pytest.mark.parametrize("step", ["background", "to_notes"])
def test_a_batch_that_meets_a_bug_holds_up_no_later_one(shop, monkeypatch, step):
    wait_in_spool(shop)
    with monkeypatch.context() as broken, shop.workspace() as workspace:
        broken.setattr(f"dotmem.observe.to_notes.{step}", lambda *_, **__: 1 / 0)
        flush(workspace)
    assert "ZeroDivisionError" in health.last_failure(shop.project)["message"]
    shop.session("s2").fix_the_discount()
    assert "s2" in [note["session"] for note in shop.notes("bugfix")]


def test_damaged_state_files_stop_nothing(shop):
    shop.session("first").fix_the_discount()
    for path in Path(shop.project.state.data).rglob("*"):
        is_state = not path.is_relative_to(shop.project.state.conversations)  # That is a store, as `.memory` is.
        if path.is_file() and path.name != "root" and is_state:
            path.chmod(0o600)
            path.write_bytes(b"\xff\0garbage")
    Path(shop.project.state.data, "journal").write_bytes(b"\xff\0garbage")
    assert "discount" in shop.session("second").start()
    shop.settle()
    shop.dotmem("remember", "Still works")
    shop.git("clean", "-ffdx")
    shop.dotmem("init")
    assert len(shop.notes()) == 3


@pytest.mark.parametrize("jump", [-400, 400])
def test_a_clock_that_jumps(shop, jump):
    wait_in_spool(shop)
    for at, path in enumerate(Spool(shop.project.state.spool).waiting("s1")):
        moment = time.time() + 86400 * jump * (-1) ** at
        Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | {"time": moment}))
        os.utime(path, (moment, moment))
    shop.session("later").start()
    shop.settle()
    [note] = shop.notes("bugfix")
    assert note["created"][:10] <= time.strftime("%Y-%m-%d", time.gmtime())  # or it would stay the newest for a year


def test_our_stale_index_lock_is_cleared_and_a_persons_is_not(shop, monkeypatch):
    monkeypatch.setattr(locks, "git_lock", partial(locks.git_lock, git_seconds=0.2))
    lock = shop.store / ".git/index.lock"
    lock.write_bytes(b"dotmem\n")
    shop.dotmem("remember", "First")
    shop.write(".memory/README.md", "Edited")
    editing = subprocess.Popen(
        ["git", "commit", "-qa"], cwd=shop.store, stdin=subprocess.PIPE, env=os.environ | {"GIT_EDITOR": "cat >"}
    )
    while not lock.exists():
        time.sleep(0.01)
    assert "git is at work" in shop.dotmem("remember", "Second", code=5).stderr
    editing.communicate(b"The person's commit")
    assert editing.returncode == 0 and shop.commits()[:2] == ["The person's commit", "Discovery: First"]


@pytest.mark.slow
def test_input_past_a_limit_is_cut_or_refused_under_a_cap_on_memory_and_time(shop):
    capped = [*limited("-t 20; ulimit -d 700000")]
    for size in (5_000_000, 40_000_000):
        run(
            *capped,
            *HOOK,
            "claude-code",
            stdin=json.dumps(PROMPT_PAYLOAD | {"prompt": "word " * (size // 5)}),
            cwd=shop.root,
        )
    assert "32,000,000 bytes" in health.last_failure(shop.project)["message"]
    Spool(shop.project.state.spool).await_redaction("s1")
    [path] = Spool(shop.project.state.spool).waiting("s1")
    assert MAX_TEXT < os.path.getsize(path) < MAX_TEXT + 1000
    assert (
        "1,000,000 bytes"
        in run(*capped, *DOTMEM, "remember", "-", stdin="x" * 50_000_000, cwd=shop.root, code=2).stderr
    )
    shop.write(".memory/lessons/huge.md", "The marmot rule\n" + "word " * 10_000_000)
    laughs = "".join(f"  l{at + 1}: &l{at + 1} [{f'*l{at},' * 9}]\n" for at in range(30))
    shop.write(".memory/lessons/laughs.md", f"---\nx:\n  l0: &l0 a\n{laughs}---\n")
    shop.write(".memory/lessons/spaces.md", f"---\ntags: {' ' * 400_000}a{' ' * 400_000}b\n---\n")
    problems = run(*capped, *DOTMEM, "flush", cwd=shop.root).stderr
    assert "longer than 1,000,000 bytes" in problems and "YAML alias" in problems
    assert "marmot" in run(*capped, *DOTMEM, "search", "marmot " * 15_000, cwd=shop.root).stdout


def test_the_spool_and_the_log_are_bounded(shop, monkeypatch):
    monkeypatch.setattr(spool, "MAX_EVENTS", 3)
    with pytest.raises(DotmemError, match="3 events are waiting"):
        for _ in range(4):
            Spool(shop.project.state.spool).append(Event(PROMPT, session="s1"))
    project = shop.project
    monkeypatch.setattr(health, "MAX_LOG_BYTES", 20_000)
    for _ in range(100):
        health.record(project, "Failing", "word " * 200)
    assert (
        sum(path.stat().st_size for path in Path(project.state.data).glob("dotmem.log*")) < 2.2 * health.MAX_LOG_BYTES
    )


@pytest.mark.slow
def test_eight_sessions_in_worktrees_with_searches_edits_and_syncs(shop, tmp_path):
    run("git", "init", "-q", "--bare", remote := tmp_path / "remote.git")
    shop.dotmem("sync", remote)
    for number in range(8):
        shop.git("worktree", "add", "-q", tmp_path / f"tree{number}")

    def work(number):
        session = shop.session(f"s{number}", cwd=str(tree := tmp_path / f"tree{number}"))
        session.start()
        for turn in range(2):
            session.prompt(f"Change limit {number}{turn}")
            session.edit(tree / f"shop/f{number}.py", "a", "b")
            session.send("Stop", last_assistant_message=f"Items were lost because pages ended at {number}{turn}.")
        session.send("SessionEnd")

    def meddle(number):
        shop.write(f".memory/lessons/hand{number}.md", f"Typed rule {number}")
        assert f"rule {number}" in shop.dotmem("search", "typed rule").stdout
        shop.dotmem("sync")

    with ThreadPoolExecutor(11) as pool:
        for job in [*(pool.submit(work, at) for at in range(8)), *(pool.submit(meddle, at) for at in range(3))]:
            job.result()
    shop.settle()
    changes = shop.notes("bugfix")
    assert sorted((note["branch"], *note["files"]) for note in changes) == [
        (f"tree{at // 2}", f"shop/f{at // 2}.py") for at in range(16)
    ]
    assert (len(shop.notes("session")), len(shop.notes("lesson")), len(shop.notes())) == (8, 3, 27)
    state = shop.json("status")
    assert (state["pending_events"], state["last_failure"], worker_processes(shop.root)) == (0, None, [])
    assert shop.store_git("status", "--porcelain") == ""


def test_a_fix_is_noted_though_its_turn_was_written_up_half_way(shop):
    session = shop.session()
    session.prompt("Items are missing")
    session.edit("shop/cart.py", "a", "b")
    shop.dotmem("flush")
    session.stop("Items were lost because pages ended at 99.")
    assert [note["files"] for note in shop.notes("bugfix")] == [["shop/cart.py"]]
