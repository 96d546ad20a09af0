"""Conversations are found, aged, forgotten, purged and synced, and stay private throughout."""

import json
import os
import shutil
from pathlib import Path

import pytest

import dotmem
from dotmem.errors import InputError
from dotmem.notes.note import PASSAGES
from dotmem.operations import age_conversations
from dotmem.operations.sync import sync
from support.said import say
from support.sharing import do
from support.world import Shop, everything_under, run

QUESTION = "Why does the marmot export time out on Fridays?"
CAUSE = "The walrus cron job holds the ledger lock until noon."
LONG = "\n\n".join(
    [CAUSE, *(f"Step {number} is about something else entirely, and goes on. " * 8 for number in range(4))]
)


def found(shop, query, **options):
    with dotmem.open(shop.root) as memory:
        return memory.search(query, **options)


def files(shop):
    return sorted(Path(shop.project.conversations.path).glob("*/*.md"))


def sync_conversations(shop, url=""):
    with shop.workspace() as workspace:
        return sync(workspace.conversations(), str(url), confirm=lambda _: True)


@pytest.fixture
def talked(shop):
    """A session with a note that rests on its answer, and another session."""
    _, answer = say(shop, "s1", QUESTION, LONG)
    say(shop, "s2", "How do otters store prices?", "Otters keep integer cents.")
    note = {"id": "lock", "title": "A cron job blocks the export", "session": "s1", PASSAGES: [answer.id]}
    shop.add(note, {"id": "cents", "title": "Prices are cents", "session": "s2"})
    return shop


def test_a_hit_says_who_spoke_and_opens_its_exchange(talked):
    hit = talked.json("search", "walrus ledger lock")[0]
    assert (hit["type"], hit["speaker"], hit["session"]) == ("conversation", "agent", "s1")
    assert CAUSE in hit["text"]
    shown = talked.dotmem("show", hit["id"]).stdout
    assert shown.index("Person, ") < shown.index(f"\n{QUESTION}") < shown.index("Agent, ") < shown.index(CAUSE)
    around = talked.json("timeline", hit["id"], "--after", "0")
    assert [(row["speaker"], row["anchor"]) for row in around] == [("person", False), ("agent", True)]


def test_every_filter_applies_to_passages(shop, monkeypatch):
    say(shop, "old", "Marmots nest in shop/cart.py", days_ago=20)
    say(shop, "new", "Marmots nest elsewhere")
    shop.add({"title": "Marmots nest in burrows"})

    def sessions(**options):
        return sorted(hit.note.session for hit in found(shop, "marmots nest", **options))

    assert sessions() == ["", "new", "old"]
    assert sessions(types="conversation") == sessions(branch="main") == ["new", "old"]
    assert (
        sessions(session="ol") == sessions(files="cart.py") == sessions(until="10d") == sessions(as_of="10d") == ["old"]
    )
    assert [hit.type for hit in found(shop, "")] == ["discovery"]
    assert len(found(shop, "", types="conversation")) == 2
    monkeypatch.setenv("DOTMEM_CONVERSATIONS", "false")
    assert sessions() == [""]


def test_an_aged_conversation_is_still_found_and_can_be_resumed(shop):
    say(shop, "s1", QUESTION, CAUSE, days_ago=40)
    assert "Aged 1 conversation" in shop.dotmem("age").stdout
    before = found(shop, "walrus")
    shutil.rmtree(shop.project.state.cache)
    assert files(shop) == [] and [hit.id for hit in found(shop, "walrus")] == [before[0].id]
    say(shop, "s1", "And on Mondays?", start=2)
    [file] = files(shop)
    assert CAUSE in file.read_text() and "Mondays" in file.read_text()
    assert len(found(shop, "walrus")) == 1


def test_conversations_past_the_limit_are_erased_from_history_too(shop, home, monkeypatch):
    say(shop, "old", QUESTION, CAUSE, days_ago=100)
    say(shop, "new", "How do otters store prices?")
    do(shop, age_conversations.age)
    monkeypatch.setenv("DOTMEM_CONVERSATION_DAYS", "90")
    assert len(do(shop, age_conversations.expire)) == 1
    assert "walrus" not in everything_under(home) and found(shop, "otters")


@pytest.mark.parametrize("aged", [False, True])
def test_a_forgotten_passage_takes_its_notes_and_can_be_restored(talked, aged, monkeypatch):
    original = files(talked)[0].parent.glob("*.md")
    before = {path: path.read_text() for path in original}
    if aged:
        monkeypatch.setenv("DOTMEM_SUMMARIZE_AFTER_DAYS", "0")
        do(talked, age_conversations.age)
    [passage] = found(talked, "walrus", types="conversation")
    assert "Forgot lock too" in talked.dotmem("forget", passage.id).stdout
    shutil.rmtree(talked.project.state.cache)
    assert found(talked, "walrus") == [] and found(talked, "step 3 entirely")
    assert [note["id"] for note in talked.notes()] == ["cents"]
    assert not any("walrus" in path.read_text() for path in files(talked))
    talked.dotmem("restore", passage.id)
    assert [hit.id for hit in found(talked, "walrus")] == [passage.id] and len(talked.notes()) == 2
    assert aged or {path: path.read_text() for path in before} == before


def test_an_agent_may_not_forget_what_was_said(talked):
    with dotmem.open(talked.root) as memory, pytest.raises(InputError, match="The user can"):
        memory.forget(memory.search("walrus")[0].id, by_person=False)


