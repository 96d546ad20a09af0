"""Taking back turns that a person rewound, or put off the record after they were kept, together with their notes."""

from collections.abc import Collection

from dotmem.notes import conversation as conversations
from dotmem.notes.note import Note
from dotmem.notes.turn import turns
from dotmem.operations import erase_said, forget, forget_source, scrub
from dotmem.recall.workspace import Workspace
from dotmem.store import layout
from dotmem.store.change import Change
from dotmem.writing.conversations import load, put_file, stored_parts, writing_conversations
from dotmem.writing.transaction import writing


def take_back(workspace: Workspace, session: str, ids: Collection[str]) -> None:
    """Remove parts from a session's conversation, and forget dotmem's own notes that cite them.

    Both stay in git's history. It is safe to repeat.
    """
    if not any(part.id in ids for part in stored_parts(workspace, session)):
        return
    for holder in forget_source.holders(workspace):
        for note in holder.catalog.of_session(session):
            is_dotmems = not (note.by_person or note.pinned or note.sources)
            if is_dotmems and any(part in ids for part in note.passages) and holder.catalog.get(note.id):
                forget.forget(holder, note.id, by_person=False)
    with writing_conversations(workspace) as writer:
        if conversation := load(writer, conversations.id_for(session)):
            kept = conversation._replace(parts=tuple(part for part in conversation.parts if part.id not in ids))
            change = Change("rewind", "Take back what was rewound")
            put_file(writer, change, kept.path, conversations.render(kept))
            writer.commit(change)


def erase(workspace: Workspace, session: str, ids: set[str], since: str) -> None:
    """Purge parts, the first of which was said at `since`, and dotmem's own notes of them. It is safe to repeat.

    A note that the agent saved cites no part, and with conversations off none does. Such a note goes if the session
    wrote it since then, unless that was during a turn that stays.
    """
    stored = stored_parts(workspace, session)
    staying = [(turn.parts[0].time, turn.parts[-1].time) for turn in turns(stored) if turn.id not in ids]

    def came_of_them(note: Note) -> bool:
        if note.passages:
            return not ids.isdisjoint(note.passages)
        written = note.updated or note.created
        return (
            note.session == session and written >= since and not any(start < written <= end for start, end in staying)
        )

    for holder in forget_source.holders(workspace):
        dotmems = [
            note for note in forget_source.notes_of(holder) if not (note.by_person or note.pinned or note.sources)
        ]
        if doomed := {note.id for note in dotmems if came_of_them(note)}:
            with writing(holder) as writer:
                scrub.scrub(writer, doomed, is_asked=True)
    held = {part.id for part in stored if part.id in ids} | workspace.passages.known_parts(ids)
    if held - workspace.passages.store.ledger(layout.PURGED):
        erase_said.bar_imports(workspace, held)
        erase_said.purge(workspace, held)
