"""The catalogs that one project reads. They share a search index.

A catalog can thus be purged or rebuilt alone, while the scores of all stay comparable.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from dotmem.cache.base_catalog import BaseCatalog
from dotmem.cache.catalog import Catalog
from dotmem.cache.database import CacheError
from dotmem.cache.handbook_catalog import HandbookCatalog
from dotmem.cache.passage_catalog import PassageCatalog
from dotmem.cache.sources import registry
from dotmem.cache.sources.handbook import Chapters
from dotmem.cache.sources.notes import Notes
from dotmem.notes.note import CHAPTER, COMMIT, CONVERSATION, DOC, Note
from dotmem.notes.passage import Entry, Passage
from dotmem.project.secrets import Rules
from dotmem.store.store import PERSONAL, Store


class Library:
    """`borrowed` are the catalogs of notes that are not the project's own. Nothing of theirs may reach its store."""

    def __init__(self, rules: Rules, store: Store, *, timeout: float = 600, read_only: bool = False) -> None:
        options: dict[str, Any] = {"timeout": timeout, "read_only": read_only}
        self.notes = Catalog(Notes(rules, store), **options)
        self.of_passages = {source.name: PassageCatalog(source(rules), **options) for source in registry.OF_PASSAGES}
        self.handbook = self.of_passages[CHAPTER] = HandbookCatalog(Chapters(rules, store), **options)
        self.borrowed: list[Catalog] = []
        if store is rules.project.store and not rules.project.is_personal:
            self.borrowed = [Catalog(source(rules), **options) for source in registry.BORROWED]
        self.of_notes = [self.notes, *self.borrowed]
        self.all: list[BaseCatalog[Any]] = [self.notes, *self.of_passages.values(), *self.borrowed]
        self._by_origin = {catalog.source.name: catalog for catalog in self.borrowed}
        self.passages = self.of_passages[CONVERSATION]
        self.commits = self.of_passages[COMMIT]
        self.documents = self.of_passages[DOC]
        self.personal = self._by_origin.get(PERSONAL)
        self.of_rules = [self.notes, self.personal] if self.personal else [self.notes]

    def holding(self, entry: Entry) -> BaseCatalog[Any]:
        """Return the catalog that a note or a passage came from."""
        if isinstance(entry, Passage):
            return self.of_passages[entry.type]
        return self._by_origin.get(entry.origin, self.notes)

    def record(self, record_id: str) -> Passage | None:
        """Return the commit, the passage of a document, or the handbook's line that has an id."""
        found = (catalog.get(record_id) for catalog in self.of_passages.values() if catalog is not self.passages)
        return next(filter(None, found), None)

    def successors(self, note: Note) -> list[Note]:
        """Return the notes that replace this one, in order. The first may be in another store."""
        for catalog in self.of_rules:
            with suppress(CacheError):  # A hook may find that the worker has yet to build it.
                if found := catalog.successors(note):
                    return found
        return []

    def replacements(self, entry: Entry) -> Sequence[Entry]:
        """Return a note's successors, or the commit that reverts a commit, and any that reverts that."""
        if isinstance(entry, Note):
            return self.successors(entry)
        later = self.record(entry.superseded_by) if entry.superseded_by else None
        return [later, *self.replacements(later)] if later else []
