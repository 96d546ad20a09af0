"""Codex's rollouts in its legacy history mode, and those that it has archived or compressed."""

import itertools
import json
import sys
from pathlib import Path

import pytest

from support.transcript import said

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

RECORDING = Path(__file__).parent / "recordings/codex/rollout-shop.jsonl"
PATCH = "*** Begin Patch\n*** Update File: shop/cart.py\n@@\n-a\n+b\n*** End Patch\n"
_numbers = itertools.count()


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def call(name, output, *between, **arguments):
    key = {"call_id": f"call_{next(_numbers)}"}
    started = item("function_call", name=name, arguments=json.dumps(arguments), **key)
    endings = [event(kind, **fields, **key) for kind, fields in between]
    return [started, *endings, item("function_call_output", output=output, **key)]


def turn(prompt, *work, answer="Done.", is_marked=True):
    start = [event("task_started", turn_id=f"turn-{next(_numbers)}")] if is_marked else []
    context = item("message", role="user", content=[{"type": "input_text", "text": "# AGENTS.md instructions"}])
    return [*start, context, event("user_message", message=prompt), *work, event("agent_message", message=answer)]


@pytest.fixture
def rollout(shop, home):
    def rollout(*rows, folder="sessions/2026/03/04", source="cli"):
        session = f"session-{next(_numbers)}"
        about = {"type": "session_meta", "payload": {"id": session, "cwd": str(shop.root), "source": source}}
        path = home / ".codex" / folder / f"rollout-{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as file:
            for row in (about, *rows):
                minutes, seconds = divmod(next(_numbers), 60)
                print(json.dumps({"timestamp": f"2026-03-04T10:{minutes:02}:{seconds:02}Z", **row}), file=file)
        return path

    return rollout


def compress(path):
    packed = path.with_name(f"{path.name}.zst")
    packed.write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()
    return packed


def prompts(shop):
    return sorted(text for speaker, text in said(shop) if speaker == "person")


def test_a_recorded_session_gives_the_same_fix_from_the_rows_that_the_legacy_mode_keeps(shop, bring, rollout):
    kinds = {"UserMessage": "user_message", "AgentMessage": "agent_message"}
    rows = []
    for row in map(json.loads, RECORDING.read_text().splitlines()[1:]):
        completed = row["payload"].get("item", {})
        if completed.get("type") in kinds:
            rows.append(event(kinds[completed["type"]], message=completed["content"][0]["text"]))
        elif not completed and row["type"] != "turn_context":
            rows.append({"type": row["type"], "payload": row["payload"]})
    fix, _ = bring(rollout(*rows)).notes
    assert (fix.type, fix.files) == ("bugfix", ("shop/cart.py",))
    assert prompts(shop) == ["The discount test is failing, please fix it", "Why integer division?"]
    items = [line for line in dict(said(shop))["agent (actions)"].splitlines() if line.startswith("- ")]
    assert items == ["- Failed: `pytest -q`", "- Changed `shop/cart.py`", "- Succeeded: `pytest -q`"]


def test_each_form_of_tool_call_is_read_once(shop, bring, rollout):
    ended = {"command": ["bash", "-lc", "make d"], "exit_code": 2, "aggregated_output": ""}
    patched = {"success": True, "changes": {str(shop.root / "shop/tax.py"): {"type": "add", "content": "x"}}}
    work = [
        *call("shell", '{"output": "", "metadata": {"exit_code": 1}}', command=["bash", "-lc", "make a"]),
        *call("shell_command", "Exit code: 1\nWall time: 1 seconds\nOutput:\nExit code: 0", command="make b"),
        *call("exec_command", "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n", cmd="make c"),
        *call("write_stdin", "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n", session_id=7),
        *call("write_stdin", "Wall time: 1 seconds\nProcess exited with code 2\nOutput:\n", session_id=7),
        *call("exec_command", "Process exited with code 2\nOutput:\n", ("exec_command_end", ended), cmd="make d"),
        *call("exec_command", "exec command rejected by user", cmd="make e"),
        *call("apply_patch", "apply_patch verification failed", input=PATCH),
        *call("exec", "Script completed", ("patch_apply_end", patched)),
    ]
    bring(rollout(*turn("Build it", *work)))
    actions = dict(said(shop))["agent (actions)"]
    assert [actions.count(f"Failed: `make {name}`") for name in "abcde"] == [1, 1, 1, 1, 0]
    assert "Changed `shop/tax.py`" in actions and "Changed `shop/cart.py`" not in actions


@pytest.mark.parametrize("is_marked", [True, False])
def test_rolled_back_turns_and_summaries_are_no_ones_words(shop, bring, rollout, is_marked):
    one, two, three = (turn(f"Name colour {number}", is_marked=is_marked) for number in (1, 2, 3))
    summary = {"type": "compacted", "payload": {"message": "A summary", "replacement_history": []}}
    rows = [*one, summary, event("context_compacted"), *two, event("thread_rolled_back", num_turns=1), *three]
    assert bring(rollout(*rows)).left_out == {"turns that were rewound": 1}
    assert [text for _, text in said(shop)] == ["Name colour 1", "Done.", "Name colour 3", "Done."]


def test_a_turn_that_the_agent_took_off_the_record_is_left_out(shop, bring, rollout):
    secret = turn("Unter uns: der Walross geht", *call("mcp__dotmem__off_the_record", "Off.", quote="Unter uns"))
    report = bring(rollout(*turn("Name a colour"), *secret))
    assert (prompts(shop), report.left_out) == (["Name a colour"], {"turns that were off the record": 1})


def test_a_fork_adds_only_its_own_turns_though_its_copies_are_dated_anew(shop, bring, rollout):
    first = turn("Round the tax", *call("apply_patch", "Exit code: 0", input=PATCH), answer="It was off by a cent.")
    rollout(*first)
    report = bring(rollout(*first, *turn("Name a colour")).parent)
    assert prompts(shop) == ["Name a colour", "Round the tax"]
    assert len({note.session for note in report.notes if "shop/cart.py" in note.files}) == 1
    assert "already in memory" not in report.left_out


@pytest.mark.parametrize("given", [".codex", ".codex/sessions"])
def test_archived_and_compressed_sessions_come_and_the_rest_is_named(shop, bring, rollout, home, given):
    rollout(*turn("Archived"), folder="archived_sessions")
    compress(rollout(*turn("Compressed")))
    rollout(*turn("Delegated"), source={"subagent": "review"})
    broken = compress(rollout(*turn("Broken")))
    broken.write_bytes(broken.read_bytes()[:20])
    assert bring(home / given).left_out == {
        "sessions of subagents": 1,
        f"files that hold no conversation, or cannot be read ({broken.name})": 1,
    }
    assert prompts(shop) == ["Archived", "Compressed"]


def test_init_finds_a_project_whose_only_session_is_archived(shop, rollout):
    compress(rollout(*turn("Archived"), folder="archived_sessions"))
    shop.dotmem("init", "--agent", "none", "-y")
    assert prompts(shop) == ["Archived"]
