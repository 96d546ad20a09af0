import json
import os
import sys
from pathlib import Path

import pytest

from dotmem import folders
from dotmem.agents.registry import AGENTS, setup_of
from dotmem.doctor import probe
from dotmem.operations import setup


@pytest.fixture(autouse=True)
def no_agent_installed(monkeypatch):
    monkeypatch.setattr("dotmem.agents.registry.installed", list)


def register(*names):
    for plan in setup.plan_agents(names):
        plan.carry_out()


def edit(file, change):
    change(data := json.loads(file.read_text()))
    file.write_text(json.dumps(data, indent=2))


@pytest.mark.slow
def test_every_agent_is_run_and_nothing_is_left_behind(shop, doctor, home):
    register(*AGENTS)
    commits = shop.commits()
    found = doctor("agents")
    assert [each.state for each in found] == ["ok"] * 2 * len(AGENTS)
    assert (shop.commits(), os.listdir(home / "tmp")) == (commits, [])
    assert os.listdir(Path(shop.project.state.data).parent) == [shop.project.key]
    assert {"spool", "told"}.isdisjoint(os.listdir(shop.project.state.data))


def test_no_agent(says):
    assert "problem: no agent is set up" in says("agents")


@pytest.mark.slow
def test_an_installation_that_moved(doctor, monkeypatch, tmp_path):
    with monkeypatch.context() as earlier:
        earlier.setattr(sys, "executable", str(tmp_path / "gone/python"))
        register(*AGENTS)
    found = [(each.state, *each.summary.split(": ", 1)) for each in doctor("agents", fix=True)]
    for agent in AGENTS:
        assert [(state, summary) for state, title, summary in found if title == setup_of(agent).TITLE] == [
            ("fixed", "the hooks failed"),
            ("fixed", "the MCP server failed"),
            ("ok", "the hooks answered"),
            ("ok", "the MCP server answered"),
        ]


@pytest.mark.usefixtures("server_not_tried")
@pytest.mark.slow
def test_a_removed_hook_comes_back_and_the_users_own_stay(repairs, home):
    register("claude-code")
    own = [{"hooks": [{"type": "command", "command": f"touch {home}/ran"}]}]
    edit(settings := home / ".claude/settings.json", lambda data: data["hooks"].update(Stop=own))
    repairs("agents", "part of the set-up is gone")
    assert json.loads(settings.read_text())["hooks"]["Stop"][0] == own[0]
    assert not (home / "ran").exists()


def test_faults_that_only_the_user_can_repair(says, home):
    register("claude-code")
    edit(settings := home / ".claude/settings.json", lambda data: data.update(disableAllHooks=True))
    crash = {"command": sys.executable, "args": ["-c", "raise SystemExit('no module named mcp')"]}
    edit(home / ".claude.json", lambda data: data["mcpServers"].update(dotmem=crash))
    found = says("agents", fix=True)
    assert "problem: Claude Code: `disableAllHooks`" in found
    assert "it stopped before answering. no module named mcp" in found
    settings.write_text('{"hooks": ')
    assert "its settings cannot be read" in says("agents", fix=True)
    assert settings.read_text() == '{"hooks": '


def test_commands_that_hang_are_given_up_on(tmp_path, monkeypatch):
    trial, hang = probe.Probe(str(tmp_path)), (sys.executable, "-c", "import time; time.sleep(60)")
    assert trial.project.is_dir()
    monkeypatch.setattr(probe, "SECONDS", 0.2)
    assert "gave no answer" in trial.hook("claude-code", hang, ["SessionStart"])
    assert "gave no answer" in trial.server(hang)


@pytest.mark.skipif(os.name == "nt", reason="stands a shell script in for Python")
def test_the_plugin(says):
    plugin = Path(folders.private_dir(Path(folders.data_dir(), "plugin/venv/bin"))).parents[1]
    (plugin / "failure").write_text("install python3-venv")
    assert "problem: the plugin: its set-up failed install python3-venv" in says("agents")
    (plugin / "ready").touch()
    (python := plugin / "venv/bin/python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    assert says("agents").count("ok: the plugin") == 2
    python.write_text("#!/bin/sh\nexit 1\n")
    assert says("agents").count("problem: the plugin") == 2
