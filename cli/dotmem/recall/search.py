"""Search: the index's ranking, and what memory knows beyond relevance, such as which notes are stale or replaced."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, count, islice
from typing import Any

from dotmem.cache.base_catalog import BaseCatalog
from dotmem.cache.filters import Filters
from dotmem.cache.index.terms import terms
from dotmem.cache.library import Library
from dotmem.errors import InputError
from dotmem.notes.note import CHAPTER, CONVERSATION, TYPES, Note
from dotmem.notes.passage import Entry, origin_of
from dotmem.recall import last_session, lines, time_phrases, unsettled
from dotmem.recall.best_account import best_account
from dotmem.recall.commit_links import as_it_stands
from dotmem.recall.hits import Hit, cites, trimmed, weighed
from dotmem.recall.precedence import with_overruled
from dotmem.recall.renames import with_files_found
from dotmem.recall.workspace import Workspace
from dotmem.store.store import PERSONAL
from dotmem.text import printable

ORDERS = ("relevance", "newest", "oldest")
STALE = 0.6  # what is left of the score of a note that the code no longer bears out
LENIENCY = 0.1  # passages are many and much alike, so chance matches them less well than their number suggests
FIRST_ROUND = 60  # hits that are ranked or listed together; each later round takes four times as many
_LITERAL_HITS = 20  # the best hits for a whole query, among which those that quote it are looked for
_TYPE_WORD = re.compile(rf"\s*(?:({'|'.join(TYPES).upper()})S?\b:?|(?i:({'|'.join(TYPES)})s?):)(?:\s+|$)")


def search(
    workspace: Workspace,
    query: str,
    filters: Filters | None = None,
    *,
    limit: int = 10,
    offset: int = 0,
    order: str = "relevance",
    asked_in: str = "",
) -> list[Hit]:
    """Return one page of the notes and passages that match a query, or with no query of those that pass the filters.

    The hits are a stream that knows nothing of the page, so that paging shows each of them once. `asked_in` is the
    session that asks, which is not the "last session".
    """
    if order not in ORDERS:
        raise InputError(f"`order` must be one of {', '.join(ORDERS)}.")
    filters = with_files_found(workspace, filters or Filters())
    if not workspace.settings.conversations:
        filters = filters._replace(except_types=(*filters.except_types, CONVERSATION))
    hits = _by_last_session(workspace, printable(query[:100_000]), filters, order, asked_in)
    page = list(islice(_once(hits), min(offset, 1 << 40), min(offset + limit, 1 << 40)))
    return [hit._replace(note=as_it_stands(workspace.library, hit.note)) for hit in _marked_stale(workspace, page)]


def _by_last_session(workspace: Workspace, query: str, filters: Filters, order: str, asked_in: str) -> Iterator[Hit]:
    """Return the hits from the last session if the query asks about it. With a subject, all other hits follow."""
    question = None if filters.session else last_session.question(query)
    session = last_session.find(workspace, asked_in) if question else ""
    if not (question and session):
        return _by_time_phrase(workspace, query, filters, order)
    if not question.subject:
        return _joined([last_session.hits(workspace, session, filters)], order)
    within = _hits(workspace, question.subject, filters._replace(session=session), order)
    return _joined([within, _by_time_phrase(workspace, query, filters, order)], order)


def _by_time_phrase(workspace: Workspace, query: str, filters: Filters, order: str) -> Iterator[Hit]:
    """Yield the hits from the time that a query asks about, and then any others that use its words as mere text."""
    phrase = time_phrases.find(query)
    if not phrase:
        yield from _by_type_word(workspace, query, filters, order)
        return
    since, until = filters.span()
    choices = [
        filters._replace(since=max(since, first), until=min(filter(None, (until, last)), default=""))
        for first, last in phrase.spans()
    ]
    catalogs = workspace.library.all
    dated = next((each for each in choices if any(catalog.count_matching(each) for catalog in catalogs)), choices[0])
    if phrase.has_subject:
        streams = [_by_type_word(workspace, phrase.rest, dated, order)]
        subject = set(terms(phrase.rest))
        literal = _quoting(_hits(workspace, query, filters, "relevance"), phrase.date)
        streams.append(hit for hit in literal if subject.intersection(terms(hit.note.text)))
    else:
        asked = [dated._replace(types=phrase.types)] if phrase.types and not filters.types else []
        streams = [_listed(workspace, each, order) for each in asked]
        # What happened in a project is not what the user wrote for all of them, unless that is asked for by type.
        happened = _listed(workspace, dated, order)
        streams.append(hit for hit in happened if filters.types or origin_of(hit.note) != PERSONAL)
        if phrase.has_verb:
            notes_only = dated._replace(except_types=(*dated.except_types, *workspace.library.of_passages))
            notes = _hits(workspace, phrase.rest, notes_only, order)
            streams.insert(0, (hit for hit in notes if "keywords" in hit.signals))
    yield from _joined(streams, order)


def _by_type_word(workspace: Workspace, query: str, filters: Filters, order: str) -> Iterator[Hit]:
    """A first word may name a type, as in `LESSON supabase`, or be text, as in `SESSION cookie`. Both are tried."""
    word = _TYPE_WORD.match(query)
    if not word or filters.types:
        return _hits(workspace, query, filters, order)
    rest, named_type = query[word.end() :], (word[1] or word[2]).lower()
    streams = [
        _hits(workspace, rest, filters._replace(types=(named_type,)), order),
        _hits(workspace, query, filters, order),
    ]
    if rest.strip():
        streams.insert(0, _quoting(_hits(workspace, query, filters, "relevance"), " ".join(query.split()[:2])))
    return _joined(streams, order)


def _quoting(hits: Iterator[Hit], phrase: str) -> Iterator[Hit]:
    """Yield those of the best hits that have the phrase."""
    wanted = phrase.lower().rstrip("?.,")
    for hit in islice(hits, _LITERAL_HITS):
        if wanted in " ".join(hit.note.text.lower().split()):
            yield hit


def _joined(streams: list[Iterator[Hit]], order: str) -> Iterator[Hit]:
    return chain(*streams) if order == "relevance" else iter(_in_order(list(chain(*streams)), order))


def _once(hits: Iterable[Hit]) -> Iterator[Hit]:
    seen = set()
    for hit in hits:
        if hit.id not in seen:
            seen.add(hit.id)
            yield hit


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


def _hits(workspace: Workspace, query: str, filters: Filters, order: str) -> Iterator[Hit]:
    """Yield all of a query's hits. By relevance, a round is ranked only when those before it are used up."""
    if not query.strip():
        yield from _listed(workspace, filters, order)
        return
    rounds = _rounds(workspace, query, filters)
    first, idf = next(rounds)

    def arranged(hits: list[Hit]) -> list[Hit]:
        return _replacements_first(workspace.library, _lines_first(_uncrowded(hits)), filters)

    account_of = partial(best_account, workspace, first, idf)
    groups = chain([first], (later for later, _ in rounds))
    yield from _joined([trimmed(_once(chain.from_iterable(map(arranged, groups))), idf, account_of)], order)


