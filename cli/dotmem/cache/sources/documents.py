"""The project's ADRs and instruction files as a source of passages.

Its cursor has the stamp of each path that finding them looked at, and a digest of each document.
"""

import os
from collections.abc import Iterator

from dotmem import quickjson
from dotmem.cache.sources.source import BACKGROUND, Change, Contest, Cursor, ProjectSource
from dotmem.notes import document
from dotmem.notes.note import DOC
from dotmem.notes.passage import Passage
from dotmem.store import layout


class Documents(ProjectSource):
    name = DOC
    number = 6

    def changes(self, cursor: Cursor) -> Iterator[Change] | None:
        if self.rules.project.is_personal or cursor.is_opening:
            return None
        if cursor.get("basis") == self._basis():
            watched: dict[str, int] = quickjson.loads(cursor.get("watched"))
            if all(layout.stamp(os.path.join(self.store.path, path)) == at for path, at in watched.items()):
                return None
        return self._read(cursor, self._basis())

    def _basis(self) -> str:
        """Return all that the passages depend on besides the checkout's files."""
        return str([self.store.path, self.rules.settings.documents, self.hidden_stamp()])

    def _read(self, cursor: Cursor, basis: str) -> Iterator[Change]:
        from dotmem.cache.sources.document_reader import DocumentReader

        yield from DocumentReader(self, cursor).read(basis)

    def as_now(self, entry: Passage) -> Passage | None:
        if entry.id in self.hidden():
            return None
        data = self.store.read(entry.path, document.MAX_BYTES) or b""
        return entry if document.digest(data) == entry.digest else None

    def weight(self, entry: Passage, contest: Contest) -> dict[str, float]:
        return {"outdated": BACKGROUND} if document.is_outdated(entry.status) else {}
