import shutil
import sqlite3

import pytest

from dotmem.importers import files
from support.claude_mem import ClaudeMem
from support.world import Shop, everything_under


@pytest.fixture
def source(home):
    source = ClaudeMem(home / ".claude-mem/claude-mem.db")
    yield source
    source.db.close()


def titles(report):
    return sorted(note.title for note in report.notes)


def test_prompts_are_counted_as_left_out(shop, bring, tmp_path):
    export = tmp_path / "export.json"
    export.write_text('{"observations": [], "prompts": [{"prompt_text": "Why?"}]}')
    assert bring(export).left_out == {"prompts of any project, with their raw tool calls": 1}


def test_an_observation_keeps_its_date_text_and_citation(shop, source):
    source.session("two", agent="codex")
    source.observe(
        'Config: "limit: 3" is ignored #7',
        "two",
        id=123,
        type="security_note",
        subtitle="Only in staging",
        facts=["It is read once", "- Twice\nin tests"],
        narrative="See /home/dev/shop/shop/cart.py\n\n---\n\n购物车",
        concepts=["Gotcha"],
        files_read=["/home/dev/shop/shop/cart.py", "shop/cart.py", "/etc/hosts"],
        files_modified=["C:\\code\\shop\\My Notes.md"],
    )
    done = shop.dotmem("import", source.path)
    assert (done.stdout, done.stderr) == ("Imported 1 note from claude-mem.\n", "")
    [note] = shop.notes()
    assert note == {
        "id": note["id"],
        "type": "security_note",
        "title": 'Config: "limit: 3" is ignored #7',
        "created": "2025-03-04T05:06:07Z",
        "author": "Dev",
        "author_id": note["author_id"],
        "concepts": ["gotcha"],
        "files": ["My Notes.md", "shop/cart.py"],
        "aliases": ["#123"],
        "session": "two",
        "agent": "codex",
        "body": "Only in staging\n\n- It is read once\n- Twice in tests\n\nSee shop/cart.py\n\n---\n\n购物车",
    }
    assert note["id"] in shop.dotmem("show", "#123").stdout


def test_the_root_is_the_folder_that_makes_paths_real(source, bring):
    source.observe("Totals", files_read=["/home/shop/shop/shop/cart.py", "/home/shop/shop/gone.py"])
    assert bring(source.path).notes[0].files == ("shop/cart.py", "gone.py")


@pytest.mark.parametrize("state", ["live", "closed", "copied without its -shm"])
def test_the_log_is_read_and_nothing_beside_the_database_changes(shop, source, bring, tmp_path, state):
    source.observe("Only in the log")
    folder = source.path.parent
    if state == "closed":
        source.db.close()
    elif state != "live":
        folder = shutil.copytree(folder, tmp_path / "back up?#", ignore=shutil.ignore_patterns("*-shm"))

    def listing():
        return [(file.name, file.stat().st_mtime_ns, file.read_bytes()) for file in sorted(folder.iterdir())]

    before = listing(), folder.stat().st_mtime_ns
    assert titles(bring(folder / source.path.name)) == ["Only in the log"]
    assert (listing(), folder.stat().st_mtime_ns) == before


def test_a_checkpoint_during_the_copy_loses_no_row(source, bring, monkeypatch):
    source.observe("Moves from the log to the file")
    copy, pending = shutil.copyfile, ["PRAGMA wal_checkpoint(TRUNCATE)"]

    def copy_then_checkpoint(*paths, **options):
        copy(*paths, **options)
        if pending:
            source.db.execute(pending.pop())

    monkeypatch.setattr(shutil, "copyfile", copy_then_checkpoint)
    assert titles(bring(source.path)) == ["Moves from the log to the file"]


def test_only_this_projects_rows_come(source, bring, refusal):
    source.observe("Ours")
    source.observe("Worktree", project="shop/fix", files_read=["/home/dev/fix/shop/cart.py"])
    source.observe("Adopted", project="spike", merged_into_project="shop")
    source.observe("Theirs", project="blog")
    source.observe("Similar", project="shop-admin")
    report = bring(source.path)
    assert (titles(report), report.left_out) == (["Adopted", "Ours", "Worktree"], {"of other projects": 2})
    assert report.notes[1].files == ("shop/cart.py",)
    assert titles(bring(source.path, names=("blog",))) == ["Theirs"]
    assert "Choose with --project from: shop (2), spike (1)" in refusal(source.path, names=("wiki",))


