"""The pages about one note."""

from starlette.responses import Response

from dotmem.notes.note import CHAPTER, DOC
from dotmem.notes.passage import Passage, origin_of
from dotmem.operations import line_history
from dotmem.operations.revisions import revisions
from dotmem.recall import use_report
from dotmem.recall.workspace import open_personal
from dotmem.store.store import AUTO_MEMORY, PERSONAL
from dotmem.viewer import browse, handbook_pages, markup, messages
from dotmem.viewer.highlight import Highlighter
from dotmem.viewer.request import PAGE, PageRequest

REVISIONS = 10  # on a page
NEIGHBOURS = 8  # on each side, and as many more at each step


def note(request: PageRequest) -> Response:
    note = request.memory.get(request.note_name)
    if isinstance(note, Passage) and note.type == CHAPTER:
        return handbook_pages.line(request, note) if note.is_line else handbook_pages.chapter(request, note)
    if isinstance(note, Passage):
        return _passage(request, note)
    if note.origin == AUTO_MEMORY:
        file = request.workspace.library.holding(note).store.file(note.path)
        return request.show(
            "borrowed", note=note, file=file, body=markup.markdown(note.body, lambda _: "", Highlighter(""))
        )
    around, _ = request.memory.timeline(note.id)
    workspace, page, highlighter = request.workspace, request.page(), Highlighter(request.query.get("q", ""))

    def link_to(note_id: str) -> str:
        return f"{request.base}/notes/{note_id}" if browse.find(workspace, note_id) else ""

    return request.show(
        "note",
        note=note,
        body=markup.markdown(note.body, link_to, highlighter),
        highlighter=highlighter,
        around=around,
        use=use_report.of_entry(request.workspace, note),
        named={
            name: browse.find(workspace, name) for name in (note.superseded_by, note.disputed_by, note.summary) if name
        },
        sources=browse.by_ids(request.workspace, note.sources[(page - 1) * PAGE : page * PAGE]),
        page=page,
        more=len(note.sources) > page * PAGE,
        said=browse.said(request.workspace, note),
        relatives=browse.relatives(request.workspace, note, PAGE),
    )


def _passage(request: PageRequest, passage: Passage) -> Response:
    """Show a passage in its exchange, and the notes that rest on it."""
    highlighter = Highlighter(request.query.get("q", ""))
    library = request.workspace.library
    exchange = messages.grouped(request.memory.exchange(passage))
    if passage.type == DOC:
        exchange = messages.grouped(library.documents.of_episode(passage))
    else:  # A long exchange has only some passages of a message.
        exchange = [library.passages.of_part(group[0].part) or group for group in exchange]
    return request.show(
        "passage",
        note=passage,
        use=use_report.of_entry(request.workspace, passage),
        exchange=[messages.render(group, passage.id, highlighter) for group in exchange],
        resting=request.workspace.catalog.resting_on(passage.part),
    )


def history(request: PageRequest) -> Response:
    """Show the history of a note, a chapter or a line.

    The note's page fetches this once it is on screen, since git may have many commits to walk.
    """
    workspace, page = request.workspace, request.page()
    note = workspace.resolve(request.note_name)
    if isinstance(note, Passage) and note.type == CHAPTER:
        found = line_history.revisions(workspace, note, page * REVISIONS + 1)
    elif origin_of(note) == PERSONAL:
        with open_personal() as personal:
            personal.refresh()
            found = revisions(personal, personal.catalog.resolve(note.id), page * REVISIONS + 1)
    else:
        found = revisions(workspace, workspace.catalog.resolve(request.note_name), page * REVISIONS + 1)
    found = found[(page - 1) * REVISIONS :]
    return request.show("history", note=note, revisions=found[:REVISIONS], page=page, more=len(found) > REVISIONS)


def timeline(request: PageRequest) -> Response:
    note = request.memory.get(request.note_name)
    before, after = (request.number(side, NEIGHBOURS, 10_000) for side in ("before", "after"))
    notes, _ = request.memory.timeline(note.id, before=before, after=after)
    place = [other.id for other in notes].index(note.id)
    return request.show(
        "timeline",
        note=note,
        notes=notes,
        earlier=before + NEIGHBOURS if place == before else 0,
        later=after + NEIGHBOURS if len(notes) - place - 1 == after else 0,
    )
