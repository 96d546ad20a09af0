"""A project's memory, open for reading: the catalog and the search engine, kept current and rebuilt when damaged."""

import os
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from dotmem.cache import catalog as catalogs
from dotmem.cache.catalog import Catalog
from dotmem.cache.documents import documents
from dotmem.cache.index import model_files
from dotmem.cache.index.document import Document, IndexDamagedError, Match
from dotmem.cache.scan import refresh
from dotmem.cache.watch import Watch
from dotmem.errors import DotmemError
from dotmem.project.registry import Project
from dotmem.settings import Settings
from dotmem.store.layout import stamp

if TYPE_CHECKING:
    from dotmem.cache.index.index import Engine

T = TypeVar("T")
Progress = Callable[[int, int], None]


class Workspace:
    """Not for two threads at once. `watch` is for a process that will read many times."""

    def __init__(self, project: Project, settings: Settings, *, watch: bool = False, revision: str = "HEAD") -> None:
        self.project = project
        self.settings = settings
        self.tips: tuple[str, ...] = (revision,)
        self.progress: Progress | None = None
        self._watch = Watch(project.store) if watch else None
        self._catalog: Catalog | None = None
        self._engine: Engine | None = None
        self._inode = 0
        self._indexed: tuple[str, Path | None] = ("", None)

    @property
    def catalog(self) -> Catalog:
        """As of the last refresh."""
        if not self._catalog:
            self._catalog = Catalog(self.project, self.settings)
            self._inode = os.stat(self._catalog.path).st_ino
        return self._catalog

    def read(self, reader: Callable[[Catalog], T], *, quick: bool = False) -> T:
        """Run `reader` on a catalog that reflects the files as they are now."""
        for last_try in (False, True):
            try:
                self._refresh(quick)
                return reader(self.catalog)
            except (sqlite3.Error, IndexDamagedError) as error:
                cause = error
                replaced = self._was_replaced()  # then the fault was in what another process has already discarded
                if isinstance(error, sqlite3.Error) and not catalogs.is_damage(error):
                    vanished = replaced or not self._catalog  # it may have been discarded while it was being opened
                    if last_try or not vanished:
                        raise catalogs.explain(self.project, error) from None
                elif not replaced:
                    self.release()
                    catalogs.discard(self.project)
                self.release()
        raise DotmemError(f"The cache in {self.project.cache} is damaged again after a rebuild: {cause}.")

    def refresh(self, *, quick: bool = False) -> Catalog:
        return self.read(lambda catalog: catalog, quick=quick)

    def _was_replaced(self) -> bool:
        return bool(self._catalog) and not (
            stamp(self.catalog.path) and os.stat(self.catalog.path).st_ino == self._inode
        )

    def _refresh(self, quick: bool) -> None:
        if self._was_replaced():
            self.release()
        if self._watch and self._watch.is_quiet() and self._catalog and not self._catalog.meta("unresolved"):
            return
        refresh(self.catalog, quick=quick, tips=self.tips)
        if self._watch and not quick:
            self._watch.cover(self.catalog.column("SELECT folder FROM folders"))

    def engine(self) -> "Engine":
        """The search engine, in step with the catalog. Call it from inside `read`."""
        from dotmem.cache.index.index import Engine

        wanted = (self.catalog.meta("generation"), self._model())
        if self._engine and wanted[1] != self._indexed[1]:
            self._engine.close()
            self._engine = None
        if not self._engine:
            self._engine, self._indexed = Engine(Path(self.catalog.engine_folder()), wanted[1]), ("-", None)
        if wanted != self._indexed:
            # A replaced summary adds nothing to its sources, which are all there.
            keys = self.catalog.column("SELECT key FROM notes WHERE NOT (aged AND type = 'summary')")
            self._engine.sync(set(keys), self._fetch, self.progress)
            self._indexed = wanted
        return self._engine

    def _model(self) -> Path | None:
        """Downloading is left to `init` and the worker; `status` says why there is no model."""
        with suppress(DotmemError):
            name = self.settings.embedding_model
            return model_files.locate(name) or model_files.prepare(name, download=False)
        return None

    def _fetch(self, keys: Sequence[int]) -> Iterator[Document]:
        return documents(self.catalog, keys)

    def rank(self, query: str, allowed: Collection[int] | None = None, limit: int = 50) -> list[Match]:
        return self.engine().rank(query, self._fetch, allowed=allowed, limit=limit)

    def index(self) -> None:
        self.read(lambda _: self.engine(), quick=True)

    def release(self) -> None:
        for resource in (self._engine, self._catalog):
            if resource:
                resource.close()
        self._engine = self._catalog = None

    def rebuild(self) -> None:
        self.release()
        catalogs.discard(self.project)
        self.index()

    def close(self) -> None:
        self.release()
        if self._watch:
            self._watch.close()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
