"""The catalogs that one project reads. They share a search index."""

from dotmem.agents.claude_code import auto_memory
from dotmem.cache.catalog import Catalog
from dotmem.notes.note import Note
from dotmem.project.secrets import Rules
from dotmem.store.store import AUTO_MEMORY, Store


class Library:
    """`borrowed` are the catalogs of notes that are not the project's own. Nothing of theirs may reach its store."""

    def __init__(self, rules: Rules, store: Store, *, timeout: float = 600, read_only: bool = False) -> None:
        project = rules.project

        def catalog_of(store: Store) -> Catalog:
            return Catalog(store, rules, timeout=timeout, read_only=read_only)

        self.notes = catalog_of(store)
        self.passages = catalog_of(project.conversations)
        self.personal: Catalog | None = None
        self.borrowed: list[Catalog] = []
        if store is project.store and not project.is_personal:
            self.personal = catalog_of(project.personal)
            folder = auto_memory.folder(project.root)
            auto = Store(folder, project.state.of_borrowed("auto-memory"), AUTO_MEMORY)
            self.borrowed = [self.personal, catalog_of(auto)]
        self.all = [self.notes, self.passages, *self.borrowed]

    def holding(self, note: Note) -> Catalog:
        """Return the catalog that a note or a passage came from."""
        if note.speaker:
            return self.passages
        return next((catalog for catalog in self.borrowed if catalog.store.origin == note.origin), self.notes)

    def successors(self, note: Note) -> list[Note]:
        """Return the notes that replace this one, in order. A personal note may yield to one of the project's."""
        return self.holding(note).successors(note) or self.notes.successors(note)
