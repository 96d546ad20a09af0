"""What is told again after a compaction, and what a fork is not told twice."""

import json

import pytest

from dotmem.events.event import Event
from dotmem.hook.shown_log import BUDGET, ShownLog

RULE = "Never deploy on Zebulon days"
ACKNOWLEDGED = {"type": "gemini", "content": [{"text": "Got it. Thanks for the additional context!"}]}
# Each agent's event for a start, for a tool call, and for a compaction.
EVENTS = {
    "gemini": ("SessionStart", "AfterTool", ""),
    "copilot": ("SessionStart", "PostToolUse", "PreCompact"),
    "cursor": ("sessionStart", "postToolUse", "preCompact"),
}


def append(path, row):
    with path.open("a") as file:
        print(json.dumps(row, separators=(",", ":")), file=file)


@pytest.mark.parametrize("agent", EVENTS)
def test_rules_are_told_once_after_each_compaction_and_the_budget_is_whole_again(shop, tmp_path, agent):
    shop.add({"type": "rule", "title": RULE})
    start, call, compact = EVENTS[agent]
    transcript = tmp_path / "session.jsonl"
    about = {"session_id": "s", "cwd": str(shop.root), "transcript_path": str(transcript), "tool_name": "think"}

    def told(name):
        return json.dumps(shop.hook({"hook_event_name": name, **about}, agent))

    def shown():
        return ShownLog(shop.project, Event("tool", session="s"))

    assert RULE in told(start)
    for _ in range(2):
        append(transcript, {"type": "user", "content": json.dumps(ACKNOWLEDGED, separators=(",", ":"))})  # a quote
        shown().claim({"a reminder": BUDGET})
        assert RULE not in told(call) and shown().spent == BUDGET
        if compact:
            assert RULE not in told(compact)
            shop.settle()
        else:
            append(transcript, ACKNOWLEDGED)
        assert RULE in told(call) and shown().spent == 0
    assert RULE not in told(call)


def test_opencode_is_told_its_rules_after_a_compaction(shop):
    shop.add({"type": "rule", "title": RULE})
    for source in ("startup", "compact"):
        reply = shop.hook({"kind": "start", "text": source, "session": "s", "cwd": str(shop.root)}, "opencode")
        assert RULE in reply["context"]


def test_a_fork_is_told_only_what_its_parent_was_not(shop, monkeypatch):
    monkeypatch.setenv("CLAUDE_PID", "1")
    shop.add({"type": "rule", "title": RULE})
    parent = shop.session("parent")
    parent.start()
    parent.prompt("Hello")
    shop.add({"type": "lesson", "title": "A new lesson"})
    subagent = shop.session("parent", agent_id="a1", agent_type="fork")
    for context in (subagent.send("SubagentStart"), shop.session("fork").start("fork")):
        assert "A new lesson" in context and RULE not in context


@pytest.mark.parametrize(("about", "is_told"), [({"forked_from_id": "s"}, False), ({"parent_thread_id": "s"}, True)])
def test_a_subagent_of_codex_is_briefed_unless_it_was_forked(shop, tmp_path, about, is_told):
    shop.add({"type": "rule", "title": RULE})
    append(rollout := tmp_path / "rollout-a1.jsonl", {"type": "session_meta", "payload": about})
    fields = {"session_id": "s", "cwd": str(shop.root), "transcript_path": str(rollout)}
    shop.hook({"hook_event_name": "SessionStart", **fields}, "codex")
    reply = shop.hook({"hook_event_name": "SubagentStart", "agent_id": "a1", **fields}, "codex")
    assert (RULE in json.dumps(reply)) == is_told
