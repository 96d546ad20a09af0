import os
import time

import pytest

from dotmem.importers import markdown
from support.world import Shop


@pytest.fixture
def vault(tmp_path):
    def vault(files, folder="vault"):
        for name, content in files.items():
            (file := tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
            os.utime(file, (1741064767, 1741064767))
        return tmp_path / folder

    return vault


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_a_basic_memory_note(bring, vault, encoding, newline):
    text = "---\ntitle: Café: login\ntags:\n- auth\npermalink: login\ncreated: 2024-08-01\n---\n"
    text += "\n# Café: login\n\n- [a] b\n"
    [note] = bring(vault({"specs/login.md": text.replace("\n", newline).encode(encoding)})).notes
    assert (note.title, note.concepts, note.created) == ("Café: login", ("auth",), "2024-08-01T00:00:00Z")
    assert (note.body, note.extra, note.by_person) == ("- [a] b", {"permalink": "login"}, False)


def test_a_file_in_another_encoding_is_named(bring, vault, refusal):
    folder = vault({"a.md": "# Kept", "old.md": "# 価格はセント".encode("shift_jis")})
    report = bring(folder)
    assert [note.title for note in report.notes] == ["Kept"]
    assert "save old.md as UTF-8" in "".join(report.left_out)
    assert "save old.md as UTF-8" in refusal(folder / "old.md")


def test_what_is_not_a_note_is_passed_over(bring, vault, refusal, tmp_path):
    big = "x" * (markdown.MAX_FILE + 1)
    folder = vault({"a.md": "# Kept", ".git/b.md": "b", "node_modules/c.md": "c", "e.md": " ", "big.md": big})
    (folder / "link.md").symlink_to(vault({"d.md": "d"}, "elsewhere") / "d.md")
    report = bring(folder)
    assert [(note.title, note.created) for note in report.notes] == [("Kept", "2025-03-04T05:06:07Z")]
    assert sum(report.left_out.values()) == 5
    assert all(name in "".join(report.left_out) for name in (".git", "node_modules", "big.md", "e.md"))
    assert "longer than 990,000 bytes" in refusal(folder / "big.md")
    assert "it is not text" in refusal(vault({"photo.md": b"\x89PNG\0\0\0\0"}) / "photo.md")
    assert "none of what dotmem imports" in refusal(vault({"a.csv": "a,b"}, "tables"))


def test_an_edited_file_updates_its_note_and_a_moved_one_adds_none(shop, bring, vault):
    [first] = bring(vault({"a.md": "# Deploys\nOn Monday"})).notes
    shop.dotmem("pin", first.id)
    folder = vault({"a.md": "# Deploys\nOn Tuesday"})
    assert len(bring(folder / "a.md").updated) == 1
    assert bring(folder.rename(folder.with_name("moved"))).left_out == {"already in memory": 1}
    assert [(note["id"], note["body"], note["pinned"]) for note in shop.notes()] == [(first.id, "On Tuesday", True)]
    assert len(bring(vault({"a.md": "# Deploys\nOf something else"}, "other")).notes) == 1


def test_another_memory_comes_with_its_ids_and_without_its_pages(shop, bring, refusal, tmp_path):
    other = Shop(tmp_path / "other").init()
    other.add({"id": "kept1", "title": "Cents", "concepts": ["money"]})
    assert [note.id for note in bring(other.store).notes] == ["kept1"]
    assert "own memory" in refusal(shop.store)


def test_auto_memory(bring, vault):
    head = "name: pnpm\ndescription: Use pnpm, not npm\nmetadata:\n  type: feedback\n  modified: 2024-02-03T04:05:06Z"
    index = "# Memory\n- [pnpm](pnpm.md) — which tool\n"
    folder = vault({"MEMORY.md": index, "pnpm.md": f"---\n{head}\n---\nnpm breaks the lock file."})
    [note] = bring(folder).notes
    assert (note.type, note.title, note.created) == ("lesson", "Use pnpm, not npm", "2024-02-03T04:05:06Z")
    [note] = bring(vault({"MEMORY.md": f"{index}- Staging is on port 8081\n"})).notes
    assert note.body == "- Staging is on port 8081"


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="sets the time zone")
def test_memsearch_gives_a_note_a_turn_in_local_time(shop, vault):
    anchor = "<!-- session:s1 turn:t1 transcript:/home/dev/t.jsonl -->"
    day = f"\n## Session 09:00\n\n### 09:30\n{anchor}\n- Chose Postgres\n- For JSONB\n\n## Session 11:00\n"
    shop.dotmem("import", vault({"memory/2025-03-04.MD": day}), env={"TZ": "JST-9"})
    shop.dotmem("import", vault({"memory/2025-03-04.md": f"{day}### 11:05\n- Added an index\n"}), env={"TZ": "UTC"})
    assert [(note["created"], note["title"], note["body"], note.get("session")) for note in shop.notes()] == [
        ("2025-03-04T00:30:00Z", "Chose Postgres", "- Chose Postgres\n- For JSONB", "s1"),
        ("2025-03-04T11:05:00Z", "Added an index", "- Added an index", None),
    ]


@pytest.mark.parametrize(
    "entry", ["## 2026-03-01\nChose Postgres", "Date: 2026-03-01\nLearnings: Chose Postgres", "Chose Postgres"]
)
def test_a_log_that_opens_with_a_rule_keeps_its_first_entry(bring, vault, entry):
    [note] = bring(vault({"log.md": f"---\n{entry}\n---\n## 2026-03-02\nAdded an index\n"})).notes
    assert "Chose Postgres" in note.title + note.body and "Added an index" in note.body


def test_a_memsearch_log_with_only_headings_gives_no_note(bring, vault):
    logs = {"2026-03-01.md": "# 2026-03-01\n\n## Session 09:00\n\n", "2026-03-02.md": "## Session 10:00\n### 10:05\n"}
    assert bring(vault(logs)).notes == []


def test_init_offers_serenas_and_clines_folders(bare_shop):
    bare_shop.write(".serena/memories/style.md", "# Prices are whole cents\n")
    bare_shop.write("memory-bank/progress.md", "# Checkout is half done\n")
    output = bare_shop.dotmem("init", "--agent", "none", "--yes").stdout
    assert "Imported 1 note from Serena's memories" in output and "Imported 1 note from Cline's memory bank" in output
