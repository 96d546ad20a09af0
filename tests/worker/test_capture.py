import json
import os
import runpy
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotmem import quickjson
from dotmem.agents.registry import AGENTS, events_of
from dotmem.capture.shell import uses_memory
from dotmem.events import spool
from dotmem.events.event import ABORT, CHECKPOINT, RUN, TOOL, Event
from dotmem.events.own import is_own
from dotmem.events.payload import flatten
from dotmem.events.spool import Spool
from dotmem.store import locks
from support.world import HOOK, RECORDINGS, everything_under, run

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
LOOK = "prompt Look around the project"
DONE = ["answer Done.", "end"]
# The start of each event that a recording must leave in the spool, as `described` puts it.
CAPTURED = {
    "api-error": [LOOK, "end"],
    "auto-compact": [
        "prompt Read it all",
        "run ls",
        "run ls shop",
        "run cat shop/cart.py",
        "compact",
        "answer OK.",
        "end",
    ],
    "background-subagent": [
        LOOK,
        "answer Waiting for the subagent.",
        "subagent run sleep 1; ls tests",
        "subagent report There is one test.",
        "answer One test.",
        "end",
    ],
    "cd": [LOOK, "run cd tests && ls", "run pwd", "run cd /usr && pwd", "run pwd", *DONE],
    "cd-into-nested-repo": [LOOK, *DONE],
    "clear": ["end", "end"],
    "coding": [
        "prompt The discount test is failing, please fix it and commit",
        "failed run pytest -q",
        "search",
        "search",
        "read shop/cart.py",
        "other",
        "subagent run git grep -n 'total('",
        "subagent report The only caller is tests/test_cart.py.",
        "edit shop/cart.py",
        "edit CHANGELOG.md",
        "read logo.png",
        "run pytest -q",
        "run git add -A && git commit",
        "answer Fixed: `total()` subtracted",
        "end",
    ],
    "compact": ["compact", "end"],
    "edge-cases": [
        LOOK,
        "failed read missing.py",
        "read shop/cart.py",
        "read shop/cart.py",
        "run grep nothing",
        "failed run pytest -q 2>&1 | tail -3",
        "run echo out",
        "run seq 1 20000",
        "failed run seq 1 20000; exit 1",
        "run sed -i",
        "other sleep 0.2",  # It went to the background, so it has neither passed nor failed.
        "run sleep 1",
        *DONE,
    ],
    "enter-worktree": [LOOK, "run pwd", *DONE],
    "fork": ["prompt Anything left?", "answer OK.", "end"],
    "git-worktree": [LOOK, "run git rev-parse", *DONE],
    "interactive": [
        "prompt Show the cart",
        "run cat shop/cart.py",
        "answer It sums the prices.",
        "prompt Run the slow build",
        "abort",
        "compact",
        "prompt Try again",
        "abort",
        "end",
        "end",
    ],
    "interactive-terminal-closed": ["prompt Hello", "answer OK.", "end"],
    "permission-denied": [LOOK, "answer Not allowed.", "end"],
    "piped-failure": ["prompt Run the tests", "failed run pytest -q 2>&1 | tail -3", "answer One test fails.", "end"],
    "plugin-command": ["prompt /memo:remember", "other", "run memo-cli", "answer Saved.", "end"],
    "resume": ["prompt Why integer division?", "answer Prices are integer cents", "end"],
    "subdirectory": [LOOK, "run pwd", *DONE],
    "worktree-flag": [LOOK, "run git rev-parse", *DONE],
}
# The branch and the folder of the worktree in which a recording ends.
WORKTREES = {
    "enter-worktree": ("mid", "shop/.claude/worktrees/mid"),
    "git-worktree": ("feature", "shop-feature"),
    "worktree-flag": ("feat", "shop/.claude/worktrees/feat"),
}
# The titles of a recording's observations, and a line of its session's note. The others are too slight for a note.
WRITTEN = {
    "coding": (["`total()` subtracted the discount as cents instead of a percentage"], "Apply discount"),
    "edge-cases": ([], "## Completed\n- Edited shop/cart.py"),
}


