"""Edits to the handbook. Whoever proposes one, it is checked here, and a person's line is changed only by a person."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from dotmem import folders
from dotmem.cache import records
from dotmem.notes import chapter as chapters
from dotmem.notes.chapter import Chapter, Line
from dotmem.notes.note import CHAPTER, TOOLING, Note, derived_id, slug
from dotmem.notes.provenance import is_provenance
from dotmem.privacy.redactor import Redactor
from dotmem.store import history, layout
from dotmem.store.change import Change
from dotmem.store.chapters import Held, lines_of
from dotmem.store.git import Git
from dotmem.store.store import Store
from dotmem.text import letters, one_line, printable

MAX_CHAPTERS = 120
MAX_LINES = 60  # in one chapter. A longer one has to be split first.
MAX_CITES = 4  # of one line
_MAX_TEXT = 450  # characters, of a line that is made of a note
_ASIDE = re.compile(r"\([^()]*\)")  # A title is often the first fact without these.
_DEVICES = {"con", "prn", "aux", "nul", *(f"{name}{at}" for name in ("com", "lpt") for at in range(10))}  # of Windows


def read(store: Store) -> list[Chapter]:
    """Return the chapters as their files are. They are not redacted."""
    paths = (f"{layout.HANDBOOK}/{name}" for name in folders.list_dir(store.file(layout.HANDBOOK)))
    files = {path: store.read(path) for path in paths if layout.is_chapter_path(path)}
    return [Chapter.read(path, data) for path, data in files.items() if data and layout.is_chapter(path, data)]


def rival_wordings(store: Store) -> dict[str, str]:
    """Return what to tell the user of each chapter that has two wordings of one line, as a merge keeps both."""
    found = {}
    for chapter in read(store):
        rows = [row for row in chapter.data.decode().splitlines() if "<!--" in row]
        counts = Counter(name for row in rows for name in chapters.ids_in(row)[:1])
        if ids := [name for name, number in counts.items() if number > 1]:
            found[chapter.path] = f"it has two wordings of line {', '.join(ids)}. Delete the one that does not hold"
    return found


class Handbook:
    """A store's chapters, with the edits that are not committed yet. An edit that fails a check changes nothing.

    Make it while the store is locked. `blocked` are the files that may not be committed, and so not edited either.
    """

    def __init__(self, store: Store, redactor: Redactor, blocked: Collection[str] = ()) -> None:
        self._store = store
        self._redactor = redactor
        self.chapters = {each.path: each for each in read(store) if each.path not in blocked}
        self._before = dict(self.chapters)
        self._banned = store.ledger(layout.FORGOTTEN) | store.ledger(layout.PURGED)

    @cached_property
    def _deleted(self) -> set[str]:
        """The ids of the lines that a person has deleted or reverted."""
        return history.removed_notes(Git.of(self._store.repository), self._store.state.removed_notes).removed

    def find(self, line_id: str) -> tuple[Chapter, Line] | None:
        pairs = ((each, line) for each in self.chapters.values() for line in each.lines if line.id == line_id)
        return next(pairs, None)

    def cited(self) -> set[str]:
        return {name for each in self.chapters.values() for line in each.lines for name in line.cites}

    def named(self, title: str) -> Chapter | None:
        """Return the chapter that has a title, or that was started under it and has been retitled by hand."""
        titled = [each for each in self.chapters.values() if each.title.casefold() == title.strip().casefold()]
        return titled[0] if titled else self.chapters.get(path_for(title))

    def start(self, title: str, read_when: str = "") -> Chapter | None:
        """Return the chapter with a title, which is started if need be. It is written only once it has a line."""
        title = self._clean(title, 80)
        chapter = self.named(title) if title else None
        if not chapter:
            path = path_for(title)
            if not title or not self._is_free(path) or len(self.chapters) >= MAX_CHAPTERS:
                return None
            chapter = Chapter.start(path, title)
        if (words := self._clean(read_when, 160)) and words != chapter.read_when:
            chapter = chapter.with_read_when(words)
        return self._put(chapter)

    def add(
        self, title: str, section: str, text: str, cites: Sequence[str], date: str, replaces: Sequence[str] = ()
    ) -> Line | None:
        """Add a line to a chapter, in place of any of dotmem's own that it `replaces`, and return it.

        It must cite something. It also takes over what those cited, so that forgetting any of that still finds it.
        """
        old = [found for name in replaces if (found := self.find(name)) and not found[1].by_person]
        inherited = [name for _, each in old for name in each.cites]
        line = chapters.new_line(self._clean(text, chapters.MAX_LINE), section, [*cites, *inherited], date)
        line = line._replace(cites=line.cites[:MAX_CITES])
        if not (line.text and line.cites) or section not in chapters.SECTIONS or line.id in self._banned:
            return None
        if not self._banned.isdisjoint(cites):
            return None
        if any(each.date > line.date for _, each in old):  # An old session may not undo what was learned after it.
            return None
        same = self.find(line.id)
        if (same and same not in old) or (not same and line.id in self._deleted):
            return None
        chapter = same[0] if same else self.start(title)
        if not chapter or (len(chapter.lines) >= MAX_LINES and not old):
            return None
        in_place = [each for holder, each in ([same] if same else old) if holder.path == chapter.path]
        self._put(chapter.replacing(in_place[0], line) if in_place else chapter.with_line(line))
        for _, each in old:
            if each.id != line.id:
                self.retire(each.id)
        return line

    def retire(self, line_id: str, *, by_person: bool = False, as_of: str = "") -> Line | None:
        """Drop a line, unless it is newer than `as_of`, and return it."""
        found = self.find(line_id)
        if not found or (found[1].by_person and not by_person) or (as_of and found[1].date > as_of):
            return None
        self._put(found[0].without({line_id}))
        return found[1]

    def reword(self, line_id: str, text: str, date: str, *, by_person: bool = False) -> Line | None:
        """Give a line other words in the same place, and return it. A person's line stays theirs."""
        found = self.find(line_id)
        if not found or (found[1].by_person and not by_person):
            return None
        chapter, old = found
        new = chapters.new_line(self._clean(text, chapters.MAX_LINE), old.section, old.cites, date)
        if not new.text or new.id in self._banned or (new.id != old.id and self.find(new.id)):
            return None
        if old.by_person:
            new = new._replace(id=old.id)  # An id that is not the digest of its words marks a person's line.
        self._put(chapter.replacing(old, new))
        return new

    def redate(self, line_id: str, date: str) -> None:
        """Say when one of dotmem's own lines was last known to hold. With no date, it is doubted."""
        found = self.find(line_id)
        if found and not found[1].by_person:
            self._put(found[0].replacing(found[1], found[1]._replace(date=date[:10])))

    def move(self, line_id: str, title: str) -> None:
        """Move one of dotmem's own lines to another chapter. Splitting and merging are made of this."""
        found, target = self.find(line_id), self.start(title)
        if found and target and not found[1].by_person and target.path != found[0].path:
            self._put(target.with_line(found[1], found[0].as_typed(found[1])))
            self._put(found[0].without({line_id}))

    def erase(self, ids: Collection[str]) -> None:
        """Drop the lines that have these ids, and dotmem's own lines that cite one."""
        for chapter in list(self.chapters.values()):
            if (rest := chapter.erasing(ids)) is not chapter:
                self._put(rest)

    def drop_void(self) -> None:
        """Drop the lines that a merge, or an earlier release, has left though they rest on what was forgotten."""
        void = {line.id for _, line in lines_of(self.chapters.values()) if line.is_void(self._banned)}
        self.erase(void | self._store.ledger(layout.PURGED))

    def put_back(self, lines: Sequence[Held]) -> None:
        """Put lines where they once were, as they were typed. A chapter that has gone comes back with them."""
        ids = {line.id for _, line in lines if not self.find(line.id)}
        for source, line in lines:
            if self.find(line.id):
                continue
            if source.path in self.chapters:
                self._put(self.chapters[source.path].with_line_of(source, line))
            elif self._is_free(source.path):
                unwanted = {each.id for each in source.lines if each.id not in ids or self.find(each.id)}
                self._put(source.without(unwanted))

    def take_in(self, others: Sequence[Chapter]) -> list[Held]:
        """Add the lines of another handbook, redacted, that this one has never had, and return them."""
        known = self._deleted | history.ever_in_handbook(Git.of(self._store.repository)) if others else set()
        lines = [held for held in lines_of(others) if held.line.id not in known and not self.find(held.line.id)]
        self.put_back([held for held in lines if not held.line.goes_with(self._banned)])
        return [held for held in lines if self.find(held.line.id)]

    def apply(self, edits: Iterable["Edit"]) -> None:
        for edit in edits:
            edit(self)

    def continuing(self, change: Change) -> "Handbook":
        """Take in the chapters that a change has edited already, so that more edits can join the same commit."""
        for path, data in change.files.items():
            if data is None:
                self.chapters.pop(path, None)
            elif layout.is_chapter(path, data):
                self._before[path] = self._put(Chapter.read(path, data))
        return self

    def put_into(self, change: Change) -> None:
        """Add the edited files to a change. A chapter whose last line has gone is deleted."""
        for path, chapter in self.chapters.items():
            before = self._before.get(path)
            if chapter is before or not (chapter.lines or (before and before.lines)):
                continue
            if not before or chapter.data != before.data:
                change.files[path] = chapter.data if chapter.lines else None

    def _is_free(self, path: str) -> bool:
        return layout.is_plain_path(self._store.path, path) and not os.path.lexists(self._store.file(path))

    def _put(self, chapter: Chapter) -> Chapter:
        self.chapters[chapter.path] = chapter
        return chapter

    def _clean(self, text: str, limit: int) -> str:
        """Return words that the team may read, or nothing if they repeat something private."""
        text = one_line(self._redactor.redact(printable(text)), limit)
        is_unshared = self._redactor.is_unshared
        return "" if text and is_unshared and is_unshared(text, CHAPTER) else text


