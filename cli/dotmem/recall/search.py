"""Search and timeline: filters, the engine's ranking, and what memory knows beyond relevance."""

import re
from dataclasses import dataclass, field, replace

from dotmem.cache.catalog import NEWEST, Catalog, Entry
from dotmem.errors import InputError
from dotmem.notes import dates
from dotmem.notes.note import TYPES
from dotmem.recall.renames import with_former_names
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace
from dotmem.text import printable

ORDERS = ("relevance", "newest", "oldest")
STALE = 0.6  # what is left of the score of a note that the code no longer bears out
SESSION = 0.8  # a session's note retells its observations, which should come first
MAX_VALUES = 5000  # of one filter; SQLite takes 32,766 parameters in a statement
_OLDEST = "n.created, n.id"
_TYPE_WORD = re.compile(rf"\s*(?:({'|'.join(TYPES).upper()})S?\b:?|(?i:({'|'.join(TYPES)})s?):)(?:\s+|$)")


@dataclass(frozen=True)
class Filters:
    """Several values of one filter are alternatives. Dates are as people type them."""

    types: tuple[str, ...] = ()
    concepts: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    since: str = ""
    until: str = ""
    session: str = ""
    branch: str = ""
    other_than: str = ""  # a type

    def span(self) -> tuple[str, str]:
        try:
            return self.since and dates.bound(self.since), self.until and dates.bound(self.until, end=True)
        except ValueError as error:
            raise InputError(f"{error}, or as an age such as 7d.") from None

    def paths(self) -> list[str]:
        return [path.replace("\\", "/").removeprefix("./").strip("/") for path in self.files]

    def sql(self) -> tuple[str, list[str]]:
        tag = "n.key IN (SELECT key FROM tags WHERE kind = '{}' AND {})"
        # A path matches a file, a folder, or a path's end.
        within = (
            "EXISTS (SELECT 1 FROM (VALUES {}) WHERE instr('/' || lower(value) || '/', '/' || lower(column1) || '/'))"
        )
        since, until = self.span()
        conditions = {
            "n.type IN ({})": self.types,
            tag.format("concept", "value IN ({})"): [concept.lower() for concept in self.concepts],
            tag.format("file", within): self.paths(),
            "n.created >= {}": [since],
            "n.created <= {}": [until],
            "instr(n.session, {}) = 1": [self.session],
            "n.type != {}": [self.other_than],
            "n.branch = {}": [self.branch],
        }
        clauses, parameters = [], []
        for condition, given in conditions.items():
            values = [printable(value).strip() for value in given if value]
            if len(values) > MAX_VALUES:
                raise InputError(f"A filter may have {MAX_VALUES:,} values, and one has {len(values):,}.")
            if values:
                clauses.append(condition.format(", ".join(["(?)"] * len(values))))
                parameters += values
        return " AND ".join(clauses), parameters


@dataclass
class Hit:
    entry: Entry
    score: float = 0.0
    signals: dict[str, float] = field(default_factory=dict)
    project: str = ""

    def weigh(self, reason: str, factor: float) -> None:
        self.score *= factor
        self.signals[reason] = factor


def search(
    workspace: Workspace,
    query: str,
    filters: Filters | None = None,
    *,
    limit: int = 10,
    offset: int = 0,
    order: str = "relevance",
) -> list[Hit]:
    query, filters = printable(query[:100_000]), filters or Filters()
    wanted = offset + limit
    word = _TYPE_WORD.match(query)
    if not word or filters.types:
        return _search(workspace, query, filters, wanted, order)[offset:]
    # The first word may name a type, as in `LESSON supabase`, or be part of the text, as in `SESSION cookie`.
    rest = query[word.end() :]
    of_type = _search(workspace, rest, replace(filters, types=((word[1] or word[2]).lower(),)), wanted, order)
    if of_type and not rest.strip():
        return of_type[offset:]
    as_text = _search(workspace, query, filters, wanted, order)
    if not of_type:
        return as_text[offset:]
    quoting = workspace.read(lambda catalog: [hit for hit in as_text if _quotes(catalog, hit.entry, query)], quick=True)
    hits = list({hit.entry.id: hit for hit in [*quoting, *of_type]}.values())
    if order != "relevance":
        hits.sort(key=lambda hit: (hit.entry.created, hit.entry.id), reverse=order == "newest")
    return hits[offset:wanted]


def _quotes(catalog: Catalog, entry: Entry, query: str) -> bool:
    """Return True if the note has the query's first two words side by side."""
    opening = " ".join(query.lower().split()[:2])
    return opening in " ".join(f"{entry.title} {catalog.body(entry)}".lower().split())


