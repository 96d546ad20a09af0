import hashlib
import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import ANY

import pytest

from dotmem.agents.claude_code import transcript as transcript_files
from support.claude_mem import ClaudeMem
from support.transcript import files, said
from support.world import Shop, everything_under, run

RECORDINGS = Path(__file__).parent / "recordings"
ANSWER = {
    "observations": [
        {"type": "bugfix", "title": "As a model puts it", "facts": [], "narrative": "", "concepts": [], "files": []}
    ],
    "session": {"request": ["Fix"], "investigated": [], "learned": [], "completed": ["Fixed"], "next_steps": []},
}


class Past:
    """A transcript in the place where Claude Code keeps it."""

    def __init__(self, cwd, session="past", time=datetime(2025, 3, 4, tzinfo=UTC)):
        self.fields, self.time = {"sessionId": session, "cwd": str(cwd), "gitBranch": "main"}, time
        self.path = transcript_files.home() / transcript_files.slug(str(cwd)) / f"{session}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def row(self, kind, content, **fields):
        self.time += timedelta(seconds=1)
        row = {"type": kind, "timestamp": self.time.isoformat(), "message": {"content": content}}
        with self.path.open("a") as file:
            file.write(json.dumps({**row, **self.fields, **fields}) + "\n")
        return self

    def tool(self, name, given, output="", failed=False):
        self.row("assistant", [{"type": "text", "text": "Let me look, because it may matter."}])
        self.row("assistant", [{"type": "tool_use", "id": "call", "name": name, "input": given}])
        return self.row("user", [{"type": "tool_result", "tool_use_id": "call", "content": output, "is_error": failed}])

    def work(self, request="Round the tax", answer="Tax was off because each line was rounded."):
        self.row("user", request)
        self.tool("Edit", {"file_path": f"{self.fields['cwd']}/shop/cart.py", "old_string": "a", "new_string": "b"})
        return self.row("assistant", [{"type": "text", "text": answer}]) if answer else self


def observations(shop):
    return [note["title"] for note in shop.notes() if note["type"] != "session"]


def test_a_recorded_session_is_written_up_as_a_live_one_is(shop, bring, tmp_path):
    shutil.copy(RECORDINGS / "claude-code-session.jsonl", tmp_path / "s.jsonl")
    (tmp_path / "s/subagents").mkdir(parents=True)
    shutil.copy(RECORDINGS / "claude-code-subagent.jsonl", tmp_path / "s/subagents/agent-a.jsonl")
    fix, session = bring(tmp_path / "s.jsonl").notes
    assert fix.title == "`total()` subtracted the discount as cents instead of a percentage"
    assert (fix.type, fix.files, fix.commit) == ("bugfix", ("shop/cart.py", "CHANGELOG.md"), "0010115")
    assert (fix.created, fix.branch, fix.by_person) == ("2026-12-31T07:00:15Z", "main", False)
    assert "assert 1490 == 1350" in fix.body
    assert "Apply discount" in session.body
    assert "compact" not in session.body
    assert "/home/dev" not in json.dumps(shop.notes())


@pytest.mark.parametrize(("agent", "title"), [("codex", "Codex"), ("gemini", "Gemini CLI")])
def test_another_agents_recorded_session_gives_notes_and_a_conversation(shop, bring, agent, title):
    report = bring(RECORDINGS / agent, names=("shop",))
    fix, session = report.notes
    assert (report.source, fix.type, fix.files) == (f"{title}'s transcripts", "bugfix", ("shop/cart.py",))
    assert session.agent == agent
    asker = "other (script)" if agent == "codex" else "person"  # It was recorded with `codex exec`.
    assert said(shop) == [
        (asker, "The discount test is failing, please fix it"),
        ("agent", "I'll run the tests first."),
        ("agent", "The discount is taken as cents."),
        ("agent (actions)", ANY),
        ("agent", "Fixed: `total()` subtracted the discount as cents instead of a percentage."),
        (asker, "Why integer division?"),
        ("agent", "Prices are integer cents, so the total rounds down."),
    ]
    items = [line for line in said(shop)[3][1].splitlines() if line.startswith("- ")]
    assert items == ["- Failed: `pytest -q`", "- Changed `shop/cart.py`", "- Succeeded: `pytest -q`"]


def test_a_dry_run_writes_no_conversation_and_the_report_counts_them(shop):
    Past(shop.root).work()
    Past(shop.root, "later", datetime(2025, 3, 5, tzinfo=UTC)).work("Add coupons", "Coupons now come off first.")
    preview = shop.dotmem("import", transcript_files.home(), "--dry-run").stdout
    assert "Would keep what was said in 2 conversations" in preview
    assert not Path(shop.project.state.conversations).exists()
    assert shop.json("import", transcript_files.home())["conversations"] == 2
    assert run("git", "log", "--format=%s", cwd=shop.project.state.conversations).stdout.count("Add to") == 1