def test_another_checkout_of_the_same_name_is_told_apart(shop, source, bring, tmp_path):
    other = Shop(tmp_path / "client/shop")
    source.observe("Ours", files_read=[str(shop.root / "shop/cart.py")])
    source.observe("Theirs", "two", files_read=[str(other.root / "shop/cart.py")])
    source.observe("Theirs, with no file", "three")
    source.insert("tool_uses", memory_session_id="m-three", cwd=str(other.root))
    assert titles(bring(source.path)) == ["Ours"]
    assert titles(bring(source.path, names=("shop",))) == ["Theirs", "Theirs, with no file"]


def test_sensitive_rows_wait_to_be_asked_for_and_secrets_never_come(shop, source, home, token):
    source.observe("The sale starts in May", type="sensitive")
    source.observe(f"Deploy with {token}", facts=[token], narrative="Fine. <private>my diagnosis")
    source.insert("tool_uses", tool_response="raw tool output")
    assert "Left out 1: marked sensitive" in shop.dotmem("import", source.path).stdout
    kept = everything_under(shop.store, shop.project.state.data, shop.project.state.cache)
    assert [text for text in ("sale starts", token, "diagnosis", "raw tool output") if text in kept] == []
    assert shop.json("import", source.path, "--sensitive")["imported"] == 1


def test_a_sessions_summaries_make_one_note_that_grows(shop, source, bring, tmp_path):
    source.summarize("Fix totals", learned="Tax is per line", next_steps="Migrate")
    bring(source.path)
    source.summarize("Migrate", learned="Tax is per line", next_steps="Ship", created_at="2025-03-05T00:00:00Z")
    assert len(bring(source.path).updated) == 1
    assert not bring(source.export(tmp_path / "search.json", "id = 2")).updated
    [note] = shop.notes()
    assert (note["type"], note["title"], note["aliases"]) == ("session", "Fix totals", ["#S1", "#S2"])
    assert (note["created"], note["updated"]) == ("2025-03-04T06:00:00Z", "2025-03-05T00:00:00Z")
    assert note["body"] == (
        "## Request\n- Fix totals\n- Migrate\n\n## Learned\n- Tax is per line\n\n## Next steps\n- Ship"
    )


def test_the_export_and_the_database_give_the_same_notes(shop, source, bring, tmp_path):
    source.observe("Bump Node")
    source.observe("Bump Node", narrative="Also in CI", files_read=["/home/dev/shop/ci.yml"])
    source.summarize("Upgrade")
    from_database = bring(source.path, dry_run=True).notes
    assert shop.notes() == []
    assert set(map(repr, bring(source.export(tmp_path / "export.json")).notes)) == set(map(repr, from_database))
    commits = shop.commits()
    assert bring(source.path).left_out == {"already in memory": 3}
    assert shop.commits() == commits


def test_what_a_person_did_since_stands(shop, source, bring):
    source.observe("Wrong")
    source.summarize("Fix totals")
    wrong, session = bring(source.path).notes
    (shop.store / wrong.path).unlink()
    file = shop.store / session.path
    file.write_text(edited := file.read_text() + "My own words\n")
    source.summarize("Go on")
    assert bring(source.path).left_out == {"deleted from memory before": 1, "already in memory": 1}
    assert file.read_text() == edited


def test_an_older_schema(bring, tmp_path):
    db = sqlite3.connect(tmp_path / "old.db")
    db.executescript("""
        CREATE TABLE sdk_sessions (id INTEGER, claude_session_id TEXT, sdk_session_id TEXT);
        CREATE TABLE observations (id INTEGER, sdk_session_id, project, text, type, created_at_epoch);
        INSERT INTO sdk_sessions VALUES (1, 'theirs', 'sdk');
        INSERT INTO observations VALUES (1, 'sdk', 'shop', 'Prices are cents', 'decision', 1741064767000);
    """)
    db.close()
    [note] = bring(tmp_path / "old.db").notes
    assert (note.title, note.session, note.created) == ("Prices are cents", "theirs", "2025-03-04T05:06:07Z")


def test_files_that_are_not_what_they_claim(source, refusal, tmp_path, monkeypatch):
    source.observe("Fine")
    source.observe("Undated", created_at="some day")
    assert "row 2: `created_at`: `some day` is not a date" in refusal(source.path)
    source.db.close()
    (cut := tmp_path / "cut.db").write_bytes(source.path.read_bytes()[:5000])
    assert "the database is damaged" in refusal(cut)
    cut.write_text("<html>")
    assert "is not a SQLite file" in refusal(cut)
    sqlite3.connect(tmp_path / "other.db").execute("CREATE TABLE cookies (name)").connection.close()
    assert "lacks claude-mem's" in refusal(tmp_path / "other.db")
    (export := tmp_path / "export.json").write_text('{"observations": [1]}')
    assert "`observations` must be a list of objects" in refusal(export)
    monkeypatch.setattr(files, "MAX_STREAMED", 1000)
    assert "the limit is 1,000" in refusal(source.path)
