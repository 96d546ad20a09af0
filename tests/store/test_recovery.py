"""A history that was squashed, rewound or replaced."""

import shutil

import pytest

from dotmem.operations import age, forget, recover, restore, sync
from dotmem.project import health
from dotmem.worker import main as worker
from support.sharing import converge
from support.world import Shop, everything_under, run

pytestmark = pytest.mark.rewriting


def do(shop, action, *arguments):
    with shop.workspace() as workspace:
        return action(workspace, *arguments)


def titles(shop):
    with shop.workspace() as workspace:
        workspace.rebuild()
        return sorted(entry.title for entry in workspace.catalog.everything() if entry.type != "summary")


def add_aged(shop):
    old = {"type": "bugfix", "created": "2020-03-01", "concepts": ["widgets"]}
    notes = shop.add(*({**old, "title": f"Widget {n} crashed", "body": f"The quokka{n} was stale"} for n in range(4)))
    do(shop, age.age)
    assert not (shop.store / notes[0].path).exists()
    return notes


def squash(shop):
    shop.store_git("checkout", "-q", "--orphan", "squashed")
    shop.store_git("commit", "-qam", "Squash")
    shop.store_git("branch", "-M", "main")


def alarm(shop):
    do(shop, worker.flush)
    return health.take_notice(shop.project)


def test_aged_notes_come_back_after_a_squash_and_reach_a_fresh_clone(shop, tmp_path):
    notes = add_aged(shop)
    deleted, forgotten = shop.add({"title": "Deleted by hand"}, {"title": "Forgotten"})
    do(shop, forget.forget, forgotten.id)
    do(shop, forget.forget, notes[0].id)
    (shop.store / deleted.path).unlink()
    squash(shop)
    assert "3 notes went missing. `dotmem doctor --fix`" in alarm(shop)
    assert "history was squashed" in shop.dotmem("doctor", code=1).stdout
    shop.dotmem("doctor", "--fix", code=None)
    assert health.last_failure(shop.project) is None and not do(shop, recover.missing_notes)
    run("git", "init", "-q", "--bare", tmp_path / "remote.git")
    do(shop, sync.sync, str(tmp_path / "remote.git"))
    expected = [note.title for note in notes[1:]]
    assert titles(shop) == titles(Shop(tmp_path / "mate").init(tmp_path / "remote.git")) == expected
    assert "quokka0" not in everything_under(tmp_path / "remote.git")


@pytest.mark.parametrize("restorer_merges", [True, False])
def test_a_restore_outlasts_the_recovery_of_another_clones_squash(pair, restorer_merges):
    squasher, restorer = pair
    do(squasher, age.age)
    converge(squasher, restorer)
    squash(squasher)
    do(squasher, recover.recover)
    do(squasher, sync.sync)
    do(restorer, restore.restore, "pool")
    if not restorer_merges:  # its commit arrives by another way, as from a third clone
        restorer.store_git("push", "-q", "--force")
    notes = converge(restorer, squasher)
    assert {"pool", "other"} <= notes.keys() and not squasher.json("show", "pool")[0]["aged"]


@pytest.mark.parametrize("how", ["reset", "backup"])
def test_a_rewind_brings_back_only_what_was_still_wanted(shop, tmp_path, how):
    shop.add({"title": "Early"})
    early = shop.store_git("rev-parse", "HEAD")
    backup = shutil.copytree(shop.store, tmp_path / "backup")
    add_aged(shop)
    shop.add({"title": "Reverted"})
    shop.store_git("revert", "--no-edit", "HEAD")
    _, forgotten, deleted = shop.add({"title": "Late"}, {"title": "Forgotten"}, {"title": "Deleted"})
    (shop.store / deleted.path).unlink()
    do(shop, forget.forget, forgotten.id)
    before = titles(shop)
    if how == "reset":
        shop.store_git("reset", "--hard", early)
    else:
        shutil.rmtree(shop.store)
        shutil.copytree(backup, shop.store)
    shop.add({"title": "Afterwards"})
    assert "went missing" in alarm(shop)
    do(shop, recover.recover)
    assert titles(shop) == ["Afterwards", *before] and len(before) == 6
    assert do(shop, recover.recover) == 0


def test_an_older_copy_does_not_undo_a_purge(shop, tmp_path):
    [note] = shop.add({"title": "Okapi is private"})
    backup = shutil.copytree(shop.store, tmp_path / "backup")
    shop.dotmem("forget", "--purge", "-y", note.id)
    shutil.rmtree(shop.store)
    shutil.copytree(backup, shop.store)
    assert "a purge was undone" in alarm(shop)
    do(shop, recover.recover)
    assert "Okapi" not in everything_under(shop.store, shop.project.state.data)


def test_ordinary_use_of_git_raises_no_alarm(shop):
    add_aged(shop)
    shop.store_git("reset", "--hard", "HEAD^")  # a step of aging
    assert not alarm(shop)
    _, unwanted = shop.add({"title": "First"}, {"title": "Unwanted"})
    shop.store_git("rm", unwanted.path)
    shop.store_git("commit", "--amend", "-m", "Reworded")
    assert not alarm(shop)
    shop.store_git("checkout", "-b", "side")
    shop.add({"title": "On the side"})
    shop.store_git("checkout", "main")
    assert not alarm(shop)
    shop.add({"title": "Second"})
    shop.store_git("rebase", "side")
    assert not alarm(shop)
    assert do(shop, recover.recover) == 0


@pytest.mark.parametrize(
    "name",
    [
        "refs/heads/main (conflicted copy 2026-12-31)",
        "refs/heads/main 2",
        "refs/heads/main.sync-conflict-20261231-101500-ABCDEFG",
        "packed-refs 2",
    ],
)
def test_a_conflicted_copy_of_a_ref(shop, tmp_path, name):
    [private] = shop.add({"title": "Okapi is private"})
    shop.write(".memory/lessons/other.md", "From the other machine\n")
    shop.store_git("add", "-A")
    shop.store_git("commit", "-m", "Elsewhere")
    tip = shop.store_git("rev-parse", "HEAD")
    shutil.copy(shop.store / ".git/index", shop.store / ".git/index 2")
    shop.store_git("reset", "--hard", "HEAD^")
    shop.write(f".memory/.git/{name}", f"{tip} refs/heads/main\n" if "packed" in name else f"{tip}\n")
    shop.write(".memory/.git/refs/heads/main 3", "1" * 40)  # its objects have not arrived
    run("git", "init", "-q", "--bare", tmp_path / "remote.git")
    do(shop, sync.sync, str(tmp_path / "remote.git"))
    assert "1 note went missing" in alarm(shop)
    do(shop, recover.recover)
    shop.dotmem("forget", "--purge", "-y", private.id)
    assert titles(shop) == ["From the other machine"]
    assert "okapi" not in everything_under(shop.store).lower()
