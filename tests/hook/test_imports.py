"""What a hook loads decides how long it takes, so the slow modules are counted here and timed in the benchmarks."""

import json
import re
import sys

from support.world import HOOK, run

SLOW = {"re", "json", "typing", "dataclasses", "pathlib", "subprocess", "hashlib", "shutil", "site"}


def imported(shop, **payload):
    payload = {"session_id": "s", "cwd": str(shop.root), **payload}
    argv = [sys.executable, "-X", "importtime", *HOOK[1:], "claude-code"]
    done = run(*argv, stdin=json.dumps(payload), cwd=shop.root)
    return set(re.findall(r"(?m)\| +(\S+)$", done.stderr)), done.stdout


def test_a_tool_hook_with_nothing_to_say_loads_no_slow_module(shop):
    modules, _ = imported(shop, hook_event_name="PostToolUse", tool_name="Bash", tool_input={"command": "make"})
    assert "dotmem.events.spool" in modules
    assert not modules & {*SLOW, "sqlite3", "collections"}


def test_a_start_with_a_current_catalog_loads_no_slow_module(shop):
    shop.add({"type": "lesson", "title": "Feed the marmot"}, {"type": "session", "title": "Fed it"})
    modules, said = imported(shop, hook_event_name="SessionStart", source="startup")
    assert "Feed the marmot" in said
    assert not modules & (SLOW - {"hashlib", "re", "subprocess"})  # it asks git what has changed
    assert "git" not in modules
