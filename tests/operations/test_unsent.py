"""What leaves the machine for the first time is named, and what was forgotten before that does not leave."""

import pytest

from dotmem.errors import InputError
from dotmem.operations.age import age
from dotmem.operations.restore import restorable
from dotmem.operations.sync import sync
from support.sharing import NOTE, converge, do, edit
from support.world import everything_under

PRIVATE = "The okapi contract ends on Friday"


def test_a_sync_names_only_the_notes_that_no_remote_has_had(pair, remote):
    shop = pair[0]
    edit(shop, "Two", "Edited")
    name = shop.json("remember", PRIVATE)["id"]
    assert PRIVATE in shop.dotmem("sync", "--dry-run").stdout and "okapi" not in everything_under(remote)
    said = shop.dotmem("sync").stdout
    assert "1 note for the first time" in said and name in said and PRIVATE in said
    assert "first time" not in shop.dotmem("sync").stdout + pair[1].dotmem("sync").stdout


def test_backing_out_of_a_first_sync_sends_nothing_and_leaves_no_remote(shop, remote):
    def refuse(notes):
        raise InputError(notes[0].title)

    shop.dotmem("remember", PRIVATE)
    with pytest.raises(InputError, match=PRIVATE):
        do(shop, sync, str(remote), announce=refuse)
    assert "okapi" not in everything_under(remote) and shop.store_git("remote") == ""


def test_a_note_that_is_forgotten_first_is_never_sent_and_can_still_be_restored(pair, remote):
    shop, laptop = pair
    name = shop.json("remember", f"LESSON: {PRIVATE}")["id"]
    [file] = shop.store.glob("lessons/*.md")
    file.write_text(f"{file.read_text()}\nThe heron must not know.\n")
    shop.dotmem("remember", "Prices are cents")
    laptop.dotmem("remember", "Tests need a database")
    laptop.dotmem("sync")
    written, tip = file.read_text(), laptop.store_git("rev-parse", "HEAD")
    for _ in range(2):
        shop.dotmem("forget", name)
        shop.dotmem("sync")
        sent = everything_under(remote)
        assert "okapi" not in sent and "heron" not in sent and "Prices are cents" in sent
        assert tip in shop.store_git("rev-list", "HEAD") and shop.json("status")["last_failure"] is None
        assert [note.id for note in do(shop, restorable)] == [name]
        shop.dotmem("restore", name)
        assert file.read_text() == written
    assert name in converge(shop, laptop)


def test_a_file_that_is_deleted_first_is_kept_back_but_not_one_that_is_renamed(shop, remote):
    deleted, renamed = (shop.write(f".memory/lessons/{text[4:9]}.md", text) for text in (PRIVATE, "The heron is shy"))
    shop.dotmem("flush")
    deleted.rename(deleted.with_name("contract.md"))
    shop.dotmem("flush")
    [name] = [note["id"] for note in shop.notes() if note["title"] == PRIVATE]
    deleted.with_name("contract.md").unlink()
    renamed.rename(renamed.with_name("birds.md"))
    shop.dotmem("sync", remote)
    assert "contract ends" not in everything_under(remote) and "heron is shy" in everything_under(remote)
    shop.dotmem("restore", name)
    assert sorted(note["title"] for note in shop.notes()) == ["The heron is shy", PRIVATE]


def test_a_forgotten_session_is_not_sent_and_a_purge_reaches_what_was_kept_back(shop, remote, home):
    shop.session().fix_the_discount()
    shop.dotmem("forget", "--session", "s1")
    shop.dotmem("sync", remote)
    assert "subtracted" not in everything_under(remote)
    shop.dotmem("forget", "--session", "s1", "--purge", "-y")
    assert "subtracted" not in everything_under(home, shop.store)


@pytest.mark.parametrize("which", ["aged note", "summary"])
def test_what_has_aged_is_kept_back_too(shop, remote, which):
    shop.add(NOTE, {**NOTE, "id": "other", "title": "Another note stays", "body": ""})
    do(shop, age)
    name = "pool" if which == "aged note" else shop.notes("summary")[0]["id"]
    shop.dotmem("forget", name)
    shop.dotmem("sync", remote)
    assert "marmots" not in everything_under(remote) and "walrus" not in everything_under(remote)
    shop.dotmem("restore", name)
    shop.dotmem("reindex")
    assert shop.json("show", "pool")[0]["body"] == NOTE["body"] and shop.json("show", "other")


def test_forgetting_a_note_that_was_sent_rewrites_nothing(pair):
    shop = pair[0]
    edit(shop, "Two", "Edited")
    shop.dotmem("forget", "pool")
    head = shop.store_git("rev-parse", "HEAD")
    shop.dotmem("sync")
    assert shop.store_git("rev-parse", "HEAD") == head
