"""Notes that were written under a clock set ahead, and would pass for the newest until their date came.

MEMORY.md uses no clock, so the correction has to be in the store. Each such note gains a `misdated` field that
says where in time it belongs, and the catalog sorts by that. Its dates stay, since the wrong clock may be this one.
"""

import time

from dotmem.cache.catalog import Catalog
from dotmem.cache.records import MISDATED
from dotmem.notes import dates, format
from dotmem.notes.compose import revise
from dotmem.notes.note import Note
from dotmem.recall.workspace import Workspace
from dotmem.store.change import Change
from dotmem.store.git import Git
from dotmem.text import count
from dotmem.writing.transaction import Writer, writing

TOLERANCE = 3600  # seconds by which machines' clocks may differ
LIMIT = 200  # with more notes than this in the future, it is this machine's clock that is behind


def mark(workspace: Workspace) -> None:
    """Commit a `misdated` field for each note that is dated in the future and has none for that date."""
    if not _unmarked(workspace.catalog):
        return
    with writing(workspace) as writer:
        notes = [note for note in _unmarked(writer.catalog) if note.path not in writer.blocked]
        change = Change("tidy", f"Put {count(len(notes), 'note')} with a future date in order")
        for note in notes:
            change.files[note.path] = _marked(writer, note)
        writer.commit(change)


def _horizon() -> str:
    return dates.iso(time.time() + TOLERANCE)


def _unmarked(catalog: Catalog) -> list[Note]:
    """Return dotmem's own notes that need a mark. A person's file is never changed, and its date may be meant."""
    notes = catalog.dated_after(_horizon(), LIMIT + 1)
    return [note for note in notes if not note.by_person] if len(notes) <= LIMIT else []


def _marked(writer: Writer, current: Note) -> bytes:
    future = sorted({stamp for stamp in (current.created, current.updated) if stamp > _horizon()})
    marks = [f"{stamp} after {_last_sound_time(writer.git, current.path, stamp)}" for stamp in future]
    note = revise(writer.redactor, current, extra={**current.extra, MISDATED: marks})
    return format.render(note).encode()


def _last_sound_time(git: Git, path: str, stamp: str) -> str:
    """Return the time of the last commit with a believable date before `stamp` entered the file."""
    latest = int(time.time()) - 2  # so that a turn ending just now still comes later
    commits = git.text("log", "--format=%H", f"-S{stamp}", "--no-textconv", "HEAD", "--", path).split()
    commits = commits or git.text("log", "--format=%H", "HEAD", "--", path).split()
    if not commits:
        return dates.iso(latest)
    earlier = git.text("log", "-1", "--format=%ct", f"--before=@{latest + 2}", f"{commits[-1]}^@", "--")
    return dates.iso(min(int(earlier or 0), latest))
