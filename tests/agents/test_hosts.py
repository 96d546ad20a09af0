"""Cursor and VS Code, from their documented payloads, and the agents that run hooks which are meant for another."""

import json
import os

import pytest

from dotmem import clients
from dotmem.agents import registry
from dotmem.agents.installer import Plan
from dotmem.events import spool
from dotmem.hook.plugin.hook import Plugin
from support.agents import write
from support.transcript import said

OLD, NEW = "sum(prices) - discount", "sum(prices) * (100 - discount) // 100"
PROMPT = "The discount test is failing, please fix it"
FAILURE = "FAILED tests/test_cart.py::test_discount - assert 1490 == 1350"
ANSWER = "Fixed: `total()` subtracted the discount as cents instead of a percentage."


def from_cursor(shop, event, **fields):
    common = {"conversation_id": "c1", "cursor_version": "3.1", "workspace_roots": [str(shop.root)], "cwd": ""}
    return {**common, "hook_event_name": event, "transcript_path": None, **fields}


def from_vs_code(shop, event, **fields):
    return {
        "timestamp": "2026-11-02T10:00:00Z",
        "session_id": "v1",
        "cwd": str(shop.root),
        "hook_event_name": event,
        **fields,
    }


def waiting(shop):
    waiting = spool.Spool(shop.project.state.spool)
    for session in waiting.sessions():
        waiting.await_redaction(session)
    return [spool.load(path) for paths in waiting.sessions().values() for path in paths]


def test_cursors_work_is_captured_and_recalled(shop):
    def send(event, **fields):
        return shop.hook(from_cursor(shop, event, **fields), "cursor").get("additional_context", "")

    shop.replay("coding", "cursor")
    shop.settle()

    [fix] = shop.notes("bugfix")
    assert (fix["agent"], fix["files"]) == ("cursor", ["shop/cart.py"])
    assert [text for speaker, text in said(shop) if "actions" not in speaker] == [PROMPT, ANSWER]
    assert "as cents" in shop.notes("session")[0]["body"] + fix["title"]
    assert fix["id"] in send("sessionStart", conversation_id="c2")
    # A reminder that Cursor would drop is not used up.
    assert send("beforeSubmitPrompt", conversation_id="c3", prompt="Why was the discount subtracted as cents?") == ""
    failure = {"tool_name": "Shell", "tool_input": {"command": "pytest"}, "error_message": FAILURE}
    assert fix["id"] in send("postToolUseFailure", conversation_id="c3", **failure)


def test_vs_codes_local_harness_has_its_own_tools_and_takes_claude_codes_reply(shop):
    shop.dotmem("remember", "--type", "lesson", "Round half to even")
    reply = shop.hook(from_vs_code(shop, "SessionStart", source="new"), "copilot")
    assert "Round half to even" in reply["hookSpecificOutput"]["additionalContext"] == reply["additionalContext"]
    shop.settle()
    edit = {"filePath": "shop/cart.py", "oldString": OLD, "newString": NEW}
    for name, given in (("run_in_terminal", {"command": "pytest"}), ("replace_string_in_file", edit)):
        shop.hook(from_vs_code(shop, "PostToolUse", tool_name=name, tool_input=given, tool_response=FAILURE), "copilot")
    ran, edited = waiting(shop)
    assert (ran.action, ran.failed, edited.action, edited.paths) == ("run", True, "edit", ["shop/cart.py"])


@pytest.mark.parametrize("agent", ["cursor", "copilot"])
def test_claude_codes_hooks_file_another_hosts_event_under_that_host_and_only_once(shop, agent):
    payload = from_vs_code(shop, "UserPromptSubmit", prompt=PROMPT)
    if agent == "cursor":
        payload = from_cursor(shop, "beforeSubmitPrompt", prompt=PROMPT)
    shop.hook(payload, "claude-code")
    assert [event.agent for event in waiting(shop)] == [agent]

    shop.dotmem("init", "--agent", agent)
    for registered_for in ("claude-code", agent):
        shop.hook(payload, registered_for)
    assert [event.agent for event in waiting(shop)] == [agent, agent]


def test_the_plugin_leaves_cursors_events_to_claude_codes_hooks(shop):
    plugin = Plugin(complete=True)
    assert not plugin.is_covered("claude-code", "cursor")
    shop.dotmem("init", "--agent", "claude")
    assert plugin.is_covered("claude-code", "cursor") and not plugin.is_covered("claude-code", "copilot")


def test_an_edit_of_cursors_is_captured_once_with_either_set_of_hooks(shop):
    written = from_cursor(shop, "postToolUse", tool_name="Write", tool_input={"file_path": "shop/cart.py"})
    shop.hook(written, "claude-code")
    shop.dotmem("init", "--agent", "cursor")
    for payload in (written, from_cursor(shop, "afterFileEdit", file_path="shop/tax.py")):
        shop.hook(payload, "cursor")
    assert [(event.action, event.paths) for event in waiting(shop)] == [
        ("edit", ["shop/cart.py"]),
        ("edit", ["shop/tax.py"]),
    ]


def test_claude_code_is_still_itself_when_started_from_another_agents_shell(shop):
    payload = {"session_id": "s1", "cwd": str(shop.root), "hook_event_name": "UserPromptSubmit", "prompt": PROMPT}
    shop.hook(payload, env={"COPILOT_CLI": "1", "CURSOR_PROJECT_DIR": str(shop.root)})
    assert [event.agent for event in waiting(shop)] == ["claude-code"]


@pytest.mark.slow
def test_doctor_runs_their_hooks_and_servers_and_uninstall_leaves_no_file(shop, home):
    shop.dotmem("init", "--agent", "cursor", "--agent", "copilot")
    report = shop.dotmem("doctor").stdout
    assert report.count("the hooks answered") == report.count("the MCP server answered") == 2
    for agent in ("cursor", "copilot"):
        shop.dotmem("uninstall", "--agent", agent, "--yes")
        assert not (home / f".{agent}").exists()


def test_cursors_other_hooks_stay(shop, home):
    mine = '{\n  "version": 1,\n  "hooks": {"stop": [{"command": "./notify.sh"}]}\n}\n'
    file = write(home / ".cursor/hooks.json", mine)
    shop.dotmem("init", "--agent", "cursor")
    assert len(json.loads(file.read_text())["hooks"]["stop"]) == 2
    shop.dotmem("uninstall", "--agent", "cursor", "--yes")
    assert file.read_text() == mine


@pytest.mark.skipif(os.name == "nt", reason="stands in for Claude Code with a shell script")
def test_an_old_claude_code_gets_only_the_hooks_that_it_knows(shop, home, tmp_path, monkeypatch):
    def events_with(version):
        write(tmp_path / "bin/claude", f"#!/bin/sh\necho '{version} (Claude Code)'\n").chmod(0o755)
        assert clients.spelled(clients.version("claude")) == version
        Plan("claude-code", registry.setup_of("claude-code").registrations()).carry_out()
        return set(json.loads((home / ".claude/settings.json").read_text())["hooks"])

    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    assert "Interrupt" in events_with("2.1.358")
    assert events_with("2.0.9").isdisjoint({"Interrupt", "StopFailure"})
    assert "version 2.0.9 is older than 2.1.101" in shop.dotmem("doctor").stdout
