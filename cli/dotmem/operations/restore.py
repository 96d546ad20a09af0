"""Bringing back a note that was aged, forgotten or deleted. A restored note never ages again."""

import os
from collections.abc import Iterator

from dotmem import folders
from dotmem.cache.records import parse_redacted
from dotmem.errors import InputError, NotFoundError
from dotmem.notes import format, summary
from dotmem.notes.mentions import cited
from dotmem.notes.note import Note
from dotmem.operations import forget_lines, origins
from dotmem.recall.workspace import Workspace
from dotmem.store import history, layout, lineage, rewrite, set_aside
from dotmem.store.change import Change, write_file
from dotmem.store.git import Commit, Delta, written_by
from dotmem.store.merge import merge_lines
from dotmem.writing.transaction import Writer, writing


def restore(workspace: Workspace, name: str) -> Note:
    """Bring back a note, and the passages that were forgotten with it. Those come first, so a second try finds it."""
    with writing(workspace, index=False) as writer:
        note_id = removed_id(writer, name)
    if note_id in workspace.store.ledger(layout.PURGED):
        raise InputError(f"{note_id} was purged, and that cannot be undone.")
    if note_id:
        origins.restore(workspace, note_id)
    with writing(workspace) as writer:
        if note_id:
            return _restore_removed(writer, note_id)
        note = writer.catalog.resolve(name)
        if not note.aged:
            raise InputError(f"{note.id} has not been aged or forgotten. It is at {note.path}.")
        return restore_aged(writer, note)


def restorable(workspace: Workspace) -> list[Note]:
    """Return the notes that were forgotten or deleted, the last to go first. They have passed the redactor."""
    store, git = workspace.store, workspace.git
    removed = workspace.removed_notes().removed
    wanted = (store.ledger(layout.FORGOTTEN) | removed) - store.ledger(layout.PURGED) - workspace.catalog.ids()
    redactor = workspace.redactor()
    notes: dict[str, Note] = {}
    for path, data in departed_versions(workspace) if wanted else ():
        is_note = layout.is_note_path(path) and not layout.is_page(path, data)
        if is_note and (note_id := format.id_of(data, path)) in wanted and note_id not in notes:
            notes[note_id] = parse_redacted(redactor, data, path)
    # An aged note's file left long before the note was forgotten.
    subjects = git.text("log", "--format=%s", "--grep=^Forget ").splitlines()
    ids = [subject.split()[1].rstrip(":") for subject in subjects if " " in subject]
    places = {note_id: at for at, note_id in enumerate(dict.fromkeys(ids))}
    return sorted(notes.values(), key=lambda note: places.get(note.id, len(subjects)))


def departed_versions(workspace: Workspace) -> Iterator[tuple[str, bytes]]:
    """Yield the path and last content of each file that has left the store, whether it is set aside or in history."""
    store = workspace.store
    for note_id in store.ledger(layout.FORGOTTEN).intersection(folders.list_dir(store.state.set_aside)):
        yield from set_aside.files(store, note_id).items()
    yield from history.removed_versions(workspace.git)


def removed_id(writer: Writer, name: str) -> str:
    """Return the id of the forgotten or deleted note that `name` is, or starts. A note in memory comes first."""
    store = writer.store
    removed = store.ledger(layout.FORGOTTEN) | writer.removed_notes().removed
    if name in removed and not writer.catalog.get(name):
        return name
    try:
        writer.catalog.resolve(name)
    except NotFoundError:
        matches = [each for each in removed if name and each.startswith(name) and not writer.catalog.get(each)]
        if len(matches) == 1:
            return matches[0]
    return ""


def restore_aged(writer: Writer, note: Note) -> Note:
    path, original = _last_version(writer, note.id)
    change = _change(note.id, path, original, writer)
    holder = writer.store.read(note.summary_path) or b""
    moving = {note.id, *note.sources}  # a summary takes its own sources back with it
    change.files[note.summary_path] = summary.without_restored(holder, note.summary_path, moving)
    writer.commit(change)
    writer.tidy()
    return writer.catalog.resolve(note.id)