def _listed(workspace: Workspace, filters: Filters, order: str) -> Iterator[Hit]:
    offset = 0
    for size in _round_sizes():
        notes = listing(workspace, filters, size, offset, oldest=order == "oldest")
        notes = with_overruled(workspace.library.of_rules, notes)
        yield from _replacements_first(workspace.library, list(map(Hit, notes)), filters)
        if len(notes) < size:
            return
        offset += size


def _round_sizes() -> Iterator[int]:
    return (FIRST_ROUND * 4**number for number in count())


def listing(
    workspace: Workspace, filters: Filters, limit: int, offset: int = 0, *, oldest: bool = False
) -> list[Entry]:
    """Return one page of what passes the filters, by date."""
    catalogs = [each for each in listed_catalogs(workspace, filters) if each.count_matching(filters)]
    if len(catalogs) == 1:
        return catalogs[0].matching(filters, limit, offset, oldest=oldest)
    found = [note for catalog in catalogs for note in catalog.matching(filters, offset + limit, oldest=oldest)]
    found.sort(key=lambda note: (note.created, note.id), reverse=not oldest)
    return found[offset : offset + limit]


def listed_catalogs(workspace: Workspace, filters: Filters) -> list[BaseCatalog[Any]]:
    """Return the catalogs that a listing draws on. Passages far outnumber notes, so they must be asked for by type."""
    library = workspace.library
    asked_for = [catalog for name, catalog in library.of_passages.items() if filters.types and filters.allows(name)]
    if filters.files and not filters.types and filters.allows(CHAPTER):
        asked_for.append(library.handbook)
    return [library.notes, *asked_for, *library.borrowed]


