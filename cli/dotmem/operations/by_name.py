"""Forgetting or restoring whatever a name stands for: a note, a line or a chapter, a passage, or a record.

A record is a commit or a passage of a document. It is the project's own and stays where it is, so it is only hidden.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dotmem.errors import InputError, NotFoundError
from dotmem.notes.note import CHAPTER
from dotmem.notes.passage import Entry, Passage
from dotmem.operations import forget_lines, forget_source
from dotmem.operations.forget import Forgotten, forget_with_origins
from dotmem.operations.restore import restore as restore_note
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.store.change import Change
from dotmem.writing.transaction import writing


class Restored(NamedTuple):
    id: str  # by which it can be forgotten again
    entries: Sequence[Entry]  # what came back. For a passage, that is the notes that rested on it.


def forget(workspace: Workspace, name: str, *, by_person: bool = True) -> Forgotten:
    """Take something out of all recall. An agent may forget only a note or a line that dotmem wrote."""
    found = workspace.resolve(name)
    if not isinstance(found, Passage):
        forgotten = forget_with_origins(workspace, found.id, by_person=by_person)
        forget_lines.follow_superseding(workspace, found)
        return forgotten
    if found.type == CHAPTER:
        forget_lines.forget(workspace, found, by_person=by_person)
        return Forgotten(found)
    if found.is_record:
        if not by_person:
            raise InputError(f"{found.id} is the project's own {found.type}. Only the user can hide it.")
        _set_hidden(workspace, f"Hide {found.id}, a {found.type}", found.id, is_hidden=True)
        return Forgotten(found)
    if not by_person:
        raise InputError(f"{found.id} is what was said. You may not forget it. The user can.")
    source = forget_source.of_passage(workspace, found.id, name)
    return Forgotten(found._replace(id=source.id), forget_source.forget_source(workspace, source))


def restore(workspace: Workspace, name: str) -> Restored:
    """Bring back something that was forgotten, deleted or aged."""
    if record := _unhide(workspace, name):
        return Restored(record.id, [record])
    if lines := forget_lines.restore(workspace, name):
        return Restored(lines[0].id if len(lines) == 1 else lines[0].document, lines)
    if source := forget_source.find_passage(workspace, name):
        return Restored(source.id, forget_source.restore_source(workspace, source.id))
    note = restore_note(workspace, name)
    forget_lines.follow_superseding(workspace, note)
    return Restored(note.id, [note])


def _unhide(workspace: Workspace, name: str) -> Passage | None:
    """Bring back the record that `name` is, or starts. Return None if no hidden record has that name."""
    hidden = [each for each in workspace.store.ledger(layout.FORGOTTEN) if name and each.startswith(name[:12])]
    if len(hidden) != 1 or not workspace.git.log("HEAD", "-1", f"--grep=^Hide {hidden[0]},"):
        return None
    _set_hidden(workspace, f"Stop hiding {hidden[0]}", hidden[0], is_hidden=False)
    workspace.read_history()
    found = workspace.library.record(hidden[0])
    if not found:
        raise NotFoundError(f"{hidden[0]} is no longer hidden, but this checkout does not have it.")
    return found


def _set_hidden(workspace: Workspace, subject: str, record_id: str, *, is_hidden: bool) -> None:
    """Put a record's id among the forgotten ones, or take it out. None of its words go into the store."""
    with writing(workspace, index=False) as writer:
        change = Change("forget" if is_hidden else "restore", subject, by_person=True)
        change.edit_ledger(writer.store, layout.FORGOTTEN, add=[record_id], remove=[] if is_hidden else [record_id])
        writer.commit(change)
    workspace.refresh()
    workspace.index.update()
