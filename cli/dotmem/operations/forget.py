"""Forgetting: a note leaves the work tree and all recall, and stays in git history."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from dotmem.cache.catalog import Catalog, Entry
from dotmem.cache.ingest import to_note
from dotmem.errors import InputError
from dotmem.notes import format
from dotmem.recall.workspace import Workspace
from dotmem.store import layout, set_aside
from dotmem.store.change import Change
from dotmem.store.eraser import Eraser, letters, quotes
from dotmem.writing.tidy import reteller
from dotmem.writing.transaction import Writer, writing


class Forgotten(NamedTuple):
    entry: Entry
    lessons: list[Entry]  # those that only repeated it, and went with it
    set_aside: str  # where its file is now, if git did not have all of it


def forget(workspace: Workspace, name: str, *, by_person: bool = True) -> Forgotten:
    with writing(workspace) as writer:
        catalog = writer.catalog
        entry = catalog.resolve(name)
        if not by_person:
            _check_agent_may_forget(entry)
        lessons = _repeating_lessons(catalog, entry)
        entries = [entry, *lessons]
        eraser = Eraser(each.id for each in entries)
        eraser.add(to_note(catalog, entry))
        same_session = catalog.select("n.session = ? AND n.session != ''", entry.session)
        change = Change("forget", f"Forget {entry.id}: {entry.title}", by_person=by_person)
        change.lines = [f"- {each.type}: {each.title} [{each.id}]" for each in entries]
        change.files = removal(writer, eraser, entries, same_session if eraser.sessions else [])
        add_to_ledger(change, writer, layout.FORGOTTEN, eraser.ids)
        kept_at = _keep_if_uncommitted(writer, entry)
        writer.commit(change)
        return Forgotten(entry, lessons, kept_at)


def _check_agent_may_forget(entry: Entry) -> None:
    reasons = {
        "is pinned": entry.pinned,
        "stands for other notes": bool(entry.sources),
        "is a person's note": entry.by_person,
    }
    for reason, holds in reasons.items():
        if holds:
            raise InputError(f"{entry.id} {reason}. Only the user can forget it, with `dotmem forget {entry.id}`.")


def _repeating_lessons(catalog: Catalog, entry: Entry) -> list[Entry]:
    """Return the lessons that dotmem made from a note by repeating its title."""
    lessons = catalog.select("n.type = 'lesson'")
    derived = [lesson for lesson in lessons if entry.id in lesson.evidence and not (lesson.by_person or lesson.pinned)]
    return [lesson for lesson in derived if quotes(lesson.title, [letters(entry.title)])]


def _keep_if_uncommitted(writer: Writer, entry: Entry) -> str:
    """A file that is held back or ignored is not in git as it stands, so deleting it would destroy it."""
    data = None if entry.aged else layout.read(writer.project.store, entry.path)
    if data is None or data == writer.git.blob(f"HEAD:{entry.path}"):
        return ""
    return set_aside.keep(writer.project, entry.id, entry.path, data)


def add_to_ledger(change: Change, writer: Writer, ledger: str, ids: set[str]) -> None:
    change.files[ledger] = layout.ledger_bytes(layout.read_ledger(writer.project.store, ledger) | ids)


def removal(writer: Writer, eraser: Eraser, entries: list[Entry], quoting: Iterable[Entry]) -> dict[str, bytes | None]:
    """Return the files to change so that `entries` are gone, also from summaries and the `quoting` notes."""
    store, catalog = writer.project.store, writer.catalog
    leaving = {entry.key for entry in entries}
    others = [entry for entry in quoting if entry.key not in leaving]
    summaries = [entry for note_id in eraser.ids for entry in catalog.tagged("source", note_id)]
    told_beside = [catalog.get(source) for each in summaries for source in each.sources if source not in eraser.ids]
    eraser.spare(entry.title for entry in (*others, *told_beside) if entry and entry.type != "session")
    copies_of_pages = catalog.select("n.key IN (SELECT key FROM bodies WHERE instr(body, ?))", layout.PAGE_MARK)
    paths = {entry.path for entry in (*others, *summaries, *copies_of_pages) if not entry.aged}
    files: dict[str, bytes | None] = {}
    for path in paths - writer.blocked.keys():
        data = layout.read(store, path) or b""
        cleaned = eraser.clean(path, data, reteller(catalog))
        if cleaned != data:
            files[path] = cleaned
    for copy, unchanged in copies(catalog, eraser.ids):
        data = layout.read(store, copy.path) or b""
        if data == writer.git.blob(f"HEAD:{copy.path}"):
            # A copy that was changed is a note of its own, and must not inherit the forgotten id.
            files[copy.path] = None if unchanged else format.set_field(data, "id", copy.id)
    return files | {entry.path: None for entry in entries if not entry.aged}


def copies(catalog: Catalog, ids: Collection[str]) -> Iterator[tuple[Entry, bool]]:
    """Yield the files that repeat one of these ids, and whether each still says just what its original does."""
    for original in filter(None, map(catalog.get, ids)):
        for copy in catalog.select("n.declared = ? AND n.key != ? AND NOT +n.aged", original.id, original.key):
            yield copy, (copy.title, catalog.body(copy)) == (original.title, catalog.body(original))
