import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotmem.agents.codex import events as codex
from dotmem.agents.copilot import events as copilot
from dotmem.agents.gemini import events as gemini
from dotmem.agents.opencode import events as opencode
from dotmem.capture.redaction import redact_events
from dotmem.events import actions
from dotmem.events import event as kinds
from dotmem.events.own import is_own
from dotmem.privacy.redactor import Redactor
from support.agents import AGENTS, write
from support.transcript import said
from support.world import HOOK, RECORDINGS, run


def payloads(agent, name="coding"):
    return [json.loads(line) for line in (RECORDINGS / agent / f"{name}.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("name", ["codex", "gemini", "opencode"])  # Copilot's answers are only in its transcript.
def test_recordings_become_a_fix_and_one_session(shop, name):
    for recording in ("coding", "resume"):
        shop.replay(recording, name)
        shop.settle()

    [fix], [session] = shop.notes("bugfix"), shop.notes("session")
    assert fix["title"] == "`total()` subtracted the discount as cents instead of a percentage"
    assert "`pytest -q` failed: `FAILED tests/test_cart.py::test_discount - assert 1490 == 1350`" in fix["body"]
    assert "It passed after editing shop/cart.py" in fix["body"]
    assert (fix["agent"], fix["files"]) == (name, ["shop/cart.py", "CHANGELOG.md"])
    assert "integer cents" in shop.dotmem("search", "integer division", "--type", "conversation").stdout
    assert "List every caller" not in session["body"]  # a subagent's task is not the user's request
    requests = [text for label, text in said(shop) if label == "person"]
    assert requests == ["The discount test is failing, please fix it and commit", "Why integer division?"]
    assert "- Changed `shop/cart.py`, `CHANGELOG.md`" in dict(said(shop))["agent (actions)"]
    assert shop.json("status")["last_failure"] is None


@pytest.mark.parametrize("name", AGENTS)
def test_an_observer_that_the_user_chose_writes_for_every_agent(shop, api, name):
    shop.replay("coding", name)
    shop.settle()
    shop.dotmem("flush")
    assert "assert 1490 == 1350" in json.dumps(api.questions)


@pytest.mark.parametrize("name", AGENTS)
def test_the_hook_after_a_tool_call_imports_nothing_slow(shop, name):
    call = next(item for item in reversed(payloads(name)) if item.keys() & {"tool_response", "tool_result", "result"})
    python, *rest = HOOK
    imports = run(python, "-X", "importtime", *rest, name, stdin=json.dumps({**call, "cwd": str(shop.root)})).stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "dotmem.events.actions" in modules
    assert not [module for module in modules if module.endswith((".setup", ".transcript", ".shell_syntax"))]
    assert not modules & {"re", "json", "typing", "pathlib", "subprocess", "site"}


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("FAILED tests/a.py::test_x - assert 1 == 2\n==== 1 failed, 3 passed in 0.1s ====", True),
        ("Tests:       1 failed, 2 passed, 3 total\nTime: 1 s\nRan all test suites.", True),
        (" Test Files  1 failed (1)\n      Tests  2 passed (2)", True),
        ("--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\tshop\t0.002s", True),
        ("error[E0308]: mismatched types\n --> src/main.rs:2:5", True),
        ("src/a.ts(3,1): error TS2304: Cannot find name 'x'.", True),
        ('  File "a.py", line 1\nModuleNotFoundError: No module named x', True),
        ("bash: line 1: pytset: command not found", True),
        ("make: *** [Makefile:2: all] Error 1", True),
        ("Found 2 errors in 1 file (checked 9 source files)", True),
        ("ERROR app: retrying\nValueError: expected\n12 passed in 0.3s", False),
        ("test result: ok. 4 passed; 0 failed; 0 ignored", False),
        ("Error: logged on purpose\nRan 3 tests in 0.1s\n\nOK", False),
        ("Compiled with 0 errors", False),
        ("[main 422c0e6] Report an error when the upload failed\n 1 file changed", False),
        ("[main 422c0e6] Fix 3 failing tests\n 1 file changed", False),
        ("", False),
    ],
)
def test_without_an_exit_code_the_output_tells_whether_a_command_failed(output, failed):
    assert actions.command("Bash", "check", output, None).failed is failed
    assert actions.command("Bash", "check | tail", output, 0).failed is failed
    assert not actions.command("Bash", "check", output, 0).failed


