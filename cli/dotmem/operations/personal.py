"""Personal memory: the user's own rules and lessons, for all their projects or privately for one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from dotmem import folders, settings
from dotmem.cache.catalog import Catalog
from dotmem.cache.outline import Outline
from dotmem.cache.sources.notes import Notes, PersonalNotes
from dotmem.errors import DotmemError, InputError, NotFoundError
from dotmem.notes import dates, scope
from dotmem.notes.compose import compose
from dotmem.notes.note import Note, new_id
from dotmem.notes.passage import Passage, origin_of
from dotmem.notes.scope import Limits
from dotmem.observe import novelty, prose, stated_rules
from dotmem.operations import forget, purge, restore, save
from dotmem.project import private, secrets
from dotmem.project import registry as projects
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace, open_personal
from dotmem.store import create, history, layout, locks
from dotmem.store.change import Change
from dotmem.store.git import Git
from dotmem.store.store import AUTO_MEMORY, PERSONAL
from dotmem.writing import sharing
from dotmem.writing.transaction import READ_ONLY, writing

_PROJECT_ONLY = ("todo", "session", "summary", "conversation")


class Moved(NamedTuple):
    note: Note  # as it is now, with a new id
    original: Note
    was_shared: bool  # whether the original has been on the project's remote, and so stays in its history
    retellings: dict[str, Note]  # its session's notes as they were, by the digest that they have without it


@contextmanager
def opened() -> Iterator[Workspace]:
    """Yield the workspace of the personal store, which is made first if there is none."""
    with open_personal() as workspace:
        store = workspace.store
        with locks.acquire(folders.private_dir(store.state.data), "store", 120):
            if not store.exists():
                create.create(folders.private_dir(store.path))
        if not workspace.git.resolve("HEAD"):
            with writing(workspace, index=False, hand_edits_first=False) as writer:
                writer.commit(Change("init", "Start personal memory", files=dict(create.personal_skeleton())))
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
    if request.by_person or kind in _PROJECT_ONLY:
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


def move(workspace: Workspace, name: str, whose: str) -> Moved:
    """Give a note another scope. A teammate's note is copied, and stays theirs."""
    note = workspace.resolve(name)
    if isinstance(note, Passage) or note.type in _PROJECT_ONLY:
        raise InputError(f"{note.id} is a {note.type}, which belongs to its project.")
    is_only_copied = bool(note.teammate) or note.origin == AUTO_MEMORY
    held = [each for catalog in workspace.library.of_rules for each in catalog.of_type(note.type)]
    copies = [each for each in held if scope.scope_of(each) == whose and each.text == note.text]
    if note in copies or (copies and is_only_copied):
        raise InputError(f"{note.id} is there already.")
    before = {each.id: each for each in workspace.catalog.of_session(note.session) if not each.aged}
    with opened_from(workspace) as personal:
        moved = _copy(note, workspace if whose == scope.PROJECT else personal, workspace.project, whose)
        was_shared = not note.origin and _may_have_been_synced(workspace, note)
        if not is_only_copied:
            _remove(personal if note.origin else workspace, note, for_good=not (note.origin or was_shared))
    after = [each for each in workspace.catalog.of_session(note.session) if each.id in before]
    retellings = {each.digest: before[each.id] for each in after if each.digest != before[each.id].digest}
    return Moved(workspace.resolve_note(moved.id), note, was_shared, retellings)


def take_back(workspace: Workspace, moved: Moved) -> Note:
    """Undo a move. An original that was erased comes back whole, but under a new id."""
    original = moved.original
    if original.id in workspace.store.ledger(layout.PURGED):
        again = original._replace(id=new_id(), path="", digest="")
        with writing(workspace) as writer:
            original = (again if original.by_person else again.signed()).placed()
            unchanged = [each for each in writer.catalog.of_session(original.session) if not each.by_person]
            retold = [moved.retellings[each.digest].signed() for each in unchanged if each.digest in moved.retellings]
            writer.commit(change_of("move", [original, *retold]))
    with opened_from(workspace) as personal:
        source, target = (personal if note.origin else workspace for note in (original, moved.note))
        if not (source.catalog.get(original.id) or original.origin == AUTO_MEMORY):
            restore.restore(source, original.id)
        _remove(target, moved.note, for_good=not _may_have_been_synced(target, moved.note))
    return workspace.resolve_note(original.id)