def _rounds(workspace: Workspace, query: str, filters: Filters) -> Iterator[tuple[list[Hit], Mapping[str, float]]]:
    """Yield ever more of the matches, best first, each time with the idf of the query's terms."""
    leniency = LENIENCY if workspace.passages.store.exists() else 0
    searched = Filters(except_types=() if workspace.settings.conversations else (CONVERSATION,))
    for size in _round_sizes():
        ranked = workspace.index.rank(query, searched, size, leniency, narrowing=filters)
        notes = with_overruled(workspace.library.of_rules, [note for note, _ in ranked])
        ranked = [(note, match) for note, (_, match) in zip(notes, ranked, strict=True)]
        hits = weighed(workspace.library, ranked, query)
        for catalog in workspace.library.all:
            named = catalog.get(query.strip())
            if named and catalog.passes(named, filters):
                hits = [Hit(named, 10.0, {"id": 1.0}), *(hit for hit in hits if hit.id != named.id)]
        hits = [_lowered_if_stale(hit) for hit in _marked_stale(workspace, hits)]
        yield sorted(hits, key=lambda hit: -hit.score), ranked[0][1].query if ranked else {}
        if len(ranked) < size // 2:  # Most of the best candidates were no match, so the rest are none either.
            return


def _marked_stale(workspace: Workspace, hits: list[Hit]) -> list[Hit]:
    behind = unsettled.sessions_among(workspace.catalog, (hit.note.session for hit in hits))
    hits = [hit for hit in hits if hit.note.session not in behind or hit.note.type not in ("session", CONVERSATION)]
    notes = lines.marked(workspace.library, [hit.note for hit in hits])
    return [hit._replace(note=note) for hit, note in zip(hits, notes, strict=True)]


def _lowered_if_stale(hit: Hit) -> Hit:
    return hit.scaled("stale", STALE) if hit.note.stale else hit


def _uncrowded(hits: list[Hit]) -> list[Hit]:
    """Leave out a summary if one of its aged notes is a hit, since that points to it."""
    covered = {hit.note.summary for hit in hits if isinstance(hit.note, Note)}
    return [hit for hit in hits if hit.id not in covered]


def _lines_first(hits: list[Hit]) -> list[Hit]:
    """Move each line that still holds up to just before the first note, commit or passage that it rests on."""
    held = [hit for hit in hits if hit.type == CHAPTER and not hit.note.stale]
    notes = {line.id: [hit.note for hit in hits if lines.stands_for(line.note, hit.note)] for line in held}
    ordered: dict[str, Hit] = {}
    for hit in hits:
        for line in held if "id" not in hit.signals else ():
            if any(note is hit.note or cites(note, hit.note) for note in notes[line.id]):
                ordered.setdefault(line.id, line._replace(score=max(line.score, hit.score)))
        ordered.setdefault(hit.id, hit)
    return list(ordered.values())


def _replacements_first(library: Library, hits: list[Hit], filters: Filters) -> list[Hit]:
    """Put the notes that supersede a hit just before it, newest first, even if they did not match."""
    found = {hit.id: hit for hit in hits}
    ordered: dict[str, Hit] = {}
    for hit in hits:
        for newer in reversed(library.replacements(hit.note)):
            if newer.id in found or library.holding(newer).passes(newer, filters):
                ordered.setdefault(newer.id, found.get(newer.id) or Hit(newer, hit.score, {"replacement": 1.0}))
        ordered.setdefault(hit.id, hit)
    return list(ordered.values())