def described(event):
    words = ["subagent"] if event.subagent else []
    if event.failed:
        words.append("failed")
    words.append(event.action or event.kind)
    words += [os.path.relpath(path, event.folder) for path in event.paths] or [event.text]
    return " ".join(words).strip()


def spooled(shop):
    """Return the waiting events that agents sent, in the order in which they came."""
    events = [spool.load(path) for paths in Spool(shop.project.state.spool).sessions().values() for path in paths]
    return sorted((event for event in events if event.kind != CHECKPOINT), key=lambda event: event.time)


@pytest.mark.parametrize("name", sorted(path.stem for path in (RECORDINGS / "claude-code").iterdir()))
def test_every_recording_is_captured_and_written_up(shop, name):
    branch, folder = WORKTREES.get(name, ("main", "shop"))
    if name in WORKTREES:
        shop.git("worktree", "add", "-q", "-b", branch, shop.root.parent / folder)
    with locks.acquire(
        shop.project.state.data, "next-worker", 60
    ):  # The workers that the hooks start then leave at once.
        shop.replay(name)
        events = spooled(shop)

    found = [described(event) for event in events]
    assert len(found) == len(CAPTURED[name]), found
    assert [line[: len(start)] for line, start in zip(found, CAPTURED[name], strict=True)] == CAPTURED[name]
    assert not any(event.text for event in events if event.kind == ABORT)  # An API error is not the agent's answer.
    recording = (RECORDINGS / "claude-code" / f"{name}.jsonl").read_text().splitlines()
    assert {event.session for event in events} == {json.loads(line)["session_id"] for line in recording}
    assert (events[-1].branch, events[-1].folder) == (branch, str(shop.root.parent / folder))

    shop.dotmem("work")
    shop.settle()
    titles, summary_line = WRITTEN.get(name, ([], None))
    assert [note["title"] for note in shop.notes() if note["type"] != "session"] == titles
    if summary_line:
        [summary] = shop.notes("session")
        assert summary_line in summary["body"]
        assert len(shop.commits()) == 2
    else:
        assert (shop.notes(), len(shop.commits())) == ([], 1)
    state = shop.json("status")
    assert (state["pending_events"], state["last_failure"]) == (0, None)


def test_a_commit_tells_what_was_learned(shop):
    shop.session().fix_the_discount()
    message = shop.store_git("log", "-1", "--format=%B")
    assert message.startswith("Bugfix: `total()` subtracted the discount as cents instead of a percentage\n")
    assert "assert 1490 == 1350" in message
    trailers = shop.store_git("log", "-1", "--format=%(trailers:key=Session,key=Code-Commit)")
    assert trailers == f"Session: s1\nCode-Commit: {shop.git('rev-parse', '--short=12', 'HEAD')}"
    [note] = shop.notes("bugfix")
    assert (note["files"], note["branch"], note["agent"], note["author"]) == (
        ["shop/cart.py"],
        "main",
        "claude-code",
        "Dev",
    )
    assert note["id"] in (shop.store / "MEMORY.md").read_text()
    assert str(shop.root) not in shop.store_git("log", "-p")


def test_a_session_killed_mid_turn_is_written_up_at_the_next_start(shop):
    killed = shop.session("killed")
    killed.prompt("Move the cart to decimal arithmetic")
    killed.edit("shop/cart.py", "sum(prices)", "Decimal(sum(prices))")
    assert shop.notes() == []
    shop.session("next").start()
    shop.settle()
    [note] = shop.notes()
    assert "Edited shop/cart.py" in note["body"] and "decimal" not in json.dumps(note)


def test_a_failure_meets_its_fix_in_a_later_turn(shop):
    session = shop.session()
    session.prompt("Run the tests")
    session.fail("pytest -q", "FAILED tests/test_cart.py::test_discount - assert 1490 == 1350")
    session.stop("One fails.")
    assert len(shop.commits()) == 1
    session.prompt("Fix it")
    session.edit("shop/cart.py", "- discount", "* rate")
    session.run("pytest -q", "1 passed")
    session.stop("The total was wrong because the discount was subtracted.")
    assert "assert 1490 == 1350" in shop.notes("bugfix")[0]["body"]


