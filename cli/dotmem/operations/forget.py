"""Forgetting: a note leaves the work tree and all recall, and stays in git history."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from dotmem.cache.catalog import Catalog
from dotmem.errors import InputError
from dotmem.notes import format
from dotmem.notes.note import Note
from dotmem.notes.passage import Entry
from dotmem.operations import origins
from dotmem.recall.workspace import Workspace
from dotmem.store import layout, set_aside
from dotmem.store.change import Change
from dotmem.store.eraser import Eraser, quotes
from dotmem.text import letters
from dotmem.writing.tidy import reteller
from dotmem.writing.transaction import Writer, writing


class Forgotten(NamedTuple):
    note: Entry
    derived: Sequence[Note] = ()  # what went with it: lessons that repeated a note, or notes that rest on a passage
    set_aside: str = ""  # where its file is now, if git did not have all of it
    passages: int = 0  # how many went with a note


def forget_with_origins(workspace: Workspace, name: str, *, by_person: bool = True) -> Forgotten:
    """Forget a note and the passages that it came from. Those go first, so that a second try finds the note."""
    with writing(workspace, index=False) as writer:
        note = writer.catalog.resolve(name)
    if not by_person:
        _check_agent_may_forget(note)
    passages = origins.forget(workspace, note, by_person=by_person)
    return forget(workspace, note.id, by_person=by_person)._replace(passages=passages)


def forget(workspace: Workspace, name: str, *, by_person: bool = True) -> Forgotten:
    """Forget a note, and leave the conversations as they are."""
    with writing(workspace) as writer:
        catalog = writer.catalog
        note = catalog.resolve(name)
        if not by_person:
            _check_agent_may_forget(note)
        lessons = _repeating_lessons(catalog, note)
        notes = [note, *lessons]
        eraser = Eraser([each.id for each in notes], [note])
        same_session = catalog.of_session(note.session)
        change = Change("forget", f"Forget {note.id}: {note.title}", by_person=by_person)
        change.list_notes(notes)
        change.files = removal(writer, eraser, notes, same_session if eraser.sessions else [])
        change.edit_ledger(writer.store, layout.FORGOTTEN, add=eraser.ids)
        kept_at = _keep_if_uncommitted(writer, note)
        writer.commit(change)
        return Forgotten(note, lessons, kept_at)


def _check_agent_may_forget(note: Note) -> None:
    reasons = {
        "is pinned": note.pinned,
        "stands for other notes": bool(note.sources),
        "is a person's note": note.by_person,
    }
    for reason, holds in reasons.items():
        if holds:
            raise InputError(f"{note.id} {reason}. Only the user can forget it, with `dotmem forget {note.id}`.")


def _repeating_lessons(catalog: Catalog, note: Note) -> list[Note]:
    """Return the lessons that dotmem made from a note by repeating its title."""
    lessons = catalog.of_type("lesson")
    derived = [lesson for lesson in lessons if note.id in lesson.evidence and not (lesson.by_person or lesson.pinned)]
    return [lesson for lesson in derived if quotes(lesson.title, [letters(note.title)])]


def _keep_if_uncommitted(writer: Writer, note: Note) -> str:
    """Set the note's file aside if need be, and return where.

    A file that is held back or ignored is not in git as it stands, so deleting it would destroy it.
    """
    data = None if note.aged else writer.store.read(note.path)
    if data is None or data == writer.git.blob(f"HEAD:{note.path}"):
        return ""
    return set_aside.keep(writer.store, note.id, note.path, data)


def removal(writer: Writer, eraser: Eraser, notes: list[Note], quoting: Iterable[Note]) -> dict[str, bytes | None]:
    """Return the files to change so that `notes` are gone, also from chapters, summaries and the `quoting` notes."""
    store, catalog = writer.store, writer.catalog
    leaving = {note.key for note in notes}
    others = [note for note in quoting if note.key not in leaving]
    summaries = [note for note_id in eraser.ids for note in catalog.summaries_of(note_id)]
    told_beside = [catalog.get(source) for each in summaries for source in each.sources if source not in eraser.ids]
    eraser.spare(note.title for note in (*others, *told_beside) if note and note.type != "session")
    copies_of_pages = catalog.containing(layout.PAGE_MARK)
    paths = {note.path for note in (*others, *summaries, *copies_of_pages) if not note.aged}
    files: dict[str, bytes | None] = {}
    for path in paths - writer.blocked.keys():
        data = store.read(path) or b""
        cleaned = eraser.clean(path, data, reteller(catalog))
        if cleaned != data:
            files[path] = cleaned
    for copy, unchanged in copies(catalog, eraser.ids):
        data = store.read(copy.path) or b""
        if data == writer.git.blob(f"HEAD:{copy.path}"):
            # A copy that was changed is a note of its own, and must not inherit the forgotten id.
            files[copy.path] = None if unchanged else format.set_field(data, "id", copy.id)
    handbook, of_chapters = writer.handbook(), Change("", "")
    handbook.erase(eraser.ids.union(*(note.sources for note in notes)))
    handbook.put_into(of_chapters)
    return files | of_chapters.files | {note.path: None for note in notes if not note.aged}


def copies(catalog: Catalog, ids: Collection[str]) -> Iterator[tuple[Note, bool]]:
    """Yield the files that repeat one of these ids, and whether each still says just what its original does."""
    for original in filter(None, map(catalog.get, ids)):
        for copy in catalog.copies_of(original):
            yield copy, (copy.title, copy.body) == (original.title, original.body)
