"""Codex, Gemini CLI, OpenCode and Copilot CLI themselves, set up by `init`, with only the model scripted."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from dotmem import folders
from support.clients import claude_env, client
from support.mock_model import say
from support.transcript import files, imported_files, said
from support.world import run

pytestmark = pytest.mark.client

OLD, NEW = "    return sum(prices) - discount", "    return sum(prices) * (100 - discount) // 100"
FINDING = "subtracted the discount as cents instead of a percentage"


@pytest.fixture(autouse=True)
def moved_folders(home, monkeypatch):
    """None is in its usual place, so a client that drops a variable loses the memory."""
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "CODEX_HOME"):
        monkeypatch.setenv(name, str(home / f"my {name.lower()}"))


def test_what_it_learns_claude_code_is_told_and_none_of_its_raw_events_are_sent(agent, bare_shop, model, monkeypatch):
    monkeypatch.setenv(f"DOTMEM_{agent.name.upper()}_COMMAND", "absent")  # so that it has no observer of its own
    shop, claude = bare_shop, client("claude")
    for name, value in {**claude_env(model), "DOTMEM_OBSERVER": "auto", "DOTMEM_CLAUDE_COMMAND": claude}.items():
        monkeypatch.setenv(name, str(value))
    shop.dotmem("init", "--agent", agent.name, "--agent", "claude-code")
    assert shop.json("status")["observer"] == "claude (auto)"

    agent.work(
        "The discount test is failing, please fix it",
        agent.shell("echo raw-$((6 * 7))-marker"),
        agent.shell("pytest -q > /dev/null"),  # only its exit code tells that it failed
        agent.edit("shop/cart.py", OLD, NEW),
        agent.shell("pytest -q > /dev/null"),
        agent.shell("git commit -am 'Apply discount as a percentage'"),
        say(f"Fixed: `total()` {FINDING}."),
    )

    [fix] = shop.notes("bugfix")
    assert (fix["agent"], fix["files"]) == (agent.name, ["shop/cart.py"])
    assert FINDING in fix["title"]
    assert "`pytest -q > /dev/null` failed" in fix["body"]
    assert "It passed after editing shop/cart.py" in fix["body"]
    assert model.questions == []
    assert shop.json("status")["last_failure"] is None
    assert "raw-42-marker" in json.dumps(model.requests)

    run(claude, "-p", "Hello", cwd=shop.root)
    shop.settle()
    to_claude = json.dumps([request for request in model.requests if request["path"].endswith("/messages")])
    assert fix["id"] in to_claude
    assert "raw-42-marker" not in to_claude


def test_it_is_told_what_claude_code_learned_at_the_start_and_just_in_time(agent, bare_shop):
    shop = bare_shop
    shop.dotmem("init", "--agent", agent.name)
    shop.session().fix_the_discount()
    [fix] = shop.notes("bugfix")
    shop.dotmem("remember", "Warehouse exports use the Zebulon ledger format")

    first, *_, last = agent.work(
        "Which ledger format do Zebulon warehouse exports use?", agent.shell("pytest -q"), say("It fails.")
    )

    assert first.count("Where work left off") == 1
    assert fix["id"] in first
    assert "These may bear on the request" in first
    assert "This error has been seen before" not in first
    assert "This error has been seen before" in last
    assert not any("Where work left off" in note["body"] + note["title"] for note in shop.notes())


def test_its_words_between_tool_calls_are_kept_and_an_import_gives_the_same_file(agent, bare_shop, home):
    shop = bare_shop
    shop.dotmem("init", "--agent", agent.name)
    shop.dotmem("remember", "The discount test is failing whenever Zebulon prices are used")

    agent.work(
        "The discount test is failing, please fix it",
        say("I will run the tests first.") + agent.shell("pytest -q > /dev/null"),
        say("It is taken as cents.") + agent.edit("shop/cart.py", OLD, NEW),
        agent.mcp("search", query="Zebulon"),
        say(f"Fixed: `total()` {FINDING}."),
    )

    speaker = "other (script)" if agent.name == "codex" else "person"  # The others do not tell that a script runs them.
    assert said(shop) == [
        (speaker, "The discount test is failing, please fix it"),
        ("agent", "I will run the tests first."),
        ("agent", "It is taken as cents."),
        ("agent (actions)", "- Failed: `pytest -q > /dev/null`\n- Changed `shop/cart.py`"),
        ("agent", f"Fixed: `total()` {FINDING}."),
    ]
    transcripts = {
        "codex": Path(os.environ["CODEX_HOME"], "sessions"),
        "gemini": home / ".gemini/tmp",
        "copilot": home / ".copilot/session-state",
        "opencode": Path(os.environ["XDG_DATA_HOME"], "opencode/opencode.db"),
    }
    assert shop.json("import", transcripts[agent.name])["conversations"] == 0
    if agent.name != "opencode":  # whose hooks are told of no ids
        assert imported_files(shop, transcripts[agent.name]) == files(shop)


def test_init_offers_its_past_sessions_so_that_the_first_one_has_a_briefing(agent, bare_shop):
    shop = bare_shop
    agent.work(
        "The discount test is failing, please fix it",
        say("I will run the tests first.") + agent.shell("pytest -q"),
        agent.edit("shop/cart.py", OLD, NEW),
        agent.shell("pytest -q"),
        say(f"Fixed: `total()` {FINDING}."),
    )

    assert "To import: dotmem import" in shop.dotmem("init", "--agent", "none", stdin="n\n").stdout
    assert shop.notes() == []
    assert "Kept what was said in 1 conversation" in shop.dotmem("init", "--agent", agent.name, stdin="y\n").stdout
    assert "Found" not in shop.dotmem("init", "--agent", "none").stdout

    [fix] = shop.notes("bugfix")
    assert (fix["agent"], fix["files"]) == (agent.name, ["shop/cart.py"])
    assert [text for speaker, text in said(shop) if speaker != "agent (actions)"] == [
        "The discount test is failing, please fix it",
        "I will run the tests first.",
        f"Fixed: `total()` {FINDING}.",
    ]
    [first] = agent.work("Hello", say("Hello."))
    assert fix["id"] in first


def test_it_reads_memory_over_mcp_without_asking(agent, bare_shop):
    shop = bare_shop
    shop.dotmem("init", "--agent", agent.name)
    note = shop.json("remember", "Exports are nightly.\n\nThe vendor's contact is on extension 7731.")

    *_, before, after = agent.work("Look", agent.mcp("get_observations", ids=[note["id"]]), say("Ok."), cautious=True)

    assert "extension 7731" not in before
    assert "extension 7731" in after


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codex_is_told_at_once_when_to_search_and_its_notes_get_its_session(agent, bare_shop):
    shop = bare_shop
    shop.dotmem("init", "--agent", agent.name)
    with Path(os.environ["CODEX_HOME"], "config.toml").open("a") as config:  # as a user who allows it for good
        config.write('[mcp_servers.dotmem.tools.save_observation]\napproval_mode = "approve"\n')

    first, *_ = agent.work("Note it", agent.mcp("save_observation", text="Exports are nightly."), say("Ok."))

    assert folders.template("mcp-instructions.md").splitlines()[0] in first
    [saved], [passage, *_] = shop.notes("discovery"), shop.json("search", "--type", "conversation")
    assert saved["session"] == passage["session"]


def test_it_still_works_when_the_package_is_gone(agent, bare_shop, home):
    shop = bare_shop
    shop.dotmem("init", "--agent", agent.name)
    naming = [file for file in home.rglob("*.*") if file.is_file() and sys.executable.encode() in file.read_bytes()]
    for file in naming:
        file.write_text(file.read_text().replace(str(Path(folders.resource_path("hooks")).parent), str(home / "gone")))
        file.write_text(file.read_text().replace('"dotmem", "mcp"', '"gone", "mcp"'))
    shutil.rmtree(shop.project.state.cache, ignore_errors=True)

    *_, last = agent.work("Please count for me", agent.shell("echo count-$((6 * 7))"), say("Done."))

    assert naming
    assert "count-42" in last
    assert shop.json("status")["pending_events"] == 0
    assert shop.notes() == []


def test_its_rules_are_told_again_after_a_compaction(agent, bare_shop, model, monkeypatch):
    bare_shop.dotmem("init", "--agent", agent.name)
    bare_shop.dotmem("remember", "--type", "rule", "Never deploy on Zebulon days")
    steps = []

    def next_step(body):
        has_tools = any(each.get("functionDeclarations", True) for each in body.get("tools") or [])
        wants_summary = "summary" in json.dumps(body.get("messages", [""])[-1]).lower()
        if wants_summary or not has_tools:
            return say("Let me think. <state_snapshot>All went well.</state_snapshot>")
        return steps.pop(0) if steps else say("Done.")

    monkeypatch.setattr(model, "next_step", next_step)
    steps += [agent.shell("seq 1000 3900"), agent.shell("seq 2000 4900"), agent.shell("true")]
    steps[1][0]["prompt_tokens"] = 23_500
    for arguments in agent.arguments_to_compact("Count the things"):
        steps.append(agent.shell("true"))
        run(agent.program, *arguments, cwd=bare_shop.root, env=agent.env)
    bare_shop.settle()

    requests = [json.dumps(request["body"]) for request in model.requests]
    assert any("All went well." in request and "Zebulon" in request for request in requests)
    assert "Zebulon" in requests[-1]
    assert not any("All went well." in text or "additional context" in text for _, text in said(bare_shop))
