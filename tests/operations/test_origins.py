"""The passages that a note came from leave recall with it, and come back with it."""

import shutil
from pathlib import Path

import pytest

import dotmem
from dotmem.notes.note import PASSAGES
from support.said import say
from support.world import everything_under

ORDER = "From now on always deploy with the okapi script from the release branch."
ECHO = "Understood: okapi it is, for every release."
CAUSE = "The walrus cron job holds the ledger lock until noon."
QUESTION = "Why does the marmot export time out on Fridays?"


def told(shop):
    """All the words of the conversations that recall can draw on."""
    with dotmem.open(shop.root) as memory:
        return " ".join(hit.note.body for hit in memory.search("", types="conversation", limit=100))


def files(shop):
    return {path: path.read_text() for path in Path(shop.project.conversations.path).glob("*/*.md")}


@pytest.fixture
def talked(shop):
    question, answer, heron, reply = say(shop, "s1", QUESTION, CAUSE, "Where does the heron nest?", "By the weir.")
    cited = [question.id, answer.id]
    shop.add(
        {"id": "lock", "title": "A cron job blocks the nightly export", "session": "s1", PASSAGES: cited},
        {"id": "noon", "title": "Exports wait until noon", "session": "s1", PASSAGES: [answer.id]},
        {"id": "own", "type": "session", "title": "Work", "session": "s1", PASSAGES: [*cited, heron.id, reply.id]},
    )
    return shop


@pytest.mark.parametrize("order", [ORDER, f"In all my projects, {ORDER[12:]}"])
def test_a_forgotten_rule_is_told_neither_from_its_turn_nor_from_a_later_one(shop, order):
    session = shop.session("s1")
    session.prompt(order)
    session.stop(ECHO)
    [rule] = shop.json("search", "okapi", "--type", "rule")
    say(shop, "s2", "Ship it", f"I follow your rule: {rule['title'].lower()}", "And the heron?")
    before = files(shop)
    assert "3 passages" in shop.dotmem("forget", rule["id"]).stdout
    assert "okapi" not in shop.session("s3").prompt("please deploy the release branch with the script")
    assert shop.json("search", "okapi") == [] and "heron" in told(shop)
    shop.dotmem("restore", rule["id"])
    assert {path: files(shop)[path] for path in before} == before and told(shop).count("okapi") == 3


def test_a_passage_of_two_notes_returns_with_the_last(talked):
    talked.dotmem("forget", "lock")
    talked.dotmem("forget", "noon")
    talked.dotmem("restore", "lock")
    assert QUESTION in told(talked) and CAUSE not in told(talked)
    talked.dotmem("restore", "noon")
    assert CAUSE in told(talked)


def test_a_passage_that_was_forgotten_by_itself_does_not_return_with_a_note(talked):
    talked.dotmem("pin", "lock")
    talked.dotmem("forget", talked.json("search", "walrus")[0]["id"])
    talked.dotmem("forget", "lock")
    talked.dotmem("restore", "lock")
    assert QUESTION in told(talked) and CAUSE not in told(talked)


def test_a_note_may_be_restored_while_its_session_is_forgotten(talked):
    before = files(talked)
    talked.dotmem("forget", "lock")
    talked.dotmem("forget", "--session", "s1")
    talked.dotmem("restore", "lock")
    assert told(talked) == ""
    talked.dotmem("restore", "--session", "s1")
    assert files(talked) == before


def test_an_aged_conversation_loses_and_regains_them_too(talked):
    talked.dotmem("age", env={"DOTMEM_SUMMARIZE_AFTER_DAYS": "0"})
    assert files(talked) == {}
    talked.dotmem("forget", "lock")
    assert CAUSE not in told(talked)
    shutil.rmtree(talked.project.state.cache)
    assert CAUSE not in told(talked) and "heron" in told(talked)
    talked.dotmem("restore", "lock")
    assert CAUSE in told(talked)


def test_a_sessions_note_leaves_what_other_notes_rest_on(talked):
    talked.dotmem("forget", "own")
    assert CAUSE in told(talked) and "heron" not in told(talked) and "weir" not in told(talked)


def test_an_agent_takes_its_own_words_and_leaves_the_persons(talked):
    with dotmem.open(talked.root) as memory:
        memory.forget("own", by_person=False)
        memory.forget("lock", by_person=False)
    assert CAUSE not in told(talked) and QUESTION in told(talked) and "weir" in told(talked)


def test_a_purge_reaches_the_passages_that_went_with_a_forgotten_note(talked, home):
    talked.dotmem("forget", "lock")
    talked.dotmem("forget", "lock", "--purge", "-y")
    assert "walrus" not in everything_under(home) and "heron" in told(talked)


def test_purging_a_personal_rule_erases_the_turn_in_which_it_was_said(shop, home):
    session = shop.session()
    session.prompt("In all my projects, never mention the okapi client.")
    session.stop(ECHO)
    session.end()
    shop.dotmem("forget", shop.json("search", "okapi", "--type", "rule")[0]["id"], "--purge", "-y")
    assert "okapi" not in everything_under(home, shop.root)
