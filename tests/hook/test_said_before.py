"""At a prompt, the hook brings up the conversation that settled the matter."""

from pathlib import Path

import pytest

from dotmem.notes import conversation
from dotmem.store import layout
from support.said import say

QUESTION = "Why does the marmot export time out on Fridays?"
CAUSE = "The marmot export times out on Fridays because the walrus cron job holds the ledger lock."
PROMPT = "the marmot export is timing out on Fridays again"


@pytest.fixture
def answer(shop):
    say(shop, "other", "How do otters store prices?", "Otters keep integer cents.", days_ago=3)
    return say(shop, "s1", QUESTION, CAUSE, days_ago=2)[1]


def test_it_tells_who_said_what_and_when_as_a_record_and_only_once(shop, answer):
    session = shop.session("s2")
    assert session.prompt("Add a dark mode toggle to the export page") == ""
    told = session.prompt(PROMPT)
    assert f"- {answer.id} {answer.time[:10]} conversation, agent: {CAUSE}" in told
    assert "record what was said" in told and QUESTION not in told and "cents" not in told
    assert session.prompt(PROMPT) == ""


def test_an_earlier_copy_of_the_request_gives_its_outcome(shop):
    plan = "# Speed up the marmot export\n\nBatch the ledger writes, and cache the walrus rates between runs."
    say(shop, "s1", plan, "It now takes four seconds.", "Thanks. Draw an otter.", "Here is a fine otter drawing.")
    told = shop.session("s2").prompt(f"Implement the following plan:\n\n{plan}")
    assert "four seconds" in told and "Batch the ledger" not in told and "otter" not in told


@pytest.mark.parametrize("reply", ["Done.", "Let me look at why the marmot export times out on Fridays, in the log."])
def test_a_turn_that_settled_nothing_is_not_told(shop, reply):
    say(shop, "s1", QUESTION, reply)
    assert shop.session("s2").prompt(QUESTION) == ""


def test_a_correction_is_told_before_what_it_takes_back(shop, answer):
    say(shop, "s1", "Look again.", "I was wrong about the walrus cron job. The export waits on a full disk.", start=2)
    told = shop.session("s2").prompt(PROMPT)
    assert told.index("full disk") < told.index("corrected later") < told.index("ledger lock")


def test_a_sessions_own_turns_are_told_only_after_compaction(shop, answer):
    session = shop.session("s1")
    assert session.prompt(PROMPT) == ""
    session.start("compact")
    assert CAUSE in session.prompt(PROMPT)


def test_the_setting_keeps_conversations_out(shop, answer, monkeypatch):
    monkeypatch.setenv("DOTMEM_CONVERSATIONS", "false")
    assert shop.session("s2").prompt(PROMPT) == ""


@pytest.mark.parametrize("change", ["edited", "deleted", "forgotten", "session forgotten"])
def test_what_is_gone_since_the_index_was_built_is_not_told(shop, answer, change):
    store = Path(shop.project.conversations.path)
    [file] = store.glob(f"*/*{conversation.id_for('s1')}.md")
    if change == "edited":
        file.write_text(file.read_text().replace("walrus", "nightly"))
    elif change == "deleted":
        file.unlink()
    else:
        forgotten = answer.id if change == "forgotten" else conversation.id_for("s1")
        (store / layout.FORGOTTEN).parent.mkdir(exist_ok=True)
        (store / layout.FORGOTTEN).write_bytes(layout.ledger_bytes({forgotten}))
    assert shop.session("s2").prompt(PROMPT) == ""


def test_an_aged_conversation_is_still_told(shop):
    say(shop, "s1", QUESTION, CAUSE, days_ago=400)
    shop.dotmem("age")
    assert not list(Path(shop.project.conversations.path).glob("*/*.md"))
    assert CAUSE in shop.session("s2").prompt(PROMPT)


def test_one_new_word_can_answer_a_question(shop):
    say(shop, "s1", "Use port 9090 for the marmot dev server.", "Ok.")
    assert "9090" in shop.session("s2").prompt("Which port should the marmot dev server use?")
    assert shop.session("s3").prompt("Please use port 9090 for the marmot dev server") == ""


@pytest.mark.parametrize(
    ("request_", "outcome"),
    [
        ("commit and create pr", "I made the commit and created the PR, number 12, for the walrus export."),
        ("PRを作成してください", "PR を作成しました。セイウチのエクスポートを追加しています。"),
        ("Address the review of https://example.com/zoo/shop/pull/64", "The review of zoo/shop/pull/64 wanted a lock."),
    ],
)
def test_a_routine_request_does_not_recall_how_it_went_for_other_work(shop, answer, request_, outcome):
    say(shop, "earlier", request_, outcome)
    assert shop.session("s2").prompt(request_.replace("64", "65")) == ""
