"""The catalog of a source of passages. Lists are in the order of the file, unless a method says otherwise."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from dotmem import quickjson
from dotmem.cache import rows
from dotmem.cache.base_catalog import BaseCatalog
from dotmem.cache.filters import Filters
from dotmem.cache.rows import IN_ORDER, NEWEST, OF_SESSION
from dotmem.notes.passage import Passage
from dotmem.notes.turn import PERSON

_PER_EPISODE = 100  # passages, which few episodes exceed
_LOOKED_AT = 100


class ConversationInfo(NamedTuple):
    id: str
    session: str
    path: str
    last_said: str
    aged: bool


class PassageCatalog(BaseCatalog[Passage]):
    def _select(self, where: str, *parameters: object, **options: Any) -> list[Passage]:
        return self._repairing(lambda database: rows.passages(database, where, *parameters, **options))

    def keys(self, filters: Filters) -> list[int]:
        return super().keys(filters) if filters.allows(self.source.name) else []

    def of_same_file(self, passage: Passage) -> list[Passage]:
        return self.of_file(passage.path)

    def of_file(self, path: str) -> list[Passage]:
        return self._select("n.path = ?", path, order=IN_ORDER)

    def last(self, session: str, branch: str | None, not_in: Sequence[str]) -> Passage | None:
        """Return the newest passage outside some episodes, of a session or on a branch if one is given."""
        where, parameters = f"+n.episode NOT IN ({', '.join('?' * len(not_in))})", list(not_in)
        if session:
            where, parameters = f"{where} AND {OF_SESSION}", [*parameters, session]
        if branch is not None:
            where, parameters = f"{where} AND n.branch = ? AND n.episode IS NOT NULL", [*parameters, branch]
        found = self._select(where, *parameters, order="n.created DESC, n.key DESC", limit=1)
        return found[0] if found else None

    def by_person(self, limit: int) -> list[Passage]:
        """Return about `limit` of the person's latest passages. The oldest message among them is whole."""
        is_persons = f"json_extract(n.record, '$.who') = '{PERSON}'"
        latest = f"SELECT n.created FROM notes n WHERE {is_persons} ORDER BY {NEWEST} LIMIT ?"
        since = min(self._column(latest, limit), default="")
        return self._select(f"n.created >= ? AND {is_persons}", since, order=IN_ORDER)

    def of_episode(self, passage: Passage) -> list[Passage]:
        return self._select("n.episode = ? AND +n.path = ?", passage.episode, passage.path, order=IN_ORDER)

    def latest_episodes(self, limit: int, not_of: str) -> list[str]:
        """Return the ids of the episodes that were last at work, newest first, but for those of one session."""
        latest = f"SELECT episode FROM notes n WHERE +session != ? ORDER BY {NEWEST} LIMIT ?"
        return list(dict.fromkeys(self._column(latest, not_of, _PER_EPISODE * limit)))[:limit]

    def last_said(self, not_of: str) -> list[Passage]:
        """Return the newest passage but for those of one session, if there is any."""
        return self._select("+n.session != ?", not_of, order=NEWEST, limit=1)

    def sessions_between(self, since: str, until: str) -> list[str]:
        return self._column("SELECT DISTINCT session FROM notes WHERE created BETWEEN ? AND ?", since, until)

    def with_error(self, signature: str, limit: int) -> list[Passage]:
        """Return the lists of actions in which a command met an error, newest first."""
        where = "n.key IN (SELECT key FROM tags WHERE kind = 'error' AND instr(value, ?))"
        return self._select(where, signature, limit=limit)

    def tagged(self, kind: str, value: str) -> list[Passage]:
        """Return the newest passages that have a tag. `records.tags` says which there are."""
        return self._tagged(kind, value, limit=_LOOKED_AT)

    def touching(self, path: str, since: str = "") -> list[Passage]:
        """Return the newest passages that name a file, from some moment on."""
        return self._tagged("file", path, "tag.created >= ?", since, limit=_LOOKED_AT)

    def explained_files(self) -> list[str]:
        """Return the files that have a commit with a reason, and so few that no words are needed to choose one."""
        return self._column("SELECT value FROM tags WHERE kind = 'explains' GROUP BY value HAVING count(*) <= 3")

    def unread(self) -> int:
        """Return how much of a long history is still to be read."""
        return int(self._meta("unread") or 0)

    def of_part(self, part_id: str) -> list[Passage]:
        where = "n.id = ? OR (n.id > ? AND n.id < ?)"
        return self._select(where, part_id, f"{part_id}-", f"{part_id}.", order=IN_ORDER)

    def of_conversation(self, conversation_id: str) -> list[Passage]:
        return self._select("n.declared = ?", conversation_id, order=IN_ORDER)

    def of_session(self, session: str, limit: int = -1) -> list[Passage]:
        return self._select(OF_SESSION, session, order=IN_ORDER, limit=limit)

    def conversations(self) -> list[ConversationInfo]:
        query = "SELECT declared, session, path, max(created), aged FROM notes GROUP BY path ORDER BY 4"
        return [ConversationInfo(*row) for row in self._rows(query)]

    def known_parts(self, part_ids: Iterable[str]) -> set[str]:
        """Return those of the parts that have a passage in the catalog."""
        query = """SELECT value FROM json_each(?) WHERE EXISTS
            (SELECT 1 FROM notes n WHERE n.id >= value AND n.id < value || '.')"""
        return set(self._column(query, quickjson.dumps(list(part_ids))))
