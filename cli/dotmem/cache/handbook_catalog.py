"""The catalog of the handbook's lines."""

from collections.abc import Iterable
from typing import NamedTuple

from dotmem import folders, quickjson
from dotmem.cache.catalog import Catalog
from dotmem.cache.passage_catalog import PassageCatalog
from dotmem.cache.rows import IN_ORDER
from dotmem.cache.sources.handbook import Chapters
from dotmem.notes.note import derived_id
from dotmem.notes.passage import Passage
from dotmem.store import layout


class ChapterInfo(NamedTuple):
    path: str
    title: str
    read_when: str
    lines: int
    updated: str  # the date of its newest line

    @property
    def id(self) -> str:
        return derived_id(self.path)


class HandbookCatalog(PassageCatalog):
    source: Chapters

    def _named(self, name: str) -> list[Passage]:
        """A whole chapter goes by its id, its path or its file's name."""
        path = layout.chapter_path(name)
        lines = self._select("n.path IN (?, ?) OR n.declared = ?", path, f"{path}.md", name, limit=1)
        return [self.source.whole(lines[0])] if lines else super()._named(name)

    def list_files(self, notes: Catalog) -> None:
        """Write down for the tool hook which files have lines: those that a line names, or a note that it cites."""
        file, state = self.store.state.reminder_files, f"{self.generation()} {notes.generation()}"
        if self.generation() and folders.read_text(file).partition("\n")[0] != state:
            named = self._column("SELECT DISTINCT value FROM tags WHERE kind = 'file'")
            folders.write_atomic(file, "\n".join([state, *named, *notes.files_of(self.cited()), ""]))

    def contents(self) -> list[ChapterInfo]:
        """Return the table of contents, by title."""
        query = """SELECT path, json_extract(record, '$.title') AS title,
            coalesce(json_extract(record, '$.read_when'), ''), count(*), max(created)
            FROM notes GROUP BY path ORDER BY title COLLATE NOCASE, path"""
        return [ChapterInfo(*row) for row in self._rows(query)]

    def citing(self, ids: Iterable[str]) -> list[Passage]:
        """Return the lines that cite any of some notes."""
        where = "n.key IN (SELECT key FROM tags WHERE kind = 'cites' AND value IN (SELECT value FROM json_each(?)))"
        return self._select(where, quickjson.dumps(list(ids)), order=f"n.path, {IN_ORDER}")

    def cited(self) -> set[str]:
        """Return the ids of all that any line cites."""
        return set(self._column("SELECT DISTINCT value FROM tags WHERE kind = 'cites'"))
