"""A source is one class: search, `show`, reminders and the catalog's upkeep need to know nothing else of it."""

import pytest

import dotmem
from dotmem.cache.sources import registry
from dotmem.cache.sources.source import Change, Source
from dotmem.notes import conversation, dates
from dotmem.notes.passage import Passage
from dotmem.notes.turn import AGENT, MEANWHILE, OTHER, PERSON, Part
from dotmem.store.store import Store
from dotmem.writing import conversations
from support.said import say

REASON = "Cap the marmot export at 500 rows, since the walrus ledger lock times out on Fridays"


class Subjects(Source):
    """The subjects of a project's commits. Its cursor is the last commit that was read."""

    name = "subject"
    number = 9

    def __init__(self, rules):
        super().__init__(rules, Store(rules.project.root, rules.project.state.of_borrowed(self.name), self.name))
        self.git = rules.project.checkout().git

    def changes(self, cursor):
        head = self.git("rev-parse", "HEAD").strip()
        return None if head == cursor.get("head") else self._since(cursor, head)

    def _since(self, cursor, head):
        span = f"{cursor.get('head')}..{head}" if cursor.get("head") else head
        for line in self.git("log", "--format=%H %at %s", span).splitlines():
            sha, seconds, subject = line.split(" ", 2)
            name = f"c{sha[:8]}"
            passage = Passage(name, self.name, subject, subject, dates.iso(int(seconds)), PERSON, path=sha, part=name)
            yield Change(sha, [passage])
        cursor.set("head", head)

    def as_now(self, entry):
        return entry if entry.path in self.git("rev-list", "HEAD") else None

    def weight(self, entry, contest):
        return {"subject": 0.5}


@pytest.fixture
def subjects(shop, monkeypatch):
    monkeypatch.setattr(registry, "OF_PASSAGES", (*registry.OF_PASSAGES, Subjects))
    shop.git("commit", "--allow-empty", "-m", REASON)


def test_a_new_source_is_searched_weighed_and_read_from_its_cursor(shop, subjects):
    with dotmem.open(shop.root) as memory:
        [first] = memory.search("walrus ledger lock")
        assert (first.type, first.text, first.signals["subject"]) == ("subject", REASON, 0.5)
        shop.git("commit", "--allow-empty", "-m", "Draw an otter")
        assert [hit.text for hit in memory.search("otter")] == ["Draw an otter"]
        assert memory.get(first.id).key == first.note.key
        assert "Draw an otter" in [hit.title for hit in memory.search(types="subject")]
    assert REASON in shop.dotmem("show", first.id).stdout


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
        assert workspace.passages.of_turn(passages[2]) == passages[:4]


def test_a_program_reads_the_same_fields_from_a_note_and_a_passage(shop):
    say(shop, "s1", "Why is the marmot export slow?", "The walrus holds a lock.")
    with dotmem.open(shop.root) as memory:
        note = memory.remember("Feed the marmot", type="lesson")
        passage = memory.search("walrus")[0].note
    assert (note.speaker, passage.speaker, passage.by_person) == ("", "agent", False)
    for name in ("concepts", "pinned", "author", "superseded_by", "disputed_by", "stale", "origin"):
        assert not getattr(passage, name)
