"""A connection to one source's catalog that keeps it current, and rebuilds it when it is damaged."""

import sqlite3
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from dotmem.cache import database as databases
from dotmem.cache.database import CacheError, Database
from dotmem.cache.sources.source import Cursor, E, Source

T = TypeVar("T")
_KEYS_OF_A_SOURCE = 1 << 38  # The catalogs share one search index, so their keys must differ.


class Connection(Generic[E]):
    """Not for two threads at once.

    Every text is redacted on its way in, and a change to the source's rules for that causes a rebuild.

    The options are for hooks, which cannot wait. `timeout` is how many seconds to wait for a writer.
    With `max_files`, a refresh reads only that many files and does not ask git. A `read_only` connection changes
    nothing, and raises CacheError where another would rebuild.
    """

    def __init__(
        self, source: Source[E], *, timeout: float = 600, max_files: int | None = None, read_only: bool = False
    ) -> None:
        self.source = source
        self.store = source.store
        self._timeout = timeout
        self._max_files = max_files
        self._read_only = read_only
        self._database: Database | None = None

    def refresh(self) -> bool:
        """Read all that has changed. Return False if `max_files` left some unread."""
        return self._repairing(self._scan, scan_first=False)

    def refresh_hastily(self) -> bool:
        """Like `refresh`, but this may miss an old file that was overwritten in place."""
        return self._repairing(lambda database: self._scan(database, is_hasty=True), scan_first=False)

    def refresh_further(self) -> bool:
        """Like `refresh`, but also read one more step of a long history. Return False if there are more."""
        return self._repairing(lambda database: self._scan(database, goes_further=True), scan_first=False)

    def refresh_after_write(self, tips: Sequence[str] = ()) -> None:
        """Catch up with dotmem's own writes, which always rename a file, so that only changed folders need a look.

        `tips` are the commits in whose history aged notes are, if that is not the store's own revision.
        """
        self._repairing(lambda database: self._scan(database, tips, after_write=True), scan_first=False)

    def is_current(self) -> bool:
        """Return True if the source has not changed since the last refresh. This changes nothing."""
        return self._repairing(lambda database: self.source.changes(Cursor(database)) is None)

    def rebuild(self) -> None:
        self.close()
        databases.discard(self.store.state.index)
        self.refresh()

    def compact(self) -> None:
        """Leave nothing in the catalog's files of the entries that it has dropped."""
        self._repairing(Database.compact)

    def key_range(self) -> range:
        """Return the keys that this catalog may give to its entries."""
        return range(self.source.number * _KEYS_OF_A_SOURCE, (self.source.number + 1) * _KEYS_OF_A_SOURCE)

    def close(self) -> None:
        """Let go of the file. The next query opens it again."""
        if self._database:
            self._database.close()
            self._database = None

    def _scan(self, database: Database, tips: Sequence[str] = (), **manner: bool) -> bool:
        cursor = Cursor(database, limit=self._max_files, tips=tips, **manner)
        version = database.data_version()
        changes = self.source.changes(cursor)
        if changes is None:
            return True
        from dotmem.cache import ingest  # which loads the parsers, and most refreshes do without

        with database.sql:
            database.sql.execute("BEGIN IMMEDIATE")
            if database.data_version() != version:  # another process was here first, and has moved the cursor
                changes = self.source.changes(cursor)
            ingest.apply(database, changes or ())
        return not cursor.has_more

    def _repairing(self, action: Callable[[Database], T], *, scan_first: bool = True) -> T:
        """Run `action`, and once more on a new catalog if this one turns out to be damaged or gone."""
        state = self.store.state
        for last_try in (False, True):
            try:
                return action(self._open(scan_first))
            except sqlite3.Error as error:
                cause = error
                damaged = databases.is_damage(error)
                # The fault may lie in a file that another process discarded, even while it was being opened.
                replaced = self._database is not None and self._database.was_replaced()
                may_be_gone = replaced or self._database is None
                if not damaged and (last_try or not may_be_gone):
                    raise databases.explain(state, error) from None
                self.close()
                if damaged and self._read_only:
                    raise CacheError(f"The cache in {state.cache} has to be rebuilt.") from error
                if damaged and not replaced:
                    databases.discard(state.index)
        raise CacheError(f"The cache in {state.cache} is damaged again after a rebuild: {cause}.")

    def _open(self, scan_first: bool) -> Database:
        if self._database and self._database.was_replaced():
            self.close()
        if not self._database:
            create = not self._read_only
            first_key = self.key_range().start
            privacy = self.source.rules.describe()
            self._database = Database(
                self.store.state, privacy, first_key=first_key, create=create, timeout=self._timeout
            )
            if scan_first and create:
                self._scan(self._database, is_opening=True)
        return self._database

    # For the modules of this package. All others use the named queries of the catalogs.

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        return self._repairing(lambda database: database.rows(query, *parameters))

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self._rows(query, *parameters)]

    def _meta(self, name: str) -> str:
        return self._repairing(lambda database: database.meta(name))
