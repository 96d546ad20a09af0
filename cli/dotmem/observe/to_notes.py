"""Turns the write-up of a live batch into the notes to commit."""

from dotmem.cache.catalog import Catalog
from dotmem.notes import dates, session
from dotmem.notes.author import Author
from dotmem.notes.compose import UNTITLED, compose, revise
from dotmem.notes.note import OBSERVATION_TYPES, Note
from dotmem.notes.session import SessionSummary
from dotmem.observe import commits, novelty
from dotmem.observe.batch import Batch, WriteUp
from dotmem.observe.note_fields import summary_fields
from dotmem.observe.notebook import Notebook, standing, time_of
from dotmem.privacy.redactor import Redactor
from dotmem.recall.workspace import Workspace


def session_note(catalog: Catalog, session_id: str) -> Note | None:
    """Return the note that sums up a session. If a person has edited or deleted it, the session gets a new one."""
    notes = catalog.of_session(session_id)
    return next((note for note in notes if note.type == "session" and not (note.aged or note.by_person)), None)


def background(workspace: Workspace, batch: Batch) -> tuple[SessionSummary, list[Note]]:
    """Return the session's summary so far, and the rules, the open work, and its own and the nearest notes."""
    said = [part.text[:600] for turn in batch.turns for part in (turn.request, turn.answer) if part]
    nearest = {note.id: note for text in said[-4:] for note in novelty.related(workspace, text, 4)}
    current = session_note(workspace.catalog, batch.session)
    own = [note for note in workspace.catalog.of_session(batch.session) if note.type in OBSERVATION_TYPES]
    known = [*standing(workspace), *list(nearest.values())[-8:], *sorted(own, key=lambda note: note.created)[-5:]]
    return session.parse(current.body if current else ""), list({note.id: note for note in known}.values())


def to_notes(
    workspace: Workspace, redactor: Redactor, batch: Batch, result: WriteUp, author: Author
) -> tuple[list[Note], Notebook]:
    """Return the notes that a batch writes or revises, with the session's last, and its notebook."""
    notebook = Notebook(workspace, redactor, author)
    notebook.take(batch, result)
    notes = list(notebook.changed.values())
    return _with_session_note(workspace, redactor, batch, result, author, notes), notebook


def _with_session_note(
    workspace: Workspace, redactor: Redactor, batch: Batch, result: WriteUp, author: Author, notes: list[Note]
) -> list[Note]:
    created = time_of(batch)
    current = session_note(workspace.catalog, batch.session)
    if not result.summary or (current and redactor.redact(result.summary.render()) == current.body):
        return notes
    concepts = list(current.concepts) if current else []
    concepts += [name for note in notes for name in note.concepts]
    fields = summary_fields(workspace.project, batch, result.summary, concepts, current.passages if current else [])
    fields["author"] = author
    if not current:
        note = compose(redactor, type="session", created=created, **fields)
        return notes if note.text == UNTITLED else [*notes, note]
    fields["extra"] = {**current.extra, **fields["extra"]}
    updated = current.last_changed
    if not created < updated <= dates.iso():  # A batch that is retried is older than the turns written since.
        updated = created
    return [*notes, revise(redactor, current, updated=updated, **fields)]


def now_committed(catalog: Catalog, redactor: Redactor, batch: Batch) -> list[Note]:
    """Return the session's earlier notes whose edits this batch has committed, revised to name that commit.

    A note can only be marked as reverted if it names its commit.
    """
    new = [commit for turn in batch.turns for commit in turn.commits]
    made = commits.with_files(batch.with_earlier)
    known = {commit.sha[:7] for commit in made}
    made = {commit: files for commit, files in made.items() if commit in new}
    changes = ("decision", "bugfix", "feature", "refactor", "change")
    revised = []
    for note in catalog.of_session(batch.session) if made else ():
        may_change = note.type in changes and not (note.aged or note.by_person or note.commit[:7] in known)
        if may_change and (sha := commits.likeliest(made, note.title, note.files)):
            revised.append(revise(redactor, note, commit=sha[:12]))
    return revised