Edit = Callable[[Handbook], object]  # A call of one of its methods, which waits until the store is locked.


def line_for(note: Note) -> Line:
    """Return a note's title and as many of its first facts as fit whole. It is the same on every clone."""
    title = note.bare_title
    facts = [fact for fact in records.described(note).gist if not fact.endswith("…")]
    is_repeated = bool(facts) and letters(_ASIDE.sub("", title)) in letters(_ASIDE.sub("", facts[0]))
    text = ""
    for piece in facts if is_repeated else [title, *facts]:
        if text and len(text) + len(piece) > _MAX_TEXT:
            break
        text += f" {piece}" if piece.endswith((*".!?…。！？",)) else f" {piece.rstrip(':;,')}."
    said = [row for row in note.body.splitlines() if not (row.startswith("#") or is_provenance(row))]
    if any(letters(row) not in letters(text) for row in said):
        text += " …"  # The note has more.
    section = chapters.HOW_TO if TOOLING in note.concepts else chapters.PITFALLS
    return chapters.new_line(text, chapters.DECISIONS if note.type == "decision" else section, [note.id], note.created)


def path_for(title: str) -> str:
    """Return a new chapter's path. It is the same on every machine, so two teammates' first lines merge."""
    name = slug(title) or derived_id(title)
    return f"{layout.HANDBOOK}/{name}-chapter.md" if name in _DEVICES else f"{layout.HANDBOOK}/{name}.md"
