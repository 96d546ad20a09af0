"""The plugin, for someone who has Python and git but not the package."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path

import pytest
from filelock import FileLock

from dotmem import __version__, folders, settings
from dotmem.events import spool
from dotmem.hook.plugin.environment import SOURCES
from dotmem.operations.setup import plan_agents
from dotmem.project import registry as projects
from support.agents import Codex, Copilot, eventually, write
from support.clients import claude_env, client
from support.mock_model import say, tool
from support.transcript import said
from support.world import Session, run

pytestmark = [
    pytest.mark.processes,
    pytest.mark.skipif(os.name == "nt", reason="links a Python into a folder, and uses POSIX signals"),
]

ROOT = Path(__file__).parents[2]
# Read on import, because each test runs with a nearly empty environment.
PIP = {
    name: value
    for name, value in os.environ.items()
    if name.startswith(("PIP_", "SSL_CERT_")) or name.upper().endswith(("_CA_BUNDLE", "_PROXY"))
}
SEARCH = "mcp__plugin_dotmem_dotmem__search"


class Plugin:
    """A copy of the repository, as an agent would fetch it."""

    def __init__(self, root):
        self.root = root
        self.program = root / "hooks/bin/dotmem"
        self.data = Path(folders.private_dir(Path(folders.data_dir(), "plugin")))
        for name in (*SOURCES, ".claude-plugin", ".codex-plugin"):
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, root / name, ignore=shutil.ignore_patterns("*.egg-info", "__pycache__"))
            elif (ROOT / name).exists():
                shutil.copy(ROOT / name, root / name)

    def session(self, shop, name="s1"):
        """A session whose hooks are those of the manifest."""
        manifest = json.loads((self.root / "hooks/plugin.json").read_text())["hooks"]

        class Hooked:
            root, settle = shop.root, shop.settle

            def hook(_, payload):
                command = manifest[payload["hook_event_name"]][0]["hooks"][0]["command"]
                env = {"CLAUDE_PLUGIN_ROOT": str(self.root)}
                return json.loads(run("sh", "-c", command, stdin=json.dumps(payload), env=env).stdout or "{}")

        return Session(Hooked(), name, {})

    def pretend_built(self):
        """An environment that borrows the tests' packages, and is too new to be rebuilt."""
        run(sys.executable, "-m", "venv", "--without-pip", self.data / "venv")
        [packages] = self.data.glob("venv/lib/*/site-packages")
        write(packages / "borrowed.pth", f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
        write(self.data / "ready", "999.0 0")

    @contextmanager
    def building(self):
        """Set-up is under way until the block ends."""
        with FileLock(self.data / "lock"):
            try:
                yield
            finally:
                self.pretend_built()

    def install(self, model):
        """Returns a function that runs one session of Claude Code, and gives the requests that it made."""
        claude, env = client("claude"), claude_env(model)
        run(claude, "plugin", "marketplace", "add", self.root, env=env)
        run(claude, "plugin", "install", "dotmem", env=env)

        def work(shop, prompt, *options):
            first = len(model.requests)
            run(claude, "-p", prompt, *options, cwd=shop.root, env=env)
            shop.settle()
            return [json.dumps(request["body"]) for request in model.requests[first:]]

        return work


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(os.path.realpath(sys.executable))
    others = [folder for folder in os.get_exec_path() if not Path(folder, "dotmem").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / "bin"), *others]))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("SHELL", "/bin/bash")
    return Plugin(tmp_path / "the plugin's folder")


def waiting(shop):
    waiting = spool.Spool(shop.project.state.spool)
    for session in waiting.sessions():
        waiting.await_redaction(session)
    return [spool.load(path) for paths in waiting.sessions().values() for path in paths]


def test_the_manifests_agree_with_the_package():
    for folder in (".claude-plugin", ".codex-plugin"):
        assert json.loads((ROOT / folder / "plugin.json").read_text())["version"] == __version__
    events = json.loads((ROOT / "hooks/plugin.json").read_text())["hooks"]
    assert events.keys() == {"PreToolUse", *json.loads((ROOT / "hooks/claude-code.json").read_text())}


@pytest.mark.client
@pytest.mark.parametrize("target", [".", ".claude-plugin/plugin.json"])
def test_claude_code_validates_it(plugin, model, target):
    report = run(client("claude"), "plugin", "validate", plugin.root / target, env=claude_env(model)).stdout
    assert "Validation passed" in report


