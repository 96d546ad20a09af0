import pytest

from dotmem.errors import RemoteError
from dotmem.operations import purge
from dotmem.operations.age import age
from dotmem.operations.forget import forget
from dotmem.operations.sync import sync
from support.sharing import NOTE, OLD, converge, do, edit
from support.world import Shop, everything_under, run


def test_both_add(pair):
    for clone in pair:
        clone.dotmem("remember", "LESSON: the same words")
    assert len(converge(*pair)) == 4
    assert len(pair[0].notes("lesson")) == (pair[0].store / "MEMORY.md").read_text().count("[the same words]") == 2


def test_plain_git_has_no_conflict_when_both_only_add_and_age(pair):
    do(pair[0], age)
    converge(*pair)
    for clone in pair:
        clone.add(
            *({"title": f"{clone.root.name} {number}", "concepts": ["shared", clone.root.name]} for number in range(3))
        )
        clone.add({"title": f"Old on {clone.root.name}", "created": OLD})
        do(clone, age)
        clone.dotmem("remember", "LESSON: the same words")
        clone.session(clone.root.name).fix_the_discount()
        clone.store_git("pull", "--no-edit")
        clone.store_git("push")
    notes = converge(*pair)
    assert len(notes) == 17 and len(pair[0].notes("summary")) == 1
    assert not any(note.get("pinned") for note in notes.values())


@pytest.mark.parametrize(("first", "second"), [("One", "One"), ("One", "Two"), ("leak marmots", "leak marmots")])
def test_both_edit_one_note(pair, first, second):
    edit(pair[0], first, "from the desk")
    edit(pair[1], second, "from the laptop")
    note = converge(*pair)["pool"]
    assert all(words in note["title"] + note["body"] for words in ("from the desk", "from the laptop"))
    assert pair[0].json("status")["problems"] == {}


@pytest.mark.parametrize("editor_first", [True, False])
@pytest.mark.parametrize("other", ["aged", "deleted", "moved"])
def test_an_edit_wins(pair, other, editor_first):
    edit(pair[0], "Two", "Edited")
    if other == "aged":
        do(pair[1], age)
    else:
        path = edit(pair[1], "", "")
        path.unlink() if other == "deleted" else path.rename(pair[1].store / "moved.md")
    notes = converge(*pair[:: 1 if editor_first else -1])
    assert [
        note["id"] for note in notes.values() if "Edited" in note["body"] or "marmots" in note["title"] + note["body"]
    ] == ["pool"]
    assert "Edited" in notes["pool"]["body"] and "other" in notes


@pytest.mark.parametrize("removal", ["deleted", "forgotten"])
def test_a_removed_note_does_not_come_back_through_the_others_aging(pair, removal):
    edit(pair[0], "", "").unlink() if removal == "deleted" else do(pair[0], forget, "pool")
    do(pair[1], age)
    assert "marmots" not in str(converge(*pair))


def test_both_age_the_same_period(pair):
    pair[1].add({"id": "third", "title": "Only on the laptop", "created": OLD})
    for clone in pair:
        do(clone, age)
    converge(*pair)
    [summary] = pair[0].notes("summary")
    assert sorted(summary["sources"]) == ["other", "pool", "third"] and summary["body"].count("[pool]") == 1
    assert len(pair[0].notes()) == 4


def test_both_ran_init_separately(shop, remote, tmp_path):
    run("git", "clone", "-q", shop.root, tmp_path / "laptop")
    other = Shop(tmp_path / "laptop").init()
    other.store_git("branch", "-m", "trunk")
    other.git("config", "user.name", "Second Dev")
    for clone in (shop, other):
        clone.dotmem("remember", f"From {clone.root.name}")
        clone.dotmem("sync", remote)
    assert sorted(note["author"] for note in converge(shop, other).values()) == ["Dev", "Second Dev"]


def test_an_unreachable_or_refusing_remote_loses_nothing(pair, remote):
    shop = pair[0]
    shop.dotmem("remember", "Not sent yet")
    hook = remote / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho frozen for the release\nexit 1\n")
    hook.chmod(0o755)
    assert "frozen for the release" in shop.dotmem("sync", code=6).stderr
    hook.unlink()
    remote.rename(away := remote.with_name("away"))
    assert "Nothing here was lost" in shop.dotmem("sync", code=6).stderr
    away.rename(remote)
    assert len(converge(*pair)) == 3


def test_a_rewritten_remote_loses_no_note_and_revives_none(pair):
    desk, laptop = pair
    desk.dotmem("remember", "Only on the desk")
    do(desk, forget, "other")
    do(desk, sync)
    laptop.store_git("checkout", "-q", "--orphan", "squashed")
    laptop.store_git("commit", "-qm", "Squash")
    laptop.store_git("push", "--force", "origin", "squashed:main")
    laptop.store_git("branch", "-M", "main")
    assert sorted(note["title"] for note in converge(desk, laptop).values()) == ["Only on the desk", NOTE["title"]]


