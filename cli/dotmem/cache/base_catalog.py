"""What every catalog answers, whether it holds notes or passages.

A catalog is only a cache, which its source can make again. Each query answers as of the last refresh, and repairs a
damaged catalog by itself.
"""

from collections.abc import Collection
from typing import Any

from dotmem.cache.connection import Connection
from dotmem.cache.database import CacheError, DamagedError, Database, OutdatedError
from dotmem.cache.filters import Filters, to_sql
from dotmem.cache.rows import NEWEST, OLDEST
from dotmem.cache.sources.source import E
from dotmem.errors import AmbiguousError, NotFoundError
from dotmem.project import authors
from dotmem.text import printable

_BY_TAG = {"source": "tags tag CROSS JOIN notes n ON n.key = tag.key", "order": "tag.created DESC, n.id DESC"}


class BaseCatalog(Connection[E]):
    _searchable = "1"  # the condition for the entries that a search or a listing may show

    def _select(self, where: str, *parameters: object, **options: Any) -> list[E]:
        raise NotImplementedError

    def get(self, note_id: str) -> E | None:
        found = self._select("n.id = ?", note_id)
        return found[0] if found else None

    def resolve(self, name: str) -> E:
        """Return the entry that an id, a unique start of one, an imported citation such as `#123`, or a path names."""
        name = name.strip().strip("[]").encode(errors="replace").decode()
        found = self._named(name)
        if not found:
            raise NotFoundError(f"No note has the id `{name[:80]}`. Search to find its id.")
        if len(found) > 1:
            raise AmbiguousError(f"`{name}` could be any of {', '.join(note.id for note in found)}. Give more of it.")
        return found[0]

    def _named(self, name: str) -> list[E]:
        bare = name.removeprefix("#")
        if not bare:
            return []
        return (
            self._select("n.id = ?", bare)
            or self._tagged("alias", bare, limit=6)
            or self._tagged("alias", f"#{bare}", limit=6)
            or self._select("n.path = ? AND NOT n.aged", name.replace("\\", "/").rpartition(".memory/")[2])
            or self._select("n.id > ? AND n.id < ?", bare, bare + "\x7f", limit=6)
        )

    def everything(self) -> list[E]:
        return self._select("1")

    def containing(self, text: str) -> list[E]:
        """Return the entries whose body holds a text, whatever the case of its ASCII letters."""
        return self._select("n.key IN (SELECT key FROM bodies WHERE instr(lower(body), lower(?)))", text)

    def matching(self, filters: Filters, limit: int = -1, offset: int = 0, *, oldest: bool = False) -> list[E]:
        """Return one page of entries by date. Only that page is read, so the last costs about as much as the first."""
        where, parameters = self._passing(filters)
        order = OLDEST if oldest else NEWEST
        page = f"SELECT key FROM notes n WHERE {where} AND {self._searchable} ORDER BY {order} LIMIT ? OFFSET ?"
        return self._select(f"n.key IN ({page})", *parameters, min(limit, 1 << 40), min(offset, 1 << 40), order=order)

    def is_empty(self) -> bool:
        return not self._column("SELECT 1 FROM notes LIMIT 1")

    def count(self, *, aged: bool) -> int:
        return int(self._column("SELECT count(*) FROM notes WHERE aged = ?", aged)[0])

    def count_matching(self, filters: Filters) -> int:
        where, parameters = self._passing(filters)
        return int(self._column(f"SELECT count(*) FROM notes n WHERE {where} AND {self._searchable}", *parameters)[0])

    # For the search index

    def keys(self, filters: Filters) -> list[int]:
        """Return the keys of the searchable entries that pass the filters."""
        where, parameters = self._passing(filters)
        return self._column(f"SELECT key FROM notes n WHERE {where} AND {self._searchable}", *parameters)

    def passes(self, entry: E, filters: Filters) -> bool:
        where, parameters = self._passing(filters)
        return bool(self._column(f"SELECT 1 FROM notes n WHERE n.key = ? AND {where}", entry.key, *parameters))

    def by_keys(self, keys: Collection[int]) -> dict[int, E]:
        return {entry.key: entry for entry in self._select(f"n.key IN ({', '.join(map(str, keys))})")}

    def epoch(self) -> str:
        """Return a name for this build of the catalog. A key means nothing in another."""
        return self._meta("epoch")

    # The catalog's own state

    def generation(self) -> str:
        """Return a name that changes whenever any entry does."""
        return self._meta("generation")

    def check(self) -> int | None:
        """Read all of a `read_only` catalog. Return how many entries it has, or None if it has yet to be built."""

        def check_integrity(database: Database) -> None:
            verdict = database.column("PRAGMA integrity_check(1)")[0]
            if verdict != "ok":
                raise DamagedError(verdict)

        try:
            self._repairing(check_integrity)
            return len(self.everything())
        except CacheError as error:
            if isinstance(error.__cause__, OutdatedError):
                return None
            raise

    def _passing(self, filters: Filters) -> tuple[str, list[str]]:
        where, parameters = to_sql(filters)
        name = authors.key(printable(filters.author))
        if not name:
            return where, parameters
        conditions, values = ([], []) if name == authors.ME else (["instr(n.author, ?)"], [name])
        if name == authors.ME or any(name in own for own in self._user().names):
            is_mine, own_names = self._is_mine()
            conditions.append(f"({is_mine} AND +n.type != 'summary')")
            values += own_names
        return f"{where} AND ({' OR '.join(conditions)})", [*parameters, *values]

    def _tagged(self, kind: str, value: str, where: str = "1", *parameters: object, limit: int = -1) -> list[E]:
        condition = f"tag.kind = ? AND tag.value = ? AND {where}"
        return self._select(condition, kind, value, *parameters, limit=limit, **_BY_TAG)

    def _user(self) -> authors.User:
        return authors.user(self.source.rules.project, self.source.rules.settings.my_emails)

    def _is_mine(self) -> tuple[str, list[str]]:
        """Return `User.is_author` as a condition, and its parameters."""
        names, ids = self._user()
        if not (names and self.source.may_be_shared):
            return "1", []
        by_name = f"+n.author IN ('', {', '.join('?' * len(names))})"
        if not ids:
            return by_name, names
        by_id = f"n.author_id IN ({', '.join('?' * len(ids))})"
        return f"CASE n.author_id WHEN '' THEN {by_name} ELSE {by_id} END", [*names, *ids]
