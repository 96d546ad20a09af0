import json

import pytest

from dotmem.importers import files
from support.world import Shop, everything_under

NOTES = [
    {"id": "n1", "title": "Café", "body": "One\u2028two", "created": "2025-03-04", "type": "lesson", "ticket": [7]},
    {"id": 17, "body": "# Only a body\nwith more", "created": 1741064767},
]
LINES = "".join(json.dumps(note, ensure_ascii=False) + "\n" for note in NOTES)
MEMORY = {
    "id": "3c90c3cc-0d44-4b50-8888-8dd25736052a",
    "memory": "Prefers pnpm",
    "user_id": "dev",
    "categories": ["user_preferences", "technology"],
    "created_at": "2025-03-03T21:06:07.123456-08:00",
    "updated_at": None,
}


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="notes.jsonl"):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return saved


def test_a_file_gives_the_same_notes_however_it_was_saved(bring, saved):
    first, second = clean = bring(saved(LINES), dry_run=True).notes
    assert (first.id, first.type, first.created, first.extra) == (
        "n1",
        "lesson",
        "2025-03-04T00:00:00Z",
        {"ticket": [7]},
    )
    assert (second.title, second.aliases, second.created) == ("Only a body", ("17",), "2025-03-04T05:06:07Z")
    for content in (
        LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        LINES.replace("\n", "\r").encode("utf-16"),
        json.dumps(NOTES, indent=2),
        "\n".join(json.dumps(note, indent=2) for note in NOTES),
    ):
        assert bring(saved(content), dry_run=True).notes == clean


def test_export_then_import_gives_the_same_memory(shop, bring, saved, tmp_path):
    bring(saved(LINES))
    shop.dotmem("remember", "Deploy on Mondays")
    shop.dotmem("export", tmp_path / "all.jsonl")
    other = Shop(tmp_path / "other").init()
    other.dotmem("import", tmp_path / "all.jsonl")
    assert other.notes() == shop.notes() == list(map(json.loads, shop.dotmem("export").stdout.splitlines()))
    assert bring(tmp_path / "all.jsonl").left_out == {"already in memory": 3}


def test_different_notes_are_never_taken_for_one(shop, bring, saved):
    shop.add({"id": "n1", "title": "First", "created": "2025-01-01"})
    rows = [{"id": "N1", "title": title} for title in ("Second", "Third")]
    rows += [{"title": "Stand-up", "created": day} for day in ("2025-01-01", "2025-01-02")]
    assert len(bring(saved(rows)).notes) == 4
    assert bring(saved(rows)).notes == []


def test_the_gate_covers_every_field(shop, bring, saved, token):
    rows = [
        {"id": token, "title": token, "concepts": [token], token: {"a": token}},
        {"body": "<private>hush</private>"},
    ]
    assert bring(saved(rows)).left_out == {"empty, or nothing but private text": 1}
    kept = everything_under(shop.store, shop.project.state.data, shop.project.state.cache).lower()
    assert token.lower() not in kept and "hush" not in kept


def test_one_bad_line_stops_all_and_is_named(refusal, saved, monkeypatch, tmp_path):
    for line, cause in {
        '{"title": "Cut': "line 3 is not valid JSON",
        '{"title": "Cut", ': "the JSON that begins at line 3 ends too soon",
        "// mine": "line 3 is not valid JSON: unexpected '/' at column 1",
        "7": "line 3 is not a JSON object",
        '{"name": "x"}': "line 3 has neither `title` nor `body`",
        '{"body": ["x"]}': "line 3: `body` must be text",
        '{"title": "x", "created": "01/02/2024"}': "line 3: `01/02/2024` could be day first or month first",
        "[" * 100_000: "line 3 is nested too deeply",
    }.items():
        assert cause in refusal(saved(LINES + line))
    assert "comma before" in refusal(saved('{"title": "x",}'))
    assert "it is empty" in refusal(saved(" \n"))
    assert "does not exist" in refusal(tmp_path / "absent.jsonl")
    monkeypatch.setattr(files, "MAX_TEXT", 10)
    assert "the limit is 10" in refusal(saved(LINES))


@pytest.mark.parametrize("export", [[MEMORY], {"count": 1, "results": [MEMORY]}, {"memories": [MEMORY]}, MEMORY])
def test_mem0(bring, saved, export):
    [note] = bring(saved(export, "mem0.json")).notes
    assert (note.title, note.concepts) == ("Prefers pnpm", ("user_preferences", "technology"))
    assert (note.created, note.aliases, note.extra) == ("2025-03-04T05:06:07Z", (MEMORY["id"],), {"user_id": "dev"})


def test_a_later_mem0_export_updates_and_an_earlier_one_does_not(shop, bring, saved, refusal):
    for export in (MEMORY, {**MEMORY, "memory": "Prefers bun", "updated_at": "2025-04-01T00:00:00Z"}, MEMORY):
        bring(saved([export]))
    assert [note["title"] for note in shop.notes()] == ["Prefers bun"]
    assert "item 2 of the list at line 1 has no text in `memory`" in refusal(saved([MEMORY, {"id": "x"}]))


def test_an_openmemory_backup(bring, saved):
    memories = [{"id": "a", "content": "Uses vim", "category_ids": ["c"]}, {"content": "Old", "state": "deleted"}]
    report = bring(saved({"categories": [{"id": "c", "name": "tools"}], "memories": memories}, "memories.json"))
    assert [(note.title, note.concepts) for note in report.notes] == [("Uses vim", ("tools",))]
    assert report.left_out == {"deleted in Mem0": 1}


def test_a_mem0_export_that_stopped_at_the_default_limit_is_pointed_out(bring, tmp_path):
    (file := tmp_path / "mem0.json").write_text(json.dumps([{"id": at, "memory": f"Fact {at}"} for at in range(20)]))
    told = []
    assert len(bring(file, tell=told.append).notes) == 20
    assert "`top_k`" in told[0]
