"""Adding what was said to the project's private store of conversations."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from dotmem import folders
from dotmem.capture.cursor import Cursor
from dotmem.notes import conversation as conversations
from dotmem.notes import dates, passages
from dotmem.notes.conversation import Conversation
from dotmem.notes.turn import Part
from dotmem.project.registry import Project
from dotmem.project.schedule import DAY
from dotmem.recall.workspace import Workspace
from dotmem.settings import Settings
from dotmem.store import layout, said
from dotmem.store.change import Change
from dotmem.text import count
from dotmem.writing.transaction import Writer, start_private_store, writing


class Said(NamedTuple):
    """Some or all of one session's parts, already redacted."""

    session: str
    agent: str
    parts: Sequence[Part]


@contextmanager
def writing_conversations(workspace: Workspace, *, index: bool = True) -> Iterator[Writer]:
    """Yield a writer for the store of conversations, which is made first if there is none."""
    workspace = workspace.conversations()
    start_private_store(workspace)
    with writing(workspace, index=index) as writer:
        yield writer


def append(workspace: Workspace, sessions: Iterable[Said], *, index: bool = True) -> int:
    """Commit the parts that are new, and return how many conversations gained some.

    It is safe to repeat. A part is left out if any conversation has it, as the first turns of a forked session do,
    or if it was forgotten. So is all of a session that was forgotten, deleted by hand, or is too old to keep.
    """
    cutoff = retention_cutoff(workspace.settings)
    wanted = [each for each in sessions if each.parts and max(part.time for part in each.parts) >= cutoff]
    if not (wanted and workspace.settings.conversations):
        return 0
    with writing_conversations(workspace, index=index) as writer:
        store = writer.store
        forgotten = store.ledger(layout.FORGOTTEN)
        skipped = set(forgotten)
        deleted = writer.removed_notes().removed
        changed: dict[str, Conversation] = {}
        for session, agent, parts in wanted:
            conversation_id = conversations.id_for(session)
            known = writer.workspace.passages.known_parts(part.id for part in parts)
            new = [part for part in parts if part.text.strip() and part.id not in known and part.id not in skipped]
            if conversation_id in skipped or not new:
                continue
            current = changed.get(conversation_id) or load(writer, conversation_id)
            if current:
                changed[conversation_id] = current.extended(new)
            elif conversation_id not in deleted:
                changed[conversation_id] = conversations.start(session, agent, new)
            skipped.update(part.id for part in new)
        files = {each.path: conversations.render(passages.without(each, forgotten)) for each in changed.values()}
        files = {path: data for path, data in files.items() if data != store.read(path)}
        if files:
            change = Change(said.APPEND, f"Add to {count(len(files), 'conversation')}")
            for path, data in files.items():
                put_file(writer, change, path, data)
            change.edit_ledger(store, layout.AGED, remove=changed)  # A session that was resumed has its file again.
            writer.commit(change)
        return len(files)


def put_file(writer: Writer, change: Change, path: str, data: bytes | None) -> None:
    """Add a file to a change. One that a person's edit keeps out of history is only written."""
    if path in writer.blocked and data is not None:
        folders.write_atomic(writer.store.file(path), data)
    else:
        change.files[path] = data


def is_forgotten(project: Project, session: str) -> bool:
    return conversations.id_for(session) in project.conversations.ledger(layout.FORGOTTEN)


def stored_parts(workspace: Workspace, session: str) -> tuple[Part, ...]:
    """Return the parts of a session's conversation, if that is in the work tree."""
    store = workspace.project.conversations
    for file in Path(store.path).glob(f"*/*-{conversations.id_for(session)}.md"):
        path = file.relative_to(store.path).as_posix()
        return conversations.read(store.read(path) or b"", path).parts
    return ()


def session_parts(workspace: Workspace, cursor: Cursor) -> list[Part]:
    """Return all of a live session's parts: those in its conversation, and those that only its cursor has."""
    by_id = {part.id: part for part in (*stored_parts(workspace, cursor.session), *cursor.unsaved, *cursor.private)}
    return sorted(by_id.values(), key=lambda part: part.time)


def load(writer: Writer, conversation_id: str) -> Conversation | None:
    """Return a conversation from its file, or from history if it has aged."""
    store = writer.store
    paths = [passage.path for passage in writer.workspace.passages.of_conversation(conversation_id)[:1]]
    paths += [file.relative_to(store.path).as_posix() for file in Path(store.path).glob(f"*/*-{conversation_id}.md")]
    for path in paths:
        data = store.read(path)
        if data is None and conversation_id in store.ledger(layout.AGED):
            removals = writer.git.deltas("HEAD", "-1", "--diff-filter=D", paths=[path])
            data = writer.git.blob(removals[0].old) if removals else None
        if data is not None:
            return conversations.read(data, path)
    return None


def retention_cutoff(settings: Settings) -> str:
    """Return the time before which a conversation is not kept, or nothing if all are."""
    if not settings.conversation_days:
        return ""
    return dates.iso(max(0, dates.epoch(dates.iso()) - settings.conversation_days * DAY))
