"""The whole loop, with the real Claude Code and a scripted model."""

import json
import os
import sys
from pathlib import Path

import pytest

from dotmem import folders
from support.clients import claude_env, client
from support.mock_model import say, tool
from support.transcript import files, imported_files, said
from support.world import everything_under, run, worker_processes

pytestmark = pytest.mark.client
PROMPT = "The discount test is failing, please fix it and commit"


@pytest.fixture
def claude(bare_shop, model, monkeypatch):
    program = client("claude")
    monkeypatch.setenv(
        "PATH", os.pathsep.join([str(program.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    )
    bare_shop.dotmem("init", "--agent", "claude-code")

    def session(prompt, *options):
        first = len(model.requests)
        run(program, "-p", prompt, *options, cwd=bare_shop.root, env=claude_env(model))
        bare_shop.settle()
        return json.dumps([request["body"] for request in model.requests[first:]], ensure_ascii=False)

    return session


def fix_the_bug(claude, shop, model):
    cart = str(shop.root / "shop/cart.py")
    model.script(
        PROMPT,
        tool("Bash", command="pytest -q"),
        tool("Read", file_path=cart),
        tool(
            "Edit",
            file_path=cart,
            old_string="sum(prices) - discount",
            new_string="sum(prices) * (100 - discount) // 100",
        ),
        tool("Bash", command="pytest -q"),
        tool("Bash", command="git commit -am 'Apply discount as a percentage'"),
        say("Fixed: `total()` subtracted the discount as cents instead of a percentage. Tests pass; committed."),
    )
    claude(PROMPT, "--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Edit")


def test_a_session_and_its_fork_leave_the_conversations_that_an_import_gives(claude, bare_shop, model, home):
    task = {"description": "Look", "prompt": "List every caller", "run_in_background": False}
    model.script("List every caller", tool("Bash", command="touch seen.txt"), say("Only the test calls it."))
    model.script("Who calls total?", say("I will ask.") + tool("Agent", **task), say("Just one test."))
    model.script("And the tax?", say("There is none."))
    claude("Who calls total?", "--allowedTools", "Bash,Agent")
    claude("And the tax?", "--continue", "--fork-session")
    assert sorted(said(bare_shop)) == [
        ("agent", "I will ask."),
        ("agent", "Just one test."),
        ("agent", "There is none."),
        ("agent (actions)", "- Succeeded: `touch seen.txt`\n  Changed `seen.txt`"),
        ("other (script)", "And the tax?"),
        ("other (script)", "Who calls total?"),
        ("other (subagent)", "Only the test calls it."),
    ]
    assert imported_files(bare_shop, home / ".claude/projects") == files(bare_shop)


def test_search_is_loaded_at_once_and_a_note_gets_the_session_that_follows_a_clear(claude, bare_shop, model):
    save = "mcp__dotmem__save_observation"
    model.script(
        "Note it", tool("ToolSearch", query=f"select:{save}"), tool(save, text="Exports are nightly."), say("Ok.")
    )
    prompts = [
        {"type": "user", "message": {"role": "user", "content": text}} for text in ("Hello", "/clear", "Note it")
    ]
    options = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--allowedTools", save)
    env = claude_env(model) | {"ENABLE_TOOL_SEARCH": "true"}  # as it is with Anthropic's own address
    lines = "".join(f"{json.dumps(prompt)}\n" for prompt in prompts)

    output = run(client("claude"), "-p", *options, cwd=bare_shop.root, env=env, stdin=lines).stdout
    bare_shop.settle()

    tools = next(request["body"]["tools"] for request in model.requests if request["body"].get("tools"))
    loaded = [each["name"] for each in tools if "dotmem" in each["name"] and not each.get("defer_loading")]
    assert loaded == ["mcp__dotmem__search"]
    sessions = [json.loads(line).get("session_id") for line in output.splitlines()]
    [saved] = bare_shop.notes("discovery")
    assert saved["session"] == sessions[-1] != sessions[0]


def test_one_session_fixes_a_bug_and_the_next_knows_it(claude, bare_shop, model):
    fix_the_bug(claude, bare_shop, model)
    assert bare_shop.commits()[0] == "Bugfix: `total()` subtracted the discount as cents instead of a percentage"
    [note] = bare_shop.notes("bugfix")
    assert "1490" in note["body"] and bare_shop.git("rev-parse", "HEAD").startswith(note["commit"])
    assert "subtracted the discount as cents" in claude("Hello")
    assert worker_processes(bare_shop.root) == []


def test_by_default_claude_itself_writes_the_notes(claude, bare_shop, model, monkeypatch):
    monkeypatch.delenv("DOTMEM_OBSERVER")
    observation = {
        "type": "bugfix",
        "title": "A discount is a percentage of the sum",
        "facts": [],
        "narrative": "",
        "concepts": [],
        "files": [],
    }
    account = {"request": ["Fix the test"], "investigated": [], "learned": [], "completed": ["Fixed"], "next_steps": []}
    model.answer("", {"observations": [observation], "session": account})
    fix_the_bug(claude, bare_shop, model)
    assert len(model.questions) == 1
    assert len(bare_shop.notes("session")) == 1
    assert "A discount is a percentage of the sum" in claude("Hello")


def test_recall_over_mcp_needs_no_permission_and_is_not_recorded(claude, bare_shop, model):
    [note] = bare_shop.add(
        {"type": "bugfix", "title": "Pool connections leak", "body": "Close them in a marmot block."}
    )
    model.script(
        "Look it up",
        tool("mcp__dotmem__search", query="pool leak"),
        tool("mcp__dotmem__timeline", anchor=note.id),
        tool("mcp__dotmem__get_observations", ids=[note.id]),
        say("Done."),
    )
    sent = claude("Look it up")
    assert "marmot block" in sent and '"is_error": true' not in sent
    assert len(bare_shop.notes()) == 1


def test_remember_saves_through_mcp(claude, bare_shop, model):
    model.script(
        "save_observation", tool("mcp__dotmem__save_observation", text="LESSON: prices are cents"), say("Saved.")
    )
    assert "Save the text below" in claude("/remember prices are cents", "--allowedTools", "mcp__dotmem")
    assert [(note["type"], note["title"]) for note in bare_shop.notes()] == [("lesson", "prices are cents")]


def test_reminders_reach_the_model(claude, bare_shop, model, monkeypatch):
    monkeypatch.setenv("DOTMEM_CONTEXT_TOKENS", "0")
    bare_shop.add(
        {"type": "lesson", "title": "Round down, as the marmot does", "files": ["shop/cart.py"]},
        {
            "type": "bugfix",
            "title": "The walrus fix",
            "body": "FAILED tests/test_cart.py::test_discount - assert 1490 == 1350",
        },
    )
    model.script(
        "Go",
        tool("Bash", command="pytest -q"),
        tool("Read", file_path=str(bare_shop.root / "shop/cart.py")),
        say("Done."),
    )
    sent = claude("Go", "--allowedTools", "Bash,Read")
    assert "marmot" in sent and "The walrus fix" in sent


def test_a_session_stays_off_the_record_until_the_user_ends_it(claude, bare_shop, model, home):
    call = tool("mcp__dotmem__off_the_record", quote="vergiss das bitte")
    model.script("wird entlassen", say("Der walrus also."))
    model.script("Ups", call, say("Der walrus ist vergessen."))
    model.script("Which port?", say("Port 7731."))
    claude("dotmem:off Der walrus wird entlassen")
    told = claude("Ups, vergiss das bitte", "--continue", "--allowedTools", "mcp__dotmem__off_the_record")
    assert "the rest of the session are off the record" in told
    claude("dotmem:on Which port?", "--continue")
    bare_shop.dotmem("import", home / ".claude/projects")
    assert [text for _, text in said(bare_shop)] == ["dotmem:on Which port?", "Port 7731."]
    assert "walrus" not in everything_under(folders.data_dir(), folders.cache_dir(), bare_shop.store)