@pytest.mark.client
@pytest.mark.slow
def test_from_the_marketplace_to_recall_with_a_real_build_and_an_update(plugin, bare_shop, model, monkeypatch):
    shop, work = bare_shop, plugin.install(model)
    monkeypatch.delenv("PIP_NO_INDEX")
    for name, value in PIP.items():
        monkeypatch.setenv(name, value)
    killed = subprocess.Popen([sys.executable, plugin.root / "hooks/plugin.py", "build"], start_new_session=True)
    eventually((plugin.data / "venv/bin/python").exists)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()

    model.script("--agent none", tool("Bash", command="dotmem init --agent none", timeout=600_000), say("It is on."))
    assert "Memory is on for shop" in work(shop, "/dotmem:init")[-1]
    assert "entry.py" not in (Path.home() / ".claude/settings.json").read_text()

    save = "mcp__plugin_dotmem_dotmem__save_observation"
    model.script("Zebulon", tool(save, text="Exports use the Zebulon ledger"), say("Saved."))
    work(shop, "/remember Exports use the Zebulon ledger", "--allowedTools", save)
    [note] = shop.notes("discovery")
    assert note["id"] in work(shop, "Hello")[0]

    write(plugin.root / "cli/dotmem/__init__.py", '__version__ = "99.0.0"\n')
    plugin.session(shop).start()
    eventually(lambda: folders.read_line(plugin.data / "ready").startswith("99.0.0"))
    assert "99.0.0" in run(plugin.program, "--version").stdout

    write(plugin.root / "pyproject.toml", "not TOML")  # an update that fails leaves the last version working
    assert "99.0.0" in run(plugin.program, "--version").stdout
    assert "set-up failed" in folders.read_line(plugin.data / "failure")


def test_no_hook_waits_for_set_up_and_no_event_is_lost(plugin, shop):
    write(Path(settings.config_path()), "context_tokens = 1500\n")
    shop.write(".memory/lessons/cents.md", "---\ntitle: Prices are integer cents\n---\n")
    with plugin.building():
        session = plugin.session(shop)
        session.start()
        assert "setting up in the background" in session.notice
        session.prompt("The discount test is failing, please fix it")
        session.fail("pytest -q", "FAILED tests/test_cart.py::test_discount - assert 1490 == 1350")
        session.edit("shop/cart.py", "- discount", "* (100 - discount) // 100")
        session.run("pytest -q", "1 passed")
        session.send("Stop", last_assistant_message="Fixed: the discount was taken as cents.")
        assert len(waiting(shop)) == 5
    shop.settle()

    [fix] = shop.notes("bugfix")
    told = plugin.session(shop, "s2").start()
    assert fix["id"] in told
    assert "Prices are integer cents" in told
    status = shop.json("status")
    assert (status["last_failure"], status["problems"]) == (None, {})


def test_auto_init_keeps_the_first_session_while_set_up_runs(plugin, bare_shop):
    write(Path(settings.config_path()), "auto_init = true\n")
    with plugin.building():
        session = plugin.session(bare_shop)
        session.start()
        session.prompt("From now on use Postgres instead of SQLite, because two workers write at once")
        session.send("SessionEnd")
        assert not bare_shop.store.exists()
    [rule] = eventually(lambda: projects.find(str(bare_shop.root)) and bare_shop.rules())
    assert "Postgres" in rule["title"]


def test_settings_hold_during_set_up(plugin, shop, monkeypatch):
    monkeypatch.delenv("DOTMEM_OBSERVER")
    write(Path(settings.config_path()), 'observer = "off"\n')
    plugin.session(shop).prompt("This must not be kept")
    assert waiting(shop) == []


@pytest.mark.slow
def test_a_failed_set_up_is_told_at_the_next_start(plugin, shop):
    write(plugin.root / "pyproject.toml", "not TOML")
    session = plugin.session(shop)
    assert "set-up failed" in run(plugin.program, "status", code=1).stderr
    session.start()
    assert "set-up failed" in session.notice
    assert str(plugin.data / "setup.log") in session.notice


def test_a_python_that_is_too_old_is_passed_over_or_named(plugin, shop, tmp_path, monkeypatch):
    old = "import runpy, sys; sys.version_info = (3, 9); runpy.run_path(sys.argv[1])"
    write(tmp_path / "old/python3", f"#!/bin/sh\nexec '{sys.executable}' -c '{old}' \"$3\"\n").chmod(0o755)
    for name in ("sh", "cat"):
        (tmp_path / "old" / name).symlink_to(shutil.which(name))
    session = plugin.session(shop)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "old"))
        session.start()
        assert "needs Python 3.11 or newer" in session.notice
        session.prompt("Is anything there?")
        assert session.notice == ""
        assert "needs Python 3.11 or newer" in run(plugin.program, "status", code=1).stderr
        (tmp_path / "old/python3.12").symlink_to(sys.executable)
        session.prompt("Now there is")
    assert [event.text for event in waiting(shop)] == ["Now there is"]


def test_the_mcp_server_answers_during_set_up_and_then_offers_its_tools(plugin, shop):
    note = shop.json("remember", "Exports use the Zebulon ledger")

    def send(method, **fields):
        print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline()) if "id" in fields else None

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": shop.root}
    with subprocess.Popen([plugin.program, "plugin-mcp"], **pipes) as server:
        with plugin.building():
            assert send("server/discover", id=0)["error"]["code"] == -32601
            hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
            assert "Call search" in send("initialize", id=1, params=hello)["result"]["instructions"]
            send("notifications/initialized")
            early = send("tools/list", id=2)["result"]["tools"]
        assert json.loads(server.stdout.readline())["method"] == "notifications/tools/list_changed"
        assert send("tools/list", id=3)["result"]["tools"] == early
        assert note["id"] in str(send("tools/call", id=4, params={"name": "search", "arguments": {"query": "ledger"}}))


