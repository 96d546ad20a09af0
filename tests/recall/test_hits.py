"""Notes and passages in one list: trimmed, weighed by their source, without repeats, and with corrections first."""

import pytest

import dotmem
from dotmem.notes.note import PASSAGES
from dotmem.recall import present
from dotmem.writing import conversations
from support.said import parts, say

CAUSE = "The walrus cron job holds the ledger lock until noon."
FILLER = [f"Step {number} is about something else entirely, and it goes on a while." for number in range(16)]


def found(shop, query, **options):
    with dotmem.open(shop.root) as memory:
        return memory.search(query, **options)


def say_as(shop, session, text, **fields):
    [part] = parts(session, text)
    with shop.workspace() as workspace:
        conversations.append(workspace, [conversations.Said(session, "claude-code", [part._replace(**fields)])])


def test_every_front_end_shows_the_same_excerpt(shop):
    say(shop, "s1", "What holds the export up?", "\n".join([*FILLER[:14], CAUSE, *FILLER[14:]]))
    [hit] = found(shop, "walrus ledger lock")
    assert hit.excerpt.startswith("… Step") and CAUSE in hit.excerpt and FILLER[0] not in hit.excerpt
    assert shop.json("search", "walrus ledger lock")[0]["text"] == hit.text
    for shown in (
        shop.dotmem("search", "walrus ledger lock").stdout,
        present.index_line(hit.note, excerpt=hit.excerpt),
    ):
        assert hit.excerpt in shown and "agent" in shown and hit.note.created[:10] in shown


def test_only_a_long_note_is_trimmed(shop):
    shop.add({"title": "Long", "body": "\n".join([*FILLER * 4, CAUSE])}, {"title": "Short", "body": f"- {CAUSE}\n- Ok"})
    texts = {hit.title: hit.text for hit in found(shop, "walrus ledger")}
    assert texts["Short"] == f"Short\n- {CAUSE}\n- Ok"
    assert texts["Long"].startswith("Long\n…") and texts["Long"].endswith(CAUSE) and len(texts["Long"]) < 900


def test_what_was_said_twice_is_shown_once_but_a_changed_detail_is_not_lost(shop):
    say(shop, "s1", f"{CAUSE} Sign it off.")
    say(shop, "s2", f"Here is the plan. {CAUSE}")
    say(shop, "s3", CAUSE.replace("noon", "midnight"))
    texts = [hit.text for hit in found(shop, "walrus ledger lock")]
    assert len(texts) == 2 and sum("noon" in text for text in texts) == sum("midnight" in text for text in texts) == 1


def test_sentences_that_differ_only_in_a_small_word_are_both_shown(shop):
    say(shop, "s1", "Run the walrus migrations before the ledger tests.")
    say(shop, "s2", "Run the walrus migrations after the ledger tests.")
    assert len(found(shop, "walrus migrations")) == 2


def test_a_request_does_not_hide_the_note_on_what_came_of_it(shop):
    [asked] = say(shop, "s1", "Speed up the marmot export.")
    shop.add({"title": "Batching helps", "body": "The marmot export now writes once.", PASSAGES: [asked.id]})
    assert [hit.note.speaker for hit in found(shop, "marmot export")] == ["person", ""]


@pytest.mark.parametrize("title", ["Walrus cron job blocks the ledger lock", "Exports wait on a schedule, at length"])
def test_a_note_and_its_source_take_one_place(shop, title):
    _, answer = say(shop, "s1", "What holds the export up?", CAUSE)
    shop.add({"title": title, "body": "It is the walrus, and its ledger lock.", PASSAGES: [answer.id]})
    assert len(found(shop, "walrus ledger lock")) == 1
    assert len(found(shop, "walrus ledger lock", types="conversation")) == 1
    assert len(found(shop, "walrus ledger lock", except_types="conversation")) == 1


def test_a_source_that_has_more_of_the_query_than_its_note_is_still_shown(shop):
    _, answer = say(shop, "s1", "What holds the export up?", " ".join([*FILLER[:4], CAUSE]))
    shop.add({"type": "lesson", "title": "Mind the walrus ledger lock", PASSAGES: [answer.id]})
    assert [hit.type for hit in found(shop, "walrus ledger lock noon")] == ["lesson", "conversation"]


def test_a_lesson_leads_the_passages_and_a_subagents_report_follows_them(shop):
    say_as(shop, "s1", "Walrus ledger lock, walrus ledger lock.", speaker="other", role="subagent")
    say_as(shop, "s2", "The walrus ledger lock is slow today.", speaker="agent")
    shop.add({"type": "lesson", "title": "Release it early", "body": "Mind the walrus ledger lock."})
    assert [hit.note.speaker for hit in found(shop, "walrus ledger lock")] == ["", "agent", "other (subagent)"]


def test_a_question_about_the_user_favours_their_own_words(shop):
    say_as(shop, "s1", "Make the walrus button a calm green.")
    say_as(shop, "s2", "The walrus button is grey.", speaker="agent")
    say_as(shop, "s3", "Move the walrus button left.", role="approved plan")
    assert not any("person" in hit.signals for hit in found(shop, "walrus button"))
    hits = found(shop, "walrus button that the user wants")
    assert [(hit.note.speaker, hit.signals.get("person")) for hit in hits[:1]] == [("person", 1.25)]
    assert len(hits) == 3 and not any("person" in hit.signals for hit in hits[1:])


def test_one_search_says_how_the_matter_ended_and_show_gives_the_episode(shop):
    asked, *_, ending = say(
        shop,
        "s1",
        "Add a backoff to the webhook queue",
        "It waits 30 seconds.",
        "Make it grow, up to ten minutes",
        "It now doubles.",
    )
    say(shop, "s1", "Why is the otter logo blurred on retina screens?", "It is a small bitmap.", start=4)
    [hit, *_] = found(shop, "webhook backoff")
    assert "up to ten minutes" in hit.text and "It ended: It now doubles." in hit.text and "otter" not in hit.text
    assert "It now doubles." in shop.dotmem("search", "webhook backoff").stdout
    [shown] = shop.json("show", asked.id)
    assert [each["id"] for each in shown["exchange"]][::3] == [asked.id, ending.id] and len(shown["exchange"]) == 4


def test_a_search_gives_the_later_word_first(shop):
    say(shop, "s1", "Which port does the marmot dev server use?", "The marmot dev server uses port 8080.", days_ago=9)
    say(shop, "s2", "The port clashes, so move the marmot dev server", "It is on 9090 now.", days_ago=2)
    [hit, *_] = found(shop, "which port does the marmot dev server use")
    assert hit.account.startswith("The later word") and "9090" in hit.account
