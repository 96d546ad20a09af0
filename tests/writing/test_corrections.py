"""What retold a note follows when the note is corrected, closed or forgotten."""

import pytest

from dotmem.mcp.server import Session
from dotmem.operations import curate
from dotmem.store.change import Change
from dotmem.writing.handbook import Handbook
from dotmem.writing.transaction import writing


def recalled(shop, query):
    hits = shop.json("search", query)
    return "\n".join([shop.session("next").start(), *(hit["text"] for hit in hits)])


def stored(shop, note_type):
    with shop.workspace() as workspace:
        workspace.refresh()
        return workspace.catalog.of_type(note_type)[0]


def edit(shop, note, old, new):
    file = shop.store / note.path
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture
def fix(shop):
    session = shop.session()
    session.prompt("The total is off, please fix it")
    session.edit("shop/cart.py", "- discount", "* discount")
    session.stop("The cause was that the discount was subtracted twice in the basket.")
    session.end()
    assert "subtracted twice" in stored(shop, "session").text
    return stored(shop, "bugfix")


@pytest.mark.parametrize("way", ["editor", "plain git", "viewer", "agent", "forget", "delete"])
def test_the_old_words_of_the_last_sessions_note_are_gone(shop, fix, way):
    if way in ("editor", "plain git"):
        edit(shop, fix, "subtracted twice", "never rounded")
        assert "subtracted twice" not in recalled(shop, "discount in the basket")  # before any write
    if way == "plain git":
        shop.store_git("commit", "-qam", "Correct the cause")
    if way == "viewer":  # and `dotmem edit`
        with shop.workspace() as workspace:
            _, text, version = curate.source(workspace, fix.id)
            curate.save_edit(workspace, fix.id, text.replace("subtracted twice", "never rounded"), version)
    if way == "agent":
        arguments = {"id": fix.id, "action": "correct", "text": "The discount was never rounded in the basket."}
        assert not Session(str(shop.root)).call("update_memory", arguments)[1]
    if way == "forget":
        shop.dotmem("forget", fix.id)
    if way == "delete":
        (shop.store / fix.path).unlink()
    shop.dotmem("flush")
    assert "subtracted twice" not in (shop.store / "MEMORY.md").read_text() + stored(shop, "session").text
    if way != "delete":
        told = recalled(shop, "discount in the basket")
        assert "subtracted twice" not in told and ("never rounded" in told) == (way != "forget")


def test_undoing_a_correction_brings_the_conversation_back(shop, fix):
    for old, new in (("subtracted twice", "never rounded"), ("never rounded", "subtracted twice")):
        edit(shop, fix, old, new)
        shop.dotmem("flush")
    assert "subtracted twice" in stored(shop, "session").title
    assert any("subtracted twice" in hit["text"] for hit in shop.json("search", "discount", "--type", "conversation"))


def test_a_models_retelling_follows_and_the_rest_of_its_note_stays(shop):
    body = "## Completed\n- Capped payment retries at five attempts\n- Renamed the cart\n\n"
    body += "## Next steps\n- Still need to translate the receipt into Polish\n- Ask about refunds"
    shop.add(
        {"id": "cap", "type": "decision", "title": "Payment retries stop at five attempts", "session": "s"},
        {"id": "polish", "type": "todo", "title": "Translate the receipt into Polish", "session": "s"},
        {"id": "day", "type": "session", "title": "Payments", "body": body, "session": "s"},
    )
    shop.dotmem("done", "polish")
    shop.dotmem("forget", "cap")
    assert stored(shop, "session").body == "## Completed\n- Renamed the cart\n\n## Next steps\n- Ask about refunds"


def test_a_gathered_line_follows_its_note_and_a_models_line_is_doubted(shop):
    name = shop.json("remember", "DECISION: Payments get five attempts", "--concept", "payments")["id"]
    with shop.workspace() as workspace, writing(workspace) as writer:
        handbook, change = Handbook(writer.store, writer.redactor), Change("observe", "Add a line")
        line = handbook.add("Payments", "Pitfalls", "A sixth try is never made.", [name], "2026-01-05")
        handbook.put_into(change)
        writer.commit(change)
    note, chapter = stored(shop, "decision"), shop.store / "handbook/payments.md"
    assert "five attempts" in chapter.read_text()

    for old, new in (("five", "seven"), ("seven", "nine")):
        edit(shop, note, old, new)
        shop.dotmem("flush")
        assert f"{new} attempts" in chapter.read_text() and f"{old} attempts" not in chapter.read_text()
        assert [each["id"] for each in shop.json("check")] == [line.id]
        assert "doubted" in shop.dotmem("search", "sixth try").stdout
        Session(str(shop.root)).call("update_memory", {"id": line.id, "action": "confirm"})
        assert shop.json("check") == []