def _search(workspace: Workspace, query: str, filters: Filters, wanted: int, order: str) -> list[Hit]:
    where, parameters = replace(filters, files=with_former_names(workspace.project, filters.paths())).sql()

    def find(catalog: Catalog) -> list[Hit]:
        allowed = set(catalog.column(f"SELECT key FROM notes n WHERE {where}", *parameters)) if where else None
        if query.strip():
            hits = _ranked(workspace, query, allowed, wanted if order == "relevance" else max(wanted, 100))
        else:
            condition = f"{where or 1} AND NOT (n.aged AND n.type = 'summary')"
            by = _OLDEST if order == "oldest" else NEWEST
            hits = [Hit(entry) for entry in catalog.select(condition, *parameters, order=by, limit=2 * wanted)]
            mark_stale(workspace.project, [hit.entry for hit in hits])
        if order != "relevance":
            hits.sort(key=lambda hit: (hit.entry.created, hit.entry.id), reverse=order == "newest")
        return _replacements_first(catalog, _uncrowded(hits), allowed)[:wanted]

    return workspace.read(find)


def _ranked(workspace: Workspace, query: str, allowed: set[int] | None, wanted: int) -> list[Hit]:
    matches = workspace.rank(query, allowed, limit=wanted + max(10, wanted // 2))
    entries = workspace.catalog.by_keys([match.key for match in matches])
    hits = [Hit(entries[match.key], match.score, dict(match.signals)) for match in matches if match.key in entries]
    if (named := workspace.catalog.get(query.strip())) and (allowed is None or named.key in allowed):
        hits = [Hit(named, 10.0, {"id": 1.0}), *(hit for hit in hits if hit.entry.key != named.key)]
    mark_stale(workspace.project, [hit.entry for hit in hits])
    for hit in hits:
        if hit.entry.stale:
            hit.weigh("stale", STALE)
        if hit.entry.type == "session":
            hit.weigh("session", SESSION)
    return sorted(hits, key=lambda hit: -hit.score)


def _uncrowded(hits: list[Hit]) -> list[Hit]:
    """An aged note points to its summary, so the summary need not take a place as well."""
    covered = {hit.entry.summary for hit in hits}
    return [hit for hit in hits if hit.entry.id not in covered]


def _replacements_first(catalog: Catalog, hits: list[Hit], allowed: set[int] | None) -> list[Hit]:
    found = {hit.entry.id: hit for hit in hits}
    ordered: dict[str, Hit] = {}
    for hit in hits:
        chain = {hit.entry.id: hit}
        while (newer := hit.entry.superseded_by) and newer not in chain and (entry := catalog.get(newer)):
            chain[newer] = hit = found.get(newer) or Hit(entry, hit.score, {"replacement": 1.0})
        for link in reversed(chain.values()):
            if allowed is None or link.entry.key in allowed:
                ordered.setdefault(link.entry.id, link)
    return list(ordered.values())


def timeline(
    workspace: Workspace, anchors: list[str], query: str = "", before: int = 3, after: int = 3
) -> tuple[list[Entry], set[str]]:
    """The notes around each anchor, oldest first, and the anchors' ids.

    An anchor is an id or a date. With none, it is the query's best hit, or the newest note.
    """
    if not anchors:
        anchors = [hit.entry.id for hit in search(workspace, query, limit=1)]

    def around(catalog: Catalog) -> tuple[list[Entry], set[str]]:
        entries: list[Entry] = []
        marked = set()
        for anchor in anchors:
            if re.match(r"\d{4}-\d\d", anchor):
                place = Filters(since=anchor).span()[0], ""
            else:
                entries.append(entry := catalog.resolve(anchor))
                marked.add(entry.id)
                place = entry.created, entry.id
            nearby = "(n.created, n.id) {} (?, ?) AND n.type != 'summary'"
            entries += catalog.select(nearby.format("<"), *place, limit=before)
            entries += catalog.select(nearby.format(">"), *place, order=_OLDEST, limit=after)
        ordered = sorted({entry.id: entry for entry in entries}.values(), key=lambda entry: (entry.created, entry.id))
        return mark_stale(workspace.project, ordered), marked

    return workspace.read(around)


def fetch(workspace: Workspace, names: list[str]) -> list[tuple[Entry, str]]:
    """Whole notes, each with its body."""

    def read(catalog: Catalog) -> list[tuple[Entry, str]]:
        entries = mark_stale(workspace.project, [catalog.resolve(name) for name in names])
        return [(entry, catalog.body(entry)) for entry in entries]

    return workspace.read(read)