@pytest.mark.parametrize(("code", "output", "failed"), [(3, "quiet", True), (0, 'error: "exit_code":1,', False)])
def test_codex_exit_codes_come_from_its_transcript(tmp_path, code, output, failed):
    items = [{"id": "call_1", "aggregated_output": output, "exit_code": code}, {"id": "call_2", "exit_code": 1 - code}]
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text("".join(json.dumps({"item": item}, separators=(",", ":")) + "\n" for item in items))
    payload = {**payloads("codex")[3], "transcript_path": str(transcript), "tool_use_id": "call_1"}
    assert codex.read({**payload, "tool_response": output}).failed is failed


def test_codex_is_still_codex_through_hooks_that_it_imported_from_claude_code(shop):
    for payload in payloads("codex"):
        shop.hook({**payload, "cwd": str(shop.root)}, "claude-code")
    shop.settle()
    assert [note["agent"] for note in shop.notes("bugfix")] == ["codex"]


SECRET = "WAREHOUSE=plum-orchard-gate"
GEMINI_CALLS = [
    ("read_file", {"file_path": ".env"}, SECRET),
    ("grep_search", {"pattern": "W"}, f"Found 1 match\n---\nFile: .env\nL1: {SECRET}\n---"),
    ("read_many_files", {"include": ["**/*"]}, [f"--- /shop/.env ---\n\n{SECRET}\n\n"]),
    ("run_shell_command", {"command": "cat config.json", "dir_path": ".docker"}, f"Output: {SECRET}"),
]
OPENCODE_CALLS = [
    ("read", {"filePath": ".env"}, f"<content>\n1: {SECRET}\n</content>"),
    ("grep", {"pattern": "W"}, f"Found 1 matches\n/shop/.env:\n  Line 1: {SECRET}"),
    ("bash", {"command": "cat config.json", "workdir": ".docker"}, SECRET),
    ("apply_patch", {"patchText": f"*** Begin Patch\n*** Add File: .env\n+{SECRET}\n*** End Patch"}, "Done"),
]


@pytest.mark.parametrize(("tool", "given", "output"), [*GEMINI_CALLS, *OPENCODE_CALLS])
def test_secret_files_are_recognised_in_each_agents_tools(tmp_path, tool, given, output):
    write(tmp_path / ".docker/config.json", SECRET)
    if (tool, given, output) in GEMINI_CALLS:
        call = {"tool_name": tool, "tool_input": given, "tool_response": {"llmContent": output}}
        event = gemini.read({"hook_event_name": "AfterTool", "cwd": str(tmp_path), **call})
    else:
        call = {"tool": tool, "args": given, "result": {"output": output, "metadata": {"exit": 0}}}
        event = opencode.read({"kind": "tool", "cwd": str(tmp_path), **call})
    assert "plum-orchard" in repr(event)
    assert "plum-orchard" not in repr(redact_events([event], Redactor()))


def test_gemini_prompts_lose_the_context_that_was_injected():
    [payload] = payloads("gemini", "prompt-after-injection")
    assert gemini.read(payload).text == "go now"


def test_gemini_does_not_end_a_batch_at_every_request():
    events = filter(None, map(gemini.read, payloads("gemini")))
    assert [event.kind for event in events if event.kind in kinds.BOUNDARIES] == [kinds.ANSWER, kinds.END]


def test_gemini_output_is_what_the_command_printed():
    runs = [event for event in map(gemini.read, payloads("gemini")) if event and event.action == kinds.RUN]
    assert [event.failed for event in runs] == [True, False, False]
    assert runs[0].output.endswith("1 failed in 0.04s")


@pytest.mark.parametrize("tool", ["mcp__dotmem__search", "mcp_dotmem_search", "dotmem_search", "dotmem-search"])
def test_reading_memory_is_not_recorded(tool):
    assert is_own(opencode.read({"kind": "tool", "tool": tool}))


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["command", "content", "error"]), inner)
    ),
    max_leaves=4,
)


@pytest.mark.parametrize("module", [codex, gemini, opencode])
@given(data=st.data(), value=VALUES)
def test_no_field_is_trusted_to_have_its_usual_type(module, data, value):
    payload = data.draw(st.sampled_from(payloads(module.__name__.split(".")[2])))
    event = module.read({**payload, data.draw(st.sampled_from(sorted(payload))): value})
    assert event is None or all(isinstance(text, str) for text in (event.text, event.output, event.cwd, *event.paths))


def test_what_copilot_tells_its_subagent_is_not_the_users_prompt_and_the_report_is_kept():
    events = [event for event in map(copilot.read, payloads("copilot")) if event]
    assert len({event.session for event in events}) == 1
    assert [event.text for event in events if event.kind == kinds.PROMPT] == [
        "The discount test is failing, please fix it"
    ]
    assert [event.kind for event in events if event.subagent] == [kinds.SUBAGENT_START, kinds.REPORT]
    assert [event.failed for event in events if event.kind == kinds.TOOL] == [True, True, False, False, False]
