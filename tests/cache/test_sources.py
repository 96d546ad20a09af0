"""What all sources have in common."""

import dotmem
from dotmem.notes import conversation, dates
from dotmem.notes.turn import AGENT, MEANWHILE, OTHER, PERSON, Part
from dotmem.writing import conversations
from support.said import say


def test_no_two_sources_share_their_keys(shop):
    with shop.workspace() as workspace:
        numbers = [catalog.source.number for catalog in workspace.library.all]
    assert len(set(numbers)) == len(numbers) > 1


def test_a_passage_knows_its_turn(shop):
    said = [
        (PERSON, "", "Speed up the marmot export."),
        (AGENT, "", "Profiling it."),
        (PERSON, MEANWHILE, "And keep the CSV header."),
        (AGENT, "", "It now takes four seconds."),
        (OTHER, "", "The background build has ended."),
        (AGENT, "", "The build passed."),
    ]
    parts = [Part(f"part{at}", who, dates.iso(1.8e9 + at), text, role) for at, (who, role, text) in enumerate(said)]
    with shop.workspace() as workspace:
        conversations.append(workspace, [conversations.Said("s1", "claude-code", parts)])
        passages = workspace.passages.of_conversation(conversation.id_for("s1"))
        assert [passage.turn for passage in passages] == ["part0"] * 4 + ["part4"] * 2


def test_a_program_reads_the_same_fields_from_a_note_and_a_passage(shop):
    say(shop, "s1", "Why is the marmot export slow?", "The walrus holds a lock.")
    with dotmem.open(shop.root) as memory:
        note = memory.remember("Feed the marmot", type="lesson")
        passage = memory.search("walrus")[0].note
    assert (note.speaker, passage.speaker, passage.by_person) == ("", "agent", False)
    for name in ("concepts", "pinned", "author", "superseded_by", "disputed_by", "stale", "origin"):
        assert not getattr(passage, name)
