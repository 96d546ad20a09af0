"""The engine's front door: keep the index in step with the notes, and rank them."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from dotmem import folders
from dotmem.cache.index import ranking, writing
from dotmem.cache.index.document import Fetch, IndexDamagedError, Match
from dotmem.cache.index.embedding import Embedder
from dotmem.cache.index.segment import DAMAGE, Entry, Segment, read_manifest, stamp
from dotmem.cache.index.snapshot import Snapshot
from dotmem.errors import DotmemError


class Engine:
    """`model` is a folder from `model.locate` or `model.prepare`; without one, ranking is by keywords alone."""

    def __init__(self, folder: Path, model: Path | None) -> None:
        self._folder = folder
        self._model = model
        self._model_name = model.name if model else ""
        self._snapshot: Snapshot | None = None

    def sync(self, keys: set[int], fetch: Fetch, progress: Callable[[int, int], None] | None = None) -> None:
        """Make the index hold just these keys. Whatever is missing, damaged or outdated is written again."""
        if self._refresh().held == keys:
            return

        from filelock import FileLock

        folders.private_dir(self._folder)
        with FileLock(self._folder / "lock"):
            snapshot = self._refresh()
            if snapshot.held != keys:
                writing.update(self._folder, snapshot.segments, keys, fetch, self._model_name, self._embedder, progress)
                self._refresh()

    def rank(self, query: str, fetch: Fetch, *, allowed: Collection[int] | None = None, limit: int = 50) -> list[Match]:
        """The notes that bear on a query, best first, as of the last `sync`."""
        snapshot = self._snapshot or self._refresh()
        if any(segment.is_cut_short() for segment in snapshot.segments):
            raise IndexDamagedError(f"The search index in {self._folder} was cut short. Run `dotmem reindex`.")
        if not snapshot.size or limit < 1:
            return []
        try:
            return ranking.rank(snapshot, self._embedder, query, fetch, allowed, limit)
        except DAMAGE as error:
            raise IndexDamagedError(f"The search index in {self._folder} is damaged. Run `dotmem reindex`.") from error

    def close(self) -> None:
        """Let go of the mapped files."""
        self._snapshot = None
        vars(self).pop("_embedder", None)

    @cached_property
    def _embedder(self) -> Embedder | None:
        try:
            return Embedder(self._model) if self._model else None
        except DAMAGE as error:
            raise DotmemError(
                f"The embedding model is damaged. Delete {self._model}, and run `dotmem init`."
            ) from error

    def _refresh(self) -> Snapshot:
        """Open what the manifest lists now, leaving out any segment that is not as it was written."""
        while True:
            model, entries = manifest = read_manifest(self._folder)
            entries = entries if model == self._model_name else []
            if self._snapshot and self._is_current(self._snapshot, entries):
                return self._snapshot
            segments = []
            for entry in entries:
                with suppress(*DAMAGE):
                    segments.append(Segment(self._folder, entry))
            # A segment may also be missing because a writer has just merged it into another.
            if len(segments) == len(entries) or read_manifest(self._folder) == manifest:
                self._snapshot = Snapshot(segments)
                return self._snapshot

    def _is_current(self, snapshot: Snapshot, entries: list[Entry]) -> bool:
        try:
            unchanged = all(stamp(self._folder, entry) == entry["stamp"] for entry in entries)
        except OSError:
            return False
        return unchanged and entries == [segment.entry for segment in snapshot.segments]
