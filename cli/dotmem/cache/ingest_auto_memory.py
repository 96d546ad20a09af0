"""Putting the files of Claude Code's auto memory into a catalog. They have no history, and are never written to."""

import os
from contextlib import suppress

from dotmem.agents.claude_code import auto_memory
from dotmem.cache import tables
from dotmem.cache.database import Database
from dotmem.notes import dates, format
from dotmem.notes.note import MAX_BYTES, Note, derived_id
from dotmem.privacy.redactor import Redactor
from dotmem.project.secrets import Rules
from dotmem.store import layout
from dotmem.store.store import Store
from dotmem.text import one_line


class AutoMemoryIngest:
    """Runs inside the caller's transaction."""

    def __init__(self, database: Database, store: Store, rules: Rules) -> None:
        self.database = database
        self.store = store
        self.rules = rules
        self.provisional: set[str] = set()  # no file has to be read again

    def run(self, changed: dict[str, int], gone: list[str], ledgers_changed: bool) -> None:
        for path in (*gone, *changed):
            for key in self.database.column("SELECT key FROM notes WHERE path = ?", path):
                tables.delete(self.database, key)
        if changed:
            redactor = self.rules.redactor()
            for path, stamp in changed.items():
                with suppress(OSError):  # it has just gone, or may not be read
                    if note := self._read(redactor, path):
                        tables.insert(self.database, note._replace(stamp=stamp))
        tables.start_generation(self.database)

    def _read(self, redactor: Redactor, path: str) -> Note | None:
        """Return a file as a plain note. Nothing in its frontmatter can make it a rule, pin it or replace another."""
        text = format.to_text(self.store.read(path, MAX_BYTES) or b"")
        if path == layout.INDEX_PAGE:
            text = auto_memory.own_words_of_index(text, self.store.path)
        if not text.strip() or redactor.find(path):
            return None
        parsed = format.parse(redactor.redact(text), path)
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
