"""Taking a secret out of what was kept of a session before anything showed it to be one.

Each part and note that holds it is purged, and a redacted copy with a new id takes its place. Unlike an edit of
history, a purge reaches other machines when they sync, is finished after a crash, and is not undone by an import.
"""

from collections.abc import Callable, Iterator

from dotmem import folders
from dotmem.notes import conversation as conversations
from dotmem.notes.compose import revise
from dotmem.notes.note import PASSAGES, Note, derived_id
from dotmem.notes.turn import Part
from dotmem.operations import erase_said, forget_source, scrub
from dotmem.recall.workspace import Workspace
from dotmem.store import layout, lineage, rewrite, said
from dotmem.store.change import Change
from dotmem.store.git import written_by
from dotmem.writing.conversations import load, put_file, stored_parts, writing_conversations
from dotmem.writing.transaction import writing

Remove = Callable[[str], str]


def copies(workspace: Workspace, session: str, remove: Remove) -> dict[str, str]:
    """Return the id of each stored part that holds a secret, or once did, with the id that its copy is to have."""
    parts = [*stored_parts(workspace, session), *_departed_parts(workspace, session)]
    return {part.id: derived_id(part.id, "redacted") for part in parts if remove(part.text) != part.text}


def take_out(workspace: Workspace, session: str, remove: Remove, replaced: dict[str, str]) -> None:
    """Replace the parts that `copies` gave, and the notes from which `remove` takes anything. It is safe to repeat."""
    for holder in forget_source.holders(workspace):
        _replace_notes(holder, session, remove, replaced)
    if replaced:
        _replace_parts(workspace, session, remove, replaced)


def _departed_parts(workspace: Workspace, session: str) -> Iterator[Part]:
    """Yield the parts as they were before each rewind, edit, forgetting or aging, which leave them in history."""
    paths = [passage.path for passage in workspace.passages.of_session(session, 1)]
    if not paths:
        return
    git = workspace.conversations().git
    commits = git.log("--all", "-m", paths=paths)
    replaced = [delta.before for commit in commits if commit.action != said.APPEND for delta in commit.deltas]
    for (path, _), data in git.files(replaced):
        yield from conversations.read(data, path).parts


def _replace_notes(holder: Workspace, session: str, remove: Remove, replaced: dict[str, str]) -> None:
    """Purge a session's notes that hold a secret, and commit redacted copies. A person's note stays as it is."""
    notes = [note for note in holder.catalog.of_session(session) if not note.by_person]
    tainted = {note.id for note in notes if _holds_secret(note, remove)}
    if not (tainted or replaced):
        return
    with writing(holder) as writer:
        by_people = {note.id for note in holder.catalog.of_session(session) if note.by_person}
        tainted |= _tainted_in_history(holder, session, remove) - by_people
        if tainted:
            scrub.scrub(writer, tainted, is_asked=True)
        writer.redactor.extra_passes.append(remove)
        change = Change("redact", "Take a secret out of a session's notes")
        for note in notes:
            if note.id in tainted and not note.superseded_by:
                copy = _citing(note, replaced)._replace(id=derived_id(note.id, "redacted"))
                copy = revise(writer.redactor, copy)
                change.put(_moved(copy, note.path))
            elif (now := writer.catalog.get(note.id)) and not now.aged and replaced.keys() & set(now.passages):
                change.put(revise(writer.redactor, _citing(now, replaced)))
        if change.files:
            writer.commit(change)


def _tainted_in_history(holder: Workspace, session: str, remove: Remove) -> set[str]:
    """Return the ids of the session's notes that held a secret once, and have since been revised or forgotten."""
    paths = {note.path for note in forget_source.notes_of(holder) if note.session == session}
    keys = written_by(holder.git.log("--all", "-m", paths=sorted(paths))) if paths else {}
    versions = [version.note for _, version in lineage.read(holder.git, keys)]
    return {note.id for note in versions if not note.by_person and _holds_secret(note, remove)}


def _holds_secret(note: Note, remove: Remove) -> bool:
    text = "\n".join([note.text, *note.concepts, *note.files])
    return remove(text) != text


def _citing(note: Note, replaced: dict[str, str]) -> Note:
    cited = [replaced.get(each, each) for each in note.passages]
    return note._replace(extra={**note.extra, PASSAGES: cited}) if cited else note


def _moved(note: Note, former: str) -> Note:
    """Return the note in the same folder, but under a name made anew. The former one may spell the secret."""
    name = note._replace(path="").placed().path.rpartition("/")[2]
    return note._replace(path=f"{former.rpartition('/')[0]}/{name}".lstrip("/"))


def _replace_parts(workspace: Workspace, session: str, remove: Remove, replaced: dict[str, str]) -> None:
    """Commit the copies together with the tombstones, so that no crash can leave one without the other."""

    def clean(part: Part) -> Part:
        return part._replace(id=replaced[part.id], text=remove(part.text)) if part.id in replaced else part

    with writing_conversations(workspace) as writer:
        store, conversation_id = writer.store, conversations.id_for(session)
        rewrite.check_rewritable(writer.git)
        change = Change("purge", "Take out a secret", [f"- {each}" for each in sorted(replaced)])
        if conversation := load(writer, conversation_id):
            cleaned = conversation._replace(parts=tuple(map(clean, conversation.parts)))
            put_file(writer, change, cleaned.path, conversations.render(cleaned))
            change.edit_ledger(store, layout.AGED, remove=[conversation_id])
        for ledger in (layout.FORGOTTEN, layout.PURGED):
            change.edit_ledger(store, ledger, add=replaced)
        folders.write_atomic(store.state.purging, "")
        writer.commit(change)
        erase_said.scrub(writer, set())
