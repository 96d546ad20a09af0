"""The catalog of the handbook's lines."""

from collections.abc import Iterable
from typing import NamedTuple

from dotmem import quickjson
from dotmem.cache.passage_catalog import PassageCatalog
from dotmem.cache.rows import IN_ORDER
from dotmem.notes.passage import Passage


class ChapterInfo(NamedTuple):
    path: str
    title: str
    read_when: str
    lines: int
    updated: str  # the date of its newest line


class HandbookCatalog(PassageCatalog):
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
