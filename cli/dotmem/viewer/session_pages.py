"""The list of sessions, and one session's conversation beside the notes that came of it."""

from starlette.responses import Response

from dotmem.cache.filters import END, Filters
from dotmem.errors import InputError, NotFoundError
from dotmem.notes.passages import part_id
from dotmem.recall import use_report
from dotmem.recall.staleness import mark_stale
from dotmem.viewer import browse, messages
from dotmem.viewer.highlight import Highlighter
from dotmem.viewer.request import PageRequest

SESSIONS = 12  # on a page
PARTS = 100  # of a conversation, on a page


def sessions(request: PageRequest) -> Response:
    page = request.page()
    try:
        since, until = (
            Filters(since=request.query.get("since", ""), until=request.query.get("until", "")).checked().span()
        )
    except InputError as refusal:  # shown beside the form, so that it can be corrected
        return request.show("sessions", 400, error=str(refusal))
    found = browse.sessions(request.workspace, SESSIONS + 1, (page - 1) * SESSIONS, since, until or END)
    return request.show("sessions", sessions=found[:SESSIONS], page=page, more=len(found) > SESSIONS, error="")


def session(request: PageRequest) -> Response:
    """Show a session. `at` chooses the page with that passage or part, in which the words of `q` are marked."""
    workspace, session_id = request.workspace, request.query.get("id", "")
    own = [note for note in workspace.catalog.of_session(session_id) if note.type == "session"]
    notes = mark_stale(workspace.project, browse.notes_of(workspace.catalog, session_id))
    passages = workspace.passages.of_session(session_id)
    if not (own or notes or passages):
        raise NotFoundError("Memory holds nothing of that session.")
    parts = {group[0].part: group for group in messages.grouped(passages)}
    at, highlighter = request.query.get("at", ""), Highlighter(request.query.get("q", ""))
    current = part_id(at)
    if at in parts:
        at = highlighter.best(parts[at]).id
    page = list(parts).index(current) // PARTS + 1 if current in parts else request.page()
    shown = list(parts.items())[(page - 1) * PARTS : page * PARTS]
    return request.show(
        "session",
        session=session_id,
        first=(own or passages or notes)[0],
        own=own,
        notes=notes,
        parts=[messages.render(group, at, highlighter if key == current else None) for key, group in shown],
        cited={part for note in notes for part in note.passages},
        told=use_report.of_session(workspace, session_id),
        page=page,
        more=len(parts) > page * PARTS,
    )
