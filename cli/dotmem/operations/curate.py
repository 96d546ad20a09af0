"""Changing one note by its id: editing, pinning or closing it, and allowing a false match for a secret."""

import hashlib
import os
import re
from collections.abc import Sequence

from dotmem.errors import BusyError, InputError
from dotmem.notes import format, todo
from dotmem.notes.note import MAX_BYTES, TYPES, Note
from dotmem.operations import outgoing
from dotmem.operations.restore import restore_aged
from dotmem.privacy.redactor import Finding, fingerprint
from dotmem.project import secrets
from dotmem.recall.workspace import Workspace
from dotmem.store.change import Change
from dotmem.text import decode, encoding_problem
from dotmem.upkeep.todos import closed_file
from dotmem.writing.transaction import Writer, writing


def version_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def source(workspace: Workspace, name: str) -> tuple[Note, str, str]:
    """Return a note, its file as text, and the version to hand back to `save_edit`."""
    if workspace.catalog.has_pending():  # text that was typed into a page has no file yet
        with writing(workspace):
            pass
    note = workspace.catalog.resolve(name)
    if note.aged:
        raise InputError(f"{note.id} was aged into {note.summary}. `dotmem restore {note.id}` brings it back first.")
    data = workspace.store.read(note.path) or b""
    return note, decode(data), version_of(data)


class SecretError(InputError):
    """A text holds what looks like a secret."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(f"Line {findings[0].line} holds a secret ({findings[0].kind}). Nothing was saved.")
        self.findings = findings


def save_edit(workspace: Workspace, name: str, text: str, version: str) -> Note:
    """Replace a note's file, unless it has changed since `version` was read."""
    data = text.encode(errors="replace")
    with writing(workspace) as writer:
        existing, _, current = source(workspace, name)
        if current != version:
            raise BusyError(f"{existing.path} was changed meanwhile, and is left as it is. Load it again.")
        if problem := encoding_problem(workspace.store.read(existing.path) or b""):
            raise InputError(f"{existing.path} is left untouched until it can be understood: {problem}.")
        if not text.strip() or len(data) > MAX_BYTES:
            raise InputError(f"A note must have some text, and at most {MAX_BYTES:,} bytes.")
        if findings := writer.redactor.find(format.to_text(data)):
            raise SecretError(findings)
        if (note := format.read(data, existing.path)).problem:
            raise InputError(f"Nothing was saved: {note.problem}.")
        _commit(writer, "edit", note, data)
        return writer.catalog.resolve(existing.path)


def reworded(text: str, path: str, *, title: str, note_type: str, body: str) -> str:
    """Return a note's file with another title, type and text. Its id, its sources and its other keys stay."""
    data = text.encode()
    note = format.read(data, path)
    title, note_type = format.normalize("title", title), format.normalize("type", note_type)
    body = format.tidy_body(body)
    if (title, note_type, body) == (note.title, note.type, note.body):
        return text
    if not title:
        raise InputError("A note must have a title.")
    if note_type != note.type:
        if note_type not in types_for(note):
            raise InputError(f"A {note.type} cannot become a {note_type}.")
        data = format.set_field(data, "type", note_type)
    if title != note.title or format.read(format.set_field(data, "title", ""), path).title == title:
        data = format.set_field(data, "title", title)  # One that came from the text would change along with it.
    return format.set_body(data, body).decode()


def types_for(note: Note) -> list[str]:
    """Return the types that a note may be given. Sessions and summaries stand for other notes, and so keep theirs."""
    fixed = ("session", "summary")
    if note.type in fixed:
        return [note.type]
    return [each for each in dict.fromkeys([*TYPES, note.type]) if each not in fixed]


def pin(workspace: Workspace, name: str, pinned: bool = True) -> Note:
    with writing(workspace) as writer:
        note = _changeable(writer, writer.catalog.resolve(name))
        if note.pinned != pinned:
            data = format.set_field(writer.store.read(note.path) or b"", "pinned", pinned)
            _commit(writer, "pin" if pinned else "unpin", note, data)
        return writer.catalog.resolve(note.id)


def close_todo(workspace: Workspace, name: str, status: str) -> Note:
    """Close an item of open work. Its note stays, so that search can still tell what became of it."""
    with writing(workspace) as writer:
        note = writer.catalog.resolve(name)
        if note.type != "todo":
            raise InputError(f"{note.id} is a {note.type}, and not open work. `dotmem todo` lists what is open.")
        if todo.status(note) != status:
            note = _changeable(writer, note)
            _commit(writer, "close", note, closed_file(writer.store, writer.redactor, note, status), verb=status)
        return writer.catalog.resolve(note.id)


def _changeable(writer: Writer, note: Note) -> Note:
    """Return a note whose file can be changed, which for an aged one is restored first."""
    if note.path in writer.blocked:
        raise InputError(f"{note.path} cannot be committed: {writer.blocked[note.path]}.")
    if note.problem:
        raise InputError(f"{note.path} is left untouched until it can be understood: {note.problem}.")
    return restore_aged(writer, note) if note.aged else note


def _commit(writer: Writer, action: str, note: Note, data: bytes, verb: str = "") -> None:
    change = Change(action, f"{(verb or action).capitalize()}: {note.title}", files={note.path: data}, by_person=True)
    change.list_notes([note])
    writer.commit(change)


def allow(workspace: Workspace, name: str) -> int:
    """Declare that what looks like a secret in a note, a file or a commit is none. Return how many values that was."""
    project = workspace.project
    redactor = workspace.redactor()
    git = workspace.git
    data = project.store.read(name.replace(os.sep, "/").rpartition(".memory/")[2])
    if data is None and project.conversations.exists():
        data = project.conversations.read(name.replace(os.sep, "/").rpartition("conversations/")[2])
        git = git if git.resolve(name) else workspace.conversations().git
    if data is None and re.fullmatch("[0-9a-f]{7,64}", name) and git.resolve(name):
        leaks = outgoing.find_leaks(git, redactor, secrets.allowed(project), [f"{git.resolve(name)}^!"])
        values = {value for leak in leaks for value in leak.values}
    else:
        data = data or project.store.read(workspace.catalog.resolve(name).path)
        values = {finding.value for finding in redactor.find(format.to_text(data or b""))}
    if not values:
        raise InputError(f"Nothing in {name} looks like a secret.")
    secrets.allow(project, [fingerprint(value) for value in values])
    workspace.rebuild()
    with writing(workspace):  # commits the file that was held back
        return len(values)
