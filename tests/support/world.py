"""A scratch project, driven the way users and agents drive it: through its commands and hooks."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from dotmem import folders
from dotmem.operations import setup
from dotmem.project import announcement
from dotmem.project import registry as projects
from dotmem.recall.workspace import open_workspace
from dotmem.store import locks
from support import in_process

RECORDINGS = Path(__file__).parent.parent / "recordings"
HOOK = [sys.executable, "-E", "-S", folders.resource_path("hooks", "entry.py")]
DOTMEM = [sys.executable, "-m", "dotmem"]
CODE = {
    "shop/__init__.py": "",
    "shop/cart.py": 'def total(prices, discount=0):\n    """Total in cents; discount is a percentage."""\n'
    "    return sum(prices) - discount\n",
    "tests/test_cart.py": "from shop.cart import total\n\n\ndef test_discount():\n"
    "    assert total([1000, 500], discount=10) == 1350\n",
    "conftest.py": "",
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
}


def run(*argv, cwd=None, stdin="", env=None, code=0):
    """Run a real process. `code=None` accepts any exit code."""
    done = subprocess.run(
        list(map(str, argv)),
        cwd=cwd,
        input=stdin,
        env=_environment(cwd, env),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
    )
    return _checked(done, code)


def dotmem(*arguments, **options):
    """Run a command as `run` would, but in this process, unless the test is marked `processes`."""
    return _enter(DOTMEM, in_process.command, arguments, **options)


def hook(*arguments, **options):
    """Run the hook as `run` would, but in this process, unless the test is marked `processes`."""
    return _enter(HOOK, in_process.hook, arguments, **options)


def _enter(program, entry_point, arguments, cwd=None, stdin="", env=None, code=0):
    if not in_process.is_enabled():
        return run(*program, *arguments, cwd=cwd, stdin=stdin, env=env, code=code)
    done = entry_point(list(map(str, arguments)), cwd or os.getcwd(), stdin, _environment(cwd, env))
    return _checked(done, code)


def _environment(cwd, changes):
    variables = {**os.environ, **({"PWD": cwd} if cwd else {}), **(changes or {})}
    return {name: os.fspath(value) for name, value in variables.items()}


def _checked(done, code):
    assert code in (None, done.returncode), f"{done.args} exited {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def _read_process(number, name):
    """The words of a process's file in /proc, or none if it has gone."""
    try:
        with open(f"/proc/{number}/{name}", "rb", buffering=0) as file:
            return file.read().split(b"\0")
    except OSError:
        return []


def _command_lines():
    numbers = filter(str.isdigit, folders.list_dir("/proc"))
    return {int(number): _read_process(number, "cmdline") for number in numbers}


def worker_processes(root):
    return [number for number, words in _command_lines().items() if b"work" in words and os.fsencode(root) in words]


def is_detaching():
    """Whether a hook of this test has forked a process that has yet to become the worker, as on a busy machine."""
    home = os.fsencode(f"HOME={os.environ['HOME']}")
    for number, words in _command_lines().items():
        if b"/hooks/entry.py" in b" ".join(words) and home in _read_process(number, "environ"):
            time.sleep(0.02)
            return True
    return False