def test_a_known_fact_is_not_written_again(shop):
    shop.session("first").fix_the_discount()
    shop.session("second").fix_the_discount()
    assert (len(shop.notes("bugfix")), len(shop.notes("session"))) == (1, 2)


def test_memory_is_not_fed_back_into_memory(shop):
    shop.dotmem("remember", "LESSON: the marmot rule")
    session = shop.session()
    injected = session.start()
    session.tool("mcp__dotmem__search", {"query": "x"}, [{"type": "text", "text": "the marmot rule"}])
    session.run("dotmem search rule", "the marmot rule")
    shop.hook(
        {"hook_event_name": "UserPromptSubmit", "prompt": "our own model call", "cwd": str(shop.root)},
        env={"DOTMEM_INTERNAL": "1"},
    )
    assert Spool(shop.project.state.spool).count() == 0
    session.read(".memory/MEMORY.md", "the marmot rule")  # Only which file it was waits, for the record of use.
    assert "marmot" not in everything_under(shop.project.state.spool)
    session.fail("cd shop && dotmem show nothing", "error: no note is like the marmot rule")  # The worker drops this.
    session.prompt(f"{injected}\nRename total to cart_total")
    session.edit("shop/cart.py", "total", "cart_total")
    session.stop("Renamed `total()` to `cart_total()` everywhere.")
    assert [note["type"] for note in shop.notes() if "marmot" in json.dumps(note)] == ["lesson"]
    assert "marmot" not in everything_under(shop.project.state.conversations)


@pytest.mark.parametrize(
    ("command", "in_hook", "in_worker"),
    [
        ("dotmem search pool", True, True),
        ("cd api\ndotmem -C .. show abc | head", False, True),
        ("echo $(.venv/bin/python -m dotmem context)", False, True),
        ('cat "my shop/.memory/MEMORY.md"', False, True),
        ("wc -l <.memory/MEMORY.md", False, True),
        ("dotmem sync", False, False),
        ("git commit -m 'Run dotmem search in CI, and ignore .memory'", False, False),
        ("pytest tests/dotmem  # then dotmem check", False, False),
    ],
)
def test_a_command_that_uses_memory_is_told_from_one_that_mentions_it(command, in_hook, in_worker):
    event = Event(TOOL, action=RUN, text=command)
    assert (is_own(event), uses_memory(event)) == (in_hook, in_worker)


def test_a_batch_of_nothing_but_memory_commands_is_no_failure(shop):
    shop.session().run("cd shop && dotmem search pool", "nothing")
    shop.dotmem("flush")
    state = shop.json("status")
    assert (state["pending_events"], state["last_failure"], shop.notes()) == (0, None, [])


def test_off_recalls_without_capturing(shop, monkeypatch):
    shop.dotmem("remember", "LESSON: keep prices in cents")
    monkeypatch.setenv("DOTMEM_OBSERVER", "off")
    assert "cents" in shop.session().start()
    shop.session().fix_the_discount()
    assert len(shop.notes()) == 1 and Spool(shop.project.state.spool).count() == 0


