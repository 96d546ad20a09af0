"""A note stays one note, and no other, through renames, copies and names that two machines both use."""

import shutil

import pytest

from dotmem.errors import DotmemError
from dotmem.operations import purge
from dotmem.operations.age import age
from dotmem.operations.forget import forget
from dotmem.operations.restore import restore
from dotmem.operations.sync import sync
from dotmem.worker.main import flush
from support.sharing import NOTE, OLD, converge, do, edit
from support.world import everything_under, run

pytestmark = pytest.mark.rewriting

TEXT = "The customer Zanzibar pays late every month\n"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def drop(shop, name, text=TEXT):
    path = shop.write(f".memory/lessons/{name}", text)
    do(shop, flush)
    return path


def id_of(shop, word):
    [note] = shop.json("search", word, "--type", "lesson")
    return note["id"]


def texts(notes):
    return " ".join(note["title"] + note["body"] for note in notes.values())


@pytest.mark.parametrize("remove", [purge.purge, forget])
@pytest.mark.parametrize("other_first", [False, True])
def test_removing_a_note_spares_anothers_of_the_same_name(pair, remove, other_first):
    one, other = pair
    drop(one, "Untitled.md")
    do(one, remove, id_of(one, "Zanzibar"))
    drop(other, "Untitled.md", "Giraffes need tall doors\n")
    notes = texts(converge(other, one) if other_first else converge(one, other))
    assert "Giraffes" in notes and "Zanzibar" not in notes


@pytest.mark.parametrize("remove", [purge.purge, forget])
@pytest.mark.parametrize("synced", [False, True])
def test_removing_a_note_spares_one_that_began_as_its_copy(pair, remove, synced):
    one, other = pair
    original = edit(other, "", "").read_text()
    drop(other, "copy.md", original.replace("marmots", "giraffes").replace("walrus", "heron"))
    if synced:
        converge(other, one)
    do(one, remove, "pool")
    notes = texts(converge(one, other))
    assert "giraffes" in notes and "marmots" not in notes


def test_an_unchanged_copy_goes_with_its_original(shop, home):
    [note] = shop.add(NOTE)
    shutil.copy(shop.store / note.path, shop.store / "lessons/copy.md")
    do(shop, purge.purge, "pool")
    assert "walrus" not in everything_under(shop.store, home)


def test_a_purge_reaches_a_clone_that_renamed_the_note(pair, home):
    one, other = pair
    drop(one, "Untitled.md")
    converge(one, other)
    (other.store / "lessons/Untitled.md").rename(other.store / "lessons/customer.md")
    do(other, flush)
    do(one, purge.purge, id_of(one, "Zanzibar"))
    converge(one, other)
    assert "Zanzibar" not in everything_under(one.store, other.store, home)


@pytest.mark.parametrize(("first", "name"), [(TEXT, "y.md"), (f"---\nid: myid\n---\n{TEXT}", "x.md")])
def test_a_purge_reaches_what_the_note_was_before(shop, home, first, name):
    drop(shop, "x.md", first).unlink()
    drop(shop, name, TEXT + "And asks for a discount each time that we call\n")
    do(shop, purge.purge, id_of(shop, "Zanzibar"))
    assert "Zanzibar" not in everything_under(shop.store, home)


def test_a_purge_reaches_a_short_line_that_was_committed_in_the_index(shop, home):
    with (shop.store / "MEMORY.md").open("a") as page:
        page.write("ask for Wombat77\n")
    shop.store_git("commit", "-qam", "Add a note")
    do(shop, purge.purge, id_of(shop, "Wombat77"))
    assert "wombat77" not in everything_under(shop.store, home).lower()


def test_a_purge_reaches_a_summary_that_was_moved(shop, home):
    shop.add(NOTE, {"title": "Another", "created": OLD})
    do(shop, age)
    (shop.store / "summaries").rename(shop.store / "archive")
    do(shop, purge.purge, "pool")
    assert "marmots" not in everything_under(shop.store, home)


def test_a_note_renamed_and_edited_here_and_edited_there_stays_one(pair):
    one, other = pair
    edit(one, "One", "Uno").rename(one.store / "lessons/renamed.md")
    edit(other, "holds", "keeps")
    notes = converge(one, other)
    assert notes.keys() == {"pool", "other"}
    note = notes["pool"]
    assert "Uno" in note["body"] and "keeps" in note["body"] and (other.store / "lessons/renamed.md").exists()


def test_a_note_renamed_twice_stays_one(pair):
    for number, clone in enumerate(pair):
        edit(clone, "", "").rename(clone.store / f"lessons/{number}.md")
    assert converge(*pair).keys() == {"pool", "other"}


def test_a_note_that_takes_the_name_of_one_renamed_twice_is_kept(pair):
    one, other = pair
    drop(one, "db.md")
    converge(one, other)
    for number, clone in enumerate(pair):
        (clone.store / "lessons/db.md").rename(clone.store / f"lessons/{number}.md")
        do(clone, flush)
    drop(one, "db.md", "Giraffes need tall doors\n")
    converge(other, one)
    kept = {path.name: path.read_text() for path in one.store.glob("lessons/*.md")}
    assert kept == {"db.md": "Giraffes need tall doors\n", "1.md": TEXT}


