"""What matters most in memory: the lists that MEMORY.md and a session's briefing both show."""

import zlib
from functools import cached_property

from dotmem.cache.catalog import Catalog
from dotmem.cache.rows import CURRENT, OF_SESSION
from dotmem.notes import todo
from dotmem.notes.note import Note

_LISTED = f"{CURRENT} AND (n.pinned OR n.id NOT IN (SELECT id FROM unlisted))"
_LATEST = "n.updated_order DESC, n.id DESC"
_NEWEST = "n.created_order DESC, n.id DESC"
_MOST_SEEN = f"max(1, CAST(ifnull(json_extract(n.record, '$.extra.seen'), 1) AS INTEGER)) DESC, {_LATEST}"
_OBSERVATION = "+n.type NOT IN ('rule', 'lesson', 'todo', 'decision', 'summary', 'session') AND NOT n.pinned"
_DECISION = "n.type = 'decision' AND NOT n.pinned"
_LOOK_BACK = 200  # notes


def line_key(line: str) -> str:
    """Return what stands for an id in the ledger of pruned lines, for a line that is not a whole note's."""
    return f"line-{zlib.crc32(''.join(filter(str.isalnum, line)).encode()):08x}"


class Outline:
    """`types` narrows every list, `mine` leaves out teammates' notes, and `hidden` names the paths to leave out.

    No list depends on the clock.
    """

    def __init__(
        self, catalog: Catalog, types: tuple[str, ...] = (), hidden: tuple[str, ...] = (), *, mine: bool = False
    ) -> None:
        self.catalog = catalog
        is_mine, own_names = catalog._is_mine() if mine else ("1", [])
        self.where = f"{_LISTED} AND {is_mine} AND n.path NOT IN ({', '.join('?' * len(hidden))})"
        if types:
            self.where += f" AND +n.type IN ({', '.join('?' * len(types))})"
        self.parameters = (*own_names, *hidden, *types)

    def _select(self, where: str, *parameters: object, order: str = _LATEST, limit: int) -> list[Note]:
        # The keys are chosen first, or SQLite would read the text of every note that it then leaves out.
        keys = f"SELECT key FROM notes n WHERE {where} AND {self.where} ORDER BY {order} LIMIT ?"
        return self.catalog._select(f"n.key IN ({keys})", *parameters, *self.parameters, limit, order=order)

    def is_pruned(self, line: str) -> bool:
        return bool(self._unlisted) and line_key(line) in self._unlisted

    @cached_property
    def _unlisted(self) -> set[str]:
        return set(self.catalog._column("SELECT id FROM unlisted"))

    def next_steps(self, session: Note) -> list[str]:
        """Return a session's next steps, less those that were pruned or have a `todo` of their own."""
        own = self.catalog.of_session(session.session) if session.gist else []
        listed = {line_key(note.title) for note in own if note.type == "todo"}
        return [step for step in session.gist if not (line_key(step) in listed or self.is_pruned(f"Next: {step}"))]

    def rules(self) -> list[Note]:
        """Return the user's standing rules, the one that was stated last first."""
        return self._select("n.type = 'rule'", limit=-1)

    def pinned(self) -> list[Note]:
        return self._select("n.pinned AND +n.type NOT IN ('rule', 'todo')", limit=-1)

    def lessons(self, limit: int = -1) -> list[Note]:
        """Return the lessons that are not pinned, those most often met first."""
        return self._select("n.type = 'lesson' AND NOT n.pinned", order=_MOST_SEEN, limit=limit)

    def all_but_rules(self, limit: int) -> list[Note]:
        """Return the pinned notes and then the others, for the personal store, where any note is a lesson."""
        return self._select("n.type != 'rule'", order=f"n.pinned DESC, {_MOST_SEEN}", limit=limit)

    def by_id(self, note_id: str) -> list[Note]:
        return self._select("n.id = ?", note_id, limit=1)

    def open_work(self, limit: int = -1) -> list[Note]:
        """Return the items that are neither closed nor stale, newest first.

        One of dotmem's own goes stale as its author works on without it, and not by the clock, so a holiday ends none.
        """
        is_open = "EXISTS (SELECT 1 FROM tags WHERE key = n.key AND +kind = 'status' AND value = 'open')"
        latest_work = """SELECT substr(max(updated_order), 1, 10) FROM notes
            WHERE author = n.author AND aged IN (0, 1) AND type = 'session'"""
        is_fresh = f"n.updated >= ifnull(date(({latest_work}), '-{todo.STALE_DAYS} days'), '')"
        is_kept = "n.pinned OR json_extract(n.record, '$.by_person')"
        return self._select(f"n.type = 'todo' AND {is_open} AND ({is_fresh} OR {is_kept})", limit=limit)

    def decisions(self, limit: int = -1) -> list[Note]:
        return self._select(_DECISION, limit=limit)

    def count_decisions(self) -> int:
        query = f"SELECT count(*) FROM notes n WHERE {_DECISION} AND {self.where}"
        return int(self.catalog._column(query, *self.parameters)[0])

    def summaries(self, limit: int = -1) -> list[Note]:
        return self._select("n.type = 'summary' AND NOT +n.aged", limit=limit)

    def recent(self, limit: int) -> list[Note]:
        """Return the newest observations that have not aged."""
        return self._select(f"{_OBSERVATION} AND n.aged = 0", order=_NEWEST, limit=limit)

    def dictated(self, limit: int) -> list[Note]:
        """Return the newest observations and decisions that someone saved on purpose, and no observer wrote."""
        newest = f"SELECT key FROM notes n WHERE aged = 0 ORDER BY {_NEWEST} LIMIT {_LOOK_BACK}"
        on_purpose = "(json_extract(n.record, '$.by_person') OR json_extract(n.record, '$.agent') IS NULL)"
        kinds = f"({_OBSERVATION} OR +n.type = 'decision' AND NOT n.pinned)"
        return self._select(f"n.key IN ({newest}) AND {kinds} AND {on_purpose}", order=_NEWEST, limit=limit)

    def sessions(self, limit: int, branch: str | None = None) -> list[Note]:
        if branch is None:
            return self._select("n.type = 'session'", limit=limit)
        return self._select("n.type = 'session' AND n.branch = ?", branch, limit=limit)

    def of_session(self, session: str) -> list[Note]:
        return self._select(OF_SESSION, session, limit=40)

    def tagged(self, kind: str, value: str, limit: int) -> list[Note]:
        where = f"n.type NOT IN ('session', 'summary', 'todo') AND {self.where}"
        return self.catalog._tagged(kind, value, where, *self.parameters, limit=limit)