def test_a_session_that_has_notes_gets_its_conversation_filled_in(shop, bring, monkeypatch):
    past = Past(shop.root).work()
    monkeypatch.setenv("DOTMEM_CONVERSATIONS", "false")
    assert [note.passages for note in bring(past.path).notes] == [[], []] and not files(shop)
    monkeypatch.delenv("DOTMEM_CONVERSATIONS")
    report = bring(past.path)
    assert (report.notes, report.updated, report.conversations) == ([], [], 1)
    assert said(shop)[0] == ("person", "Round the tax")


def test_only_this_projects_sessions_come(shop, bring, refusal, tmp_path):
    other = Past(f"{shop.root}-admin", "other").work("List refunds", "Refunds were missing because of a filter.")
    assert "choose with --project from: shop-admin (1)" in refusal(transcript_files.home())
    Past(tmp_path / "deleted/shop", "namesake").work(answer="A namesake failed because it is not ours.")
    Past(shop.root / "tests", "below").work()
    assert bring(transcript_files.home()).left_out == {"sessions of other projects": 2}
    assert observations(shop) == ["Tax was off because each line was rounded"]
    assert bring(other.path, names=("shop-admin",)).notes[0].files == ("shop/cart.py",)


def test_work_in_another_project_and_a_running_turn_are_counted(shop, bring, tmp_path):
    other = Shop(tmp_path / "billing")
    other.init()
    past = Past(shop.root, time=datetime.now(UTC) - timedelta(minutes=1)).row("user", "Round the bill")
    past.tool("Edit", {"file_path": str(other.root / "shop/cart.py"), "old_string": "a", "new_string": "b"})
    past.row("assistant", [{"type": "text", "text": "It is rounded."}]).work(answer="")
    assert bring(past.path).left_out == {"turns' work in other projects": 1, "turns that may still be running": 1}


def test_a_transcript_that_grew_adds_only_what_is_new(shop, bring):
    past = Past(shop.root).work()
    bring(past.path)
    assert bring(past.path).left_out == {"sessions that memory has already": 1}
    past.work("Add coupons to the cart", "Coupons failed because the fee came first.")
    report = bring(past.path)
    assert [note.title for note in report.notes] == ["Coupons failed because the fee came first"]
    [session] = shop.notes("session")
    assert session["body"].startswith("## Completed\n- Tax was off because each line was rounded\n- Coupons failed")
    assert session["created"] == "2025-03-04T00:00:01Z"


def test_past_sessions_give_one_lesson_and_one_rule_however_often_they_come(shop, bring):
    def stumble(name, day):
        past = Past(shop.root, name, datetime(2025, 3, day, tzinfo=UTC)).row("user", "From now on use bun.")
        past.tool("Bash", {"command": "wrap bun test"}, "Exit code 2\nerror: unrecognized subcommand 'bun'", True)
        past.tool("Bash", {"command": "bun test"}).row("assistant", "OK.")
        bring(transcript_files.home())
        with shop.workspace() as workspace:
            workspace.refresh()
            notes = [note for catalog in workspace.library.of_rules for note in catalog.current()]
            return sorted((note.type, note.times_seen) for note in notes)

    stumble("first", 1)
    assert stumble("second", 2) == [("lesson", 2), ("rule", 2)]
    assert stumble("third", 3) == [("lesson", 3), ("rule", 3)]
    again = bring(transcript_files.home())
    assert (again.notes, again.updated) == ([], [])


def test_a_scripted_session_sets_no_rule(shop, bring):
    past = Past(shop.root).row("user", "From now on reply in JSON.", entrypoint="sdk-cli").row("assistant", "OK.")
    assert bring(past.path).notes == shop.rules() == []


def test_a_fork_and_deleted_notes_are_not_brought_twice(shop, bring):
    Past(shop.root).work()
    Past(shop.root, "fork").work().work("Add coupons", "Coupons failed because the fee came first.")
    notes = bring(transcript_files.home()).notes
    assert len(observations(shop)) == 2
    for note in notes:
        (shop.store / note.path).unlink()
    assert bring(transcript_files.home()).notes == []


def test_a_turn_still_under_way_waits(shop, bring):
    past = Past(shop.root, time=datetime.now(UTC) - timedelta(minutes=1)).work(answer="")
    assert bring(past.path).notes == []
    past.row("assistant", "Tax was off because each line was rounded.")
    assert bring(past.path).notes[0].files == ("shop/cart.py",)


def test_sessions_that_hooks_captured_get_no_more_notes(shop, bring):
    shop.session("written").fix_the_discount()
    shop.store_git("revert", "--no-edit", "HEAD")
    shop.session("waiting").prompt("Round the tax")
    Past(shop.root, "written").work()
    Past(shop.root, "waiting").work()
    assert bring(transcript_files.home()).notes == []


