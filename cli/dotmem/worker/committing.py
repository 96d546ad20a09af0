"""Makes one commit of what an observer has written up."""

from contextlib import suppress

from dotmem.errors import DotmemError
from dotmem.notes.format import render
from dotmem.notes.note import Note
from dotmem.observe import retelling, to_notes
from dotmem.observe.batch import Batch, WriteUp
from dotmem.operations import reflect, rules
from dotmem.operations.retire import retire
from dotmem.recall.workspace import Workspace
from dotmem.store import change as changes
from dotmem.store.change import Change
from dotmem.upkeep import gathering
from dotmem.upkeep.todos import closed_file
from dotmem.writing import sharing
from dotmem.writing.transaction import Writer, writing

PrivateFiles = dict[str, str | None]  # What to write to each path once a batch is committed. None deletes the file.


def commit_write_up(workspace: Workspace, batch: Batch, result: WriteUp, receipt: PrivateFiles) -> int:
    """Commit a batch's notes, write the `receipt` if and only if that succeeds, and return how many notes there are."""
    result = retelling.without_own(result, sharing.own_notes(workspace))
    rules.take_own(workspace, batch, result)
    retire(workspace, result.retired, as_of=batch.time)
    with writing(workspace) as writer:
        author = writer.repo.author
        notes, notebook = to_notes.to_notes(workspace, writer.redactor, batch, result, author)
        revised = to_notes.now_committed(writer.catalog, writer.redactor, batch)
        change = commit_for(notes or revised or [note for note, _ in notebook.to_close])
        if change.trailers:  # The leading note may be an earlier session's.
            change.trailers["Session"] = batch.session
        for note in revised:
            change.files.setdefault(note.path, render(note).encode())  # It may have just been amended.
        for note, status in notebook.to_close:
            change.files[note.path] = closed_file(writer.store, writer.redactor, note, status)
        if notebook.edits:
            handbook = writer.handbook()
            handbook.apply(notebook.edits)
            handbook.put_into(change)
            change.subject = change.subject or "Revise the handbook"
        gathering.add_to(change, writer, notes)
        change.state_writes = receipt | _to_reflect_on(workspace, batch)
        _commit_or_undo(writer, change)
    rules.drop_replaced(workspace, result)
    return len(notes)


def _to_reflect_on(workspace: Workspace, batch: Batch) -> PrivateFiles:
    """Return the files that queue the batch's commits for reflection."""
    if not workspace.settings.auto_reflect:
        return {}
    shas = [commit.sha for turn in batch.turns for commit in turn.commits if commit.sha]
    return dict(reflect.queued(workspace.project, sha, batch.folder, batch.agent, batch.session) for sha in shas)


def _commit_or_undo(writer: Writer, change: Change) -> None:
    """Take back a change that cannot be committed. Left in the journal, it would fail again before every later one."""
    store = writer.store
    before = {path: store.read(path) for path in change.files}
    try:
        writer.commit(change)
    except Exception:
        with suppress(DotmemError, OSError):  # then the journal keeps it, for when the machine is well again
            if not writer.repo.has_committed(change):
                for path, data in before.items():
                    if store.read(path) == change.files[path]:
                        changes.write_file(store.path, path, data)
                if before:
                    writer.repo.unstage(list(before))
                writer.journal.end()
        raise


def commit_for(notes: list[Note]) -> Change:
    """Return the change that adds a batch's notes, with the most important one as its subject.

    Each line of the message cites its note, so that a purge can find it.
    """
    if not notes:
        return Change("observe", "")
    lead = min(notes, key=lambda note: (note.type == "session", note.type not in ("decision", "bugfix")))
    change = Change("observe", f"{lead.type.capitalize()}: {lead.title}")
    change.trailers = {"Session": lead.session, "Code-Commit": lead.commit}
    for note in notes:
        change.put(note)
        change.list_notes([note])
        if note.type != "session":
            facts = [line for line in note.body.splitlines() if line.startswith("- ")]
            change.lines += [f"  {fact[:200]} [{note.id}]" for fact in facts[:3]]
    return change