def discard(workspace: Workspace, note: Note) -> None:
    """Delete a private or personal note that another stands for, or that is undone. Its passages stay."""
    with opened_from(workspace) as personal, writing(personal) as writer:
        writer.commit(Change("edit", f"Take back {note.id}", files={note.path: None}, by_person=True))


def _may_have_been_synced(workspace: Workspace, note: Note) -> bool:
    """A store that was restored from its mirror has a remote, but no record of what that holds."""
    git = workspace.git
    if not git.text("for-each-ref", "--count=1", "refs/remotes"):
        return bool(git.remote_names())
    sent = ("log", "-1", "--remotes", "--format=%H")
    return bool(git.text(*sent, "--", note.path) or git.text(*sent, f"-S{note.id}"))  # It may have been renamed since.


def _remove(source: Workspace, note: Note, *, for_good: bool) -> None:
    """Take a note out of a store. One that is only forgotten would go out with the history at the next sync."""
    if for_good:
        with writing(source) as writer:
            purge.scrub(writer, {note.id}, named={note.id})
    else:
        forget.forget(source, note.id)


def _copy(note: Note, target: Workspace, project: Project, whose: str) -> Note:
    """Commit what a note says under another scope, without the branch and the session that it came from."""
    if note.problem:
        raise InputError(f"{note.path} is left untouched until it can be understood: {note.problem}.")
    with writing(target) as writer:
        copy = compose(
            writer.redactor,
            by_person=True,
            type=note.type,
            title=note.title,
            body=note.body,
            created=note.last_changed if note.type == "rule" else dates.iso(),  # Rules keep their order.
            pinned=note.pinned,
            concepts=note.concepts,
            files=() if whose == scope.PERSONAL else note.files,
            supersedes=note.supersedes,
            extra=Limits.of(note).frontmatter(),
            author=writer.repo.author if whose == scope.PROJECT else "",
        )
        if whose != scope.PROJECT:
            copy = private.placed(project, copy, whose)
        writer.commit(change_of("move", [copy]))
    return copy


def worth_moving(project: Project, notes: Sequence[Note]) -> list[Note]:
    """Return those of the user's own rules and lessons that they also have in another project, but not yet in all."""
    own = [note for note in notes if not note.teammate and scope.scope_of(note) != scope.PERSONAL]
    candidates = [note for note in own if note.type in ("rule", "lesson")]
    if not candidates or project.is_personal:
        return []
    others = [other for other in projects.all_projects() if other.key != project.key]
    elsewhere = [note for other in others for note in _own_notes(other) if scope.scope_of(note) != scope.PERSONAL]
    personal = [note for note in _own_notes(project) if scope.scope_of(note) == scope.PERSONAL]

    def is_among(note: Note, held: list[Note]) -> bool:
        return any(each.id != note.id and novelty.same_claim(note.title, each.title) for each in held)

    return [note for note in candidates if is_among(note, elsewhere) and not is_among(note, personal)]


def _own_notes(project: Project) -> list[Note]:
    """Return the user's rules and lessons of every scope in a project, as its cache last had them."""
    found: list[Note] = []
    for source in (Notes, PersonalNotes):
        with suppress(DotmemError):
            rules = secrets.Rules(project, settings.load(project.key))
            with closing(Catalog(source(rules), timeout=1, read_only=True)) as catalog:
                outline = Outline(catalog, mine=True)
                found += [*outline.rules(), *outline.lessons(200)]
    return found
