"""The pages about a whole project."""

import posixpath
import re
from datetime import date, timedelta

from starlette.responses import Response

from dotmem.cache.filters import Filters
from dotmem.cache.outline import Outline
from dotmem.errors import InputError
from dotmem.llm import budget
from dotmem.notes.note import TYPES
from dotmem.notes.passage import Entry
from dotmem.recall import time_phrases, use_report
from dotmem.recall.briefing import CLIENT_CAP
from dotmem.recall.precedence import standing_rules
from dotmem.recall.renames import with_files_found
from dotmem.recall.search import ORDERS, listed_catalogs, listing, search
from dotmem.recall.staleness import mark_stale
from dotmem.text import tokens
from dotmem.viewer import activity_stats, browse, charts, why_page
from dotmem.viewer.highlight import Highlighter
from dotmem.viewer.request import PAGE, PageRequest
from dotmem.writing.hand_edits import problems

BUDGET_DAYS = 30
# Where a briefing may name a note or a chapter: first in an item, or in brackets.
_NAME = re.compile(r"((?<=^- )[^\s:]+|(?<=\[)[^\s\[\]]+(?=\]))", re.MULTILINE)


def _filters(request: PageRequest) -> Filters:
    def given(name: str) -> tuple[str, ...]:
        return (value,) if (value := request.query.get(name, "").strip()) else ()

    names = ("since", "until", "session", "branch", "author", "layer")
    since, until, session, branch, author, layer = ("".join(given(name)) for name in names)
    filters = Filters(given("type"), given("concept"), given("file"), since, until, session, branch, (), author)
    if filters.types == (charts.OTHER,):
        filters = filters._replace(types=(), except_types=TYPES)
    return filters._replace(first_written=bool(given("written")), layer=layer)


def _found(request: PageRequest, query: str, filters: Filters, offset: int) -> list[Entry]:
    """Return a page of notes, and one more if there is a next page."""
    if (order := request.query.get("order") or "relevance") not in ORDERS:
        raise InputError(f"`order` must be one of {', '.join(ORDERS)}.")
    if query:
        return [
            hit.note for hit in search(request.workspace, query, filters, limit=PAGE + 1, offset=offset, order=order)
        ]
    notes = listing(request.workspace, filters, PAGE + 1, offset, oldest=order == "oldest")
    return mark_stale(request.workspace.project, notes)


def _total(request: PageRequest, filters: Filters) -> int:
    return sum(catalog.count_matching(filters) for catalog in listed_catalogs(request.workspace, filters))


def notes(request: PageRequest) -> Response:
    """Show the stream of notes, which a query or a filter turns into search results."""
    query, filters, page = request.query.get("q", "").strip(), _filters(request), request.page()
    filters = filters if query else with_files_found(request.workspace, filters)
    try:
        notes, error = _found(request, query, filters.checked(), (page - 1) * PAGE), ""
    except InputError as refusal:  # shown beside the form, so that it can be corrected
        notes, error = [], str(refusal)
    phrase = time_phrases.find(query)
    catalog, highlighter = request.workspace.catalog, Highlighter(phrase.rest if phrase else query)
    outline = Outline(catalog)
    return request.show(
        "notes",
        400 if error else 200,
        query=query,
        error=error,
        reading=time_phrases.explain(query),
        in_code=why_page.offered(request, query or request.query.get("file", "")),
        narrowed=filters != Filters(),
        notes=notes[:PAGE],
        excerpts={note.id: highlighter.excerpt(note.body) for note in notes} if query else {},
        highlighter=highlighter,
        page=page,
        more=len(notes) > PAGE,
        total=0 if query or error else _total(request, filters),
        types=browse.types(request.workspace),
        sources=[name for name, each in request.workspace.library.of_passages.items() if query and not each.is_empty()],
        concepts=browse.concepts(request.workspace, 18),
        lessons=[*standing_rules(request.workspace.library.of_rules), *outline.pinned(), *outline.lessons(6)][:6],
        problems=problems(catalog),
    )


def context(request: PageRequest) -> Response:
    text = request.memory.context()
    blocks = re.split(r"(?m)^(?=## )", text)
    library = request.workspace.library
    linked = {name: name for name in _NAME.findall(text) if any(catalog.get(name) for catalog in library.all)}
    linked |= {posixpath.basename(chapter.path): chapter.id for chapter in request.memory.chapters()}
    return request.show(
        "context",
        lines=[_NAME.split(line) for line in text.splitlines()],
        linked=linked,
        text=text,
        tokens=tokens(text),
        allowed=min(request.workspace.settings.context_tokens, CLIENT_CAP),
        sections={block[3:].partition("\n")[0]: tokens(block.partition("\n\n")[0]) for block in blocks[1:]},
        has_notes=bool(browse.types(request.workspace)),
    )


def activity(request: PageRequest) -> Response:
    days, daily = request.number("days", 0, 3650, minimum=0), request.workspace.settings.daily_tokens
    grown = activity_stats.growth(request.workspace.library.of_notes, date.today(), days)
    today, ledger = date.today(), budget.history()
    recent = activity_stats.periods(today - timedelta(BUDGET_DAYS - 1), today, "day")
    spent = {period: ledger.get(period.first.isoformat(), {}) for period in recent}
    return request.show(
        "activity",
        days=days,
        unit=grown.unit,
        by_type=charts.stacked(grown.by_type, TYPES),
        by_layer=charts.stacked(grown.by_layer, activity_stats.LAYERS[::-1]),
        spending=charts.stacked(spent, ("observe", "upkeep"), daily),
        use=use_report.stats(request.workspace, days),
        use_lists=use_report.LISTS,
        use_caveat=use_report.CAVEAT,
        spent_today=sum(spent[recent[-1]].values()),
        types=browse.types(request.workspace),
        settings=request.workspace.settings,
    )