class Shop:
    """A small git project, made unless the folder holds one. `init()` gives it a memory."""

    def __init__(self, root):
        self.root = Path(root).resolve()
        self.store = self.root / ".memory"
        if (self.root / "shop/cart.py").exists() and (self.root / ".git").exists():
            return
        for name, text in CODE.items():
            self.write(name, text)
        self.git("init", "-q")
        self.git("add", "-A")
        # Or two projects would have the same commit whenever they were made in the same second.
        self.git("commit", "-qm", f"Add cart\n\nChange-Id: {os.urandom(8).hex()}")

    def init(self, url=""):
        project, _ = setup.set_up_project(str(self.root), str(url))
        announcement.mark_told(project)  # as `dotmem init` does
        return self

    @property
    def project(self):
        return projects.require(str(self.root))

    def workspace(self):
        return open_workspace(self.project)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def git(self, *arguments, **options):
        return run("git", *arguments, cwd=self.root, **options).stdout.strip()

    def store_git(self, *arguments, **options):
        return run("git", *arguments, cwd=self.store, **options).stdout.strip()

    def commit(self, message):
        self.git("add", "-A")
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")

    def commits(self):
        """The subjects of the store's commits, newest first."""
        return self.store_git("log", "--format=%s").splitlines()

    def dotmem(self, *arguments, cwd=None, **options):
        return dotmem(*arguments, cwd=cwd or self.root, **options)

    def json(self, *arguments, **options):
        return json.loads(self.dotmem(*arguments, "--json", **options).stdout)

    def notes(self, kind=None):
        """Every note, oldest first, as `export` gives them."""
        from dotmem.importers.jsonl import export

        with self.workspace() as workspace:
            rows = [json.loads(line) for line in export(workspace.catalog)]
        return [row for row in rows if kind in (None, row["type"])]

    def rules(self):
        """The rules that nothing supersedes, also the private and personal ones."""
        return [hit for hit in self.json("search", "--type", "rule") if not hit.get("superseded_by")]

    def add(self, *notes):
        """Import notes given as dicts, so that they are dotmem's own and may be of any age."""
        from dotmem.importers.source import Job
        from dotmem.operations.import_notes import import_notes
        from dotmem.privacy.redactor import Redactor

        file = self.root.parent / f"{self.root.name}-notes.jsonl"
        file.write_text("".join(json.dumps(note) + "\n" for note in notes))
        with self.workspace() as workspace:
            return import_notes(file, Job(workspace, Redactor())).notes

    def hook(self, payload, agent="claude-code", **options):
        """Run the hook. Returns its JSON reply."""
        done = hook(agent, stdin=json.dumps(payload), cwd=self.root, **options)
        assert done.stderr == ""
        return json.loads(done.stdout or "{}")

    def replay(self, name, agent="claude-code", **options):
        """Send a recording through the hook, as if it had been made here."""
        text = (RECORDINGS / agent / f"{name}.jsonl").read_text().replace("/home/dev/shop", str(self.root))
        return [self.hook(json.loads(line), agent, **options) for line in text.splitlines()]

    def session(self, name="s1", **fields):
        return Session(self, name, fields)

    def settle(self):
        """Let the workers that hooks have woken do their work."""
        in_process.run_workers()
        self.wait_for_processes()

    def wait_for_processes(self):
        """Wait until the real background workers have gone."""
        if not in_process.is_enabled():
            time.sleep(0.02 if Path("/proc").is_dir() else 2)
        deadline = time.monotonic() + 120
        while is_detaching() or worker_processes(self.root):
            assert time.monotonic() < deadline, "a worker is still running"
            time.sleep(0.03)
        if project := projects.find(str(self.root)):
            with (
                locks.acquire(project.state.data, "next-worker", 120),
                locks.acquire(project.state.data, "worker", 120),
            ):
                pass


class Session:
    """Claude Code's side of the hooks. Each method returns what the agent is told."""

    def __init__(self, shop, name, fields):
        self.shop = shop
        self.fields = {"session_id": name, "cwd": str(shop.root), **fields}
        self.notice = ""

    def send(self, event, **fields):
        reply = self.shop.hook({**self.fields, "hook_event_name": event, **fields})
        self.notice = reply.get("systemMessage", "")
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def tool(self, name, given, response):
        return self.send("PostToolUse", tool_name=name, tool_input=given, tool_response=response)

    def run(self, command, output=""):
        return self.tool("Bash", {"command": command}, {"stdout": output})

    def fail(self, command, output):
        error = f"Exit code 1\n{output}"
        return self.send("PostToolUseFailure", tool_name="Bash", tool_input={"command": command}, error=error)

    def read(self, path, content="pass"):
        return self.tool("Read", {"file_path": str(self.shop.root / path)}, {"file": {"content": content}})

    def edit(self, path, old, new):
        return self.tool("Edit", {"file_path": str(self.shop.root / path), "old_string": old, "new_string": new}, {})

    def stop(self, answer):
        """End the turn, and wait for its write-up."""
        self.send("Stop", last_assistant_message=answer)
        self.shop.settle()

    def end(self):
        self.send("SessionEnd", reason="other")
        self.shop.settle()

    def struggle(self, error, attempts=3):
        """Fail several times, with an edit after each, and then pass."""
        for attempt in range(attempts):
            self.fail("pytest -q", error)
            self.edit("shop/cart.py", f"try {attempt}", f"try {attempt + 1}")
        self.run("pytest -q", "1 passed")

    def fix_the_discount(self):
        self.prompt("The discount test is failing, please fix it")
        self.fail("pytest -q", "FAILED tests/test_cart.py::test_discount - assert 1490 == 1350")
        self.edit("shop/cart.py", "sum(prices) - discount", "sum(prices) * (100 - discount) // 100")
        self.run("pytest -q", "1 passed")
        self.stop("Fixed: `total()` subtracted the discount as cents instead of a percentage.")


def everything_under(*roots):
    """All the bytes in some folders, with git's objects unpacked, for checking that a text is nowhere."""
    chunks = []
    for path in (path for root in roots for path in Path(root).rglob("*")):
        chunks.append(os.fsencode(path))
        if path.is_file():
            chunks.append(path.read_bytes())
        elif path.name == "objects" and (path.parent / "HEAD").exists():
            listing = ["git", f"--git-dir={path.parent}", "cat-file", "--batch", "--batch-all-objects"]
            chunks.append(subprocess.run(listing, capture_output=True, check=True).stdout)
    return b"\n".join(chunks).decode(errors="replace")
