"""Uses an installed dotmem from start to finish, on any system: `python tests/systems/smoke.py`.

It needs nothing but dotmem and git, and works in a scratch home. `wine/run.sh` runs it under Windows Python.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from dotmem import folders, processes
from dotmem.project import registry as projects
from dotmem.store import locks

SCRATCH = Path(tempfile.mkdtemp(prefix="smoke-")).resolve()
HOME, SHOP = SCRATCH / "the user's home", SCRATCH / "Läden" / "shop"
GIT = processes.which("git")


def run(*command, given=""):
    done = subprocess.run(command, cwd=SHOP, input=given.encode(), capture_output=True)
    output = done.stdout.decode()
    assert done.returncode == 0, f"{command} exited {done.returncode}\n{output}\n{done.stderr.decode(errors='replace')}"
    return output


def dotmem(*arguments):
    return run(*processes.dotmem_command(*arguments))


def hook(event, **fields):
    """Run the hook that `init` registered with Claude Code, and return what it printed."""
    registered = json.loads((HOME / ".claude/settings.json").read_bytes())["hooks"][event][0]["hooks"][0]
    command = (
        [registered["command"], *registered["args"]] if "args" in registered else ["sh", "-c", registered["command"]]
    )
    return run(*command, given=json.dumps({"session_id": "s1", "cwd": str(SHOP), "hook_event_name": event, **fields}))


def wait_for_worker():
    """Wait until the worker that a hook started has written up every event, and has gone."""
    deadline = time.monotonic() + 600
    while json.loads(dotmem("status", "--json"))["pending_events"]:
        assert time.monotonic() < deadline, "the worker did not finish"
    data = projects.require(str(SHOP)).state.data
    with locks.acquire(data, "next-worker", 600), locks.acquire(data, "worker", 600):
        pass


def files_holding(text):
    return [path for path in SCRATCH.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def set_up():
    for name in [name for name in os.environ if name.startswith(("DOTMEM_", "XDG_", "CLAUDE", "CODEX", "GIT_"))]:
        del os.environ[name]
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(HOME)))
    os.environ.update(
        DOTMEM_OBSERVER="rules", DOTMEM_EMBEDDING_MODEL="none", GIT_CONFIG_GLOBAL=str(HOME / ".gitconfig")
    )
    HOME.mkdir()
    SHOP.mkdir(parents=True)
    (HOME / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
    (SHOP / "cart.py").write_text("total = sum(prices) - discount\n")
    for arguments in (("init", "-q"), ("add", "."), ("commit", "-qm", "Add cart")):
        run(GIT, *arguments)


def the_demo_runs():
    assert "dotmem-memory" in dotmem("demo")


def init_does_not_run_the_projects_own_git():
    if os.name == "nt":
        shutil.copy(Path(os.environ["SYSTEMROOT"], "System32", "hostname.exe"), SHOP / "git.exe")
    assert "Memory is on" in dotmem("init", "--agent", "claude-code", "--agent", "codex")
    assert "Initial" in run(GIT, "-C", ".memory", "log", "--format=Initial %s")


def piped_output_keeps_every_script():
    dotmem("remember", "価格は Größe ごとに丸める")
    assert "価格は Größe" in dotmem("search", "Größe")


def hooks_capture_and_recall():
    spelled = str(SHOP / "cart.py")
    if os.name == "nt":  # as Git Bash writes it
        spelled = f"/{spelled[0].lower()}{Path(spelled).as_posix()[2:]}"
    test = {"tool_name": "Bash", "tool_input": {"command": f"pytest -q {spelled}"}}
    edit = {"file_path": str(SHOP / "cart.py"), "old_string": "- discount", "new_string": "* rate"}
    hook("SessionStart", source="startup")
    hook("UserPromptSubmit", prompt="The discount test is failing, please fix it")
    hook("PostToolUseFailure", **test, error="Exit code 1\nFAILED cart.py::test_discount - assert 1490 == 1350")
    hook("PostToolUse", tool_name="Edit", tool_input=edit, tool_response={})
    hook("PostToolUse", **test, tool_response={"stdout": "1 passed"})
    hook("Stop", last_assistant_message="Fixed: `total` subtracted the discount as cents instead of a percentage.")
    wait_for_worker()
    [fix] = [note for note in map(json.loads, dotmem("export").splitlines()) if note["type"] == "bugfix"]
    assert fix["files"] == ["cart.py"] and SCRATCH.name not in fix["body"], fix
    assert fix["id"] in hook("SessionStart", source="startup", session_id="s2")
    wait_for_worker()


def a_file_is_replaced_once_its_reader_has_gone():
    file = SCRATCH / "state.json"
    file.write_text("old")
    threading.Timer(0.3, file.open().close).start()
    folders.write_atomic(file, "new")
    assert file.read_text() == "new"


def a_rename_that_changes_only_case_keeps_the_note():
    lessons = SHOP / ".memory/lessons"
    lessons.mkdir(exist_ok=True)
    (lessons / "rounding.md").write_text("# Round half to even\n")
    dotmem("flush")
    (lessons / "rounding.md").rename(lessons / "Rounding.md")
    dotmem("flush")
    assert dotmem("search", "half to even").count("Round half to even") == 1


def purge_leaves_nothing():
    note = json.loads(dotmem("remember", "The vendor is called Zebulon", "--json"))
    assert files_holding("Zebulon")
    dotmem("forget", note["id"], "--purge", "--yes")
    assert files_holding("Zebulon") == []
    assert "Zebulon" not in run(GIT, "-C", ".memory", "log", "--all", "-p")
    dotmem("remember", "Memory still works")


def uninstall_leaves_only_the_notes():
    data = Path(projects.require(str(SHOP)).state.data)
    dotmem("uninstall", "--project", "--yes")
    dotmem("uninstall", "--yes")
    assert not data.exists(), list(data.rglob("*"))
    assert not any([*HOME.glob(".claude*"), *HOME.glob(".codex")]) and (SHOP / ".memory/MEMORY.md").exists()


STEPS = (
    the_demo_runs,
    init_does_not_run_the_projects_own_git,
    piped_output_keeps_every_script,
    hooks_capture_and_recall,
    a_file_is_replaced_once_its_reader_has_gone,
    a_rename_that_changes_only_case_keeps_the_note,
    purge_leaves_nothing,
    uninstall_leaves_only_the_notes,
)

if __name__ == "__main__":
    set_up()
    for step in STEPS:
        if step.__name__ in (sys.argv[1:] or [step.__name__]):
            step()
            print(f"ok: {step.__name__.replace('_', ' ')}", flush=True)
    folders.remove_tree(SCRATCH)
    print(f"All steps passed on {sys.platform}.")
