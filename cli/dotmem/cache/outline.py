"""What matters most in memory: the lists that MEMORY.md and a session's start both show."""

import zlib

from dotmem.cache.catalog import SUPERSEDED_BY, Catalog, Entry

CURRENT = f"{SUPERSEDED_BY} IS NULL"
LISTED = f"{CURRENT} AND (n.pinned OR n.id NOT IN (SELECT id FROM unlisted))"
_LATEST = "n.updated_order DESC, n.id DESC"


def line_key(line: str) -> str:
    """Stands for an id in the list of pruned lines, for a line that is not a whole note's."""
    return f"line-{zlib.crc32(''.join(filter(str.isalnum, line)).encode()):08x}"


class Outline:
    """`types` narrows every list; `hidden` names the paths to leave out."""

    def __init__(self, catalog: Catalog, types: tuple[str, ...] = (), hidden: tuple[str, ...] = ()) -> None:
        self.catalog = catalog
        self.where = f"{LISTED} AND n.path NOT IN ({', '.join('?' * len(hidden))})"
        if types:
            self.where += f" AND +n.type IN ({', '.join('?' * len(types))})"
        self.parameters = (*hidden, *types)

    def _select(self, where: str, *parameters: object, order: str = _LATEST, limit: int) -> list[Entry]:
        return self.catalog.select(f"{where} AND {self.where}", *parameters, *self.parameters, order=order, limit=limit)

    def is_pruned(self, line: str) -> bool:
        return bool(self.catalog.column("SELECT 1 FROM unlisted WHERE id = ?", line_key(line)))

    def next_steps(self, session: Entry) -> list[str]:
        return [step for step in session.gist if not self.is_pruned(f"Next: {step}")]

    def lessons(self, limit: int = -1) -> list[Entry]:
        """Pinned notes, then lessons. Meeting a lesson again moves it up."""
        pinned = self._select("n.pinned", limit=limit)
        return pinned + self._select("n.type = 'lesson' AND NOT n.pinned", limit=limit)

    def decisions(self, limit: int = -1) -> list[Entry]:
        return self._select("n.type = 'decision' AND NOT n.pinned", limit=limit)

    def summaries(self, limit: int = -1) -> list[Entry]:
        return self._select("n.type = 'summary' AND NOT +n.aged", limit=limit)

    def recent(self, limit: int) -> list[Entry]:
        others = "+n.type NOT IN ('lesson', 'decision', 'summary', 'session') AND n.aged = 0 AND NOT n.pinned"
        return self._select(others, order="n.created_order DESC, n.id DESC", limit=limit)

    def sessions(self, limit: int, branch: str | None = None) -> list[Entry]:
        if branch is None:
            return self._select("n.type = 'session'", limit=limit)
        return self._select("n.type = 'session' AND n.branch = ?", branch, limit=limit)

    def left_off(self, branch: str | None = None) -> list[Entry]:
        """The last session that got something done or left steps to do. A passing question settles nothing."""
        latest = self.sessions(10, branch)
        return [entry for entry in latest if entry.gist or "## Completed" in self.catalog.body(entry)][:1] or latest[:1]

    def of_session(self, session: str) -> list[Entry]:
        return self._select("n.session = ? AND n.session != ''", session, limit=40)

    def tagged(self, kind: str, value: str, limit: int) -> list[Entry]:
        where = f"n.type NOT IN ('session', 'summary') AND {self.where}"
        return self.catalog.tagged(kind, value, where, *self.parameters, limit=limit)
