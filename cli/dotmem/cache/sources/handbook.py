"""The chapters of the handbook as a source. Each line is one passage, which has the line's id."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from dotmem import folders
from dotmem.cache.sources.files import Files
from dotmem.cache.sources.source import VOUCHED_FOR, Change, Contest, Cursor
from dotmem.notes.note import CHAPTER, ID, MAX_BYTES, derived_id
from dotmem.notes.passage import Passage
from dotmem.notes.turn import OTHER, PERSON
from dotmem.project.secrets import Rules
from dotmem.store import layout
from dotmem.store.store import Store
from dotmem.text import decode, one_line

if TYPE_CHECKING:
    from dotmem.notes.chapter import Chapter
    from dotmem.privacy.redactor import Redactor


class Chapters(Files[Passage]):
    name = CHAPTER
    number = 7
    may_be_shared = True
    top = f"{layout.HANDBOOK}/"

    def __init__(self, rules: Rules, store: Store | None = None) -> None:
        store = store or rules.project.store
        super().__init__(rules, Store(store.path, store.state.of_borrowed(CHAPTER)))

    def read(self, cursor: Cursor, changed: dict[str, int], gone: list[str]) -> Iterator[Change]:
        yield from map(Change, gone)
        forgotten, paths = self.store.ledger(layout.FORGOTTEN), set(changed)
        if since := forgotten.symmetric_difference(cursor.get("forgotten").split()):
            for path in (f"{self.top}{name}" for name in folders.list_dir(self.store.file(layout.HANDBOOK))):
                if self.is_read(path) and since.intersection(re.findall(ID, decode(self._data(path)))):
                    paths.add(path)
            cursor.set("forgotten", " ".join(forgotten))
        if paths:
            redactor = self.rules.redactor()
            yield from (Change(path, list(self._passages(path, redactor))) for path in paths)

    def is_read(self, path: str) -> bool:
        return layout.is_chapter_path(path)

    def as_now(self, entry: Passage) -> Passage | None:
        is_forgotten = self.store.ledger(layout.FORGOTTEN).intersection([entry.id, *entry.cites])
        if entry.digest == str(layout.stamp(self.store.file(entry.path))) and not is_forgotten:
            return entry
        return next((line for line in self._passages(entry.path, self.rules.redactor()) if line.id == entry.id), None)

    def text(self, path: str) -> str:
        """Return a chapter's file, redacted."""
        chapter = self._chapter(path, self.rules.redactor())
        return chapter.data.decode() if chapter else ""

    def whole(self, line: Passage) -> Passage:
        """Return the chapter that a line is in, as it was typed."""
        from dotmem.notes import format

        name, text = line.document, format.parse(self.text(line.path), line.path).body
        whole = Passage(name, CHAPTER, line.title, text, line.created, OTHER, path=line.path, document=name)
        return whole._replace(read_when=line.read_when)

    def weight(self, entry: Passage, contest: Contest) -> dict[str, float]:
        return {"vouched_for": VOUCHED_FOR} if contest.has_passages else {}

    def _data(self, path: str) -> bytes:
        try:
            return self.store.read(path, MAX_BYTES + 1) or b""
        except OSError:  # The source of notes reports it.
            return b""

    def _chapter(self, path: str, redactor: "Redactor") -> "Chapter | None":
        """Return a file if it is a chapter, without the lines that the next write will drop."""
        from dotmem.notes import format
        from dotmem.notes.chapter import Chapter

        data, forgotten = self._data(path), self.store.ledger(layout.FORGOTTEN)
        if not layout.is_chapter(path, data) or redactor.find(path):
            return None
        chapter = Chapter(path, redactor.redact_and_report(format.to_text(data), stored=True)[0])
        void = {line.id for line in chapter.lines if line.is_void(forgotten)}
        return chapter.without(void) if void else chapter

    def _passages(self, path: str, redactor: "Redactor") -> Iterator[Passage]:
        from dotmem.notes import mentions

        stamp, chapter = layout.stamp(self.store.file(path)), self._chapter(path, redactor)
        if not chapter:
            return
        for line in chapter.lines:
            yield Passage(
                id=line.id,
                type=CHAPTER,
                title=one_line(chapter.title, 100),
                body=line.text,
                created=self._created(path, line.date),
                who=PERSON if line.by_person else OTHER,
                files=tuple(mentions.paths(line.text)[:40]),
                path=path,
                document=derived_id(path),  # as for a note with no id, which earlier releases take the file for
                episode=line.id,
                part=line.id,
                heading=one_line(line.section, 100),
                digest=str(stamp),
                cites=line.cites,
                doubt="" if line.date or line.by_person else "a note that it cites has been corrected",
                read_when=one_line(chapter.read_when, 200),
            )

    def _created(self, path: str, date: str) -> str:
        """A line with no date has the day on which its file was saved."""
        from dotmem.notes import dates

        with suppress(ValueError):
            return dates.parse(date)
        with suppress(OSError):
            return dates.iso(os.path.getmtime(self.store.file(path)))[:10] + dates.NO_TIME
        return dates.iso()
