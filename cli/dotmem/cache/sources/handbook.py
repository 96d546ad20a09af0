"""The chapters of the handbook as a source. Each line is one passage, which has the line's id."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from dotmem.cache.sources.files import Files
from dotmem.cache.sources.source import VOUCHED_FOR, Change, Contest, Cursor
from dotmem.notes.note import CHAPTER, MAX_BYTES, derived_id
from dotmem.notes.passage import Passage
from dotmem.notes.turn import OTHER, PERSON
from dotmem.project.secrets import Rules
from dotmem.store import layout
from dotmem.store.store import Store
from dotmem.text import one_line

if TYPE_CHECKING:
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
        if changed:
            redactor = self.rules.redactor()
            yield from (Change(path, self._passages(path, redactor)) for path in changed)

    def as_now(self, entry: Passage) -> Passage | None:
        if entry.digest == str(layout.stamp(self.store.file(entry.path))):
            return entry
        return next((line for line in self._passages(entry.path, self.rules.redactor()) if line.id == entry.id), None)

    def whole(self, line: Passage) -> Passage:
        """Return the chapter that a line is in, as it was typed."""
        from dotmem.cache.records import parse_redacted

        text = parse_redacted(self.rules.redactor(), self.store.read(line.path) or b"", line.path).body
        name = line.document
        whole = Passage(name, CHAPTER, line.title, text, line.created, OTHER, path=line.path, document=name)
        return whole._replace(read_when=line.read_when)

    def weight(self, entry: Passage, contest: Contest) -> dict[str, float]:
        return {"handbook": VOUCHED_FOR}

    def _passages(self, path: str, redactor: "Redactor") -> list[Passage]:
        try:
            stamp, saved = layout.stamp(self.store.file(path)), os.path.getmtime(self.store.file(path))
            data = self.store.read(path, MAX_BYTES + 1) or b""
        except OSError:  # The source of notes reports it.
            return []
        return [line._replace(digest=str(stamp)) for line in passages_of(path, data, saved, redactor)]


def passages_of(path: str, data: bytes, saved: float, redactor: "Redactor") -> Iterator[Passage]:
    """Yield the lines of a file, if it is a chapter. One with no date has the day on which the file was `saved`."""
    from dotmem.notes import dates, format, mentions
    from dotmem.notes.chapter import Chapter

    if not layout.is_chapter(path, data) or redactor.find(path):
        return
    chapter = Chapter(path, redactor.redact_and_report(format.to_text(data), stored=True)[0])
    for line in chapter.lines:
        created = dates.iso(saved)[:10] + dates.NO_TIME
        with suppress(ValueError):
            created = dates.parse(line.date)
        yield Passage(
            id=line.id,
            type=CHAPTER,
            title=one_line(chapter.title, 100),
            body=line.text,
            created=created,
            who=PERSON if line.by_person else OTHER,
            files=tuple(mentions.paths(line.text)[:40]),
            path=path,
            document=derived_id(path),  # as for a note with no id, which is what earlier releases take the file for
            episode=line.id,
            part=line.id,
            heading=one_line(line.section, 100),
            cites=line.cites,
            read_when=one_line(chapter.read_when, 200),
        )
