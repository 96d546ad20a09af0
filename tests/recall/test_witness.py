"""In a large store git vouches for the files. Whatever git cannot see must still be noticed."""

import os

import pytest

from dotmem.cache import scan
from dotmem.cache.witness import Witness


@pytest.fixture
def note(shop, monkeypatch):
    monkeypatch.setattr(scan, "WORTH_SEALING", 0)
    [added] = shop.add({"type": "lesson", "title": "Feed the marmot"})
    return shop.store / added.path


def vouched(shop):
    with shop.workspace() as workspace:
        return Witness(shop.project).vouches_for(workspace.catalog.meta("listing"))


def rewrite_in_place(path):
    """With the same size, and most likely within the same second."""
    with path.open("r+b") as file:
        changed = file.read().replace(b"marmot", b"walrus")
        file.seek(0)
        file.write(changed)


def test_git_vouches_after_a_commit_and_no_file_is_then_looked_at(shop, note, monkeypatch):
    assert vouched(shop)
    monkeypatch.delattr(scan, "_stamps")
    with shop.workspace() as workspace:
        assert workspace.refresh().select("n.type = 'lesson'")


@pytest.mark.parametrize(
    "afterwards", [[], ["add", "-A"], ["commit", "-qam", "Edit"], ["update-index", "--assume-unchanged"]]
)
def test_an_edit_in_place_is_seen(shop, note, state_writes):
    rewrite_in_place(note)
    if state_writes:
        shop.store_git(*state_writes, *[note] * ("--assume-unchanged" in state_writes))
    assert "Feed the walrus" in shop.session().start()


def test_new_and_deleted_files_are_seen(shop, note):
    added = shop.write(".memory/lessons/deeper/new.md", "Groom the marmot")
    assert vouched(shop) and "Groom the marmot" in shop.session().start()
    shop.settle()
    rewrite_in_place(added)
    os.remove(note)
    told = shop.session("s2").start()
    assert "Groom the walrus" in told and "Feed" not in told


def test_nothing_is_sealed_while_git_ignores_a_note(shop, note):
    shop.store_git("update-index", "--assume-unchanged", note)
    shop.add({"title": "Another"})
    assert not vouched(shop)
    rewrite_in_place(note)
    assert "Feed the walrus" in shop.session().start()