def test_a_newer_or_foreign_remote_is_refused(pair, tmp_path):
    desk, laptop = pair
    laptop.write(".memory/.dotmem/format", "2\n")
    laptop.store_git("commit", "-qam", "Upgrade")
    laptop.store_git("push")
    head = desk.store_git("rev-parse", "HEAD")
    assert "Upgrade dotmem" in desk.dotmem("sync", code=7).stderr
    assert "other than a memory" in desk.dotmem("sync", desk.root, code=2).stderr
    assert "not a git URL" in desk.dotmem("sync", "--", "--upload-pack=touch x", code=2).stderr
    assert desk.store_git("rev-parse", "HEAD") == head
    fresh = Shop(tmp_path / "fresh")
    fresh.dotmem("init", "--from", laptop.store, code=7)
    assert not list(fresh.root.glob(".memory*"))


def test_automatic_sync_is_off_by_default(pair, remote):
    shop = pair[0]
    shop.session("first").fix_the_discount()
    assert "discount" not in run("git", "log", cwd=remote).stdout
    shop.dotmem("config", "auto_sync", "true")
    shop.session("second").start()
    shop.settle()
    assert "discount" in run("git", "log", cwd=remote).stdout


def test_forget_takes_an_aged_note_out_of_its_summary_too(shop):
    shop.add(NOTE, {"title": "Another note stays", "created": OLD})
    do(shop, age)
    shop.dotmem("forget", "pool")
    shop.dotmem("reindex")
    assert shop.json("search", "marmots") == [] and shop.dotmem("show", "pool", code=4)
    assert (
        "marmots" not in shop.store_git("grep", "-h", "") and "Another note stays" in shop.notes("summary")[0]["body"]
    )


def test_forget_takes_a_note_out_of_its_sessions_account(shop):
    shop.session().fix_the_discount()
    shop.dotmem("forget", shop.notes("bugfix")[0]["id"])
    assert "subtracted" not in shop.store_git("grep", "-h", "")
    assert "Edited shop/cart.py" in shop.notes("session")[0]["body"]


@pytest.mark.parametrize("state", ["live", "edited and moved", "aged", "forgotten"])
def test_purge_leaves_only_a_tombstone(shop, home, state):
    shop.add(NOTE, {"title": "Another note stays", "created": OLD})
    if state == "edited and moved":
        edit(shop, "leak marmots", "leak herons badly").rename(shop.store / "herons.md")
    elif state != "live":
        do(shop, age) if state == "aged" else do(shop, forget, "pool")
    assert "Nothing was purged" in shop.dotmem("forget", "pool", "--purge", stdin="n\n", code=1).stderr
    assert "can still restore" in shop.dotmem("forget", "pool", "--purge", stdin="y\n").stdout
    kept = everything_under(shop.store, home).lower()
    assert not [word for word in ("marmot", "walrus", "heron") if word in kept]
    assert (shop.store / ".dotmem/purged").read_text() == "pool\n"
    assert shop.store_git("status", "--porcelain") == shop.store_git("fsck", "--strict") == ""
    assert shop.json("search", "another note")[0]["title"] == "Another note stays"
    assert shop.add(NOTE) == []


def test_purge_of_captured_work_reaches_the_session_and_the_commit_message(shop, home):
    shop.session().fix_the_discount()
    do(shop, purge.purge, shop.notes("bugfix")[0]["id"])
    kept = everything_under(shop.store, home)
    assert "subtracted" not in kept and "1490 == 1350" not in kept and "Edited shop/cart.py" in kept


def test_sync_honours_tombstones_on_both_sides(pair, remote, home):
    desk, laptop = pair
    laptop.dotmem("remember", "New on the laptop")
    edit(laptop, "Two", "The heron was seen there as well")
    do(laptop, sync)
    laptop.dotmem("remember", "Not yet sent")
    do(desk, purge.purge, "pool")
    with pytest.raises(RemoteError, match="holds purged text"):
        do(desk, sync)
    assert "marmots" in everything_under(remote) and "marmots" not in everything_under(desk.store)
    assert "rewrote" in desk.dotmem("sync", "--yes").stdout
    assert sorted(note["title"] for note in converge(laptop, desk).values()) == [
        "Another note stays",
        "New on the laptop",
        "Not yet sent",
    ]
    kept = everything_under(desk.store, laptop.store, home) + run("git", "log", "--all", "-p", cwd=remote).stdout
    assert "marmots" not in kept and "heron" not in everything_under(desk.store, laptop.store)
    assert {file.read_text() for file in home.rglob("set-aside/pool/*")} == {"The heron was seen there as well\n"}


def test_text_that_a_stale_clone_pushes_back_is_purged_again(pair, remote):
    desk, laptop = pair
    do(desk, purge.purge, "pool")
    do(desk, sync, confirm=lambda _: True)
    laptop.dotmem("remember", "New on the laptop")
    laptop.store_git("push", "--force")
    assert len(converge(desk, laptop)) == 2
    assert (
        "marmots"
        not in everything_under(desk.store, laptop.store) + run("git", "log", "--all", "-p", cwd=remote).stdout
    )


def test_a_merge_lists_the_decisions_that_the_other_side_wrote_and_aged(pair):
    one, other = pair
    one.add({"id": "late", "type": "decision", "title": "Herons get their own pond", "created": OLD})
    do(one, age)
    do(one, sync)
    do(other, sync)
    assert other.store_git("rev-parse", "HEAD") == one.store_git("rev-parse", "HEAD")
    assert "Herons" in (other.store / "MEMORY.md").read_text()