def test_a_secret_seen_in_one_turn_stays_out_of_a_later_one(shop, bring):
    past = Past(shop.root).row("user", "Look at the settings <private>my salary</private>")
    past.tool("Read", {"file_path": f"{shop.root}/.env"}, "STORE_PASSWORD=plum-Orchard-77").row("assistant", "Seen.")
    past.work(answer="The login failed because plum-Orchard-77 had expired.")
    bring(past.path)
    assert observations(shop) == ["The login failed because [redacted] had expired"]
    kept = everything_under(shop.store, shop.project.state.data, shop.project.state.cache)
    assert "Orchard" not in kept and "salary" not in kept


def test_damage_is_counted_and_the_rest_is_read(shop, bring, refusal):
    past = Past(shop.root).work().row("user", 7).row("assistant", [None, {"type": "tool_use", "input": 3}])
    with past.path.open("ab") as file:
        file.write(b'{"type": "user", "message": "\xe8\xb4')
    assert bring(past.path).left_out == {"damaged lines": 1}
    assert len(observations(shop)) == 1
    assert "a subagent's transcript" in refusal(RECORDINGS / "claude-code-subagent.jsonl")


@pytest.fixture
def api(model, monkeypatch):
    for name, value in {"DOTMEM_OBSERVER": "api", "DOTMEM_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy"}.items():
        monkeypatch.setenv(name, value)
    return model


def test_a_model_is_used_only_when_asked_for_and_agreed_to(shop, api, bring):
    api.answer("Round the tax", ANSWER)
    past = Past(shop.root).work()
    assert bring(past.path, dry_run=True).notes
    assert "1 call and about" in shop.dotmem("import", past.path, "--model", "--yes", "--dry-run").stderr
    assert "Nothing was imported" in shop.dotmem("import", past.path, "--model", code=1).stderr
    assert (api.requests, shop.notes()) == ([], [])
    shop.dotmem("import", past.path, "--model", stdin="y\n")
    bring(past.path, approve=bool)
    assert (observations(shop), len(api.questions)) == (["As a model puts it"], 1)


def test_rules_write_what_the_budget_does_not_cover(shop, api, bring, refusal, monkeypatch):
    past, told = Past(shop.root).work(), []
    monkeypatch.setenv("DOTMEM_OBSERVER", "rules")
    assert "--model needs a model" in refusal(past.path, approve=bool)
    monkeypatch.setenv("DOTMEM_OBSERVER", "api")
    monkeypatch.setenv("DOTMEM_DAILY_TOKENS", "10")
    bring(past.path, approve=lambda estimate: "Only 10 are left" in estimate, tell=told.append)
    assert "today's budget" in told[0]
    assert (observations(shop), api.requests) == (["Tax was off because each line was rounded"], [])


def test_init_names_each_source_with_a_command_that_works(shop, home):
    assert "Found" not in shop.dotmem("init", "--agent", "none").stdout
    workspace = Past(shop.root).work().path.parent / "memory"
    workspace.mkdir()
    (workspace / "MEMORY.md").write_text("Use pnpm here\n")
    shop.write(".memsearch/memory/2025-03-04.md", "### 09:30\n- Chose Postgres\n")
    ClaudeMem(home / ".claude-mem/claude-mem.db").observe("Totals are cents")
    lines = shop.dotmem("init", "--agent", "none").stdout.splitlines()
    paths = [line.partition("dotmem import ")[2].strip("'") for line in lines if line.startswith("Found")]
    assert paths == [source["path"] for source in shop.json("import")]
    assert [shop.json("import", path)["imported"] for path in paths] == [1, 1, 1, 2]


@pytest.mark.parametrize("indent", [2, None])
def test_a_gemini_chat_in_the_older_form_is_read(shop, home, indent):
    digest, when = hashlib.sha256(str(shop.root).encode()).hexdigest(), "2026-01-05T10:00:00.000Z"
    texts = {"user": "Why is the marmot export slow?", "gemini": "It reads the walrus ledger twice."}
    messages = [{"id": kind, "timestamp": when, "type": kind, "content": text} for kind, text in texts.items()]
    chat = {"sessionId": "old", "projectHash": digest, "startTime": when, "messages": messages}
    file = home / f".gemini/tmp/{digest}/chats/session-2026-01-05T10-00-old.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(chat, indent=indent))

    assert "Gemini" in shop.dotmem("import").stdout
    assert shop.json("import", file)["conversations"] == 1
    assert "walrus ledger" in shop.dotmem("search", "marmot export").stdout
    assert shop.json("import", home / ".gemini/tmp")["conversations"] == 0