def test_a_rename_that_is_held_for_a_secret_deletes_nothing_elsewhere(pair):
    one, other = pair
    edit(one, "Two", TOKEN).rename(one.store / "lessons/moved.md")
    do(one, sync)
    do(other, sync)
    assert "pool" in [note["id"] for note in other.notes()]


def test_words_typed_again_after_their_note_was_edited_are_kept(shop):
    for _ in range(2):
        with (shop.store / "MEMORY.md").open("a") as page:
            page.write("Indent with spaces\n")
        do(shop, flush)
        [path] = [path for path in shop.store.glob("lessons/*.md") if "spaces" in path.read_text()]
        path.write_text(path.read_text().replace("spaces", "tabs"))
    assert len(shop.notes()) == 2


def test_reverting_an_import_also_takes_what_has_aged(shop):
    shop.add({**NOTE, "type": "decision"})
    imported = shop.store_git("rev-parse", "HEAD")
    do(shop, age)
    shop.store_git("revert", "--no-edit", imported)
    do(shop, flush)
    assert shop.json("search", "marmots") == []


def test_a_wrong_url_leaves_the_remote_as_it_was(pair, remote, tmp_path):
    for url in (tmp_path / "typo.git", pair[1].root):
        with pytest.raises(DotmemError):
            do(pair[0], sync, str(url))
    assert do(pair[0], sync).url == str(remote)


def test_a_restored_store_knows_its_remote(shop, remote):
    do(shop, sync, str(remote))
    shutil.rmtree(shop.store)
    assert do(shop.init(), sync).url == str(remote)


def test_sync_does_not_send_a_secret_that_plain_git_committed(pair, remote):
    edit(pair[0], "Two", TOKEN)
    pair[0].store_git("commit", "-qam", "Edit")
    assert "--purge" in pair[0].dotmem("sync", code=2).stderr
    edit(pair[0], TOKEN, "Two")  # The earlier commit still holds it.
    pair[0].dotmem("sync", code=2)
    assert TOKEN not in run("git", "log", "-p", "--all", cwd=remote).stdout


@pytest.mark.parametrize(("name", "cause"), [(f"{TOKEN}.md", "holds a secret"), ("caf\udce9.md", "not valid UTF-8")])
def test_a_file_with_an_unusable_name_is_reported(shop, name, cause):
    drop(shop, name)
    assert cause in shop.dotmem("status").stdout and shop.json("search", "Zanzibar") == []


def test_a_purge_spares_the_note_that_had_the_name_before(shop):
    drop(shop, "todo.md", "Giraffes need tall doors\n").rename(shop.store / "lessons/doors.md")
    do(shop, flush)
    drop(shop, "todo.md")
    do(shop, purge.purge, id_of(shop, "Zanzibar"))
    assert [note["title"] for note in shop.notes()] == ["Giraffes need tall doors"]


@pytest.mark.parametrize("remove", [purge.purge, forget])
def test_a_note_that_only_resembles_a_removed_one_is_spared(pair, remove):
    one, other = pair
    path = drop(one, "a.md")
    converge(one, other)
    path.unlink()
    drop(one, "b.md", TEXT.replace("Zanzibar", "Giraffes"))
    do(other, remove, id_of(other, "Zanzibar"))
    notes = texts(converge(one, other))
    assert "Giraffes" in notes and "Zanzibar" not in notes


@pytest.mark.parametrize("forgetting", [True, False])
def test_what_the_other_side_does_follows_a_note_whose_name_was_used_again(pair, forgetting):
    one, other = pair
    path = drop(one, "db.md")
    converge(one, other)
    path.rename(one.store / "lessons/customer.md")
    do(one, flush)
    drop(one, "db.md", "Giraffes need tall doors\n")
    if forgetting:
        do(other, forget, id_of(other, "Zanzibar"))
    else:
        drop(other, "db.md", TEXT + "Call first\n")
    converge(one, other)
    kept = {path.name: path.read_text() for path in other.store.glob("lessons/*.md")}
    assert kept.pop("db.md") == "Giraffes need tall doors\n"
    assert kept == ({} if forgetting else {"customer.md": TEXT + "Call first\n"})


def test_a_purge_takes_exact_copies_and_names_what_is_similar(shop, home):
    drop(shop, "db.md")
    note_id = id_of(shop, "Zanzibar")
    drop(shop, "same.md")
    drop(shop, "reworded.md").write_text("Our customer Zanzibar pays late\n")
    assert "Our customer" in shop.dotmem("forget", note_id, "--purge", "--yes").stdout
    assert len(shop.notes()) == 1 and "every month" not in everything_under(shop.store, home)


@pytest.mark.parametrize("restorer_first", [True, False])
def test_a_restore_outlasts_the_other_sides_aging(pair, restorer_first):
    one, other = pair
    for clone in pair:
        do(clone, age)
    do(one, restore, "pool")
    converge(*((one, other) if restorer_first else (other, one)))
    assert not other.json("show", "pool")[0]["aged"]


def test_a_purge_says_what_it_cannot_reach(pair, tmp_path):
    one, _ = pair
    one.store_git("push", "-q", "origin", "main:backup")
    one.store_git("worktree", "add", "-q", tmp_path / "side")
    assert "worktree" in one.dotmem("forget", "pool", "--purge", "--yes", code=5).stderr
    one.store_git("worktree", "remove", tmp_path / "side")
    do(one, purge.purge, "pool")
    assert "Delete them there: backup" in one.dotmem("sync", "--yes").stdout
