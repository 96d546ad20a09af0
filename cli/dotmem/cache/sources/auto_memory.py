"""Claude Code's auto memory as a source. Its files have no history, and are never written to."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from dotmem.agents.claude_code import auto_memory
from dotmem.cache.sources.notes import Notes
from dotmem.cache.sources.source import Change, Cursor
from dotmem.notes.note import MAX_BYTES, Note, derived_id
from dotmem.project.secrets import Rules
from dotmem.store import layout
from dotmem.store.store import AUTO_MEMORY, Store
from dotmem.text import one_line

if TYPE_CHECKING:
    from dotmem.privacy.redactor import Redactor


class AutoMemory(Notes):
    number = 2

    def __init__(self, rules: Rules) -> None:
        folder = auto_memory.folder(rules.project.root)
        super().__init__(rules, Store(folder, rules.project.state.of_borrowed("auto-memory"), AUTO_MEMORY))

    def is_read(self, path: str) -> bool:
        return super().is_read(path) or path == layout.INDEX_PAGE

    def read(self, cursor: Cursor, changed: dict[str, int], gone: list[str]) -> Iterator[Change]:
        yield from map(Change, gone)
        if not changed:
            return
        redactor = self.rules.redactor()
        for path, stamp in changed.items():
            try:
                note = self._note(redactor, path)
            except OSError:  # it has just gone, or may not be read
                note = None
            yield Change(path, [note._replace(stamp=stamp)] if note else [])

    def _note(self, redactor: "Redactor", path: str) -> Note | None:
        """Return a file as a plain note. Nothing in its frontmatter can make it a rule, pin it or replace another."""
        from dotmem.notes import dates, format

        data = self.store.read(path, MAX_BYTES + 1) or b""
        text = format.to_text(data)
        if path == layout.INDEX_PAGE:
            text = auto_memory.own_words_of_index(text, self.store.path)
        if not text.strip() or redactor.find(path):
            return None
        parsed = format.parse_file(data, redactor.redact(text), path)
        category = auto_memory.category(parsed)
        return Note(
            id=derived_id(self.store.kind, path),
            type=auto_memory.type_for(category),
            title=one_line(str(parsed.extra["description"]), format.MAX_TITLE) if category else parsed.title,
            created=dates.iso(os.path.getmtime(self.store.file(path))),
            agent="claude-code",
            body=parsed.body,
            path=path,
            by_person=False,
        )
