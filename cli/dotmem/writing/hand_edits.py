"""Files that people changed in the store: which may be committed, and how the commit describes them."""

import os
from collections.abc import Iterable

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.cache.library import Library
from dotmem.notes import conversation, format
from dotmem.notes.note import MAX_BYTES
from dotmem.privacy.redactor import Redactor
from dotmem.project import health
from dotmem.project.registry import Project
from dotmem.store import layout, lineage
from dotmem.store.change import Change
from dotmem.store.git import Git
from dotmem.store.lineage import Counterparts, Version
from dotmem.store.store import Store
from dotmem.text import count, decode, encoding_problem
from dotmem.writing import handbook, typed_text

MAX_ATTACHMENT = 10_000_000


def block_reason(store: Store, path: str, redactor: Redactor, purged: set[str]) -> str:
    """Return why a changed file must stay out of history, if it must."""
    full = store.file(path)
    if not layout.is_plain_path(store.path, path):
        return "symlinks are not followed"
    if not os.path.lexists(full) or os.path.isdir(full):
        return ""
    if not os.path.isfile(full):
        return "it is not a regular file"
    if redactor.is_secret_file(path) and not layout.is_note_path(path):
        return "it is named like a credential file"
    limit = MAX_ATTACHMENT
    if layout.is_note_path(path):
        limit = MAX_BYTES if store.holds_notes else conversation.MAX_BYTES
    try:
        data = store.read(path, limit + 1) or b""
    except OSError as error:
        return str(error.strerror)
    if len(data) > limit:
        return f"it is longer than {limit:,} bytes"
    if redactor.find(path):
        return "its name holds a secret. Rename it"
    if path.encode(errors="ignore").decode() != path:
        return "its name is not valid UTF-8. Rename it"
    if findings := redactor.find(format.to_text(data) if len(data) <= MAX_BYTES else decode(data)):
        return f"line {findings[0].line} holds a secret ({findings[0].kind}). Remove it, or `dotmem allow` the file"
    if layout.is_note_path(path) and purged and Version(path, data).is_among(purged):
        return "it was purged. If it is another note, rename the file and change its `id`"
    return ""


def moved_into(git: Git, store: str, held: Iterable[str], states: dict[str, str]) -> set[str]:
    """Return the old names of blocked files. Committing half of such a rename would delete the note elsewhere."""
    new = [path for path in held if states[path][0] in "?A"]
    arrivals = Counterparts(((path, ""), Version(path, layout.read(store, path, MAX_BYTES) or b"")) for path in new)
    gone = [(path, f"HEAD:{path}") for path, state in states.items() if new and "D" in state]
    removed = (old for _, old in lineage.read(git, gone))
    return {old.path for old in removed if arrivals.of(old) or arrivals.of(old, old.resembles)}


def blocked_files(store: Store) -> dict[str, str]:
    """Return each file that the last writer could not commit, with the reason."""
    return folders.read_state(store.state.blocked)


def report_blocked(project: Project, store: Store, blocked: dict[str, str], redactor: Redactor) -> None:
    """Record the files that cannot be committed, and tell the user of each new one."""
    blocked = {redactor.redact(path): reason for path, reason in blocked.items()}
    before = blocked_files(store)
    if blocked != before:
        for path in blocked.keys() - before.keys():
            health.record(project, f"{os.path.basename(store.path)}/{path} was not committed", blocked[path])
        folders.write_state(store.state.blocked, blocked)


def report_encodings(project: Project, store: Store, paths: Iterable[str]) -> None:
    """Tell the user of each of these changed notes or conversations that cannot be read."""
    for path in paths:
        if layout.is_note_path(path) and (problem := encoding_problem(store.read(path) or b"")):
            health.record(project, f"{os.path.basename(store.path)}/{path} cannot be read", problem)


def describe(library: Library, states: dict[str, str]) -> Change:
    """Return the change that commits these files. A deleted note goes unnamed: nobody wants to see it again."""
    lines = []
    chapters = {each.path: each.title for each in library.handbook.contents()}
    for path, state in list(states.items())[:200]:
        note = library.notes.at_path(path)
        if path == layout.UNLISTED:
            lines.append(f"Prune {layout.INDEX_PAGE}")
        elif note:
            lines.append(f"{_verb(state)} {note.type}: {note.title} [{note.id}]")
        elif layout.is_chapter_path(path):
            lines.append(f"{_verb(state)} chapter: {chapters[path]}" if path in chapters else "Delete a chapter")
        else:
            lines.append(f"{_verb(state)} {'a note' if layout.is_note_path(path) else path}")
    subject = f"Edit {count(len(states), 'file')} by hand"
    if len(lines) == 1:
        subject = lines[0].rpartition(" [")[0] or lines[0]
    return Change("edit", subject, [f"- {line}" for line in lines], by_person=True)


def _verb(state: str) -> str:
    if "D" in state:
        return "Delete"
    return "Add" if state == "??" or "A" in state else "Edit"


def problems(catalog: Catalog) -> dict[str, str]:
    """Return each file that could not be understood or committed, with the line and the cause."""
    found = {note.path: note.problem for note in catalog.with_problems()}
    found |= typed_text.unread_pages(catalog.store) | handbook.rival_wordings(catalog.store)
    for path, reason in blocked_files(catalog.store).items():
        if os.path.lexists(catalog.store.file(path)):
            found[path] = f"not committed: {reason}"
    return found
