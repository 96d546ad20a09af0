"""The file of an item of open work, once it is closed."""

from dotmem.notes import dates, format, todo
from dotmem.notes.compose import revise
from dotmem.notes.note import Note
from dotmem.privacy.redactor import Redactor
from dotmem.store.store import Store


def closed_file(store: Store, redactor: Redactor, note: Note, status: str) -> bytes:
    """Return the note's file with a new status. In a person's file, every other line stays as it is."""
    if note.by_person:
        return format.set_field(store.read(note.path) or b"", todo.STATUS, status)
    closed = revise(redactor, note, updated=dates.iso(), extra={**note.extra, todo.STATUS: status})
    return format.render(closed).encode()