def test_a_forgotten_session_stays_away_until_it_is_restored(talked):
    talked.dotmem("forget", "--session", "s1")
    say(talked, "s1", QUESTION, LONG, "More about the walrus")
    assert found(talked, "walrus") == found(talked, "cron job export") == []
    assert len(files(talked)) == 1 and found(talked, "otters")
    talked.dotmem("restore", "--session", "s1")
    assert found(talked, "walrus") and len(talked.notes()) == 2
    assert "could be any of s1, s2" in talked.dotmem("forget", "--session", "s", code=4).stderr


@pytest.mark.parametrize("what", ["session", "forgotten session", "passage", "forgotten passage", "note"])
def test_a_purge_leaves_the_text_nowhere(talked, home, what):
    passage = found(talked, "walrus")[0].id
    names = {"session": ["--session", "s1"], "passage": [passage], "note": ["lock"]}[what.split()[-1]]
    if what.startswith("forgotten"):
        talked.dotmem("forget", *names)
    talked.dotmem("forget", *names, "--purge", "--yes")
    say(talked, "s1", QUESTION, LONG)  # as a second import would
    everything = everything_under(home, talked.root)
    assert "walrus" not in everything and "blocks the export" not in everything
    assert (QUESTION in everything) == ("session" not in what)
    assert found(talked, "otters") and [note["id"] for note in talked.notes()] == ["cents"]


def test_a_purge_names_a_passage_of_another_session_that_has_the_text(talked):
    [quoting] = say(talked, "s3", "As you said, a cron job blocks the export.")
    assert f"passage {quoting.id}" in talked.dotmem("forget", "lock", "--purge", "--yes", code=1).stderr


def test_purging_a_session_leaves_another_that_said_the_same(talked):
    say(talked, "s3", "As you said, a cron job blocks the export.")
    talked.dotmem("forget", "--session", "s1", "--purge", "--yes")
    assert [hit.note.session for hit in found(talked, "cron job blocks the export")] == ["s3"]


def test_the_rest_of_a_forgotten_session_is_not_kept(shop):
    session = shop.session()
    session.prompt("Why does the walrus job hold the lock?")
    session.stop("It starts before the export does.")
    shop.dotmem("forget", "--session", "s1")
    session.fix_the_discount()
    session.end()
    assert shop.notes() == files(shop) == []


def test_conversations_reach_only_a_remote_of_their_own(talked, remote, tmp_path):
    private, code = tmp_path / "private.git", tmp_path / "code.git"
    for path in (private, code):
        run("git", "init", "-q", "--bare", path)
    talked.git("remote", "add", "origin", code)
    talked.dotmem("sync", remote)
    for taken in (remote, f"file://{remote}/", code):
        assert "use an empty one of your own" in talked.dotmem("sync", "--conversations", taken, code=2).stderr
    talked.dotmem("sync", "--conversations", private)
    assert "private conversations" in talked.dotmem("sync", private, code=2).stderr
    assert "walrus" in everything_under(private) and "walrus" not in everything_under(remote, code)

    stranger = Shop(tmp_path / "stranger").init()
    assert "other than a memory" in stranger.dotmem("sync", private, code=2).stderr
    assert "other than conversations" in stranger.dotmem("sync", "--conversations", remote, code=2).stderr


def test_two_machines_share_turns_and_a_purge(talked, remote, tmp_path, home):
    run("git", "clone", "-q", talked.root, tmp_path / "laptop")
    laptop = Shop(tmp_path / "laptop").init()
    for machine in (talked, laptop):
        sync_conversations(machine, remote)
    say(talked, "s1", "Ask the heron", start=2)
    say(laptop, "s1", "Ask the badger", start=3)
    talked.dotmem("forget", found(talked, "walrus")[0].id, "--purge", "--yes")
    for machine in (talked, laptop, talked):
        sync_conversations(machine)
    assert [path.read_text() for path in files(talked)] == [path.read_text() for path in files(laptop)]
    assert found(talked, "badger") and found(laptop, "heron")
    run("git", "gc", "-q", "--prune=now", cwd=remote)
    assert "walrus" not in everything_under(home, remote)


def test_someone_who_upgrades_is_told_once(shop):
    os.remove(shop.project.state.told_of_conversations)
    first, second = shop.session("a"), shop.session("b")
    first.start()
    second.start()
    assert shop.project.conversations.path in first.notice and "dotmem import" in first.notice
    assert second.notice == ""


def test_uninstall_asks_about_conversations_by_themselves(talked, home):
    folder = Path(talked.project.conversations.path)
    talked.dotmem("uninstall", "--project", stdin="n\ny\n")
    assert list(folder.glob("*/*.md")) and not (folder.parent / "mirror.git").exists()
    talked.dotmem("init", "--agent", "none")
    assert json.loads(talked.dotmem("status", "--json").stdout)["conversations"] == 2
    talked.dotmem("uninstall", "--project", stdin="y\nn\n")
    assert "walrus" not in everything_under(home)


def test_a_restored_session_has_its_notes_just_as_they_were(shop):
    session = shop.session("s1")
    session.prompt("Why is the total off? Please mend it")
    session.edit("shop/cart.py", "a", "b")
    session.stop("The total was wrong because each line was rounded.")
    before = shop.notes()
    assert len(before) == 2
    shop.dotmem("forget", "--session", "s1")
    shop.dotmem("restore", "--session", "s1")
    assert shop.notes() == before


def test_a_restored_session_has_more_notes_than_a_commit_usually_lists(shop, monkeypatch):
    monkeypatch.setattr("dotmem.store.change.LISTED", 1)
    shop.add(*({"title": title, "session": "monday"} for title in ("Herons wait", "Okapis hide", "Marmots sleep")))
    shop.dotmem("forget", "--session", "monday")
    shop.dotmem("restore", "--session", "monday")
    assert len(shop.notes()) == 3
