"""Notes and passages in one list: trimmed, weighed by their source, without repeats, and with corrections first."""

import pytest

import dotmem
from dotmem.notes import retractions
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
    assert hit.text.startswith("… Step") and CAUSE in hit.text and FILLER[0] not in hit.text
    assert shop.json("search", "walrus ledger lock")[0]["text"] == hit.text
    for shown in (
        shop.dotmem("search", "walrus ledger lock").stdout,
        present.index_line(hit.note, excerpt=hit.excerpt),
    ):
        assert hit.text in shown and "agent" in shown and hit.note.created[:10] in shown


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


def test_a_retraction_leads_and_marks_what_it_takes_back(shop):
    asked, wrong, _, right = say(
        shop,
        "s1",
        "Why does the checkout time out?",
        "The checkout timeout is caused by the DNS resolver.",
        "Look again.",
        "I was wrong about DNS. The timeout is caused by a lock in `total`, which the nightly report holds.",
    )
    hits = found(shop, "cause of the checkout timeout")
    assert [hit.id for hit in hits[:2]] == [right.id, wrong.id]
    assert {hit.id: hit.note.corrected_by for hit in hits if hit.note.corrected_by} == {wrong.id: right.id}
    assert f"[corrected later, in {right.id}]" in shop.dotmem("search", "checkout DNS resolver timeout").stdout
    assert [hit.id for hit in found(shop, "cause of the checkout timeout", limit=1)] == [right.id]
    assert asked.id in [hit.id for hit in hits]


def test_scratch_that_takes_back_the_last_request_and_no_other(shop):
    other, _, first, _, second = say(
        shop,
        "s1",
        "Restyle the dev server.",
        "Ok.",
        "Put the dev server on port 8080.",
        "Ok.",
        "Scratch that: 90.",
    )
    hits = found(shop, "dev server port")
    assert hits[0].id == second.id
    marks = {hit.id: hit.note.corrected_by for hit in hits}
    assert (marks[first.id], marks[other.id]) == (second.id, "")


def test_a_later_session_amends_only_what_is_on_its_subject(shop):
    [old] = say(shop, "s1", "Keep the session cache in Redis.", days_ago=9)
    [other] = say(shop, "s2", "Log every miss of the Redis cache.", days_ago=8)
    [new] = say(shop, "s3", "Keep the session cache in Memcached instead.", days_ago=1)
    [newer] = say(shop, "s4", "Keep the session cache small.")
    hits = found(shop, "Redis session cache")
    assert hits[0].id == new.id
    assert {hit.id: hit.note.corrected_by for hit in hits} == {new.id: "", old.id: new.id, other.id: "", newer.id: ""}


@pytest.mark.parametrize(
    ("text", "from_person", "from_agent"),
    [
        ("Correction: a node that is idle and down counts as down.", True, True),
        ("Hm. The real cause is the proxy.", True, True),
        ("訂正します。手順は次の通りです。", True, True),
        ("Actually, use tabs.", True, False),
        ("Use a map instead.", True, False),
        ("No tests cover the error correction code.", False, False),
        ("It actually works, after all the changes.", False, False),
    ],
)
def test_cues(text, from_person, from_agent):
    assert retractions.amends(text, by_person=True) == from_person
    assert retractions.amends(text, by_person=False) == from_agent


def test_a_retraction_need_not_match_the_query_but_must_pass_the_filters(shop):
    _, wrong = say(shop, "s1", "Find the fault.", "Checkout stalls on the DNS resolver.", days_ago=5)
    _, right = say(shop, "s1", "Look again.", "My mistake: the DNS resolver is fine.", start=2)
    assert [hit.id for hit in found(shop, "checkout stalls")] == [right.id, wrong.id]
    assert [(hit.id, hit.note.corrected_by) for hit in found(shop, "checkout stalls", until="2d")] == [(wrong.id, "")]


def test_a_change_to_something_else_marks_nothing(shop):
    say(shop, "s1", "The walrus module builds each report from the ledger, and mails a button for it.", days_ago=3)
    say(shop, "s2", "Make the walrus report wider and remove its footer line.", "Ok.", "Remove the walrus button.")
    hits = found(shop, "walrus report button")
    assert len(hits) >= 3 and not any(hit.note.corrected_by for hit in hits)


def test_a_bare_never_mind_takes_the_request_back(shop):
    first, _, second = say(shop, "s1", "Put the dev server on port 8080.", "Ok.", "Never mind.")
    assert [(hit.id, hit.note.corrected_by) for hit in found(shop, "dev server port")][:2] == [
        (second.id, ""),
        (first.id, second.id),
    ]
