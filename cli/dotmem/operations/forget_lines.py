"""Forgetting and restoring the handbook's lines, one by one or a chapter at a time."""

from collections.abc import Collection
from typing import NamedTuple

from dotmem.errors import AmbiguousError, InputError, NotFoundError
from dotmem.notes.note import CHAPTER, Note, derived_id
from dotmem.notes.passage import Passage
from dotmem.recall.workspace import Workspace
from dotmem.store import chapters, layout
from dotmem.store.change import Change
from dotmem.store.chapters import Held
from dotmem.store.git import ACTION
from dotmem.text import count, one_line
from dotmem.upkeep.gathering import Gatherer
from dotmem.writing.transaction import Writer, writing


class _Departure(NamedTuple):
    held: Held
    commit: str  # that removed the line, or nothing if it was set aside
    action: str


def present(workspace: Workspace, passage: Passage) -> list[Passage]:
    """Return a line, or all the lines of a chapter."""
    return [passage] if passage.is_line else workspace.library.handbook.of_file(passage.path)


def forget(workspace: Workspace, passage: Passage, *, by_person: bool = True) -> None:
    """Take a line or a chapter out of the handbook. The notes that it cites stay."""
    if not by_person and (passage.by_person or not passage.is_line):
        what = "a person's line" if passage.is_line else "a whole chapter"
        raise InputError(f"{passage.id} is {what}. Only the user can forget it, with `dotmem forget {passage.id}`.")
    with writing(workspace) as writer:
        if reason := writer.blocked.get(passage.path):
            raise InputError(f"{passage.path} cannot be committed, since {reason}. Nothing was forgotten.")
        lines, handbook = present(workspace, passage), writer.handbook()
        ids = {line.id for line in lines}
        words = passage.body if passage.is_line else f"chapter: {passage.title}"
        change = Change("forget", f"Forget {passage.id}: {words}", by_person=by_person)
        change.lines = [f"- {one_line(line.body, 200)} [{line.id}]" for line in lines]
        change.edit_ledger(writer.store, layout.FORGOTTEN, add=ids)
        handbook.erase(ids)
        handbook.put_into(change)
        writer.commit(change)


def _departed(workspace: Workspace, names: Collection[str]) -> list[_Departure]:
    """Return the lines that have left, the last to go first."""
    found = {held.line.id: _Departure(held, "", "forget") for held in chapters.kept(workspace.store)}
    for change in chapters.changes(workspace.git, chapters.commits_about(workspace.git, names)):
        if change.old and not change.new:
            found.setdefault(change.id, _Departure(change.old, change.commit.sha, change.commit.action))
    return [each for line_id, each in found.items() if not workspace.library.handbook.get(line_id)]


def restorable(workspace: Workspace) -> list[Note]:
    """Return the lines that were forgotten one by one or with their chapter, as notes that have only their words."""
    store, redactor = workspace.store, workspace.redactor()
    forgetting = workspace.git.log("HEAD", f"--grep=^{ACTION}: forget$", paths=[layout.HANDBOOK])
    gone = [*chapters.kept(store), *(each.old for each in chapters.changes(workspace.git, forgetting) if each.old)]
    ids = store.ledger(layout.FORGOTTEN) - store.ledger(layout.PURGED)
    lines = {line.id: line for _, line in gone if line.id in ids}
    return [Note(line.id, CHAPTER, redactor.redact(line.text)) for line in lines.values()]


def to_purge(workspace: Workspace, name: str) -> set[str]:
    """Return each id of the line that `name` stands for, or of all that a chapter ever had. A note has none."""
    ids = _named(workspace, name)
    if not ids:
        return ids
    git, handbook = workspace.git, workspace.library.handbook
    changed = list(chapters.changes(git, git.log("HEAD", "--topo-order", paths=[layout.HANDBOOK])))
    former_paths = set()
    for _, _, old, new in changed:
        came_here = new and (chapters.is_named(new.chapter.path, name) or new.chapter.path in former_paths)
        if old and came_here and not handbook.of_file(old.chapter.path):
            former_paths.add(old.chapter.path)
    former = {each.id for each in changed if each.old and each.old.chapter.path in former_paths}
    earlier = chapters.with_earlier_wordings(changed, ids | former)
    return ids | {line_id for line_id in earlier if not handbook.get(line_id)}


