"""One search index for notes and passages: kept in step with their catalogs, and built again when it is damaged."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from dotmem.cache import database
from dotmem.cache.base_catalog import BaseCatalog
from dotmem.cache.database import CacheError
from dotmem.cache.filters import Filters
from dotmem.cache.index import model_files
from dotmem.cache.index.document import Document, GroupMatch, IndexDamagedError, Match, Progress
from dotmem.errors import DotmemError
from dotmem.notes.passage import Entry, Passage

if TYPE_CHECKING:
    from dotmem.cache.index.embedding import Embedder
    from dotmem.cache.index.index import Engine

T = TypeVar("T")
_BATCH = 500  # notes read at a time
_LABELS = 12  # of a record's paths, and of its symbols. More would drown its words.


class SearchIndex:
    def __init__(self, catalogs: Sequence[BaseCatalog[Any]], model_name: str) -> None:
        """The index is kept with the first of the catalogs."""
        self.progress: Progress | None = None
        self.lacking = 0  # how many documents `expunge` has left for the next update
        self._state = catalogs[0].store.state
        self._catalogs = catalogs
        self._model_name = model_name
        self._engine: Engine | None = None
        self._opened_with: tuple[str, Path | None] | None = None  # the engine's folder and model
        self._synced_at: str | None = None  # the catalog's generation

    def folder(self) -> str:
        """Return the index's folder. It is named for these builds of the catalogs, whose keys it holds."""
        return self._state.search_index("-".join(catalog.epoch() for catalog in self._catalogs))

    def update(self) -> None:
        """Index what is new in the catalog, so that hooks find it."""
        self._repairing(lambda engine: None)

    def expunge(self, catalog: BaseCatalog[Any]) -> None:
        """Leave nothing in the index's files of the entries that a catalog has dropped. This adds to `lacking`."""
        from dotmem.cache.index.index import Engine

        self.close()
        self.lacking += Engine(Path(self.folder()), self._model()).expunge(
            catalog.key_range(), set(self._keys(Filters()))
        )

    def rank(
        self,
        query: str,
        filters: Filters | None = None,
        limit: int = 50,
        leniency: float = 0,
        narrowing: Filters | None = None,
    ) -> list[tuple[Entry, Match]]:
        """Return the notes that bear on a query, best first.

        `filters` say what is searched. `narrowing` only takes notes out of the answer, and so never adds one.
        """

        def rank_with(engine: "Engine") -> list[tuple[Entry, Match]]:
            allowed = self._keys(filters) if filters and any(filters) else None
            wanted = self._keys(narrowing) if narrowing and any(narrowing) else None
            matches = engine.rank(query, self.documents, allowed=allowed, wanted=wanted, limit=limit, leniency=leniency)
            notes = self.by_keys([match.key for match in matches])
            return [(notes[match.key], match) for match in matches if match.key in notes]

        return self._repairing(rank_with)

    def rank_groups(self, catalog: BaseCatalog[Any], text: str, limit: int = 30) -> list[GroupMatch]:
        """Return a catalog's episodes, or its records, that are most plainly about a text, the strongest first."""
        return self._repairing(lambda engine: engine.rank_groups(catalog.key_range(), text, limit))

    def embedder(self) -> "Embedder | None":
        """Return the model by itself, which needs no index."""
        from dotmem.cache.index.embedding import Embedder

        model = self._model()
        return Embedder(model, model) if model else None

    def by_keys(self, keys: Collection[int]) -> dict[int, Entry]:
        found: dict[int, Entry] = {}
        for catalog in self._catalogs:
            found |= catalog.by_keys(keys)
        return found

    def _keys(self, filters: Filters) -> list[int]:
        return [key for catalog in self._catalogs for key in catalog.keys(filters)]

    def documents(self, keys: Sequence[int]) -> Iterator[Document]:
        """Yield notes as the engine takes them."""
        for start in range(0, len(keys), _BATCH):
            for key, note in sorted(self.by_keys(keys[start : start + _BATCH]).items()):
                created = datetime.fromisoformat(note.created).timestamp()
                if not isinstance(note, Passage):
                    yield Document(key, note.title, note.body, " ".join([*note.concepts, *note.files]), created)
                elif note.is_line:  # It is matched as a note is. Its title is that of all its chapter's lines.
                    yield Document(key, "", note.body, " ".join([note.title, *note.files]), created)
                elif note.is_record:
                    labels = " ".join([*note.files[:_LABELS], *note.symbols[:_LABELS]])
                    yield Document(key, note.title, note.body, labels, created, _group(note))
                else:  # A whole turn shares its title, which so counts as any other words.
                    yield Document(key, "", note.body, note.title, created, _group(note))

    def close(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine = self._opened_with = self._synced_at = None

    def _repairing(self, action: Callable[["Engine"], T]) -> T:
        """Run `action`, and again if the index was damaged, or the catalog was rebuilt meanwhile and has new keys."""
        for _ in range(3):
            folder = self.folder()
            try:
                result = action(self._synced_engine(folder))
            except IndexDamagedError:
                self.close()
                database.discard(folder)
                continue
            if folder == self.folder():
                return result
        raise CacheError(f"The search index in {folder} is damaged again after a rebuild.")

    def _synced_engine(self, folder: str) -> "Engine":
        from dotmem.cache.index.index import Engine  # which loads numpy and Whoosh, and only searches need

        model_folder = self._model()
        if not self._engine or self._opened_with != (folder, model_folder):
            self.close()
            for other in Path(folder).parent.glob(Path(self._state.search_index("*")).name):
                if other != Path(folder):  # it was for catalogs that are gone
                    database.discard(str(other))
            self._engine = Engine(Path(folder), model_folder)
            self._opened_with = (folder, model_folder)
        generation = " ".join(catalog.generation() for catalog in self._catalogs)
        if generation != self._synced_at:
            self._engine.sync(set(self._keys(Filters())), self.documents, self.progress)
            self._synced_at, self.lacking = generation, 0
        return self._engine

    def _model(self) -> Path | None:
        """Return the model's folder. Downloading is left to `init` and the worker, and `status` says why it failed."""
        with suppress(DotmemError):
            return model_files.locate(self._model_name) or model_files.prepare(self._model_name, download=False)
        return None


def _group(passage: Passage) -> int:
    """Return a number for a passage's episode. Commands and others' words say little of what that was about."""
    if passage.commit:  # Each is a group by itself.
        return passage.key if passage.says_much else -1
    if (passage.is_background and not passage.is_record) or not passage.episode:
        return -1
    return 1 + int.from_bytes(passage.episode.encode(), "big") % (2**61 - 1)
