"""What an agent does about a note or a handbook's line that it has checked: confirm, correct or retire it.

A rule, and whatever a person wrote, changes only if the agent quotes the user. What is pinned does not change at all.
"""

import os

from dotmem.errors import InputError
from dotmem.notes import dates, scope, todo
from dotmem.notes.compose import UNTITLED, revise
from dotmem.notes.note import CHAPTER, REMEDY, REMEDY_FAILED, Note
from dotmem.notes.passage import Entry, Passage
from dotmem.notes.scope import Limits
from dotmem.observe.note_fields import symbols_in
from dotmem.operations import curate, forget, personal, save
from dotmem.recall import check, doubts
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.store.change import Change
from dotmem.worker import agent_rules
from dotmem.writing.transaction import writing


def find(workspace: Workspace, name: str) -> Entry:
    """Return the note or the handbook's line that a name stands for."""
    entry = workspace.resolve(name)
    if isinstance(entry, Passage) and entry.type != CHAPTER:
        raise InputError(f"{entry.id} is a record of a {entry.type}, and neither a note nor a line of the handbook.")
    if isinstance(entry, Passage) and not entry.is_line:
        raise InputError(f"{entry.path} is a whole chapter. Give the id of one of its lines.")
    personal.is_personal(workspace, entry.id)  # raises an error for a file of auto memory
    return entry


def confirm(workspace: Workspace, entry: Entry) -> None:
    """Clear the doubts that there are now. This changes no words, so it needs no quotation."""
    marks = {doubts.confirmation(entry.id, reason) for reason in check.reasons_against(workspace, entry)}
    with writing(workspace) as writer:
        change = Change("confirm", "Confirm that a note or a line still holds")  # It may be a private one.
        change.edit_ledger(writer.store, layout.CONFIRMED, add=marks)
        if isinstance(entry, Passage):
            handbook = writer.handbook()
            handbook.redate(entry.id, dates.iso())
            handbook.put_into(change)
        if change.files:
            writer.commit(change)


def correct(workspace: Workspace, entry: Entry, text: str, session: str, quote: str) -> str:
    """Give an entry new words, and return the id that it then has."""
    _check_permission(workspace, entry, session, quote)
    text = save.redacted(workspace, save.Request(text))[0].text
    if not text:
        raise InputError("Give all of the corrected `text`.")
    if isinstance(entry, Note) and entry.type == "rule":
        whose, limits = scope.scope_of(entry), Limits.of(entry)
        return agent_rules.set_rule(workspace, session, quote, text, whose, limits, [entry.id]).id
    name = entry.id
    if isinstance(entry, Passage):
        name = _correct_line(workspace, entry, text)
    elif entry.origin:
        with personal.opened_from(workspace) as own:
            _correct_note(own, entry, text)
    else:
        _correct_note(workspace, entry, text)
    confirm(workspace, workspace.resolve(name))  # It may still name the files or the notes that cast the doubt.
    return name


def retire(workspace: Workspace, entry: Entry, session: str, quote: str) -> None:
    """Withdraw a rule, close open work as done, or forget anything else."""
    _check_permission(workspace, entry, session, quote)
    if isinstance(entry, Passage):
        with writing(workspace) as writer:
            handbook = writer.handbook()
            if not handbook.retire(entry.id, by_person=entry.by_person):
                raise InputError(f"Nothing was changed: {entry.path} cannot be committed as it is.")
            change = Change("retire", f"Retire a line of {entry.title}")
            handbook.put_into(change)
            writer.commit(change)
    elif entry.type == "rule":
        agent_rules.withdraw(workspace, session, quote, entry.id)
    elif entry.type == "todo":
        curate.close_todo(workspace, entry.id, todo.DONE)
    elif entry.origin:
        with personal.opened_from(workspace) as own:
            forget.forget_with_origins(own, entry.id, by_person=entry.by_person)
    else:
        forget.forget_with_origins(workspace, entry.id, by_person=entry.by_person)


def _check_permission(workspace: Workspace, entry: Entry, session: str, quote: str) -> None:
    if isinstance(entry, Note) and entry.pinned:
        raise InputError(f"{entry.id} is pinned. Only the user can change it, with `dotmem edit` or `forget`.")
    if entry.by_person or entry.type == "rule":
        if not quote.strip():
            raise InputError(f"Nothing was changed: {entry.id} is a person's. Ask the user, and `quote` their answer.")
        agent_rules.where_said(workspace, session, quote)


def _correct_line(workspace: Workspace, line: Passage, text: str) -> str:
    with writing(workspace) as writer:
        handbook = writer.handbook()
        new = handbook.reword(line.id, text, dates.iso(), by_person=line.by_person)
        if not new:
            raise InputError("Nothing was changed: the text is private or was forgotten, or another line has it.")
        change = Change("correct", f"Correct a line of {line.title}")
        handbook.put_into(change)
        writer.commit(change)
        return new.id


def _correct_note(workspace: Workspace, note: Note, text: str) -> None:
    title, body = save.split_title(save.split_type(text)[1])
    note, source, version = curate.source(workspace, note.id)
    if note.type in ("session", "summary"):
        raise InputError(f"{note.id} is a record of past work. Correct the note that it tells of.")
    if note.by_person:
        text = curate.reworded(source, note.path, title=title, note_type=note.type, body=body)
        curate.save_edit(workspace, note.id, text, version)
        return
    project = workspace.project
    branch, commit = project.checkout().head()
    files = [path for path in note.files if os.path.exists(os.path.join(project.here, path))]
    files += save.named_files(project, text)
    now = {"branch": branch, "commit": commit[:12], "files": files, "symbols": symbols_in(project, files, text)}
    extra = {key: value for key, value in note.extra.items() if key not in (REMEDY, REMEDY_FAILED)}
    with writing(workspace) as writer:
        new = revise(writer.redactor, note, title=title, body=body, updated=dates.iso(), extra=extra, **now)
        if new.text == UNTITLED:
            raise InputError("Nothing was changed: it repeats what the user keeps private, and the team would see it.")
        change = Change("correct", f"Correct: {new.title}")
        change.put(new)
        change.list_notes([new])
        writer.commit(change)
