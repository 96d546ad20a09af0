"""The pages about one note, and the changes that can be made from them."""

from starlette.responses import Response

from dotmem.errors import DotmemError, InputError
from dotmem.notes import format
from dotmem.recall import browse, search
from dotmem.recall.catalog import Entry
from dotmem.recall.highlight import Highlighter
from dotmem.store.secrets import gate_for
from dotmem.viewer import markup
from dotmem.viewer.visit import PAGE, Visit
from dotmem.workflows import curate
from dotmem.workflows.forget import forget as forget_note
from dotmem.workflows.restore import restore as restore_note
from dotmem.workflows.revisions import difference, revisions

REVISIONS = 10  # on a page
NEIGHBOURS = 8  # on each side, and as many more at each step


def _entry(visit: Visit) -> Entry:
    return visit.memory.read(lambda catalog: catalog.resolve(visit.note_name))


def note(visit: Visit) -> Response:
    [(entry, body)] = search.fetch(visit.memory, [visit.note_name])
    around, _ = search.timeline(visit.memory, [entry.id])
    catalog, page, highlighter = visit.memory.catalog, visit.page(), Highlighter(visit.query.get("q", ""))

    def address_of(note_id: str) -> str:
        return f"{visit.base}/notes/{note_id}" if catalog.get(note_id) else ""

    return visit.show(
        "note",
        entry=entry,
        body=markup.markdown(body, address_of, highlighter),
        highlighter=highlighter,
        around=around,
        named={name: catalog.get(name) for name in (entry.superseded_by, entry.disputed_by, entry.summary) if name},
        sources=browse.sources(catalog, entry, PAGE, (page - 1) * PAGE),
        page=page,
        more=len(entry.sources) > page * PAGE,
        relatives=browse.relatives(catalog, entry, PAGE),
    )


def history(visit: Visit) -> Response:
    """The note's page fetches this once it is on screen, since git may have many commits to walk."""
    entry, page = _entry(visit), visit.page()
    found = revisions(visit.memory, entry, page * REVISIONS + 1)[(page - 1) * REVISIONS :]
    return visit.show("history", entry=entry, revisions=found[:REVISIONS], page=page, more=len(found) > REVISIONS)


def timeline(visit: Visit) -> Response:
    entry = _entry(visit)
    before, after = (visit.number(side, NEIGHBOURS, 10_000) for side in ("before", "after"))
    entries, _ = search.timeline(visit.memory, [entry.id], before=before, after=after)
    place = [other.id for other in entries].index(entry.id)
    return visit.show(
        "timeline",
        entry=entry,
        entries=entries,
        earlier=before + NEIGHBOURS if place == before else 0,
        later=after + NEIGHBOURS if len(entries) - place - 1 == after else 0,
    )


def _source(visit: Visit) -> tuple[Entry, str, str]:
    """The page may not show a secret, and saving a copy without it would destroy text that no commit holds."""
    entry, text, version = curate.source(visit.memory, visit.note_name)
    if findings := gate_for(visit.memory.project, visit.memory.settings).find(format.to_text(text.encode())):
        raise InputError(
            f"Line {findings[0].line} of {entry.path} holds a secret ({findings[0].kind}), "
            f"so it cannot be edited here. Use `dotmem edit {entry.id}`."
        )
    return entry, text, version


def edit(visit: Visit) -> Response:
    entry, text, version = _source(visit)
    return visit.show("edit", entry=entry, text=text, version=version, error="", conflict=None)


def save(visit: Visit) -> Response:
    """Whatever goes wrong, the form comes back with the person's text in it."""
    text, version = visit.form.get("text", "").replace("\r\n", "\n"), visit.form.get("version", "")
    entry, on_disk, current = None, "", version
    try:
        entry, on_disk, current = _source(visit)
        as_saved = text.replace("\n", "\r\n") if "\r\n" in on_disk else text
        if as_saved != on_disk:
            entry = curate.rewrite(visit.memory, entry.id, as_saved, version)
        return visit.finished("edit", f"/notes/{entry.id}")
    except (DotmemError, OSError) as error:
        gate = gate_for(visit.memory.project, visit.memory.settings)
        conflict = difference(gate, on_disk.encode(), text.encode()) if current != version else None
        status = 400 if conflict is None else 409
        return visit.show("edit", status, entry=entry, text=text, version=current, error=str(error), conflict=conflict)


def pin(visit: Visit) -> Response:
    return visit.finished("pin", f"/notes/{curate.pin(visit.memory, visit.note_name).id}")


def unpin(visit: Visit) -> Response:
    return visit.finished("unpin", f"/notes/{curate.pin(visit.memory, visit.note_name, pinned=False).id}")


def restore(visit: Visit) -> Response:
    return visit.finished("restore", f"/notes/{restore_note(visit.memory, visit.note_name).id}")


def forget(visit: Visit) -> Response:
    forget_note(visit.memory, visit.note_name)
    return visit.finished("forget", "")
