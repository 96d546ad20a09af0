"""Changing one note by its id: edit, pin, restore, forget, and allowing a false match for a secret."""

import hashlib
import os

from dotmem.errors import BusyError, InputError, NotFoundError
from dotmem.notes import format, summary
from dotmem.notes.note import MAX_BYTES
from dotmem.privacy.gate import fingerprint
from dotmem.recall.catalog import Entry
from dotmem.recall.memory import Memory
from dotmem.store import history, layout, secrets
from dotmem.store.change import Change
from dotmem.text import decode
from dotmem.workflows import erase
from dotmem.workflows.writer import Writer, writing


def _committable(writer: Writer, name: str) -> Entry:
    entry = writer.catalog.resolve(name)
    if entry.path in writer.held:
        raise InputError(f"{entry.path} cannot be committed: {writer.held[entry.path]}.")
    return entry


def _change(action: str, entry: Entry) -> Change:
    line = f"- {entry.type}: {entry.title} [{entry.id}]"
    return Change(action, f"{action.capitalize()}: {entry.title}", [line], by_person=True)


def version_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def source(memory: Memory, name: str) -> tuple[Entry, str, str]:
    """A note's file as text, with the version to hand back to `rewrite`."""
    entry = memory.read(lambda catalog: catalog.resolve(name))
    if entry.aged:
        raise InputError(f"{entry.id} was aged into {entry.summary}. `dotmem restore {entry.id}` brings it back first.")
    data = layout.read(memory.project.store, entry.path) or b""
    return entry, decode(data), version_of(data)


def rewrite(memory: Memory, name: str, text: str, version: str) -> Entry:
    """Replace a note's file, unless it has changed since `version` was read."""
    data = text.encode(errors="replace")
    with writing(memory) as writer:
        entry, _, current = source(memory, name)
        if current != version:
            raise BusyError(f"{entry.path} was changed meanwhile, and is left as it is. Load it again.")
        if not text.strip() or len(data) > MAX_BYTES:
            raise InputError(f"A note must have some text, and at most {MAX_BYTES:,} bytes.")
        if findings := writer.gate.find(format.to_text(data)):
            raise InputError(f"Line {findings[0].line} holds a secret ({findings[0].kind}). Nothing was saved.")
        if (note := format.read(data, entry.path)).problem:
            raise InputError(f"Nothing was saved: {note.problem}.")
        change = Change("edit", f"Edit: {note.title}", files={entry.path: data}, by_person=True)
        change.list_notes([note])
        writer.commit(change)
        return writer.catalog.resolve(entry.path)


def pin(memory: Memory, name: str, pinned: bool = True) -> Entry:
    with writing(memory) as writer:
        if (entry := _committable(writer, name)).aged:
            entry = _restore(writer, entry)
        if entry.problem:
            raise InputError(f"{entry.path} is left untouched until it can be understood: {entry.problem}.")
        if entry.pinned != pinned:
            change = _change("pin" if pinned else "unpin", entry)
            change.files[entry.path] = format.set_field(
                layout.read(writer.project.store, entry.path) or b"", "pinned", pinned
            )
            writer.commit(change)
        return writer.catalog.resolve(entry.id)


def restore(memory: Memory, name: str) -> Entry:
    """Bring an aged note back as a file, for good."""
    with writing(memory) as writer:
        if not (entry := writer.catalog.resolve(name)).aged:
            raise InputError(f"{entry.id} has not been aged. It is at {entry.path}.")
        return _restore(writer, entry)


def _restore(writer: Writer, entry: Entry) -> Entry:
    versions = history.removed_versions(writer.git)
    original = next((data for path, data in versions if format.id_of(data, path) == entry.id), None)
    if original is None:
        raise NotFoundError(f"{entry.id} is not in this clone's history. Fetch all of it with `git fetch --unshallow`.")
    change = _change("restore", entry)
    moving = {entry.id, *entry.sources}  # a summary takes its own sources back with it
    holder = layout.read(writer.project.store, entry.summary_path) or b""
    change.files[entry.summary_path] = summary.without(holder, entry.summary_path, moving, every_mention=False)
    change.files[entry.path] = original
    writer.commit(change)
    writer.tidy()
    return writer.catalog.resolve(entry.id)


def forget(memory: Memory, name: str, *, by_person: bool = True) -> Entry:
    """Take a note out of all recall. It stays in git history."""
    with writing(memory) as writer:
        entry = writer.catalog.resolve(name)
        if not by_person and (entry.by_person or entry.pinned or entry.sources):
            why = "is pinned" if entry.pinned else "stands for other notes" if entry.sources else "is a person's note"
            raise InputError(f"{entry.id} {why}. Only the user can forget it, with `dotmem forget {entry.id}`.")
        eraser = erase.Eraser({entry.id})
        eraser.learn_text(entry.title, writer.catalog.body(entry))
        change = erase.forgetting(writer, eraser, [entry], {entry.id})
        change.by_person = by_person
        writer.commit(change)
        return entry


def allow(memory: Memory, name: str) -> int:
    """Declare that what the gate finds in a note is no secret. Returns how many matches that was."""
    project = memory.project
    path = name.replace(os.sep, "/").rpartition(".memory/")[2]
    data = layout.read(project.store, path) or layout.read(project.store, memory.read(lambda c: c.resolve(name)).path)
    findings = secrets.gate_for(project, memory.settings).find(format.to_text(data or b""))
    if not findings:
        raise InputError(f"Nothing in {name} looks like a secret.")
    secrets.allow(project, [fingerprint(finding.value) for finding in findings])
    memory.rebuild()
    with writing(memory):
        return len(findings)
