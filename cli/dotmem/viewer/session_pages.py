"""The list of sessions, and one session's conversation beside the notes that came of it."""

from itertools import groupby

from starlette.responses import Response

from dotmem.errors import NotFoundError
from dotmem.notes.passages import part_id
from dotmem.recall.staleness import mark_stale
from dotmem.viewer import browse, markup
from dotmem.viewer.request import PageRequest

SESSIONS = 12  # on a page
PARTS = 100  # of a conversation, on a page


def sessions(request: PageRequest) -> Response:
    page = request.page()
    found = browse.sessions(request.workspace, SESSIONS + 1, (page - 1) * SESSIONS)
    return request.show("sessions", sessions=found[:SESSIONS], page=page, more=len(found) > SESSIONS)


def session(request: PageRequest) -> Response:
    """`at` names a passage or a part, whose page is then shown."""
    workspace, session_id = request.workspace, request.query.get("id", "")
    own = [note for note in workspace.catalog.of_session(session_id) if note.type == "session"]
    notes = mark_stale(workspace.project, browse.notes_of(workspace.catalog, session_id))
    passages = workspace.passages.of_session(session_id)
    if not (own or notes or passages):
        raise NotFoundError("Memory holds nothing of that session.")
    parts = {key: list(group) for key, group in groupby(passages, lambda passage: passage.part)}
    current = part_id(request.query.get("at", ""))
    page = list(parts).index(current) // PARTS + 1 if current in parts else request.page()
    shown = list(parts.items())[(page - 1) * PARTS : page * PARTS]
    return request.show(
        "session",
        session=session_id,
        first=(own or passages or notes)[0],
        own=own,
        notes=notes,
        parts=[(key, group[0], [markup.markdown(each.body, lambda _: "") for each in group]) for key, group in shown],
        cited={part for note in notes for part in note.passages},
        current=current,
        page=page,
        more=len(parts) > page * PARTS,
    )
