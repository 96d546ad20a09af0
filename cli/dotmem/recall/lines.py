"""The handbook's lines beside what they rest on: their sources, their files, and whether they still hold."""

from collections.abc import Sequence
from contextlib import suppress

from dotmem.cache.database import CacheError
from dotmem.cache.library import Library
from dotmem.errors import NotFoundError
from dotmem.notes.note import Note
from dotmem.notes.passage import Entry, Passage
from dotmem.recall.doubts import Confirmed
from dotmem.recall.precedence import with_overruled
from dotmem.recall.staleness import mark_stale


def cited_notes(library: Library, line: Passage) -> list[Note]:
    return [note for note in map(library.notes.get, line.cites) if note]


def sources(library: Library, line: Passage) -> list[Entry]:
    """Return the notes and commits that a line cites, as far as this clone has them."""
    found: list[Entry] = []
    for name in line.cites:
        with suppress(NotFoundError):
            found.append(library.notes.get(name) or library.commits.resolve(name[:12]))
    return found


def stands_for(line: Entry, other: Entry) -> bool:
    """Return True if a line cites a note or a commit, and can be told in its place."""
    if not isinstance(line, Passage) or other.type in ("rule", "todo"):
        return False
    if isinstance(other, Passage):
        return bool(other.commit) and other.commit.startswith(line.cites)
    is_newer = other.last_changed[:10] > line.created[:10]
    return other.id in line.cites and not (is_newer or other.pinned or line.doubt)


def in_place_of_notes(library: Library, entries: Sequence[Entry]) -> list[Entry]:
    """Replace each note by the lines that stand for it. Those that are among the entries already are enough."""
    try:
        citing = library.handbook.citing(entry.id for entry in entries)
    except CacheError:  # A hook may find that the worker has yet to build the catalog.
        return list(entries)
    given = {entry.id for entry in entries}
    found: list[Entry] = []
    for entry in entries:
        lines: list[Entry] = [line for line in citing if stands_for(line, entry)]
        found += [line for line in lines if line.id in given] or lines or [entry]
    return list({entry.id: entry for entry in found}.values())


def as_now(library: Library, notes: list[Note]) -> list[Entry]:
    """Return what memory now says in place of some notes: the last successor of each, or the lines made of that."""
    marked = with_overruled(library.of_rules, notes)
    return in_place_of_notes(library, [[note, *library.successors(note)][-1] for note in marked])


def about_file(library: Library, name: str) -> list[Passage]:
    """Return the lines that name a file, and then those that cite a note which does."""
    citing = library.handbook.citing(library.notes.ids_naming(name))
    return [*library.handbook.touching(name), *sorted(citing, key=lambda line: line.created, reverse=True)]


def marked(library: Library, entries: Sequence[Entry], seconds: float = 3.0) -> list[Entry]:
    """Like `mark_stale`, but also mark each line whose notes are all stale, doubted or superseded."""
    project = library.notes.source.rules.project
    cited = {entry.id: cited_notes(library, entry) for entry in entries if isinstance(entry, Passage)}
    behind = {note.id: note for notes in cited.values() for note in notes}
    checked = mark_stale(project, [*entries, *behind.values()], seconds)
    notes = {note.id: note for note in checked[len(entries) :] if isinstance(note, Note)}
    result = []
    for entry in checked[: len(entries)]:
        is_line = isinstance(entry, Passage) and entry.is_line
        doubts = [_doubt(notes[note.id]) for note in cited[entry.id]] if is_line else []
        is_stale = doubts and all(doubts) and not Confirmed(project).despite(entry.id, doubts[0])
        result.append(entry._replace(stale=doubts[0]) if is_stale else entry)
    return result


def _doubt(note: Note) -> str:
    return f"{note.id} is superseded by {note.superseded_by}" if note.superseded_by else note.stale or note.doubt