@pytest.mark.processes
def test_secrets_and_private_text_never_reach_the_disk(shop, home, api, monkeypatch):
    monkeypatch.setenv("DOTMEM_SECRET_PATTERNS", r"ACME-\d+")
    session = shop.session()
    session.prompt(f"Fix the login with {TOKEN} for ACME-4711 <PRIVATE>my salary is tangerine")
    session.read(".env", "MODE=walrus-mode")
    session.fail("deploy --password hunter2xyz", "error: cannot reach postgres://app:s3cr3tpw@db/shop")
    session.edit("shop/cart.py", "a = 1", f"token = '{TOKEN}'")
    session.run("deploy --password hunter2xyz", "ok")
    Spool(shop.project.state.spool).await_redaction("s1")
    waiting = everything_under(home)
    assert "cannot reach" in waiting and not [
        each for each in (TOKEN, "tangerine", "walrus", "s3cr3t") if each in waiting
    ]
    session.stop("The login failed because the token had expired; hunter2xyz still works.")
    assert "hunter2xyz" not in everything_under(shop.project.state.data)  # while it waits for the model
    session.end()
    shop.dotmem("remember", f"The token is {TOKEN} <private>tangerine</private>")
    kept = everything_under(home, shop.store) + json.dumps(api.requests)
    assert len(api.questions) == 1 and "token had expired" in kept
    for secret in (TOKEN, "ACME-4711", "tangerine", "walrus-mode", "hunter2xyz", "s3cr3tpw"):
        assert secret not in kept


@pytest.mark.parametrize("payload", ["", "not json", "[]", '{"hook_event_name": 3}', "[" * 100_000, "\ufeff{}"])
def test_a_hook_exits_0_in_silence_whatever_it_is_given(shop, payload):
    for arguments in (["claude-code"], ["no-such-agent"], []):
        done = run(*HOOK, *arguments, stdin=payload, cwd=shop.root)
        assert done.stdout == done.stderr == ""


def test_mistyped_settings_lose_no_event_and_are_reported(shop, home):
    config = home / ".config/dotmem/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text("obsrever = 'rules'\n")
    session = shop.session()
    session.fix_the_discount()
    session.start()
    assert "Did you mean `observer`?" in session.notice
    shop.dotmem("config", "--unset", "obsrever")
    shop.dotmem("flush")
    assert len(shop.notes("bugfix")) == 1


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=8,
)


@given(json_values)
def test_quickjson_agrees_with_json(value):
    assert quickjson.loads(json.dumps(value)) == json.loads(quickjson.dumps(value)) == json.loads(json.dumps(value))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "_json", None)
        fallback = runpy.run_path(quickjson.__file__)
    assert fallback["dumps"](value) == quickjson.dumps(value)
    assert fallback["loads"](json.dumps(value)) == json.loads(json.dumps(value))


def _places(value):
    for key, item in value.items() if isinstance(value, dict) else ():
        yield value, key
        yield from _places(item)


@pytest.mark.parametrize("agent", AGENTS)
@given(data=st.data())
def test_a_reader_survives_any_value_in_any_field(agent, data):
    payload = json.loads(data.draw(st.sampled_from((RECORDINGS / agent / "coding.jsonl").read_text().splitlines())))
    holder, key = data.draw(st.sampled_from(list(_places(payload))))
    holder[key] = data.draw(json_values)
    if event := events_of(agent).read(payload):
        assert all(isinstance(path, str) for path in event.paths)
        assert {name: type(value) for name, value in vars(event).items()} == {
            name: type(value) for name, value in vars(Event("")).items()
        }


def test_an_argument_named_data_is_text_unless_it_is_encoded():
    assert flatten({"data": "Refunds take 3 days", "text": "Policy"}) == "data: Refunds take 3 days\ntext: Policy"
    assert flatten({"data": {"status": "paid"}}) == "data: status: paid"
    assert flatten({"type": "image", "data": "iVBORw0K"}) == "type: image"
    assert flatten({"name": "a.zip", "data": "UEsDBBQA" * 20}) == "name: a.zip"
    assert flatten({"blob": "data:image/png;base64,iVBORw0K"}) == ""


def test_source_code_that_was_read_is_not_spooled_but_its_secrets_are_learned(shop, api):
    session = shop.session()
    session.prompt("Why does the nightly job fail?")
    session.read("shop/job.py", 'def marmot():\n    connect(password="hunter2xyz")\n')
    assert "marmot" not in everything_under(Path(shop.project.state.data, "spool"))
    session.edit("shop/cart.py", "a", "b")
    session.stop("The job fails because it still sends hunter2xyz.")
    session.end()
    assert "still sends [redacted]" in json.dumps(api.requests)
