import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from dotmem.events.spool import Spool
from dotmem.store import locks
from dotmem.store.change import Change, Journal
from support.world import run

LONG_AGO = (1_600_000_000, 1_600_000_000)
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX")


def spoil(path, content=b"not what was written"):
    Path(path).chmod(0o600)
    Path(path).write_bytes(content)


@posix
def test_folders(shop, repairs, says, home):
    (home / ".local/share/dotmem").chmod(0o755)
    repairs("folders", "other users can enter the data folder")
    shutil.rmtree(home / ".cache")
    (home / ".cache").write_text("a file")
    assert "problem: the cache folder cannot be written" in says("folders")


def test_a_deleted_store_is_restored(shop, repairs):
    shop.add({"title": "Prices are cents"})
    shop.git("clean", "-ffdx")
    repairs("store", "deleted, but the local mirror has it")
    assert [note["title"] for note in shop.notes()] == ["Prices are cents"]


def test_a_store_is_never_created_or_adopted(bare_shop, says):
    assert "has no memory yet" in says("store", fix=True)
    bare_shop.write(".memory/a.md", "Came with a download")
    assert "is not turned on for you" in says("store", fix=True)
    assert os.listdir(bare_shop.store) == ["a.md"]


def test_a_newer_format(shop, says):
    shop.write(".memory/.dotmem/format", "99\n")
    assert "problem: written by a newer dotmem" in says("store", fix=True)


def test_damaged_history_leaves_the_mirror_alone_and_the_advice_works(shop, says):
    [note] = shop.add({"title": "Prices are cents"})
    blob = shop.store_git("rev-parse", f"HEAD:{note.path}")
    spoil(shop.store / ".git/objects" / blob[:2] / blob[2:])
    assert "problem: the git repository is damaged" in says("history")
    assert "skipped: waits for `history`" in says("mirror", fix=True)
    (shop.store / ".git").rename(shop.root.parent / "damaged.git")
    shop.init()
    assert "ok: 2 commits" in says("history")


def test_the_lock_of_a_dead_dotmem_is_cleared(shop, repairs):
    dying = "import os, sys\nfrom dotmem.store import locks\nwith locks.git_lock(sys.argv[1], 1): os._exit(0)"
    run(sys.executable, "-c", dying, shop.store / ".git")
    repairs("locks", "a dotmem process died")


def test_no_other_lock_is_ever_cleared(shop, says):
    lock = shop.store / ".git/index.lock"
    with locks.acquire(shop.project.state.data, "store", 1), locks.git_lock(str(lock.parent), 1):
        assert "ok: a dotmem process is writing" in says("locks", fix=True)
        assert lock.exists()
    lock.write_bytes(b"DIRC")
    assert "warning: git is at work" in says("locks", fix=True)
    os.utime(lock, LONG_AGO)
    assert "problem: a lock that is not dotmem's" in says("locks", fix=True)
    assert lock.read_bytes() == b"DIRC"


def test_a_persons_unfinished_git_operation(shop, says):
    shop.store_git("checkout", "--detach")
    assert "problem: .memory has a detached checkout under way" in says("locks", fix=True)


def test_a_half_done_change_is_finished(shop, repairs):
    journal = Journal(shop.project.state.journal)
    journal.begin(Change("observe", "Cut short", files={"lessons/a.md": b"# Kept\n"}), str(shop.store))
    repairs("journal", "a change was left half done")
    assert shop.commits()[0] == "Cut short"
    Path(journal.path).write_bytes(b"\xff")
    repairs("journal", "a change was left half done")


def test_forgotten_and_damaged_events_are_written_up(shop, says, repairs):
    session = shop.session()
    session.prompt("Round the tax for each line")
    session.edit("shop/cart.py", "a", "b")
    assert "ok: 2 events waiting" in says("spool", fix=True)
    for path in Spool(shop.project.state.spool).waiting("s1"):
        os.utime(path, LONG_AGO)
    repairs("spool", "some for over an hour")
    assert "Edited shop/cart.py" in shop.notes("session")[0]["body"]
    session.prompt("Go on")
    spoil(Spool(shop.project.state.spool).waiting("s1")[0])
    repairs("spool", "1 of them damaged")


