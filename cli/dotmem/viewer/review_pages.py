"""The pages for keeping memory in order: what is new, what is open, what was done, and what was forgotten."""

from starlette.responses import Response

from dotmem.errors import InputError
from dotmem.notes.note import Note
from dotmem.notes.passage import Entry, Passage
from dotmem.notes.scope import was_guessed
from dotmem.operations import forget_lines, line_history, review
from dotmem.operations.forget_source import forgotten_passages
from dotmem.operations.restore import restorable
from dotmem.project import authors, private
from dotmem.recall import lines
from dotmem.recall import recap as recaps
from dotmem.recall.workspace import open_personal
from dotmem.store.store import PERSONAL
from dotmem.viewer.request import PAGE, PageRequest


def _page_of(request: PageRequest, total: int) -> tuple[int, slice]:
    """Return the page that was asked for, or the last one if the list has since grown shorter, and its rows."""
    page = min(request.page(), max(1, -(-total // PAGE)))
    return page, slice((page - 1) * PAGE, page * PAGE)


def new(request: PageRequest) -> Response:
    waiting = review.waiting(request.workspace)
    page, rows = _page_of(request, len(waiting))
    keys = list(waiting)[rows]
    by_key = request.workspace.index.by_keys(keys)
    notes = lines.marked(request.workspace.library, [by_key[key] for key in keys if key in by_key])
    return request.show(
        "review",
        notes=notes,
        guessed=[note.id for note in notes if isinstance(note, Note) and was_guessed(note)],
        replaced=line_history.replaced(request.workspace, [note for note in notes if isinstance(note, Passage)]),
        waiting=waiting.values(),
        suggestions=request.memory.suggestions() if page == 1 else [],
        page=page,
        more=len(waiting) > rows.stop,
    )


def open_work(request: PageRequest) -> Response:
    notes = request.memory.todo("" if request.query.get("everyone") else authors.ME)
    page, rows = _page_of(request, len(notes))
    return request.show("todo", notes=notes[rows], total=len(notes), page=page, more=len(notes) > rows.stop)


def forgotten(request: PageRequest) -> Response:
    notes: list[Entry] = [*restorable(request.workspace), *forget_lines.restorable(request.workspace)]
    notes += forgotten_passages(request.workspace)
    if request.workspace.library.personal and request.workspace.project.personal.exists():
        with open_personal() as personal:
            here = tuple(private.folders_of(request.workspace.project))
            own = [note for note in restorable(personal) if not note.is_private or note.path.startswith(here)]
            notes = [*(note._replace(origin=PERSONAL) for note in own), *notes]
    page, rows = _page_of(request, len(notes))
    return request.show("forgotten", notes=notes[rows], total=len(notes), page=page, more=len(notes) > rows.stop)


def recap(request: PageRequest) -> Response:
    try:
        found = request.memory.recap(*(request.query.get(name, "") for name in ("since", "until", "author")))
    except InputError as refusal:  # shown beside the form, so that it can be corrected
        return request.show("recap", 400, recap=None, text="", error=str(refusal))
    return request.show("recap", recap=found, text=recaps.markdown([found]), error="")
