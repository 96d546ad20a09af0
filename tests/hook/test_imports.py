"""What a hook loads decides how long it takes, so the slow modules are counted here and timed in the benchmarks."""

import json
import re
import sys
from pathlib import Path

import pytest

import dotmem
from dotmem.agents.registry import AGENTS
from support.world import HOOK, run

SLOW = {"re", "json", "typing", "collections", "contextlib", "pathlib", "subprocess", "hashlib", "sqlite3", "site"}
# A hook that reads a catalog can afford some of those, but none of these.
SLOWER = {"dataclasses", "shutil", "pathlib", "site", "git", "yaml", "numpy", "dotmem.privacy.redactor"}


def imported(shop, registered_for="claude-code", **payload):
    payload = {"session_id": "s", "cwd": str(shop.root), **payload}
    argv = [sys.executable, "-X", "importtime", *HOOK[1:], registered_for]
    done = run(*argv, stdin=json.dumps(payload), cwd=shop.root)
    return set(re.findall(r"(?m)\| +(\S+)$", done.stderr)), done.stdout


@pytest.mark.parametrize("registered_for", ["claude-code", "plugin"])
def test_a_tool_hook_with_nothing_to_say_loads_no_slow_module(shop, registered_for):
    call = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "make"}}
    transcript = shop.root / "session.jsonl"
    transcript.write_text("{}\n")
    modules, _ = imported(shop, registered_for, transcript_path=str(transcript), **call)
    assert "dotmem.events.spool" in modules
    assert not modules & SLOW


def test_reading_any_agents_events_loads_no_slow_module():
    script = f"""
import sys
sys.path.append({str(Path(dotmem.__file__).parents[1])!r})
from dotmem.agents import registry
for agent in registry.AGENTS:
    registry.events_of(agent)
print(*sys.modules)
"""
    modules = set(run(sys.executable, "-E", "-S", "-c", script).stdout.split())
    assert {f"{package}.events" for package in AGENTS.values()} <= modules
    assert not modules & SLOW


def test_a_reminder_at_a_file_loads_only_what_a_catalog_needs(shop):
    shop.add({"type": "lesson", "title": "Feed the marmot", "files": ["shop/cart.py"]})
    call = {"tool_name": "Read", "tool_input": {"file_path": str(shop.root / "shop/cart.py")}}
    modules, said = imported(shop, hook_event_name="PostToolUse", **call)
    assert "Feed the marmot" in said
    assert not modules & SLOWER


def test_a_start_with_a_current_catalog_loads_only_what_a_catalog_needs(shop):
    shop.add({"type": "lesson", "title": "Feed the marmot"}, {"type": "session", "title": "Fed it"})
    modules, said = imported(shop, hook_event_name="SessionStart", source="startup")
    assert "Feed the marmot" in said
    assert not modules & SLOWER
