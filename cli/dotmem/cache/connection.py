"""A connection to one store's catalog that keeps it current, and rebuilds it when it is damaged."""

import sqlite3
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from dotmem.cache import database as databases
from dotmem.cache import rows, scan
from dotmem.cache.database import CacheError, Database
from dotmem.notes.note import Note
from dotmem.project import authors
from dotmem.project.secrets import Rules
from dotmem.store import store as stores
from dotmem.store.store import Store

T = TypeVar("T")
# The catalogs share one search index, so their keys must differ.
_FIRST_KEYS = {stores.PROJECT: 0, stores.PERSONAL: 1 << 38, stores.AUTO_MEMORY: 1 << 39, stores.CONVERSATIONS: 1 << 40}


class Connection:
    """Not for two threads at once.

    Every file is redacted on its way in, and a change to the `rules` for that causes a rebuild.

    The other options are for hooks, which cannot wait. `timeout` is how many seconds to wait for a writer.
    With `max_files`, a refresh reads only that many files and does not ask git. A `read_only` connection changes
    nothing, and raises CacheError where another would rebuild.
    """

    def __init__(
        self,
        store: Store,
        rules: Rules,
        *,
        timeout: float = 600,
        max_files: int | None = None,
        read_only: bool = False,
    ) -> None:
        self.store = store
        self._rules = rules
        self._timeout = timeout
        self._max_files = max_files
        self._read_only = read_only
        self._database: Database | None = None

    def refresh(self) -> bool:
        """Read every file that has changed. Return False if `max_files` left some unread."""
        return self._repairing(self._scan, scan_first=False)

    def refresh_after_write(self, tips: Sequence[str] = ()) -> None:
        """Catch up with dotmem's own writes, which always rename a file, so that only changed folders need a look.

        `tips` are the commits in whose history aged notes are, if that is not the store's own revision.
        """
        self._repairing(lambda database: self._scan(database, tips, changed_folders_only=True), scan_first=False)

    def is_current(self) -> bool:
        """Return True if no file has changed since the last refresh. This changes nothing."""
        return self._repairing(lambda database: scan.is_current(database, self.store))

    def rebuild(self) -> None:
        self.close()
        databases.discard(self.store.state.index)
        self.refresh()

    def close(self) -> None:
        """Let go of the file. The next query opens it again."""
        if self._database:
            self._database.close()
            self._database = None

    def _scan(self, database: Database, tips: Sequence[str] = (), *, changed_folders_only: bool = False) -> bool:
        return scan.refresh(
            database,
            self.store,
            self._rules,
            tips=tips or (self.store.revision,),
            max_files=self._max_files,
            changed_folders_only=changed_folders_only,
        )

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
            first_key = _FIRST_KEYS[self.store.kind]
            self._database = Database(
                self.store.state, self._rules.describe(), first_key=first_key, create=create, timeout=self._timeout
            )
            if scan_first and create:
                self._scan(self._database)
        return self._database

    # For the modules of this package. All others use the named queries of `Catalog`.

    def _select(self, where: str, *parameters: object, **options: Any) -> list[Note]:
        notes = self._repairing(lambda database: rows.select(database, where, *parameters, **options))
        if self.store.origin:
            return [note._replace(origin=self.store.origin) for note in notes]
        own = self._own_names() if any(note.author for note in notes) else []
        others = {note.author for note in notes if own and note.author and authors.key(note.author) not in own}
        return [note._replace(teammate=note.author) if note.author in others else note for note in notes]

    def _own_names(self) -> list[str]:
        return authors.own_names(self._rules.project)

    def _is_mine(self) -> tuple[str, list[str]]:
        """Return a condition for the user's own notes, and its parameters. Until the user is known, all are."""
        own = self._own_names()
        if not own or self.store.kind != stores.PROJECT:
            return "1", []
        return f"+n.author IN ('', {', '.join('?' * len(own))})", own

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        return self._repairing(lambda database: database.rows(query, *parameters))

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self._rows(query, *parameters)]

    def _meta(self, name: str) -> str:
        return self._repairing(lambda database: database.meta(name))
