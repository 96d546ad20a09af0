"""What matters most in memory: the lists that MEMORY.md and a session's start both show."""

import zlib

from dotmem.cache.catalog import Catalog
from dotmem.cache.rows import CURRENT, OF_SESSION
from dotmem.notes.note import Note

_LISTED = f"{CURRENT} AND (n.pinned OR n.id NOT IN (SELECT id FROM unlisted))"
_LATEST = "n.updated_order DESC, n.id DESC"


def line_key(line: str) -> str:
    """Return what stands for an id in the ledger of pruned lines, for a line that is not a whole note's."""
    return f"line-{zlib.crc32(''.join(filter(str.isalnum, line)).encode()):08x}"


class Outline:
    """`types` narrows every list; `hidden` names the paths to leave out."""

    def __init__(self, catalog: Catalog, types: tuple[str, ...] = (), hidden: tuple[str, ...] = ()) -> None:
        self.catalog = catalog
        self.where = f"{_LISTED} AND n.path NOT IN ({', '.join('?' * len(hidden))})"
        if types:
            self.where += f" AND +n.type IN ({', '.join('?' * len(types))})"
        self.parameters = (*hidden, *types)

    def _select(self, where: str, *parameters: object, order: str = _LATEST, limit: int) -> list[Note]:
        return self.catalog._select(
            f"{where} AND {self.where}", *parameters, *self.parameters, order=order, limit=limit
        )

    def is_pruned(self, line: str) -> bool:
        return bool(self.catalog._column("SELECT 1 FROM unlisted WHERE id = ?", line_key(line)))

    def next_steps(self, session: Note) -> list[str]:
        return [step for step in session.gist if not self.is_pruned(f"Next: {step}")]

    def lessons(self, limit: int = -1) -> list[Note]:
        """Return pinned notes, and then lessons. Meeting a lesson again moves it up."""
        pinned = self._select("n.pinned", limit=limit)
        return pinned + self._select("n.type = 'lesson' AND NOT n.pinned", limit=limit)

    def decisions(self, limit: int = -1) -> list[Note]:
        return self._select("n.type = 'decision' AND NOT n.pinned", limit=limit)

    def summaries(self, limit: int = -1) -> list[Note]:
        return self._select("n.type = 'summary' AND NOT +n.aged", limit=limit)

    def recent(self, limit: int) -> list[Note]:
        others = "+n.type NOT IN ('lesson', 'decision', 'summary', 'session') AND n.aged = 0 AND NOT n.pinned"
        return self._select(others, order="n.created_order DESC, n.id DESC", limit=limit)

    def sessions(self, limit: int, branch: str | None = None) -> list[Note]:
        if branch is None:
            return self._select("n.type = 'session'", limit=limit)
        return self._select("n.type = 'session' AND n.branch = ?", branch, limit=limit)

    def left_off(self, branch: str | None = None) -> list[Note]:
        """Return the last session that got something done or left steps to do. A passing question settles nothing."""
        latest = self.sessions(10, branch)
        return [note for note in latest if note.gist or "## Completed" in note.body][:1] or latest[:1]

    def of_session(self, session: str) -> list[Note]:
        return self._select(OF_SESSION, session, limit=40)

    def tagged(self, kind: str, value: str, limit: int) -> list[Note]:
        where = f"n.type NOT IN ('session', 'summary') AND {self.where}"
        return self.catalog._tagged(kind, value, where, *self.parameters, limit=limit)
