"""The hook commands of each shell, run by that shell."""

import json
import os
import shutil
import sys

import pytest

from dotmem import folders
from dotmem.agents import hook_commands
from dotmem.agents.hook_commands import NO_SHELL, POSIX, POWERSHELL
from support.clients import powershell
from support.world import run

ODD = "it's ‘a’ $folder & more"


@pytest.fixture(params=[*[POSIX] * (os.name != "nt"), POWERSHELL, NO_SHELL])
def shell(request):
    return request.param


@pytest.fixture
def hooks_folder(tmp_path, monkeypatch):
    """An installation whose path a shell could misread."""
    shutil.copytree(os.path.dirname(folders.__file__), tmp_path / ODD / "cli/dotmem")
    for name in ("hooks", "templates"):
        shutil.copytree(folders.resource_path(name), tmp_path / ODD / name)
    monkeypatch.setattr(folders, "resource_path", lambda *parts: str(tmp_path.joinpath(ODD, *parts)))
    return tmp_path / ODD / "hooks"


def reply(shell, shop, *, at_start):
    hook = hook_commands.fields("claude-code", shell, at_start=at_start)
    if shell == POWERSHELL:
        command = [powershell(), "-NoProfile", "-Command", hook["command"]]
    else:
        command = ["sh", "-c", hook["command"]] if shell == POSIX else [hook["command"], *hook["args"]]
    payload = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(shop.root), "source": "startup"}
    return json.loads(run(*command, stdin=json.dumps(payload), cwd=shop.root).stdout.strip() or "{}")


def test_it_runs_and_is_recognised(shell, shop, hooks_folder):
    shop.dotmem("remember", "--type", "lesson", "価格は Größe ごとに丸める")
    assert "価格は Größe" in reply(shell, shop, at_start=True)["hookSpecificOutput"]["additionalContext"]
    script = (hooks_folder / "entry.py").as_posix()
    parts = hook_commands.parts(hook_commands.fields("codex", shell))
    assert (parts.script, parts.agent) == (script, "codex")


def test_it_exits_0_without_dotmem_and_warns_at_a_start(shell, shop, hooks_folder):
    (hooks_folder / "entry.py").unlink()
    assert reply(shell, shop, at_start=False) == {}
    assert reply(shell, shop, at_start=True) == {"systemMessage": hook_commands.GONE}


def test_powershell_does_so_without_python_too(shop, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / ODD / "python"))
    assert reply(POWERSHELL, shop, at_start=False) == {}
    assert reply(POWERSHELL, shop, at_start=True) == {"systemMessage": hook_commands.GONE}
    assert (
        hook_commands.parts(hook_commands.fields("codex", POWERSHELL)).python == (tmp_path / ODD / "python").as_posix()
    )


def test_cursors_command_runs_at_the_end_of_its_pipeline(shop, hooks_folder, tmp_path):
    """On Windows, Cursor pipes a file with the payload into the command."""
    shop.dotmem("remember", "--type", "lesson", "Round half to even")
    payload = {"hook_event_name": "sessionStart", "conversation_id": "s1", "workspace_roots": [str(shop.root)]}
    (tmp_path / "payload.json").write_text(json.dumps(payload | {"cursor_version": "3.24"}))
    hook = hook_commands.fields("cursor", POWERSHELL, at_start=True)
    script = f"Get-Content payload.json -Raw | & {{ $input | {hook['command']} }}"

    def context():
        return json.loads(run(powershell(), "-NoProfile", "-c", script, cwd=tmp_path).stdout)["additional_context"]

    assert "Round half to even" in context()
    parts = hook_commands.parts(hook)
    assert (parts.script, parts.agent) == ((hooks_folder / "entry.py").as_posix(), "cursor")
    as_doctor_does = [powershell(), "-NoProfile", "-c", hook_commands.as_run(hook["command"])]
    assert "Round half to even" in run(*as_doctor_does, stdin=json.dumps(payload | {"conversation_id": "s2"})).stdout
    (hooks_folder / "entry.py").unlink()
    assert hook_commands.GONE in context()
