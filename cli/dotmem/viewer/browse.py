"""Reads for a person who is looking around: pages of notes, what to narrow them by, and what each is linked to."""

from typing import NamedTuple

from dotmem.cache.catalog import NEWEST, Catalog, Entry
from dotmem.notes import session
from dotmem.recall.search import Filters
from dotmem.recall.staleness import mark_stale

BROWSED = "NOT (n.aged AND n.type = 'summary')"  # a replaced summary adds nothing to its sources
OLDEST = "n.created, n.id"


class SessionRow(NamedTuple):
    """A session's note, its five parts, and how many other notes the session left."""

    entry: Entry
    account: session.SessionSummary
    notes: int


def _where(filters: Filters) -> tuple[str, list[str]]:
    where, parameters = filters.sql()
    return f"{where or 1} AND {BROWSED}", parameters


def total(catalog: Catalog, filters: Filters) -> int:
    where, parameters = _where(filters)
    return int(catalog.column(f"SELECT count(*) FROM notes n WHERE {where}", *parameters)[0])


def listing(catalog: Catalog, filters: Filters, limit: int, offset: int = 0, *, oldest: bool = False) -> list[Entry]:
    """Strictly by date. Only the notes returned are read, so the last page costs about as much as the first."""
    where, parameters = _where(filters)
    order = OLDEST if oldest else NEWEST
    page = f"n.key IN (SELECT key FROM notes n WHERE {where} ORDER BY {order} LIMIT ? OFFSET ?)"
    return mark_stale(catalog.project, catalog.select(page, *parameters, limit, offset, order=order))


def types(catalog: Catalog) -> dict[str, int]:
    """How many notes each type has: what lasts first, then the commonest."""
    order = "type != 'lesson', type != 'decision', type IN ('session', 'summary'), 2 DESC, 1"
    query = f"SELECT type, count(*) FROM notes n WHERE {BROWSED} GROUP BY +type ORDER BY {order}"
    return dict(catalog.db.execute(query))


def concepts(catalog: Catalog, limit: int) -> dict[str, int]:
    query = "SELECT value, count(*) FROM tags WHERE kind = 'concept' GROUP BY value ORDER BY 2 DESC, 1 LIMIT ?"
    return dict(catalog.db.execute(query, (limit,)))


def sittings(catalog: Catalog, limit: int, offset: int) -> list[SessionRow]:
    others = "SELECT count(*) FROM notes WHERE session = ? AND session != '' AND +type != 'session'"
    return [
        SessionRow(entry, session.parse(catalog.body(entry)), catalog.column(others, entry.session)[0])
        for entry in listing(catalog, Filters(types=("session",)), limit, offset)
    ]


def sources(catalog: Catalog, summary: Entry, limit: int, offset: int) -> list[Entry]:
    return mark_stale(catalog.project, list(filter(None, map(catalog.get, summary.sources[offset : offset + limit]))))


def relatives(catalog: Catalog, entry: Entry, limit: int) -> dict[str, list[Entry]]:
    """The notes that this one rests on, replaces or was written with, under a heading each."""
    named = {"Evidence": entry.evidence, "Supersedes": entry.supersedes, "Disputes": entry.disputes}
    found = {heading: list(filter(None, map(catalog.get, ids[:limit]))) for heading, ids in named.items()}
    together = "n.session = ? AND n.session != '' AND n.key != ?"
    found["From the same session"] = catalog.select(together, entry.session, entry.key, order=OLDEST, limit=limit)
    mark_stale(catalog.project, [other for entries in found.values() for other in entries])
    return {heading: entries for heading, entries in found.items() if entries}
