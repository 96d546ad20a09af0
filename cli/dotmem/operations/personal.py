"""Personal memory: the user's own rules and lessons, for all their projects. Only their wish puts a note there."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from dotmem import folders, settings
from dotmem.cache.catalog import Catalog
from dotmem.cache.outline import Outline
from dotmem.cache.sources.notes import Notes
from dotmem.errors import DotmemError, InputError, NotFoundError
from dotmem.notes.compose import compose
from dotmem.notes.note import Note, derived_id, new_id
from dotmem.notes.passage import Passage, origin_of
from dotmem.observe import novelty, prose, stated_rules
from dotmem.observe.batch import Batch, Draft, WriteUp
from dotmem.observe.notebook import Notebook
from dotmem.operations import forget, purge, restore, save
from dotmem.project import registry as projects
from dotmem.project import secrets
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace, open_personal
from dotmem.store import create, history, layout, locks
from dotmem.store.change import Change
from dotmem.store.git import Git
from dotmem.store.store import AUTO_MEMORY, PERSONAL
from dotmem.writing.transaction import READ_ONLY, Writer, writing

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
        yield workspace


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


def is_meant_as_personal(request: save.Request) -> bool:
    """Return True if a dictated note says itself that it holds in all the user's projects."""
    named, text = save.split_type(f"{request.title}\n{request.text[:2000]}".strip())
    kind, opening = (request.type or named).lower(), "".join(prose.sentences(text)[:1])
    if kind == "rule":
        return stated_rules.is_for_all_projects(opening)
    if kind == "lesson":  # A fact about "all projects" may be one client's, so only "my projects" will do.
        return stated_rules.is_for_all_projects(opening) and " my " in opening
    return not kind and stated_rules.states_personal_rule(text)


def remember(workspace: Workspace, request: save.Request) -> save.Saved:
    """Save a personal note from a project, whose secrets are removed from it too."""
    request, removed = save.redacted(workspace, request)
    with opened_from(workspace) as personal:
        saved = save.save(personal, request)
    if saved.is_new and not request.by_person:  # It will be told in every project, so the user hears of it.
        folders.append_lines(workspace.project.state.news, [f"{PERSONAL} {saved.note.id}"])
    return saved._replace(warning=saved.warning or save.warning_of(removed))


def take_rules(workspace: Workspace, batch: Batch, drafts: Sequence[Draft], *, is_past: bool = False) -> None:
    """Commit those of a batch's drafts that the user gave for all their projects. It is safe to repeat."""
    wanted = [draft for draft in drafts if draft.personal]
    if not wanted:
        return
    with opened_from(workspace) as personal, writing(personal) as writer:
        notebook = Notebook(personal, writer.redactor, is_past=is_past)
        ids = {derived_id("personal", batch.session, *draft.passages, draft.title): draft for draft in wanted}
        kept = [note_id for note_id in ids if note_id not in writer.removed_notes()]
        related = [stated_rules.related_to(notebook.standing(), ids[note_id], is_change=True) for note_id in kept]
        notebook.take(batch, WriteUp(related, None), lambda number: {"id": kept[number]})
        _commit(writer, "observe", list(notebook.changed.values()))


def _commit(writer: Writer, action: str, notes: list[Note]) -> None:
    if notes:
        change = Change(action, f"{notes[0].type.capitalize()}: {notes[0].title}", by_person=action == "move")
        for note in notes:
            change.put(note)
        change.list_notes(notes)
        writer.commit(change)


def move(workspace: Workspace, name: str, *, to_personal: bool) -> Moved:
    """Move a note between a project's store and the personal one. A teammate's note is copied, and stays theirs."""
    note = workspace.resolve(name)
    if isinstance(note, Passage) or note.type in _PROJECT_ONLY:
        raise InputError(f"{note.id} is a {note.type}, which belongs to its project.")
    if note.origin == (PERSONAL if to_personal else ""):
        raise InputError(f"{note.id} is there already.")
    before = {each.id: each for each in workspace.catalog.of_session(note.session) if not each.aged}
    with opened_from(workspace) as personal:
        source, target = (workspace, personal) if to_personal else (personal, workspace)
        moved = _copy(note, target)
        was_shared = to_personal and _may_have_been_synced(workspace, note)
        if not note.teammate and note.origin == source.store.origin:
            _remove(source, note, for_good=to_personal and not was_shared)
    after = [each for each in workspace.catalog.of_session(note.session) if each.id in before]
    retellings = {each.digest: before[each.id] for each in after if each.digest != before[each.id].digest}
    return Moved(workspace.resolve_note(moved.id), note, was_shared, retellings)


def take_back(workspace: Workspace, moved: Moved) -> Note:
    """Undo a move to personal memory. An original that was erased comes back whole, but under a new id."""
    original = moved.original
    if original.id in workspace.store.ledger(layout.PURGED):
        again = original._replace(id=new_id(), path="", digest="")
        with writing(workspace) as writer:
            original = (again if original.by_person else again.signed()).placed()
            unchanged = [each for each in writer.catalog.of_session(original.session) if not each.by_person]
            retold = [moved.retellings[each.digest].signed() for each in unchanged if each.digest in moved.retellings]
            _commit(writer, "move", [original, *retold])
    elif not workspace.catalog.get(original.id):
        restore.restore(workspace, original.id)
    with opened_from(workspace) as personal:
        _remove(personal, moved.note, for_good=not _may_have_been_synced(personal, moved.note))
    return workspace.resolve_note(original.id)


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


def _copy(note: Note, target: Workspace) -> Note:
    """Commit what a note says to another store, without the files, branch and session that tie it to a project."""
    if note.problem:
        raise InputError(f"{note.path} is left untouched until it can be understood: {note.problem}.")
    with writing(target) as writer:
        copy = compose(
            writer.redactor,
            by_person=True,
            type=note.type,
            title=note.title,
            body=note.body,
            pinned=note.pinned,
            concepts=note.concepts,
            author="" if target.project.is_personal else writer.repo.person[0],
        )
        _commit(writer, "move", [copy])
    return copy


def worth_moving(project: Project, notes: Sequence[Note]) -> list[Note]:
    """Return those of the user's own rules and lessons that they also have in another project, but not yet in all."""
    candidates = [note for note in notes if note.type in ("rule", "lesson") and not (note.teammate or note.origin)]
    if not candidates or project.is_personal:
        return []
    elsewhere = [title for other in projects.all_projects() if other.key != project.key for title in _own_titles(other)]
    personal = _own_titles(projects.Personal()) if project.personal.exists() else []

    def is_among(note: Note, titles: list[str]) -> bool:
        return any(novelty.same_claim(note.title, title) for title in titles)

    return [note for note in candidates if is_among(note, elsewhere) and not is_among(note, personal)]


def _own_titles(project: Project) -> list[str]:
    """Return the titles of the user's rules and lessons in a project, as its cache last had them."""
    with suppress(DotmemError):
        rules = secrets.Rules(project, settings.load(project.key))
        with closing(Catalog(Notes(rules), timeout=1, read_only=True)) as catalog:
            outline = Outline(catalog, mine=True)
            return [note.title for note in (*outline.rules(), *outline.lessons(200))]
    return []
