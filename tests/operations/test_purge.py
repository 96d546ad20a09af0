"""A purge is finished after a crash, leaves nothing in the cache without rebuilding it, and outlasts an import."""

import shutil
from pathlib import Path

import pytest

import dotmem
from dotmem.cache.index import index_writer, model_files
from dotmem.notes.note import PASSAGES
from dotmem.operations import erase_said, forget_source, purge, purge_cache, scrub
from dotmem.operations.age import age
from dotmem.project import schedule
from dotmem.settings import Settings
from dotmem.store import rewrite
from support.embedding import build_model
from support.said import say
from support.sharing import OLD, do
from support.world import Shop, everything_under

QUERIES = ("heron nest", "slow database", "weir 3", "export lock")


class KilledError(Exception):
    pass


def ranking(shop):
    with dotmem.open(shop.root) as memory:
        return [[(hit.id, round(hit.score, 5)) for hit in memory.search(query)] for query in QUERIES]


@pytest.mark.parametrize(
    "step", [(erase_said, "scrub"), (scrub, "scrub"), (rewrite, "drop_unreachable"), (purge_cache, "of_notes")]
)
def test_the_next_run_finishes_a_purge_in_every_store(shop, home, monkeypatch, step):
    session = shop.session()
    session.prompt("In all my projects, never mention the okapi client.")
    session.stop("Understood.")
    session.fix_the_discount()

    def die(*arguments, **options):
        raise KilledError

    with monkeypatch.context() as patch, shop.workspace() as workspace:
        patch.setattr(*step, die)
        with pytest.raises(KilledError):
            purge.purge_source(workspace, forget_source.find_session(workspace, "s1"))
    assert schedule.anything_due(shop.project, Settings())
    shop.dotmem("flush")
    left = everything_under(home, shop.store)
    assert "okapi" not in left and "subtracted" not in left
    assert not schedule.anything_due(shop.project, Settings())
    shop.dotmem("forget", "--session", "s1", "--purge", "-y")


@pytest.mark.parametrize("what", ["session", "note", "forgotten note", "personal note"])
def test_a_purge_cleans_the_cache_and_indexes_only_its_neighbours_again(shop, home, tmp_path, monkeypatch, what):
    model = str(build_model(tmp_path / "model"))
    monkeypatch.setenv("DOTMEM_EMBEDDING_MODEL", model)
    model_files.prepare(model, download=False)
    say(shop, "s0", *(f"The heron nests by weir {at}, near the slow database" for at in range(60)))
    _, answer = say(shop, "s1", "Why is the export late?", "The okapis hold the export lock until noon.")
    if what == "personal note":
        name = shop.json("remember", "Zebras block the nightly export", "--personal")["id"]
    else:
        name = "lock"
        shop.add({"id": name, "title": "Zebras block the nightly export", "session": "s1", PASSAGES: [answer.id]})
    say(shop, "s2", *(f"The badger digs by weir {at}" for at in range(12)))
    shop.add({"id": "old", "title": "The badger dug here before", "created": OLD})
    do(shop, age)
    if what == "forgotten note":
        shop.dotmem("forget", name)
        say(shop, "s3", *(f"Otters swim in pool {at}" for at in range(20)))  # so that its segment is merged away
    indexed, analyse = [], index_writer.analyse
    with dotmem.open(shop.root) as idle, monkeypatch.context() as patch:  # as an MCP server would be
        idle.search("zebras")
        patch.setattr(index_writer, "analyse", lambda document: indexed.append(document.body) or analyse(document))
        shop.dotmem("forget", *(["--session", "s1"] if what == "session" else [name]), "--purge", "-y")
        left = everything_under(home).lower()
        assert "zebra" not in left and ("okapi" in left) == (what == "personal note")
        assert not idle.search("zebras") and not any("heron" in body for body in indexed)
    before = ranking(shop)
    shop.dotmem("reindex")
    assert before == ranking(shop) and before[0]


def test_a_purge_leaves_much_indexing_to_the_worker(shop, home, monkeypatch):
    monkeypatch.setattr(purge_cache, "_WORTH_WAITING_FOR", 0)
    say(shop, "s1", "The okapis hold the lock")
    say(shop, "s2", "Why does the marmot export time out on Fridays?", "The walrus cron job holds the ledger lock.")
    indexed, analyse = [], index_writer.analyse
    monkeypatch.setattr(index_writer, "analyse", lambda document: indexed.append(document.body) or analyse(document))
    shop.dotmem("forget", "--session", "s1", "--purge", "-y")
    assert indexed == [] and "okapi" not in everything_under(home)
    shop.settle()
    assert len(indexed) == 3  # with the project's commit


@pytest.mark.parametrize("how", [[], ["--purge", "-y"]])
def test_an_imported_note_stays_gone_after_its_folder_is_renamed(shop, tmp_path, how):
    (folder := tmp_path / "vault").mkdir()
    (folder / "deal.md").write_text("# The okapi deal\nIt closes in March.\n")
    shop.dotmem("import", folder)
    shop.dotmem("forget", shop.notes()[0]["id"], *how)
    (folder / "heron.md").write_text("# The heron\nIt nests by the weir.\n")
    shop.dotmem("import", folder.rename(tmp_path / "archive"))
    assert [note["title"] for note in shop.notes()] == ["The heron"]


@pytest.mark.parametrize("by", ["init", "a session's start"])
def test_conversations_follow_a_move_by_copy_and_delete(shop, tmp_path, home, by):
    say(shop, "s1", "The okapi ledger is reconciled on Tuesdays", days_ago=40)
    shop.dotmem("age")
    shutil.copytree(shop.root, tmp_path / "moved")
    moved = Shop(tmp_path / "moved").init()
    say(shop, "s2", "The heron nests by the weir")
    say(moved, "s3", "Otters keep integer cents")
    moved.session("s4").start()
    moved.settle()
    assert moved.json("search", "okapi") == []
    original = Path(shop.project.conversations.path)
    shutil.rmtree(shop.root)
    if by == "init":
        moved.init()
    else:
        moved.session("s5").start()
        moved.settle()
    assert all(moved.json("search", word) for word in ("okapi", "heron", "otters")) and original.exists()
    moved.dotmem("forget", "--session", "s1", "--purge", "-y")
    assert "okapi" not in everything_under(home) and moved.json("search", "heron")
