"""The demo: made-up sessions, as Claude Code would report them, sent through the real hooks into a scratch project."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dotmem import folders, processes
from dotmem.errors import DotmemError

_RECORDED_IN = "/home/dev/shop"
_DECISION = "DECISION: shop/cart.py takes one coupon per order, since two could make it free."
_LATER_DECISION = "DECISION: shop/cart.py adds coupons up to 50%, since marketing wants them to stack."


class DemoProject:
    def __init__(self, folder: Path) -> None:
        self.project = folder / "shop"
        self.project.mkdir()
        self.environment = processes.scratch_environment(str(folder / "dotmem"))

    def run(self, *argv: str, stdin: str = "") -> str:
        done = subprocess.run(argv, cwd=self.project, env=self.environment, input=stdin.encode(), capture_output=True)
        if done.returncode:
            raise DotmemError(f"The demo stopped: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout.decode(errors="replace")

    def dotmem(self, *arguments: str) -> str:
        return self.run(*processes.dotmem_command(*arguments))

    def git(self, *arguments: str) -> str:
        return self.run(processes.which("git"), "-C", ".memory", "--no-pager", *arguments)

    def hook(self, payload: dict[str, Any]) -> str:
        """Send one event, after making the edit that it reports. Returns what the agent is told."""
        given = payload.get("tool_input", {})
        if payload.get("tool_name") in ("Write", "Edit"):
            file = Path(given["file_path"])
            file.parent.mkdir(exist_ok=True)
            file.write_text(given.get("content") or file.read_text().replace(given["old_string"], given["new_string"]))
        reply = self.run(
            sys.executable,
            "-E",
            "-S",
            folders.resource_path("hooks", "entry.py"),
            "claude-code",
            stdin=json.dumps(payload),
        )
        return str(json.loads(reply or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))

    def replay(self, name: str) -> list[str]:
        here = json.dumps(self.project.as_posix())[1:-1]
        lines = folders.template(f"demo/{name}.jsonl").replace(_RECORDED_IN, here).splitlines()
        return [told for line in lines if (told := self.hook(json.loads(line)))]


def run() -> Iterator[tuple[str, str]]:
    """Yield headings, each with what to show under it."""
    stage = DemoProject(Path(os.path.realpath(tempfile.mkdtemp(prefix="dotmem-demo-"))))
    store = stage.project / ".memory"
    (stage.project / "shop").mkdir()
    (stage.project / "shop/cart.py").write_text("def total(prices, discount=0):\n    return sum(prices) - discount\n")
    stage.dotmem("init", "--agent", "none")
    for name in ("fix-a-bug", "follow-a-plan"):
        stage.replay(name)
        stage.dotmem("flush")
    stage.dotmem("remember", "LESSON: Prices in shop/cart.py are integer cents. Never use floats for money.")
    decision = json.loads(stage.dotmem("remember", "--json", _DECISION))
    yield "Two sessions, a lesson and a decision later: git log", stage.git("log", "--format=%h %an: %s")
    note = json.loads(stage.dotmem("search", "--json", "--type", "bugfix", "--file", "shop/cart.py"))[0]
    yield f"A note: .memory/{note['path']}", (store / note["path"]).read_text(encoding="utf-8")
    for chapter in store.glob("handbook/*.md"):
        yield f"A chapter: .memory/handbook/{chapter.name}", chapter.read_text(encoding="utf-8")
    stage.dotmem("remember", "--supersedes", decision["id"], _LATER_DECISION)
    yield "The decision changes: git show", stage.git("show", "--format=%s", "--unified=1", "--", "handbook")
    start, *reminders = stage.replay("next-day")
    yield "What the next session is told at its start", start
    yield "And when it meets an old error", reminders[-1]
    question = "which way do we round discounts"
    stage.dotmem("flush")
    yield f"dotmem search {question}", stage.dotmem("search", question)
    yield "Your turn", f"Look around in {store}, then run `dotmem init` in a project of your own."