def test_notes_are_named_and_never_rewritten(shop, says):
    texts = {"open.md": "---\ntitle: Unclosed\n", "leak.md": "DB_PASSWORD=plum-Orchard-77\n"}
    files = {name: shop.write(f".memory/lessons/{name}", text) for name, text in texts.items()}
    found = says("notes", fix=True)
    assert "1 file held back from history .memory/lessons/leak.md: line 1 holds a secret" in found
    assert "1 file not fully understood .memory/lessons/open.md: line 1" in found
    assert "Orchard" not in found
    assert {name: file.read_text() for name, file in files.items()} == texts


@pytest.mark.parametrize("part", ["catalog.db", "*.table", "*.toc", "an index of the catalog"])
def test_a_damaged_cache_is_rebuilt(shop, repairs, part):
    shop.add({"title": "Prices are cents"})
    cache = Path(shop.project.state.cache)
    if file := next(cache.rglob(part), None):
        spoil(file)
    else:  # every query still runs, and only an integrity check notices
        for column in ("type", "path"):  # it is filled as another index, and then gets its own definition back
            with closing(sqlite3.connect(cache / "index/catalog.db")) as db:
                db.executescript(f"""REINDEX notes_by_path; PRAGMA writable_schema = ON; UPDATE sqlite_master
                    SET sql = 'CREATE INDEX notes_by_path ON notes ({column})' WHERE name = 'notes_by_path'""")
    repairs("cache", "damaged")
    assert len(shop.json("search", "cents")) == 1


@pytest.mark.parametrize("name", [".gitignore", ".git/info/exclude", ".memory/.npmignore", ".dockerignore"])
def test_ignore_rules_are_put_back(shop, repairs, name):
    file = shop.write(name, "mine")
    repairs("ignore rules", "could be committed or published")
    assert file.read_text().startswith("mine\n")


def test_ignore_rules_that_have_no_effect(shop, says):
    shop.write(".gitignore", "/.memory/\n!.memory\n")
    assert "a `!` rule undoes" in says("ignore rules", fix=True)
    shop.git("add", ".memory")
    assert "the project's own repository tracks .memory" in says("ignore rules", fix=True)


def test_the_mirror(shop, repairs):
    mirror = Path(shop.project.state.mirror)
    shop.store_git("commit", "--allow-empty", "-m", "By hand")
    repairs("mirror", "lacks the latest commits")
    spoil(next(path for path in mirror.glob("objects/*/*") if path.is_file()))
    repairs("mirror", "damaged")
    shutil.rmtree(mirror)
    repairs("mirror", "missing")


def test_the_remote(shop, says, tmp_path):
    run("git", "init", "--bare", tmp_path / "remote.git")
    shop.dotmem("sync", tmp_path / "remote.git")
    shop.add({"title": "Not sent yet"})
    assert "ok: reachable, with 1 commit to sync" in says("remote")
    shutil.rmtree(tmp_path / "remote.git")
    assert "problem: cannot be reached" in says("remote")


@posix
def test_the_remote_check_never_asks(shop, says, refusing_server, tmp_path, monkeypatch):
    program, calls = tmp_path / "program", tmp_path / "calls"
    program.write_text(f'#!/bin/sh\necho "$@" >> {calls}\nexit 1\n')
    program.chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(program))
    shop.store_git("remote", "add", "origin", refusing_server.replace("//", "//tok3n@") + "/memory.git")
    found = says("remote")
    assert "problem: cannot be reached" in found and "tok3n" not in found
    assert not calls.exists()
    shop.store_git("remote", "set-url", "origin", "git@example.invalid:memory.git")
    shop.store_git("config", "core.sshCommand", str(program))
    assert "problem" in says("remote")
    assert "-o BatchMode=yes" in calls.read_text()


def test_a_failure_in_the_background(shop, says):
    assert says("background").startswith("ok")
    shop.hook([])
    assert "its input was not a JSON object" in says("background")
