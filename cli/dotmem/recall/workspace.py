"""What every operation works on: an open store, with its catalog, the search index and the project's settings."""

import copy

from dotmem import settings as configuration
from dotmem.cache.catalog import Catalog
from dotmem.cache.library import Library
from dotmem.cache.passage_catalog import PassageCatalog
from dotmem.cache.search_index import SearchIndex
from dotmem.errors import AmbiguousError, InputError, NotFoundError
from dotmem.notes.note import Note
from dotmem.notes.passage import Entry, Passage
from dotmem.privacy.redactor import Redactor
from dotmem.project import explained_files, secrets
from dotmem.project.registry import Personal, Project
from dotmem.settings import Settings
from dotmem.store import history, layout
from dotmem.store.git import Git
from dotmem.store.store import Store


class Workspace:
    """Not for two threads at once.

    `store` is the project's store of notes, and `catalog` is its catalog. `passages` is the catalog of the project's
    conversations. `index` covers the whole `library`, which also has personal memory and Claude Code's auto memory.
    A workspace that is given another store searches only that one.
    """

    def __init__(self, project: Project, settings: Settings, store: Store | None = None) -> None:
        self.project = project
        self.settings = settings
        self.store = store or project.store
        self.library = Library(secrets.Rules(project, settings), self.store)
        self.catalog = self.library.notes
        self.passages = self.library.passages
        own = (self.catalog, self.library.handbook)
        searched = [catalog for catalog in self.library.all if not store or catalog in own]
        self.index = SearchIndex(searched, settings.embedding_model)

    @property
    def git(self) -> Git:
        return Git.of(self.store.repository)

    def redactor(self) -> Redactor:
        return secrets.redactor_for(self.project, self.settings)

    def removed_notes(self) -> history.RemovedNotes:
        return history.removed_notes(self.git, self.store.state.removed_notes)

    def conversations(self) -> "Workspace":
        """Return this workspace with the conversations as its store, for writing to them or syncing them."""
        twin = copy.copy(self)
        twin.store = self.passages.store
        return twin

    @property
    def contents(self) -> Catalog | PassageCatalog:
        """The catalog of `store`, whether that holds notes or conversations."""
        return self.catalog if self.store.holds_notes else self.passages

    def resolve(self, name: str) -> Entry:
        """Return the note or passage that a name stands for. The id of a part stands for its first passage."""
        catalogs: list[Catalog | PassageCatalog] = [*self.library.of_notes, *self.library.of_passages.values()]
        part_id = name.strip().strip("[]").encode(errors="replace").decode()
        for catalog in catalogs:
            if isinstance(catalog, PassageCatalog) and (of_part := catalog.of_part(part_id)):
                return of_part[0]
            try:
                return catalog.resolve(name)
            except AmbiguousError:
                raise
            except NotFoundError as error:
                not_found = error
        raise not_found

    def resolve_note(self, name: str) -> Note:
        """Return the note that a name stands for, for something that cannot be done to a passage."""
        found = self.resolve(name)
        if isinstance(found, Passage):
            raise InputError(f"{found.id} is a passage of a {found.type}, and not a note.")
        return found

    def refresh(self) -> None:
        for catalog in self.library.all:
            catalog.refresh()
        self.library.handbook.list_files(self.catalog)

    def read_history(self) -> None:
        """Read the project's records and all its commits, newest first. Each step can be searched once it is done."""
        commits, head = self.library.commits, self.project.checkout().head()[1]
        self.refresh()
        while True:
            self.index.update()
            done = "" if commits.unread() else head
            has_documents = not self.library.documents.is_empty()
            explained_files.record(self.project, done, commits.explained_files(), has_documents=has_documents)
            if not commits.unread():
                return
            commits.refresh_further()

    def rebuild(self) -> None:
        """Make the catalogs and the index again, from the files and their history."""
        self.index.close()
        for catalog in self.library.all:
            catalog.rebuild()
        self.read_history()

    def close(self) -> None:
        """Let go of the cache's files. The next query opens them again."""
        self.index.close()
        for catalog in self.library.all:
            catalog.close()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_workspace(project: Project) -> Workspace:
    layout.check_format(project.store.path)
    return Workspace(project, configuration.load(project.key))


def open_personal() -> Workspace:
    return open_workspace(Personal())
