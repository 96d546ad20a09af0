"""Setting and withdrawing the rules that rest on a person's words, in whichever store each belongs."""

from collections.abc import Sequence
from dataclasses import replace

from dotmem import folders
from dotmem.notes import scope
from dotmem.notes.note import Note
from dotmem.observe.batch import Batch, Draft, WriteUp
from dotmem.observe.notebook import Notebook, time_of
from dotmem.operations import forget, personal
from dotmem.project.announcement import WITHDRAWN
from dotmem.recall.workspace import Workspace
from dotmem.writing.transaction import writing


def take_own(workspace: Workspace, batch: Batch, result: WriteUp, *, is_past: bool = False) -> None:
    """Commit a write-up's private and personal rules, and its withdrawals. It is safe to repeat."""
    drafts = [draft for draft in result.drafts if draft.scope != scope.PROJECT]
    for note_id, part in result.withdrawn.items():
        rule = find(workspace, note_id)
        if not rule or rule.pinned or (is_past and rule.last_changed > time_of(batch)):
            continue
        if rule.teammate:
            drafts.append(_waiver(rule, part))
        else:
            _withdraw(workspace, rule)
    if drafts:
        _commit_own(workspace, batch, drafts, is_past=is_past)


def drop_replaced(workspace: Workspace, result: WriteUp) -> None:
    """Delete the rules that a model has worded anew. Call it once those are committed, so that a crash loses none."""
    for draft in result.drafts:
        rule = find(workspace, draft.instead_of)
        if rule and rule.origin and not (rule.by_person or rule.pinned):
            personal.discard(workspace, rule)


def take_shared(workspace: Workspace, batch: Batch, draft: Draft) -> None:
    """Commit one rule to the project's own store."""
    with writing(workspace) as writer:
        notebook = Notebook(workspace, writer.redactor, writer.repo.author)
        notebook.take(batch, WriteUp([draft], None))
        if notebook.changed:
            writer.commit(personal.change_of("save", list(notebook.changed.values())))


def find(workspace: Workspace, note_id: str) -> Note | None:
    """Return the rule with this id, of any scope."""
    found = (catalog.get(note_id) for catalog in workspace.library.of_rules)
    return next((note for note in found if note and note.type == "rule"), None)


def _commit_own(workspace: Workspace, batch: Batch, drafts: Sequence[Draft], *, is_past: bool) -> None:
    with personal.opened_from(workspace) as own, writing(own) as writer:
        workspace.refresh()  # Another project may have written there while this one waited for the lock.
        by_id = {draft.own_id: draft for draft in drafts}
        removed = writer.removed_notes().removed
        ids = [note_id for note_id in by_id if note_id not in removed and not own.catalog.get(note_id)]
        notebook = Notebook(workspace, writer.redactor, is_past=is_past, is_own=True)
        notebook.take(batch, WriteUp([by_id[note_id] for note_id in ids], None), lambda number: {"id": ids[number]})
        if notebook.changed:
            writer.commit(personal.change_of("observe", list(notebook.changed.values())))


def _withdraw(workspace: Workspace, rule: Note) -> None:
    """Forget a rule, and the user's rules that it had replaced, which would otherwise hold again."""
    if rule.origin:
        with personal.opened_from(workspace) as own:
            forget.forget_with_origins(own, rule.id)
    else:
        forget.forget_with_origins(workspace, rule.id)
    folders.append_lines(workspace.project.state.news, [f"{WITHDRAWN} {rule.id}"])
    for name in rule.supersedes:
        earlier = find(workspace, name)
        if earlier and scope.scope_of(earlier) == scope.scope_of(rule) and not (earlier.teammate or earlier.pinned):
            _withdraw(workspace, earlier)


def _waiver(rule: Note, part: str) -> Draft:
    """Return a private rule that lifts a teammate's for this user. Dropping it for the team takes `forget`."""
    waiver = Draft("rule", f"This no longer applies: {rule.title}", supersedes=[rule.id], passages=[part])
    return replace(waiver, scope=scope.PRIVATE, set_by=scope.MODEL)
