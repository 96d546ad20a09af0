"""Personal memory: the user's own rules and lessons, for all their projects or privately for one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from dotmem import folders
from dotmem.errors import InputError, NotFoundError
from dotmem.notes import scope
from dotmem.notes.note import Note
from dotmem.notes.passage import origin_of
from dotmem.observe import prose, stated_rules
from dotmem.operations import save
from dotmem.project import private
from dotmem.project import registry as projects
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace, open_personal
from dotmem.store import history, layout
from dotmem.store.change import Change
from dotmem.store.git import Git
from dotmem.store.store import AUTO_MEMORY, PERSONAL
from dotmem.writing import sharing
from dotmem.writing.transaction import READ_ONLY, start_private_store, writing

PROJECT_ONLY = ("todo", "session", "summary", "conversation")


@contextmanager
def opened() -> Iterator[Workspace]:
    """Yield the workspace of the personal store, which is made first if there is none."""
    with open_personal() as workspace:
        start_private_store(workspace)
        _keep_marks(workspace)
        yield workspace
        _keep_marks(workspace)


def _keep_marks(personal: Workspace) -> None:
    """Bring up to date what tells whose each folder of private notes is. A project may have gained a remote."""
    files: dict[str, bytes | None] = {}
    for project in projects.all_projects():
        folder = private.own_folder(project)
        if os.path.isdir(personal.store.file(folder)):
            listed = "".join(f"{line}\n" for line in (f"# {project.name}", *private.marks(project)))
            files[folder + private.MARKS] = listed.encode(errors="replace")
    files = {path: data for path, data in files.items() if data != personal.store.read(path)}
    if files and not personal.settings.read_only:
        with writing(personal, index=False) as writer:
            writer.commit(Change("mark", "Say which project has these private notes", files=files))


@contextmanager
def opened_from(workspace: Workspace) -> Iterator[Workspace]:
    """Yield the personal workspace, and then bring a project's view of it up to date.

    Other projects do that when their next session starts.
    """
    if workspace.settings.read_only:
        raise InputError(READ_ONLY)
    with opened() as personal:
        yield personal
    workspace.refresh()
    workspace.index.update()


def is_personal(workspace: Workspace, name: str) -> bool:
    """Return True if a name stands for a personal note, perhaps a forgotten one, as seen from a project.

    Raise an error for a file of auto memory, which is Claude Code's to change.
    """
    if not workspace.library.personal:
        return False
    try:
        note = workspace.resolve(name)
    except NotFoundError:
        return bool(name) and any(each.startswith(name) for each in _removed_ids(workspace.project))
    if origin_of(note) == AUTO_MEMORY:
        file = workspace.library.holding(note).store.file(note.path)
        raise InputError(f"{note.id} is Claude Code's auto memory, which dotmem only reads. Edit or delete {file}.")
    return origin_of(note) == PERSONAL


def _removed_ids(project: Project) -> set[str]:
    store = project.personal
    deleted = history.removed_notes(Git.of(store.path), store.state.removed_notes).removed if store.exists() else set()
    return store.ledger(layout.FORGOTTEN) | deleted


def scope_for(workspace: Workspace, request: save.Request) -> str:
    """Return the scope of a dictated note for which none was given.

    It is the project's, unless it says that it holds in all the user's projects, or it is the agent's retelling of one
    of the user's own notes.
    """
    named, text = save.split_type(f"{request.title}\n{request.text[:2000]}".strip())
    kind, opening = (request.type or named).lower(), "".join(prose.sentences(text)[:1])
    if kind == "rule":
        is_personal = stated_rules.is_for_all_projects(opening)
    elif kind == "lesson":  # A fact about "all projects" may be one client's, so only "my projects" will do.
        is_personal = stated_rules.is_for_all_projects(opening) and " my " in opening
    else:
        is_personal = not kind and any(said.is_personal and said.is_explicit for said in stated_rules.statements(text))
    if is_personal:
        return scope.PERSONAL
    if request.by_person or kind in PROJECT_ONLY:
        return scope.PROJECT
    own = sharing.own_notes(workspace)
    is_retold = any(sharing.retells(sentence, note.title) for sentence in prose.sentences(text) for note in own)
    return scope.PRIVATE if is_retold else scope.PROJECT


def remember(workspace: Workspace, request: save.Request, whose: str) -> save.Saved:
    """Save a private or personal note from a project, whose secrets are removed from it too."""
    request, removed = save.redacted(workspace, request)
    with opened_from(workspace) as personal:
        saved = save.save(personal, request, workspace, whose)
    if saved.is_new and not request.by_person:  # It is not where the user would look, so they hear of it.
        folders.append_lines(workspace.project.state.news, [f"{PERSONAL} {saved.note.id}"])
    return saved._replace(warning=saved.warning or save.warning_of(removed))


def change_of(action: str, notes: list[Note]) -> Change:
    change = Change(action, f"{notes[0].type.capitalize()}: {notes[0].title}", by_person=action == "move")
    for note in notes:
        change.put(note)
    change.list_notes(notes)
    return change


def discard(workspace: Workspace, note: Note) -> None:
    """Delete a private or personal note that another stands for, or that is undone. Its passages stay."""
    with opened_from(workspace) as personal, writing(personal) as writer:
        writer.commit(Change("edit", f"Take back {note.id}", files={note.path: None}, by_person=True))
