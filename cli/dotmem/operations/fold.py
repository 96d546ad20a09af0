"""Folding notes into the handbook: those that aging finds due, or a whole store's. Each step is one commit."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from dotmem.llm import client as models
from dotmem.llm.fallback import ModelOrRules
from dotmem.notes.chapter import Chapter
from dotmem.notes.note import Note
from dotmem.project import health
from dotmem.recall.staleness import reverted, unlanded
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.store.change import Change
from dotmem.text import count
from dotmem.upkeep import hindsight
from dotmem.upkeep.gathering import LASTING, Gatherer
from dotmem.upkeep.subjects import Subjects
from dotmem.writing.handbook import Handbook
from dotmem.writing.transaction import NotesWriter, writing

if TYPE_CHECKING:
    from dotmem.upkeep.folding import Proposal

NOTES_PER_CALL = 30


def lasting(workspace: Workspace) -> list[Note]:
    """Return every note of a type that chapters are made of, aged ones too."""
    return [note for note_type in LASTING for note in workspace.catalog.of_type(note_type)]


def waiting(workspace: Workspace, notes: Sequence[Note]) -> list[Note]:
    """Return the notes that the handbook has yet to take in, oldest first. Work that never landed does not hold."""
    if workspace.project.is_personal or not notes:
        return []
    notes = list(filter(Gatherer(workspace, _as_it_stands(workspace)).is_waiting, notes))
    elsewhere = unlanded(workspace.project, notes)
    return sorted((note for note in notes if note.id not in elsewhere), key=lambda note: (note.created, note.id))


def foreseen(workspace: Workspace, notes: Sequence[Note], model: models.Model | None) -> list[Note]:
    """Return those of the waiting notes that a fold would deal with. Without a model, a note needs a subject."""
    if model or not notes:
        return list(notes)
    return Gatherer(workspace, _as_it_stands(workspace)).gather(_not_reverted(workspace, notes))


def calls(workspace: Workspace, notes: Sequence[Note]) -> list[list[Note]]:
    """Return the notes of each call. Those on one subject stay together, so that few chapters have to be shown."""
    subjects = Subjects(workspace.project)
    ordered = sorted(notes, key=lambda note: [subject.key for subject in subjects.of(note)[:1]])
    return [ordered[start : start + NOTES_PER_CALL] for start in range(0, len(ordered), NOTES_PER_CALL)]


def fold_due(workspace: Workspace, origin: models.Origin, due: Sequence[Note]) -> list[Note]:
    """Fold in some waiting notes for aging, which goes on even if the model fails. Return those that got a line."""
    report = partial(health.record, workspace.project, "The model did not fold old notes in, so rules did")
    writers = ModelOrRules(lambda: models.choose(workspace.settings, origin), report)
    if not writers.has_model():  # A note that aged as the only one on its subject may have company now.
        aged = [note for note in lasting(workspace) if note.aged]
        return by_rules(workspace, due, waiting(workspace, aged))
    folded = []
    for notes in calls(workspace, due):
        folded += writers.write(partial(by_model, workspace, origin, notes), partial(by_rules, workspace, notes))
    return folded


def by_rules(workspace: Workspace, notes: Sequence[Note], others: Sequence[Note] = ()) -> list[Note]:
    """Commit a line for each note that has a subject, and for the `others` on those subjects. Return those notes."""
    notes, others = _not_reverted(workspace, notes), _not_reverted(workspace, others)
    with writing(workspace) as writer:
        handbook = writer.handbook()
        gatherer = Gatherer(workspace, handbook)
        folded = gatherer.gather(_unchanged(workspace, notes), _unchanged(workspace, others))
        gatherer.retire_superseded()
        writer.commit(_change(handbook, folded))
    return folded


def by_model(workspace: Workspace, origin: models.Origin, notes: Sequence[Note], model: models.Model) -> list[Note]:
    """Make one call, commit its edits, and return the notes that got a line. No lock is held while the model works."""
    from dotmem.upkeep.folding import Request  # It imports pydantic, which is slow.

    redactor = NotesWriter(workspace).redactor
    held = _as_it_stands(workspace).chapters.values()
    chapters = [Chapter(each.path, redactor.redact(each.data.decode())) for each in held]
    proposal = Request(workspace, notes, hindsight.gather(workspace, notes, origin), chapters).ask(model)
    return _commit(workspace, notes, proposal)


def _commit(workspace: Workspace, notes: Sequence[Note], proposal: "Proposal") -> list[Note]:
    needed = _not_reverted(workspace, proposal.needed)
    with writing(workspace) as writer:
        handbook = writer.handbook()
        if not all(map(Gatherer(workspace, handbook).is_waiting, notes)) or _unchanged(workspace, notes) != list(notes):
            return []  # folded, edited or forgotten meanwhile
        handbook.apply(proposal.edits)
        gatherer = Gatherer(workspace, handbook)
        gatherer.gather(needed)
        gatherer.retire_superseded()
        cited = handbook.cited()
        folded = [note for note in notes if note.id in cited]
        change = _change(handbook, folded)
        if passed_over := {note.id for note in notes} - cited:
            change.edit_ledger(writer.store, layout.PASSED_OVER, add=passed_over)
            change.subject += f", and pass over {len(passed_over)}"
        writer.commit(change)
    return folded


def _change(handbook: Handbook, folded: list[Note]) -> Change:
    change = Change("fold", f"Fold {count(len(folded), 'note')} into the handbook")
    change.list_notes(folded)
    handbook.put_into(change)
    return change


def _as_it_stands(workspace: Workspace) -> Handbook:
    """Return the handbook with no lock, to read it or to try edits that will not be committed."""
    return Handbook(workspace.store, NotesWriter(workspace).redactor)


def _not_reverted(workspace: Workspace, notes: Sequence[Note]) -> list[Note]:
    """Leave out the notes of reverted work, which only a model can word as the past."""
    undone = reverted(workspace.project, notes)
    return [note for note in notes if note.id not in undone]


def _unchanged(workspace: Workspace, notes: Sequence[Note]) -> list[Note]:
    return [note for note in notes if (now := workspace.catalog.get(note.id)) and now.text == note.text]
