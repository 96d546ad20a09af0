"""Search: the index's ranking, and what memory knows beyond relevance, such as which notes are stale or replaced."""

import re
from collections.abc import Mapping
from itertools import islice

from dotmem.cache.catalog import Catalog
from dotmem.cache.filters import Filters
from dotmem.cache.library import Library
from dotmem.errors import InputError
from dotmem.notes.note import CONVERSATION, TYPES, Note
from dotmem.recall.corrections import corrections_first
from dotmem.recall.hits import Hit, trimmed, weighed
from dotmem.recall.precedence import with_overruled
from dotmem.recall.renames import with_former_names
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace
from dotmem.text import printable

ORDERS = ("relevance", "newest", "oldest")
STALE = 0.6  # what is left of the score of a note that the code no longer bears out
LENIENCY = 0.1  # passages are many and much alike, so chance matches them less well than their number suggests
MIN_CANDIDATES = 60  # with passages among them, since many are then left out as repeats or moved down
_TYPE_WORD = re.compile(rf"\s*(?:({'|'.join(TYPES).upper()})S?\b:?|(?i:({'|'.join(TYPES)})s?):)(?:\s+|$)")


def search(
    workspace: Workspace,
    query: str,
    filters: Filters | None = None,
    *,
    limit: int = 10,
    offset: int = 0,
    order: str = "relevance",
) -> list[Hit]:
    """Return the notes and passages that match a query, or with no query those that pass the filters."""
    if order not in ORDERS:
        raise InputError(f"`order` must be one of {', '.join(ORDERS)}.")
    query, filters = printable(query[:100_000]), filters or Filters()
    if not workspace.settings.conversations:
        filters = filters._replace(except_types=(*filters.except_types, CONVERSATION))
    wanted = offset + limit
    word = _TYPE_WORD.match(query)
    if not word or filters.types:
        return _search(workspace, query, filters, wanted, order)[offset:]
    # The first word may name a type, as in `LESSON supabase`, or be part of the text, as in `SESSION cookie`.
    rest, named_type = query[word.end() :], (word[1] or word[2]).lower()
    of_type = _search(workspace, rest, filters._replace(types=(named_type,)), wanted, order)
    if of_type and not rest.strip():
        return of_type[offset:]
    as_text = _search(workspace, query, filters, wanted, order)
    if not of_type:
        return as_text[offset:]
    quoting = [hit for hit in as_text if _quotes(hit.note, query)]
    hits = list({hit.id: hit for hit in [*quoting, *of_type]}.values())
    return _in_order(hits, order)[offset:wanted]


def _quotes(note: Note, query: str) -> bool:
    """Return True if the note has the query's first two words side by side."""
    opening = " ".join(query.lower().split()[:2])
    return opening in " ".join(note.text.lower().split())


def _in_order(hits: list[Hit], order: str) -> list[Hit]:
    if order == "relevance":
        return hits
    return sorted(hits, key=lambda hit: (hit.note.created, hit.id), reverse=order == "newest")


def interleaved(results: list[list[Hit]], order: str) -> list[Hit]:
    """Return the results of several searches as one list. By relevance, each keeps its own order."""
    hits = []
    for found in results:
        ceiling = float("inf")
        for hit in found:
            ceiling = min(ceiling, hit.score)
            hits.append(hit._replace(score=ceiling))
    return _in_order(sorted(hits, key=lambda hit: -hit.score), order)


def _search(workspace: Workspace, query: str, filters: Filters, wanted: int, order: str) -> list[Hit]:
    filters = filters._replace(files=with_former_names(workspace.project, filters.paths()))
    if not query.strip():
        hits = [Hit(note) for note in listing(workspace, filters, 2 * wanted, oldest=order == "oldest")]
        return _replacements_first(workspace.library, _uncrowded(_in_order(hits, order)), filters)[:wanted]
    hits, terms = _ranked(workspace, query, filters, wanted if order == "relevance" else max(wanted, 100))
    hits = _replacements_first(workspace.library, _uncrowded(_in_order(hits, order)), filters)
    return list(islice(trimmed(corrections_first(hits, terms, workspace.passages, filters), terms), wanted))


def listing(workspace: Workspace, filters: Filters, limit: int, offset: int = 0, *, oldest: bool = False) -> list[Note]:
    """Return one page of what passes the filters, by date."""
    catalogs = [each for each in listed_catalogs(workspace, filters) if each.count_matching(filters)]
    if len(catalogs) == 1:
        return mark_stale(workspace.project, catalogs[0].matching(filters, limit, offset, oldest=oldest))
    found = [note for catalog in catalogs for note in catalog.matching(filters, offset + limit, oldest=oldest)]
    found.sort(key=lambda note: (note.created, note.id), reverse=not oldest)
    return mark_stale(workspace.project, found[offset : offset + limit])


def listed_catalogs(workspace: Workspace, filters: Filters) -> list[Catalog]:
    """Return the catalogs that a listing draws on. Passages far outnumber notes, so they must be asked for by type."""
    wants_passages = bool(filters.types) and filters.allows(CONVERSATION)
    return [each for each in workspace.library.all if wants_passages or each is not workspace.passages]


def _ranked(workspace: Workspace, query: str, filters: Filters, wanted: int) -> tuple[list[Hit], Mapping[str, float]]:
    """Return the matches, best first, and the idf of each of the query's terms."""
    limit = wanted + max(10, wanted // 2)
    if workspace.passages.store.exists():
        ranked = workspace.index.rank(query, filters, max(limit, MIN_CANDIDATES), LENIENCY)
    else:
        ranked = workspace.index.rank(query, filters, limit)
    notes = with_overruled(workspace.project, workspace.catalog, [note for note, _ in ranked])
    hits = weighed([(note, match) for note, (_, match) in zip(notes, ranked, strict=True)], query)
    for catalog in workspace.library.all:
        named = catalog.get(query.strip())
        if named and catalog.passes(named, filters):
            hits = [Hit(named, 10.0, {"id": 1.0}), *(hit for hit in hits if hit.id != named.id)]
    notes = mark_stale(workspace.project, [hit.note for hit in hits])
    for place, note in enumerate(notes):
        if note.stale:
            hits[place] = hits[place]._replace(note=note).scaled("stale", STALE)
    return sorted(hits, key=lambda hit: -hit.score), ranked[0][1].query if ranked else {}


def _uncrowded(hits: list[Hit]) -> list[Hit]:
    """Leave out a summary if one of its aged notes is a hit, since that points to it."""
    covered = {hit.note.summary for hit in hits}
    return [hit for hit in hits if hit.id not in covered]


def _replacements_first(library: Library, hits: list[Hit], filters: Filters) -> list[Hit]:
    """Put the notes that supersede a hit just before it, newest first, even if they did not match."""
    found = {hit.id: hit for hit in hits}
    ordered: dict[str, Hit] = {}
    for hit in hits:
        for newer in reversed(library.successors(hit.note)):
            if newer.id in found or library.holding(newer).passes(newer, filters):
                ordered.setdefault(newer.id, found.get(newer.id) or Hit(newer, hit.score, {"replacement": 1.0}))
        ordered.setdefault(hit.id, hit)
    return list(ordered.values())
