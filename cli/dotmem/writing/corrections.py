"""Carrying a note's correction, closing or removal over to what retells it.

Links say where to look: the note names its session, and a handbook's line names the note. The old words come from git.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from dotmem.cache.index.terms import terms
from dotmem.notes import format, markdown, provenance, session, todo
from dotmem.notes.compose import revise
from dotmem.notes.note import CHAPTER, Note
from dotmem.notes.session import SessionSummary
from dotmem.privacy.redactor import Redactor
from dotmem.recall.workspace import Workspace
from dotmem.store import layout, lineage
from dotmem.store.change import Change
from dotmem.store.eraser import quotes, text_id
from dotmem.store.lineage import Counterparts
from dotmem.text import letters, sentences
from dotmem.writing.handbook import Handbook, line_for
from dotmem.writing.sharing import retells

ACTIONS = ("edit", "correct", "close", "forget")  # of the commits that can make one


class Correction(NamedTuple):
    old: Note
    new: Note | None

    @property
    def is_closing(self) -> bool:
        return bool(
            self.new and self.new.type == "todo" and todo.status(self.new) != todo.status(self.old) == todo.OPEN
        )

    @property
    def is_rewording(self) -> bool:
        return bool(self.new and letters(self.new.text) != letters(self.old.text))

    @property
    def lost(self) -> list[str]:
        """The sentences that the note no longer has."""
        kept = set(map(letters, _statements(self.new))) if self.new else set()
        return [each for each in _statements(self.old) if letters(each) not in kept]


def _statements(note: Note) -> list[str]:
    lines = [line for line in markdown.logical_lines(note.body) if not provenance.is_provenance(line)]
    said = [each for line in lines if not line.startswith("#") for each in sentences(markdown.item_text(line))]
    return [each for each in (note.title, *said) if letters(each)]


def made_in(workspace: Workspace, revisions: Sequence[str], actions: Sequence[str]) -> list[Correction]:
    """Return how the notes differ now from what they were before some commits. Plain git's have no action."""
    commits = [each for each in workspace.git.log(*revisions) if each.action in actions]
    deltas = [delta for commit in commits for delta in commit.deltas]
    earliest = {delta.path: delta.old for delta in deltas if delta.old}
    arrivals = Counterparts.added(workspace.git, deltas if earliest else [])
    found = []
    for (path, _), version in lineage.read(workspace.git, earliest.items()):
        old = format.read(version.data, path)
        if old.type not in ("session", "summary", CHAPTER):
            new = workspace.catalog.at_path(path) or workspace.catalog.get(old.id)
            if not new and (moved := arrivals.of(version)):  # A file with no id of its own gets another as it moves.
                new = workspace.catalog.at_path(moved[0])
            found.append(Correction(old, new))
    return [each for each in found if not each.new or each.is_closing or each.is_rewording]


def follow(workspace: Workspace, redactor: Redactor, corrections: list[Correction], blocked: Collection[str]) -> Change:
    """Return the change that brings sessions' notes, the handbook and what is recalled of conversations in line."""
    change = Change("tidy", "Bring what retold a changed note in line with it")
    handbook = Handbook(workspace.store, redactor, blocked)
    hidden = workspace.store.ledger(layout.CORRECTED)
    retold: dict[str, Note] = {}
    for correction in corrections:
        for note in _sessions_of(workspace, correction):
            if note.path not in blocked and (new := _retold(workspace, retold.get(note.id, note), correction)):
                retold[note.id] = new
        if not correction.new:
            handbook.erase({correction.old.id})
        elif correction.is_rewording:
            _follow_in_handbook(handbook, correction.old, correction.new)
            hidden -= {each for each in hidden if each.startswith(f"{text_id(correction.new)}:")}  # It was undone.
            hidden |= {f"{text_id(correction.old)}:{name}" for name in _passages_quoting(workspace, correction)}
    for note in retold.values():
        change.put(revise(redactor, note))
    handbook.put_into(change)
    if hidden != workspace.store.ledger(layout.CORRECTED):
        change.files[layout.CORRECTED] = layout.ledger_bytes(hidden)
    return change


def _sessions_of(workspace: Workspace, correction: Correction) -> list[Note]:
    """Return the note of the note's own session, and of the last one if that may have saved it or handed it on."""
    notes = workspace.catalog.of_session(correction.old.session)
    if correction.old.type == "todo" or not correction.old.session:
        notes += workspace.catalog.last_worked_on(1)
    return [note for note in notes if note.type == "session" and not (note.by_person or note.aged)]


def _retold(workspace: Workspace, note: Note, correction: Correction) -> Note | None:
    """Return a session's note without what a correction has taken back, or None if it has nothing of that."""
    old, new = correction
    siblings = workspace.catalog.of_session(note.session)
    spared = {letters(each.title) for each in siblings if each.type != "session"} - {letters(old.title)}
    lost = [old.title] if correction.is_closing else correction.lost

    def corrected(item: str) -> str:
        if letters(item) in spared or item.startswith(session.EDITED):
            return item
        if new and not correction.is_closing and old.title in lost and _repeats(item, [old.title]):
            return new.title
        return " ".join(each for each in sentences(item) if not _repeats(each, lost))

    def all_corrected(items: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(corrected, items))))

    summary = session.parse(note.body)
    if correction.is_closing:
        changed = summary._replace(next_steps=all_corrected(summary.next_steps))
    else:  # What was asked stays as it is.
        changed = SessionSummary(summary.request, *map(all_corrected, summary[1:]))
    is_request = any(quotes(request, [letters(note.title)]) for request in summary.request)
    title = note.title if is_request else corrected(note.title) or "Session"
    if (title, changed) == (note.title, summary):
        return None
    return note._replace(title=title, body=note.body if changed == summary else changed.render())


def _repeats(text: str, lost: list[str]) -> bool:
    """Return True if a text quotes a lost sentence, or has most of its terms, since a model words it afresh."""
    return quotes(text, list(map(letters, lost))) or any(retells(text, each) for each in lost if each.count(" ") > 1)


def _follow_in_handbook(handbook: Handbook, old: Note, new: Note) -> None:
    """Give a line its note's new words, if it was gathered from the note or repeats what was taken out of it.

    Code cannot tell what else of a model's line still holds, so any other loses its date.
    """
    taken_out = set(terms(old.text)) - set(terms(new.text))
    for line in [line for chapter in handbook.chapters.values() for line in chapter.lines]:
        if new.id in line.cites and not line.by_person:
            is_disproved = len(line.cites) == 1 and taken_out.intersection(terms(line.text))
            follows = line.id == line_for(old).id or (is_disproved and _repeats(line.text, Correction(old, new).lost))
            if not (follows and handbook.reword(line.id, line_for(new).text, line.date)):
                handbook.redate(line.id, "")


def _passages_quoting(workspace: Workspace, correction: Correction) -> Iterator[str]:
    """Yield the agent's passages that a note rests on, and that say what it no longer does."""
    if correction.old.passages and workspace.passages.store.exists():
        workspace.passages.refresh()
        lost = correction.lost
        for passage in (each for part in correction.old.passages for each in workspace.passages.of_part(part)):
            if passage.is_reply and any(_repeats(each, lost) for each in sentences(passage.body)):
                yield passage.id
