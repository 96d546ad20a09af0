"""Questions about the last session."""

import pytest

from dotmem.mcp.server import Session
from support.said import say


@pytest.fixture
def sessions(shop):
    shop.add({"id": "ssl", "title": "The last session cookie needs ssl_session_cache", "created": "2025-01-01"})
    say(shop, "older", "Cache the walrus rates", "The walrus rates are cached for an hour.", days_ago=30)
    say(shop, "latest", "Add gift wrap", "It is in the cart.", "And the walrus?", "It is wrapped too.", days_ago=9)


@pytest.mark.parametrize(
    "query", ["what did we do in the last session?", "previous session", "What did I do last time"]
)
def test_it_gives_that_sessions_turns(shop, sessions, query):
    said = [hit["text"] for hit in shop.json("search", query)]
    assert said == ["And the walrus?", "It is wrapped too.", "Add gift wrap", "It is in the cart."]


def test_the_session_that_asks_is_not_the_last(shop, sessions):
    said, _ = Session(str(shop.root)).call("search", {"query": "what did we do last session"}, "latest")
    assert "for an hour" in said and "gift wrap" not in said


def test_a_subject_is_looked_for_there_first_and_the_words_may_be_mere_text(shop, sessions):
    assert shop.json("search", "walrus in the last session")[0]["session"] == "latest"
    assert shop.json("search", "the last session cookie")[0]["id"] == "ssl"


def test_its_note_leads_and_is_readable(shop, sessions):
    cited = {"passages": [f"part{number}" for number in range(100)]}
    shop.add({"id": "own", "type": "session", "title": "Wrap", "session": "latest", "body": "- Ribbons", **cited})
    assert "Ribbons" in shop.json("search", "last session")[0]["text"]
    assert "part5 and 94 more" in shop.dotmem("show", "own").stdout
