"""The pages about one note, and the changes that can be made from them."""

from starlette.responses import Response

from dotmem.errors import DotmemError, InputError
from dotmem.notes import format
from dotmem.notes.note import Note
from dotmem.operations import curate
from dotmem.operations.restore import restore as restore_note
from dotmem.operations.revisions import difference, revisions
from dotmem.project.secrets import redactor_for
from dotmem.viewer import browse, markup
from dotmem.viewer.highlight import Highlighter
from dotmem.viewer.request import PAGE, PageRequest

REVISIONS = 10  # on a page
NEIGHBOURS = 8  # on each side, and as many more at each step


def _entry(request: PageRequest) -> Note:
    return request.workspace.catalog.resolve(request.note_name)


def note(request: PageRequest) -> Response:
    entry = request.memory.get(request.note_name)
    around, _ = request.memory.timeline(entry.id)
    catalog, page, highlighter = request.workspace.catalog, request.page(), Highlighter(request.query.get("q", ""))

    def address_of(note_id: str) -> str:
        return f"{request.base}/notes/{note_id}" if catalog.get(note_id) else ""

    return request.show(
        "note",
        entry=entry,
        body=markup.markdown(entry.body, address_of, highlighter),
        highlighter=highlighter,
        around=around,
        named={name: catalog.get(name) for name in (entry.superseded_by, entry.disputed_by, entry.summary) if name},
        sources=browse.by_ids(request.workspace, entry.sources[(page - 1) * PAGE : page * PAGE]),
        page=page,
        more=len(entry.sources) > page * PAGE,
        relatives=browse.relatives(request.workspace, entry, PAGE),
    )


def history(request: PageRequest) -> Response:
    """The note's page fetches this once it is on screen, since git may have many commits to walk."""
    entry, page = _entry(request), request.page()
    found = revisions(request.workspace, entry, page * REVISIONS + 1)[(page - 1) * REVISIONS :]
    return request.show("history", entry=entry, revisions=found[:REVISIONS], page=page, more=len(found) > REVISIONS)


def timeline(request: PageRequest) -> Response:
    entry = _entry(request)
    before, after = (request.number(side, NEIGHBOURS, 10_000) for side in ("before", "after"))
    entries, _ = request.memory.timeline(entry.id, before=before, after=after)
    place = [other.id for other in entries].index(entry.id)
    return request.show(
        "timeline",
        entry=entry,
        entries=entries,
        earlier=before + NEIGHBOURS if place == before else 0,
        later=after + NEIGHBOURS if len(entries) - place - 1 == after else 0,
    )


def _source(request: PageRequest) -> tuple[Note, str, str]:
    """The page may not show a secret, and saving a copy without it would destroy text that no commit holds."""
    entry, text, version = curate.source(request.workspace, request.note_name)
    if findings := redactor_for(request.workspace.project, request.workspace.settings).find(
        format.to_text(text.encode())
    ):
        raise InputError(
            f"Line {findings[0].line} of {entry.path} holds a secret ({findings[0].kind}), "
            f"so it cannot be edited here. Use `dotmem edit {entry.id}`."
        )
    return entry, text, version


def edit(request: PageRequest) -> Response:
    entry, text, version = _source(request)
    return request.show("edit", entry=entry, text=text, version=version, error="", conflict=None)


def save(request: PageRequest) -> Response:
    """Whatever goes wrong, the form comes back with the person's text in it."""
    text, version = request.form.get("text", "").replace("\r\n", "\n"), request.form.get("version", "")
    entry, on_disk, current = None, "", version
    try:
        entry, on_disk, current = _source(request)
        as_saved = text.replace("\n", "\r\n") if "\r\n" in on_disk else text
        if as_saved != on_disk:
            entry = curate.save_edit(request.workspace, entry.id, as_saved, version)
        return request.finished("edit", f"/notes/{entry.id}")
    except (DotmemError, OSError) as error:
        redactor = redactor_for(request.workspace.project, request.workspace.settings)
        conflict = difference(redactor, on_disk.encode(), text.encode()) if current != version else None
        status = 400 if conflict is None else 409
        return request.show(
            "edit", status, entry=entry, text=text, version=current, error=str(error), conflict=conflict
        )


def pin(request: PageRequest) -> Response:
    return request.finished("pin", f"/notes/{curate.pin(request.workspace, request.note_name).id}")


def unpin(request: PageRequest) -> Response:
    return request.finished("unpin", f"/notes/{curate.pin(request.workspace, request.note_name, pinned=False).id}")


def restore(request: PageRequest) -> Response:
    return request.finished("restore", f"/notes/{restore_note(request.workspace, request.note_name).id}")


def forget(request: PageRequest) -> Response:
    request.memory.forget(request.note_name)
    return request.finished("forget", "")
