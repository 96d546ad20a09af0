"""A file in an encoding that dotmem does not read is named, and is never garbled or lost."""

from pathlib import Path

import pytest

from dotmem import settings
from dotmem.notes import format
from dotmem.store import set_aside

LEGACY = {"cp1251": "Цены в центах", "shift_jis": "価格はセント", "cp1252": "Il caffè è più caro"}


@pytest.mark.parametrize("encoding", LEGACY)
def test_a_note_is_reported_until_it_is_saved_as_utf8(shop, encoding):
    text = f"---\nid: price1\n---\n# Okapi prices\n\n{LEGACY[encoding]}\n"
    file = shop.write(".memory/lessons/okapi.md", text.encode(encoding))
    assert "lessons/okapi.md: line 6: the text is not UTF-8" in shop.dotmem("flush").stderr
    [note] = shop.notes()
    assert (note["id"], note["title"]) == ("price1", "Okapi prices") and note["body"].isascii()
    assert "UTF-8" in shop.dotmem("pin", "price1", code=2).stderr
    assert "UTF-8" in shop.dotmem("move", "price1", "--personal", code=2).stderr
    assert file.read_bytes() == text.encode(encoding) and shop.store_git("status", "--porcelain") == ""

    file.write_bytes(text.encode())
    assert shop.dotmem("flush").stderr == ""
    assert shop.notes()[0]["body"] == LEGACY[encoding]


def test_a_page_is_kept_and_named(shop):
    page = shop.store / "MEMORY.md"
    typed = page.read_bytes() + "\n- Цены в центах\n".encode("cp1251")
    page.write_bytes(typed)
    told = shop.dotmem("flush").stderr
    kept = set_aside.folder(shop.project.store, "pages") / "MEMORY.md"
    assert str(kept) in told and kept.read_bytes() == typed and shop.notes() == []
    kept.unlink()
    assert shop.dotmem("flush").stderr == ""


def test_changing_a_field_keeps_the_bytes_that_cannot_be_read():
    body = "価格はセント\n".encode("shift_jis")
    assert format.set_field(b"---\nid: a\n---\n" + body, "id", "b") == b"---\nid: b\n---\n" + body


def test_a_merge_keeps_both_sides_bytes(pair):
    lines = ["Цены в центах\n".encode("cp1251"), "Налог округлён\n".encode("cp1251")]
    for clone, line in zip(pair, lines, strict=True):
        clone.write(".memory/lessons/okapi.md", line)
        clone.dotmem("sync")
    merged = (pair[1].store / "lessons/okapi.md").read_bytes()
    assert sorted(merged.splitlines(keepends=True)) == sorted(lines)


def test_settings(shop):
    file = Path(settings.config_path())
    file.parent.mkdir(parents=True, exist_ok=True)
    text = 'secret_patterns = ["пароль"]\n'
    for encoding in ("utf-8-sig", "utf-16"):
        file.write_text(text, encoding)
        assert settings.load().secret_patterns == ("пароль",)
    file.write_text(text, "cp1251")
    assert f"{file} is not UTF-8" in shop.dotmem("config", "notices", "true", code=2).stderr
    assert file.read_text("cp1251") == text
