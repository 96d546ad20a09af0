"""Taking back the turns that a person rewound or edited away, together with the notes that came of them."""

from collections.abc import Collection

from dotmem.notes import conversation as conversations
from dotmem.operations import forget, forget_source
from dotmem.recall.workspace import Workspace
from dotmem.store.change import Change
from dotmem.writing.conversations import load, put_file, stored_parts, writing_conversations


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
