"""What every operation works on: an open store, with its catalog, its search index and the project's settings."""

from dotmem import settings as configuration
from dotmem.cache.catalog import Catalog
from dotmem.cache.search_index import SearchIndex
from dotmem.project import secrets
from dotmem.project.registry import Project
from dotmem.settings import Settings
from dotmem.store import layout
from dotmem.store.git import Git
from dotmem.store.store import Store


class Workspace:
    """Not for two threads at once. `store` is the project's own, unless another is given."""

    def __init__(self, project: Project, settings: Settings, store: Store | None = None) -> None:
        self.project = project
        self.settings = settings
        self.store = store or project.store
        self.git = Git.of(self.store.repository)
        self.catalog = Catalog(self.store, secrets.Rules(project, settings))
        self.index = SearchIndex(self.catalog, settings.embedding_model)

    def rebuild(self) -> None:
        """Make the catalog and the index again, from the files and their history."""
        self.index.close()
        self.catalog.rebuild()
        self.index.update()

    def close(self) -> None:
        """Let go of the cache's files. The next query opens them again."""
        self.index.close()
        self.catalog.close()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_workspace(project: Project) -> Workspace:
    layout.check_format(project.store.path)
    return Workspace(project, configuration.load(project.key))
