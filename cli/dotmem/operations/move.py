"""Moving a note between the project's memory, and the private or personal notes of its user."""

from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from dotmem import settings
from dotmem.cache.catalog import Catalog
from dotmem.cache.outline import Outline
from dotmem.cache.sources.notes import Notes, PersonalNotes
from dotmem.errors import DotmemError, InputError
from dotmem.notes import dates, scope
from dotmem.notes.compose import compose
from dotmem.notes.note import PASSAGES, Note, new_id
from dotmem.notes.passage import Passage
from dotmem.notes.scope import Limits
from dotmem.observe import novelty
from dotmem.operations import forget, restore, scrub
from dotmem.operations.personal import PROJECT_ONLY, change_of, opened_from
from dotmem.project import private, secrets
from dotmem.project import registry as projects
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.store.store import AUTO_MEMORY
from dotmem.writing.transaction import writing

MOVED_FROM = "moved_from"  # a frontmatter key, with the ids that a note had in other scopes


class Moved(NamedTuple):
    note: Note  # as it is now, with a new id
    original: Note
    was_shared: bool  # whether the original has been on the project's remote, and so stays in its history
    retellings: dict[str, Note]  # its session's notes as they were, by the digest that they have without it


def move(workspace: Workspace, name: str, whose: str) -> Moved:
    """Give a note another scope. A teammate's note is copied, and stays theirs."""
    note = workspace.resolve(name)
    if isinstance(note, Passage) or note.type in PROJECT_ONLY:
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


def undo(workspace: Workspace, moved: Moved) -> Note:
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


def _may_have_been_synced(workspace: Workspace, note: Note) -> bool:
    """Return True if a remote has the note, or might, as after a restore from the mirror, which does not say."""
    git = workspace.git
    if not git.text("for-each-ref", "--count=1", "refs/remotes"):
        return bool(git.remote_names())
    sent = ("log", "-1", "--remotes", "--format=%H")
    return bool(git.text(*sent, "--", note.path) or git.text(*sent, f"-S{note.id}"))  # It may have been renamed since.


def _remove(source: Workspace, note: Note, *, for_good: bool) -> None:
    """Take a note out of a store. One that is only forgotten would go out with the history at the next sync."""
    if for_good:
        with writing(source) as writer:
            scrub.scrub(writer, {note.id}, is_asked=True)
    else:
        forget.forget(source, note.id)


def _copy(note: Note, target: Workspace, project: Project, whose: str) -> Note:
    """Commit what a note says under another scope, with its links, which forgetting and purging follow."""
    if note.problem:
        raise InputError(f"{note.path} is left untouched until it can be understood: {note.problem}.")
    extra = {**Limits.of(note).frontmatter(), MOVED_FROM: [*former_ids(note), note.id]}
    if note.passages and not note.teammate:
        extra[PASSAGES] = list(note.passages)
    is_quotation = note.extra.get(scope.SET_BY) in (scope.MODEL, scope.AGENT) and not note.by_person
    with writing(target) as writer:
        copy = compose(
            writer.redactor,
            by_person=True,
            type=note.type,
            title=note.title,
            body="" if is_quotation else note.body,  # The user's own words are not for the team.
            created=note.last_changed if note.type == "rule" else dates.iso(),  # Rules keep their order.
            pinned=note.pinned,
            concepts=note.concepts,
            files=() if whose == scope.PERSONAL else note.files,
            supersedes=note.supersedes,
            extra=extra,
            session="" if note.teammate else note.session,
            author=writer.repo.author if whose == scope.PROJECT else "",
        )
        if whose != scope.PROJECT:
            copy = private.placed(project, copy, whose)
        writer.commit(change_of("move", [copy]))
    return copy


def former_ids(note: Note) -> list[str]:
    ids = note.extra.get(MOVED_FROM)
    return list(map(str, ids)) if isinstance(ids, list | tuple) else []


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
