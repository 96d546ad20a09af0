"""Reading the project's documents into passages, one or more for each section."""

import os
import posixpath
import time
from collections.abc import Iterator
from functools import cached_property

from dotmem import folders, quickjson
from dotmem.cache.sources.document_finder import Finder, Found
from dotmem.cache.sources.source import Change, Cursor, ProjectSource
from dotmem.notes import dates, document, format, mentions, passages
from dotmem.notes.note import DOC, derived_id
from dotmem.notes.passage import Passage
from dotmem.notes.turn import OTHER, Part
from dotmem.privacy.redactor import Redactor
from dotmem.text import one_line

GIT_SECONDS = 2  # for dating all the documents that give no date


class DocumentReader:
    """One refresh. It finds the documents again, and parses those that differ from what the catalog has."""

    def __init__(self, source: ProjectSource, cursor: Cursor) -> None:
        self.source = source
        self.cursor = cursor
        self.checkout = source.rules.project.checkout()
        self.finder = Finder(self.checkout, source.rules.settings.documents)
        self.git_seconds: float = GIT_SECONDS

    @cached_property
    def redactor(self) -> Redactor:
        return self.source.rules.redactor()

    def read(self, basis: str) -> Iterator[Change]:
        try:
            documents = self.finder.find()
        except OSError:  # The next refresh asks git again.
            return
        hidden, hidden_stamp = self.source.hidden(), self.source.hidden_stamp()
        before: dict[str, str] = quickjson.loads(self.cursor.get("versions") or "{}")
        versions = {}
        for path, found in documents.items():
            data = self.finder.read(path)
            versions[path] = str([document.digest(data), found.kind, sorted(found.loaded_by), hidden_stamp])
            if versions[path] != before.get(path):
                yield Change(path, [each for each in self._passages(path, found, data) if each.id not in hidden])
        yield from map(Change, before.keys() - versions.keys())
        named = self.cursor.database.column("SELECT DISTINCT value FROM tags WHERE kind = 'file'")
        folders.write_atomic(self.source.store.state.reminder_files, "\n".join(["", *named, ""]))
        self.cursor.set("versions", quickjson.dumps(versions))
        self.cursor.set("watched", quickjson.dumps(self.finder.watched))
        self.cursor.set("basis", basis)

    def _passages(self, path: str, found: Found, data: bytes) -> Iterator[Passage]:
        if self.redactor.is_secret_file(path) or self.redactor.find(path):
            return
        parsed = document.parse(self.redactor.redact(format.to_text(data)), is_record=found.kind == document.ADR)
        whole = Passage(
            id="",
            type=DOC,
            title=one_line(parsed.title or posixpath.basename(path), 100),
            created=parsed.date or self._last_changed(path),
            who=OTHER,
            role=found.kind,
            path=path,
            document=derived_id(DOC, path),
            status=parsed.status,
            loaded_by=tuple(sorted(found.loaded_by)),
            digest=document.digest(data),
        )
        for heading, text in dict.fromkeys(parsed.sections):
            title = one_line(whole.title if heading in ("", whole.title) else f"{whole.title}: {heading}", 160)
            part = Part(derived_id(DOC, path, heading, text), OTHER, "", text)
            section = whole._replace(title=title, heading=one_line(heading, 100))
            section = section._replace(episode=whole.document if found.kind == document.ADR else part.id)
            for piece in passages.pieces(part):
                body = text[piece.start : piece.end]
                files = tuple(dict.fromkeys(self._from_top(path, name) for name in mentions.paths(body)[:40]))
                name = derived_id(DOC, path, heading, body)
                yield section._replace(id=name, part=name, body=body, gap=piece.gap, files=files)

    def _from_top(self, path: str, name: str) -> str:
        """Return a path that a document names as seen from the project's top. It may be meant from a folder between."""
        folder = posixpath.dirname(path)
        while folder:
            candidate = posixpath.normpath(posixpath.join(folder, name))
            if not candidate.startswith("..") and os.path.isfile(os.path.join(self.finder.root, candidate)):
                return candidate
            folder = posixpath.dirname(folder)
        return name

    def _last_changed(self, path: str) -> str:
        """Return the time of a file's last commit, which all clones share, or else the file's own."""
        start, seconds = time.monotonic(), ""
        if self.git_seconds > 0:
            seconds = self.checkout.git("log", "-1", "--format=%at", "--", path, seconds=self.git_seconds).strip()
            self.git_seconds -= time.monotonic() - start
        try:
            return dates.iso(int(seconds) if seconds else os.path.getmtime(os.path.join(self.finder.root, path)))
        except (OSError, ValueError, OverflowError):
            return dates.iso()