def _restore_removed(writer: Writer, note_id: str) -> Note:
    store = writer.store
    uncommitted = set_aside.files(writer.store, note_id)
    own = sorted(uncommitted.items(), key=lambda file: format.id_of(file[1], file[0]) != note_id)
    path, data = own[0] if own else _last_version(writer, note_id)
    change = _change(note_id, path, data, writer)
    returning = {note_id}
    if forgetting := _forgetting_commit(writer, note_id):
        returning |= cited(forgetting.message)
        for delta in forgetting.deltas:
            change.files = _undone(writer, delta) | change.files
    forgotten = store.ledger(layout.FORGOTTEN) - returning
    change.files[layout.FORGOTTEN] = layout.ledger_bytes(forgotten)
    lines = forget_lines.gone_with(writer.workspace, {*returning, *format.read(data, path).sources}, forgotten)
    if own[1:]:  # the aged notes of a summary that a sync kept back
        rewrite.put_in_history(writer.git, writer.repo.branch(), dict(own[1:]))
    if own:  # it was kept out of history for a reason, which may still hold
        del change.files[path]
        write_file(store.path, path, data)
    for lesson_id in returning - {note_id}:
        change.files |= set_aside.files(store, lesson_id)
    forget_lines.commit_with(writer, change, lines)
    for each in returning:
        set_aside.discard(store, each)
    writer.commit_hand_edits()
    writer.tidy()
    return writer.catalog.get(note_id) or format.read(data, path)  # A chapter is not among the notes.


def _change(note_id: str, path: str, data: bytes, writer: Writer) -> Change:
    if os.path.lexists(writer.store.file(path)):
        raise InputError(f"{note_id} was at {path}, where another file is now. Rename that one first.")
    note = format.parse(writer.redactor.redact(format.to_text(data)), path)
    change = Change("restore", f"Restore: {note.title}", files={path: data}, by_person=True)
    change.list_notes([note])
    return change


def _last_version(writer: Writer, note_id: str) -> tuple[str, bytes]:
    """Return the note's path and newest content. That may be an edit made on another clone while it was removed."""
    for path, data in history.removed_versions(writer.git):
        if format.id_of(data, path) == note_id:
            commits = writer.git.log("HEAD", "--diff-filter=AM", "--date-order", paths=[path])
            keys = written_by(commits)
            for _, version in lineage.read(writer.git, keys):
                if format.id_of(version.data, path) == note_id:
                    return path, version.data
            return path, data
    raise NotFoundError(f"{note_id} is not in this clone's history. `dotmem sync` fetches all of it.")


def _forgetting_commit(writer: Writer, note_id: str) -> Commit | None:
    if note_id not in writer.store.ledger(layout.FORGOTTEN):
        return None
    commits = writer.git.log("HEAD", "-1", f"--grep=^Forget {note_id}\\(:\\|$\\)")
    return commits[0] if commits else None


def _undone(writer: Writer, delta: Delta) -> dict[str, bytes | None]:
    """Undo what forgetting did to another note, as far as later changes to it allow.

    Summaries stay as they are, since a restored note is a file of its own.
    """
    before = writer.git.blob(delta.old)
    if before is None or not layout.is_note_path(delta.path) or layout.is_page(delta.path, before):
        return {}
    original = format.read(before, delta.path)
    after, now = writer.git.blob(delta.new), writer.store.read(delta.path)
    if original.sources or delta.path in writer.blocked or layout.is_chapter(delta.path, before):
        return {}
    if now == after:
        return {delta.path: before}
    if after is None or now is None or format.read(now, delta.path).by_person:
        return {}
    merged = format.read(merge_lines(writer.git, "--ours", after, now, before), delta.path)
    return {delta.path: format.render(merged.signed()).encode()}
