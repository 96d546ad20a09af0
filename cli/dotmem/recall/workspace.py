"""What every operation works on: an open store, with its catalog, the search index and the project's settings."""

import copy

from dotmem import settings as configuration
from dotmem.cache.catalog import Catalog
from dotmem.cache.search_index import SearchIndex
from dotmem.errors import AmbiguousError, NotFoundError
from dotmem.notes.note import Note
from dotmem.project import secrets
from dotmem.project.registry import Project
from dotmem.settings import Settings
from dotmem.store import layout
from dotmem.store.git import Git
from dotmem.store.store import Store


class Workspace:
    """Not for two threads at once.

    `store` is the project's store of notes, and `catalog` is its catalog. `passages` is the catalog of the project's
    conversations, and `index` covers both. A workspace that is given another store searches only that one.
    """

    def __init__(self, project: Project, settings: Settings, store: Store | None = None) -> None:
        self.project = project
        self.settings = settings
        self.store = store or project.store
        rules = secrets.Rules(project, settings)
        self.catalog = Catalog(self.store, rules)
        self.passages = Catalog(project.conversations, rules)
        self.index = SearchIndex(self.catalog, None if store else self.passages, settings.embedding_model)
        self._catalogs = (self.catalog, self.passages)

    @property
    def git(self) -> Git:
        return Git.of(self.store.repository)

    def conversations(self) -> "Workspace":
        """Return this workspace with the conversations as its store, for writing to them or syncing them."""
        twin = copy.copy(self)
        twin.store, twin.catalog = self.passages.store, self.passages
        return twin

    def resolve(self, name: str) -> Note:
        """Return the note or passage that a name stands for. The id of a part stands for its first passage."""
        try:
            return self.catalog.resolve(name)
        except AmbiguousError:
            raise
        except NotFoundError:
            pass
        of_part = self.passages.of_part(name.strip().strip("[]").encode(errors="replace").decode())
        return of_part[0] if of_part else self.passages.resolve(name)

    def refresh(self) -> None:
        for catalog in self._catalogs:
            catalog.refresh()

    def rebuild(self) -> None:
        """Make the catalogs and the index again, from the files and their history."""
        self.index.close()
        for catalog in self._catalogs:
            catalog.rebuild()
        self.index.update()

    def close(self) -> None:
        """Let go of the cache's files. The next query opens them again."""
        self.index.close()
        for catalog in self._catalogs:
            catalog.close()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_workspace(project: Project) -> Workspace:
    layout.check_format(project.store.path)
    return Workspace(project, configuration.load(project.key))
