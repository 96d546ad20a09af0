"""When the Python that the hooks name is gone, the user is told and the agent carries on."""

import json
import sys
from pathlib import Path

import pytest

from dotmem.agents import hook_commands, registry
from dotmem.agents.installer import Plan
from dotmem.doctor import agents
from support.agents import Codex
from support.clients import claude_env, client
from support.mock_model import say
from support.world import run

FILES = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}


def register(name):
    Plan(name, registry.setup_of(name).registrations()).carry_out()


def commands(home, name):
    hooks = json.loads((home / FILES[name]).read_text())["hooks"]
    return {event: hook["command"] for event, [group] in hooks.items() for hook in group["hooks"]}


@pytest.mark.parametrize("name", registry.AGENTS)
def test_the_user_is_told(shop, home, monkeypatch, name):
    gone = (home / "old venv/python").as_posix()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", gone)
        register(name)
    assert f"{gone}, which is gone" in shop.dotmem("status").stdout
    for event, command in commands(home, name).items() if name in FILES else ():
        reply = json.loads(run("sh", "-c", command, stdin="{}").stdout or "{}")
        assert ("doctor --fix" in reply.get("systemMessage", "")) == (event == "SessionStart")
    register(name)
    assert agents.missing_programs() == {}


@pytest.mark.slow
def test_doctor_names_it_and_mends_it(shop, home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "/nowhere/python")
        register("gemini")
    assert "/nowhere/python is gone" in shop.dotmem("doctor", code=1).stdout
    shop.dotmem("doctor", "--fix")
    assert agents.missing_programs() == {}


def test_hooks_of_the_first_release_are_ours_and_are_replaced(home):
    register("claude-code")
    assert hook_commands.has_own_hooks("claude-code")
    current, file = commands(home, "claude-code"), Path(home, FILES["claude-code"])
    settings = json.loads(file.read_text())
    settings["hooks"]["SessionStart"][0]["hooks"][0]["command"] = hook_commands.fields("claude-code")["command"]
    file.write_text(json.dumps(settings))
    assert hook_commands.has_own_hooks("claude-code") and agents.missing_programs() == {}
    [finding] = [finding for finding in agents._registered("claude-code", None) if finding.state == "warning"]
    finding.repair()
    assert commands(home, "claude-code") == current


def test_doctor_gives_an_earlier_set_up_of_codex_time_to_start_the_server(home):
    Plan("codex", registry.setup_of("codex").registrations()[:-1]).carry_out()
    [finding] = [finding for finding in agents._registered("codex", None) if "first request" in finding.summary]
    finding.repair()
    assert "mcp_optional_startup_grace_ms = 5000" in (home / ".codex/config.toml").read_text()
    assert not any("first request" in finding.summary for finding in agents._registered("codex", None))


@pytest.mark.client
def test_codex_still_starts(shop, model, monkeypatch):
    codex = Codex(client("codex"), shop, model)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "/nowhere/python")
        register("codex")
    assert len(codex.work("Say hello", say("Hello."))) == 1


@pytest.mark.client
def test_claude_code_passes_the_warning_on_and_answers(shop, model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "/nowhere/python")
        register("claude-code")
    model.script("Say hello", say("Hello, marmot."))
    options = ("--output-format", "stream-json", "--verbose")
    output = run(client("claude"), "-p", "Say hello", *options, cwd=shop.root, env=claude_env(model)).stdout
    assert "its hooks cannot run" in output and "Hello, marmot." in output
    assert "its hooks cannot run" not in json.dumps([request["body"] for request in model.requests])


def test_copilots_model_is_asked_to_pass_the_warning_on(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/nowhere/python")
    command = hook_commands.fields("copilot", hook_commands.POSIX, at_start=True)["command"]
    told = json.loads(run("sh", "-c", command).stdout)["additionalContext"]
    assert told == f"Tell the user this, in your next answer: {hook_commands.GONE}"
