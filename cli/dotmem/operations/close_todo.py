"""Closing an item of open work. Its note stays, so that search can still tell what became of it."""

from dotmem.errors import InputError
from dotmem.notes import todo
from dotmem.notes.note import Note
from dotmem.operations.restore import restore_aged
from dotmem.recall.workspace import Workspace
from dotmem.store.change import Change
from dotmem.upkeep.todos import closed_file
from dotmem.writing.transaction import writing


def close(workspace: Workspace, name: str, status: str) -> Note:
    with writing(workspace) as writer:
        note = writer.catalog.resolve(name)
        if note.type != "todo":
            raise InputError(f"{note.id} is a {note.type}, and not open work. `dotmem todo` lists what is open.")
        if problem := note.problem or writer.blocked.get(note.path):
            raise InputError(f"{note.path} is left untouched until it is mended: {problem}.")
        if todo.status(note) == status:
            return note
        if note.aged:
            note = restore_aged(writer, note)
        change = Change("close", f"{status.capitalize()}: {note.title}", by_person=True)
        change.files[note.path] = closed_file(writer.store, writer.redactor, note, status)
        change.list_notes([note])
        writer.commit(change)
        return writer.catalog.resolve(note.id)
