"""The search engine's interface: keep the index in step with the documents, and rank them."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

import filelock

from dotmem import folders
from dotmem.cache.index import groups, hook_copy, index_writer, ranking, snapshot
from dotmem.cache.index.document import Fetch, GroupMatch, IndexDamagedError, Match, Progress
from dotmem.cache.index.embedding import Embedder
from dotmem.cache.index.whoosh_index import Commit, open_commit

TERM_LIMIT = 64  # the rarest terms of a query that count


class Engine:
    """A search index in a folder of its own.

    `model` is a folder from `model_files.locate` or `model_files.prepare`. Without one, ranking is by keywords alone.
    """

    def __init__(self, folder: Path, model: Path | None) -> None:
        self._lock_file = folder / "lock"
        self._folder = snapshot.home(folder, model)
        self._model = model
        self._snapshot: Commit | None = None

    def sync(self, keys: set[int], fetch: Fetch, progress: Progress | None = None) -> None:
        """Make the index hold just these keys. An index that is damaged or outdated is built again."""
        if self._holds(keys):
            return
        folders.private_dir(self._lock_file.parent)
        with filelock.FileLock(self._lock_file):
            if not self._holds(keys):
                index_writer.update(self._folder, self._snapshot, keys, fetch, self._embedder, progress)
                self._refresh()

    def expunge(self, keys: range, live: set[int]) -> int:
        """Leave no trace of the documents with any of the `keys` but the `live` ones, nor any index of another model.

        Return how many other documents went too. The next `sync` indexes them again.
        """
        folders.private_dir(self._lock_file.parent)
        with filelock.FileLock(self._lock_file):
            for other in self._folder.parent.iterdir():
                if other.is_dir() and other != self._folder:
                    folders.remove_tree(other)
            try:
                return index_writer.expunge(self._folder, keys, live)
            except IndexDamagedError:
                folders.remove_tree(self._folder)
                return len(live)

    def rank(
        self,
        query: str,
        fetch: Fetch,
        *,
        allowed: Collection[int] | None = None,
        wanted: Collection[int] | None = None,
        limit: int = 50,
        term_limit: int = TERM_LIMIT,
        leniency: float = 0,
        other_forms: bool = True,
    ) -> list[Match]:
        """Return the documents that bear on a query, best first, as of the last `sync`. It never writes.

        Only the `allowed` documents are searched. `wanted` only takes documents out of the answer.
        `leniency` lowers the bar for answering at all, by that share of what unrelated documents would score.
        `other_forms` also finds a word where it is inflected in another language, or is part of a longer one.
        """
        if not self._snapshot:
            self._refresh()
        if not self._snapshot:
            return []
        self._snapshot.check()
        return ranking.rank(
            self._snapshot,
            self._embedder,
            query,
            fetch,
            allowed=allowed,
            wanted=wanted,
            limit=limit,
            term_limit=term_limit,
            leniency=leniency,
            other_forms=other_forms,
        )

    def rank_groups(self, keys: range, text: str, limit: int) -> list[GroupMatch]:
        """Return the groups of documents that are most plainly about a text, as of the last `sync`."""
        return groups.rank(self._snapshot, self._embedder, keys, text, limit) if self._snapshot else []

    def close(self) -> None:
        """Close the index's files and the model's. They are opened again when they are needed."""
        self._close_snapshot()
        vars(self).pop("_embedder", None)

    @cached_property
    def _embedder(self) -> Embedder | None:
        return Embedder(self._model, self._folder) if self._model else None

    def _holds(self, keys: set[int]) -> bool:
        """Return True if the latest commit has just these keys, and the hook has its copy. A damaged index has none."""
        try:
            self._refresh()
            if self._snapshot:
                return hook_copy.is_current(self._folder, self._snapshot.segments) and self._snapshot.live_keys == keys
        except IndexDamagedError:
            self._close_snapshot()
        return not keys

    def _refresh(self) -> None:
        """Open the latest commit, unless it is open already."""
        earlier = self._snapshot
        if earlier and earlier.is_current():
            return
        self._close_snapshot()
        self._snapshot = open_commit(self._folder)
        if earlier and self._snapshot:
            self._snapshot.inherit_caches(earlier)

    def _close_snapshot(self) -> None:
        if self._snapshot:
            self._snapshot.close()
        self._snapshot = None


def check(folder: Path) -> None:
    """Raise IndexDamagedError if the index in an engine's folder cannot be opened, whatever its model."""
    for home in folder.glob(f"{snapshot.FORMAT}-*"):
        if commit := open_commit(home):
            commit.close()
            hook_copy.check(home)
