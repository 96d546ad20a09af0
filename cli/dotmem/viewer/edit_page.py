"""Editing a note, as a form of its title, type and text. Whatever goes wrong, the form comes back as it was typed."""

from starlette.responses import Response

from dotmem.errors import DotmemError, InputError, NotFoundError
from dotmem.notes import format, scope
from dotmem.notes.note import TYPES, Note
from dotmem.operations import curate, save
from dotmem.operations.revisions import difference
from dotmem.privacy.redactor import fingerprint
from dotmem.project import secrets
from dotmem.recall.workspace import Workspace
from dotmem.viewer import actions
from dotmem.viewer.outcomes import Outcome
from dotmem.viewer.request import PageRequest

_FIELDS = ("title", "type", "text", "version", "personal")


def show(request: PageRequest) -> Response:
    with request.memory.holding(request.note_name) as workspace:
        note, text, version = _source(workspace, request.note_name)
    written = format.read(text.encode(), note.path)
    typed = {"title": written.title, "type": written.type, "text": written.body, "version": version}
    typed["personal"] = scope.scope_of(note) if note.origin and not request.workspace.project.is_personal else ""
    return _form(request, 200, note, typed)


def submit(request: PageRequest) -> Response:
    typed = {name: request.form.get(name, "").replace("\r\n", "\n") for name in _FIELDS}
    note = None
    try:
        if request.form.get("as_new"):
            return _save_as_new(request, typed)
        with request.memory.holding(request.note_name) as workspace:
            note, on_disk, version = _source(workspace, request.note_name)
            text = curate.reworded(
                on_disk, note.path, title=typed["title"], note_type=typed["type"], body=typed["text"]
            )
            if text == on_disk:
                return request.finished(Outcome("Nothing was changed.", subject=note.id), f"/notes/{note.id}")
            if version != typed["version"]:
                redactor = workspace.redactor()
                conflict = difference(redactor, on_disk.encode(), text.encode())
                return _form(request, 409, note, typed | {"version": version}, conflict=conflict)
            _commit(workspace, note, text, version, is_harmless=bool(request.form.get("harmless")))
    except NotFoundError:
        return _form(request, 409, None, typed, is_gone=True)
    except curate.SecretError as error:
        return _form(request, 400, note, typed, secret=error.findings[0].kind)
    except (DotmemError, OSError) as error:
        return _form(request, 400, note, typed, error=str(error))
    memory = request.memory
    undo = [actions.file_restorer(memory, note.id, on_disk), actions.mark_reviewed(memory, [memory.get(note.id)])]
    return request.finished(Outcome("Saved and committed.", list(filter(None, undo)), note.id), f"/notes/{note.id}")


def _commit(workspace: Workspace, note: Note, text: str, version: str, *, is_harmless: bool) -> None:
    """Save the text. `is_harmless` is the user's word that what looks like a secret in it is none."""
    if is_harmless:
        findings = workspace.redactor().find(format.to_text(text.encode()))
        secrets.allow(workspace.project, [fingerprint(finding.value) for finding in findings])
        with Workspace(workspace.project, workspace.settings) as reopened:  # An open one keeps its redactor.
            curate.save_edit(reopened, note.id, text, version)
    else:
        curate.save_edit(workspace, note.id, text, version)


def _save_as_new(request: PageRequest, typed: dict[str, str]) -> Response:
    kind = "" if typed["type"] in ("session", "summary") else typed["type"]
    wanted = save.Request(typed["text"] or typed["title"], typed["title"], kind, by_person=True)
    saved = request.memory.save(
        wanted, typed["personal"] if typed["personal"] in (scope.PRIVATE, scope.PERSONAL) else ""
    )
    message = "Saved as a new note." if saved.is_new else "Memory has that note already."
    return request.finished(Outcome(f"{message} {saved.warning}".strip()), f"/notes/{saved.note.id}")


def _source(workspace: Workspace, name: str) -> tuple[Note, str, str]:
    """Return a note's file for editing, unless a form cannot hold all of it.

    The page may not show a secret, and saving a copy without it would destroy text that no commit holds.
    """
    note, text, version = curate.source(workspace, name)
    findings = workspace.redactor().find(format.to_text(text.encode()))
    obstacle = f"line {findings[0].line} holds a secret ({findings[0].kind})" if findings else note.problem
    if obstacle:
        raise InputError(f"{note.path} cannot be edited here: {obstacle}. Use `dotmem edit {note.id}`.")
    return note, text, version


def _form(request: PageRequest, status: int, note: Note | None, typed: dict[str, str], **trouble: object) -> Response:
    types = curate.types_for(note) if note else list(dict.fromkeys([*TYPES, typed["type"]]))
    values = {"error": "", "conflict": None, "secret": "", "is_gone": False} | trouble
    return request.show("edit", status, note=note, typed=typed, types=types, is_dirty=bool(trouble), **values)