def _named(workspace: Workspace, name: str) -> set[str]:
    try:
        found = workspace.resolve(name)
    except AmbiguousError:
        raise
    except NotFoundError:
        return {line.id for _, line in departed(workspace, name, ever=True)}
    if not (isinstance(found, Passage) and found.type == CHAPTER):
        return set()
    earlier = [] if found.is_line else departed(workspace, found.path, ever=True)
    return {line.id for line in present(workspace, found)} | {line.id for _, line in earlier}


def departed(workspace: Workspace, name: str, *, ever: bool = False) -> list[Held]:
    """Return the departed line that `name` is or starts, or a chapter's last lines to go, or all that `ever` did."""
    found = _departed(workspace, [name]) if name and not workspace.catalog.get(name) else []
    of_chapter = [(held, sha) for held, sha, _ in found if chapters.is_named(held.chapter.path, name)]
    if of_chapter:
        return [held for held, sha in of_chapter if ever or sha == of_chapter[0][1]]
    lines = [held for held, _, _ in found if held.line.id.startswith(name)]
    if name in workspace.store.ledger(layout.FORGOTTEN):  # It is a whole id, and may be a note's.
        lines = [held for held in lines if held.line.id == name]
    if len(lines) > 1:
        raise AmbiguousError(f"`{name}` could be any of {', '.join(held.line.id for held in lines)}. Give more of it.")
    return lines


def restore(workspace: Workspace, name: str) -> list[Passage]:
    """Bring back the lines that `departed` finds, and return them."""
    with writing(workspace) as writer:
        lines = departed(workspace, name)
        if not lines:
            return []
        ids = {held.line.id for held in lines}
        forgotten = writer.store.ledger(layout.FORGOTTEN) - ids - {derived_id(held.chapter.path) for held in lines}
        for held in lines:
            if held.chapter.path in writer.blocked:
                raise InputError(f"{held.chapter.path} cannot be committed, since {writer.blocked[held.chapter.path]}.")
            if held.line.is_void(forgotten):
                notes = ", ".join(forgotten.intersection(held.line.cites))
                raise InputError(f"{held.line.id} rests on what was forgotten: {notes}. Restore that first.")
        change = Change("restore", f"Restore {count(len(lines), 'line')} of the handbook", by_person=True)
        change.lines = [f"- [{line_id}]" for line_id in sorted(ids)]
        change.files[layout.FORGOTTEN] = layout.ledger_bytes(forgotten)
        commit_with(writer, change, lines)
    return list(filter(None, (workspace.library.handbook.get(held.line.id) for held in lines)))


def gone_with(workspace: Workspace, note_ids: set[str], still_forgotten: set[str]) -> list[Held]:
    """Return the lines that went when some notes were forgotten, and that rest on nothing else which was."""
    lines = [held for held, _, action in _departed(workspace, note_ids) if action in ("forget", "tidy")]
    return [held for held in lines if held.line.goes_with(note_ids) and not held.line.goes_with(still_forgotten)]


def commit_with(writer: Writer, change: Change, returning: list[Held]) -> None:
    """Commit a change, and with it put some lines back."""
    handbook = writer.handbook()
    handbook.put_back(returning)
    handbook.put_into(change)
    writer.commit(change)
    for held in returning:
        if handbook.find(held.line.id):
            chapters.discard(writer.store, held.line.id)


def follow_superseding(workspace: Workspace, note: Note) -> None:
    """Give the notes that `note` supersedes their lines back if it was forgotten, or retire those if it is restored."""
    if not note.supersedes or workspace.project.is_personal:
        return
    with writing(workspace) as writer:
        handbook, forgotten = writer.handbook(), writer.store.ledger(layout.FORGOTTEN)
        for old in filter(None, map(writer.catalog.get, set(note.supersedes) - handbook.cited())):
            gone = [each for each in _departed(workspace, [old.id]) if old.id in each.held.line.cites]
            last = [each for each in gone if each.commit == gone[0].commit and not old.superseded_by]
            retired = [each.held for each in last if each.action not in (*chapters.BY_PERSON, "forget")]
            handbook.put_back([held for held in retired if not held.line.goes_with(forgotten)])
        Gatherer(workspace, handbook).retire_superseded()
        change = Change("tidy", "Bring the handbook in line with what supersedes what")
        handbook.put_into(change)
        writer.commit(change)