@pytest.mark.client
def test_claude_code_gets_the_skills_the_command_and_memory_without_asking(plugin, shop, model):
    plugin.pretend_built()
    work, note = plugin.install(model), shop.json("remember", "Exports use the Zebulon ledger")
    model.script("Look", tool(SEARCH, query="ledger"), tool("Bash", command="dotmem --version"), say("Ok."))

    first, searched, last = work(shop, "Look", "--permission-mode", "default", "--allowedTools", "Bash")

    skills = [folder.name for folder in (ROOT / "templates/skills").iterdir()]
    assert all(f"dotmem:{name}" in first for name in (*skills, "reflect", "remember"))
    assert searched.count(note["id"]) > first.count(note["id"]) > 0
    assert f"dotmem, version {__version__}" in last
    assert "an assumption that proved wrong" in work(shop, "/reflect")[0]


@pytest.mark.client
def test_with_init_too_nothing_happens_twice(plugin, shop, model):
    plugin.pretend_built()
    work = plugin.install(model)
    shop.dotmem("init", "--agent", "claude-code")
    shop.dotmem("remember", "LESSON: Exports use the Zebulon ledger")
    model.script("Run it", tool("Bash", command="python3 missing.py"), say("It fails."))

    first, _ = work(shop, "Run it", "--allowedTools", "Bash")

    assert first.count("Pinned notes and lessons") == 1
    assert "mcp__dotmem__search" in first
    assert SEARCH not in first
    plugin.session(shop, "s2").prompt("This one is for the hooks of init")
    assert waiting(shop) == []


def test_it_takes_over_when_the_package_that_init_registered_is_gone(plugin, shop, home, monkeypatch):
    python = write(home / "someone's env/python", "")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(python))
        plan_agents(["claude-code"])[0].carry_out()
    plugin.session(shop).prompt("For init")
    python.unlink()
    plugin.session(shop).prompt("For the plugin")
    assert [event.text for event in waiting(shop)] == ["For the plugin"]


@pytest.mark.client
def test_codex_can_install_it_and_its_work_stays_codexs(plugin, shop, model):
    plugin.pretend_built()
    note, codex = shop.json("remember", "Exports are nightly.\n\nCall 7731."), Codex(client("codex"), shop, model)
    run(codex.program, "plugin", "marketplace", "add", plugin.root, env=codex.env)
    run(codex.program, "plugin", "add", "dotmem@dotmem", env=codex.env)

    first, *_, last = codex.work(
        "Please add a readme",
        codex.mcp("get_observations", ids=[note["id"]]),
        codex.shell("touch README && git add README && git commit -m 'Add a readme for new developers'"),
        say("Added a README, which tells new developers where to start."),
    )

    assert note["id"] in first
    assert "Call 7731" in last
    assert {item["agent"] for item in shop.notes() if item["id"] != note["id"]} == {"codex"}

    shop.dotmem("init", "--agent", "codex")
    assert codex.work("Hello", say("Hello."))[0].count("To fetch more") == 1


@pytest.mark.parametrize(
    ("name", "is_allowed"), [(SEARCH, True), ("run_in_terminal", False), (f"{SEARCH}_and_delete", False)]
)
def test_only_reading_memory_is_allowed_whatever_the_host_makes_of_the_matcher(plugin, shop, name, is_allowed):
    reply = plugin.session(shop).shop.hook({"hook_event_name": "PreToolUse", "tool_name": name})
    assert ("allow" in json.dumps(reply)) == is_allowed


@pytest.mark.client
@pytest.mark.parametrize("with_init", [False, True])
def test_copilot_can_load_it_and_its_work_stays_copilots(plugin, shop, model, with_init):
    plugin.pretend_built()
    note = shop.json("remember", "--type", "lesson", "Exports are nightly.\n\nThe contact is on extension 7731.")
    if with_init:
        shop.dotmem("init", "--agent", "copilot")
    copilot = Copilot(client("copilot"), shop, model)
    arguments = copilot.arguments
    copilot.arguments = lambda *given: [*arguments(*given), "--plugin-dir", plugin.root]

    first, *_, last = copilot.work(
        "Count the exports for me, please",
        copilot.shell("python3 count_exports.py"),
        copilot.mcp("get_observations", ids=[note["id"]]),
        say("There are none."),
    )

    assert first.count("<dotmem-memory>") == 1 and note["id"] in first
    assert "extension 7731" in last.rpartition('get_observations", "arguments')[2]
    assert [text.splitlines()[0] for _, text in said(shop)] == [
        "Count the exports for me, please",
        "- Failed: `python3 count_exports.py`",
        "There are none.",
    ]
