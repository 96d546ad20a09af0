"""The search engine's interface: keep the index in step with the documents, and rank them."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import filelock

from dotmem import folders
from dotmem.cache.index import index_writer, ranking
from dotmem.cache.index.document import Fetch, IndexDamagedError, Match, Progress
from dotmem.cache.index.embedding import Embedder
from dotmem.cache.index.snapshot import Snapshot, open_snapshot
from dotmem.errors import DotmemError

FORMAT = 6  # raise it with any change to the files, the terms or the vectors
TERM_LIMIT = 64  # the rarest terms of a query that count


class Engine:
    """A search index in a folder of its own.

    `model` is a folder from `model_files.locate` or `model_files.prepare`. Without one, ranking is by keywords alone.
    """

    def __init__(self, folder: Path, model: Path | None) -> None:
        self._lock_file = folder / "lock"
        self._folder = folder / f"{FORMAT}-{model.name if model else 'keywords'}"
        self._model = model
        self._snapshot: Snapshot | None = None

    def sync(self, keys: set[int], fetch: Fetch, progress: Progress | None = None) -> None:
        """Make the index hold just these keys. An index that is damaged or outdated is built again."""
        if self._holds(keys):
            return
        folders.private_dir(self._lock_file.parent)
        with filelock.FileLock(self._lock_file):
            if not self._holds(keys):
                index_writer.update(self._folder, self._snapshot, keys, fetch, self._embedder, progress)
                self._refresh()

    def rank(
        self,
        query: str,
        fetch: Fetch,
        *,
        allowed: Collection[int] | None = None,
        limit: int = 50,
        term_limit: int = TERM_LIMIT,
        leniency: float = 0,
        other_forms: bool = True,
    ) -> list[Match]:
        """Return the documents that bear on a query, best first, as of the last `sync`. It never writes.

        `leniency` lowers the bar for answering at all, by that share of what unrelated documents would score.
        `other_forms` also finds a word where it is inflected in another language, or is part of a longer one.
        """
        if not self._snapshot:
            self._refresh()
        if not self._snapshot or not self._snapshot.size or limit < 1:
            return []
        self._snapshot.check()
        return ranking.rank(
            self._snapshot, self._embedder, query, fetch, allowed, limit, term_limit, leniency, other_forms
        )

    def close(self) -> None:
        """Close the index's files and the model's. They are opened again when they are needed."""
        self._close_snapshot()
        vars(self).pop("_embedder", None)

    @cached_property
    def _embedder(self) -> Embedder | None:
        if not self._model:
            return None
        try:
            return Embedder(self._model)
        except (OSError, ValueError, TypeError, EOFError) as error:
            message = f"The embedding model is damaged. Delete {self._model}, and run `dotmem init`."
            raise DotmemError(message) from error

    def _holds(self, keys: set[int]) -> bool:
        """Return True if the latest commit has just these keys. A damaged index has none."""
        with suppress(IndexDamagedError):
            self._refresh()
        if not self._snapshot:
            return not keys
        return self._snapshot.live_keys == keys

    def _refresh(self) -> None:
        """Open the latest commit, unless it is open already."""
        earlier = self._snapshot
        if earlier and earlier.is_current():
            return
        self._close_snapshot()
        self._snapshot = open_snapshot(self._folder)
        if earlier and self._snapshot:
            self._snapshot.inherit_caches(earlier)

    def _close_snapshot(self) -> None:
        if self._snapshot:
            self._snapshot.close()
        self._snapshot = None


def check(folder: Path) -> None:
    """Raise IndexDamagedError if the index in an engine's folder cannot be opened, whatever its model."""
    for home in folder.glob(f"{FORMAT}-*"):
        if snapshot := open_snapshot(home):
            snapshot.close()
