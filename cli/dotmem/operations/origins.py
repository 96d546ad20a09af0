"""The passages that a note came from, which leave recall with it and come back with it.

A reminder would otherwise tell from the conversation what the user has just forgotten. The conversations' ledger
`FORGOTTEN_WITH` pairs each such passage with its note, so one that two notes took returns with the last of them.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from dotmem.errors import DotmemError
from dotmem.notes import conversation as conversations
from dotmem.notes import passages
from dotmem.notes.note import Note
from dotmem.notes.passage import Passage
from dotmem.notes.turn import AGENT, PERSON, Turn
from dotmem.operations import erase_said, leftovers
from dotmem.project import registry as projects
from dotmem.recall.workspace import Workspace, open_workspace
from dotmem.store import layout, said
from dotmem.store.eraser import Eraser
from dotmem.text import letters, sentences
from dotmem.writing.sharing import retells

MIN_TITLE = 20  # letters. Another session may have a shorter title's words by chance.


def with_conversations(workspace: Workspace) -> Iterator[Workspace]:
    """Yield the workspace of each project in which a note of this store may have been said."""
    if not workspace.project.is_personal:
        if workspace.passages.store.exists():
            yield workspace
        return
    openable = []
    for project in projects.all_projects():
        with suppress(DotmemError):  # a project in a newer format, or with faulty settings, tells nothing either
            if project.conversations.exists():
                openable.append(open_workspace(project))
    for other in openable:
        with other:
            yield other


def of(workspace: Workspace, note: Note) -> set[str]:
    """Return the ids of the parts that a note cites, the reply to them, and its session's passages that hold its text.

    Some may be forgotten already.
    """
    workspace.passages.refresh()
    forgotten = set(map(passages.part_id, workspace.passages.store.ledger(layout.FORGOTTEN)))
    ids = workspace.passages.known_parts(note.passages) | forgotten.intersection(note.passages)
    if not note.session:
        return ids
    eraser = Eraser([note.id], [note], purging=True)
    for conversation in said.fullest_versions(workspace.conversations().git, {conversations.id_for(note.session)}):
        ids.update(passage.id for passage in leftovers.quoting(conversation, eraser))
        for turn in conversation.turns:
            if turn.request and turn.request.id in note.passages:
                ids.update(part.id for part in turn.parts if part.speaker == AGENT and not turn.actions)
                ids.update(_echoes(turn, note))
    return {each for each in ids if each == passages.part_id(each) or passages.part_id(each) not in ids}


def _echoes(turn: Turn, note: Note) -> Iterator[str]:
    """Yield the passages in which the agent, in the midst of other work, says a note again in its own words."""
    for part in turn.parts:
        for piece in passages.pieces(part):
            said = sentences(part.text[piece.start : piece.end])
            if part.speaker == AGENT and any(retells(sentence, note.title) for sentence in said):
                yield piece.id


def forget(workspace: Workspace, note: Note, *, by_person: bool) -> int:
    """Take a note's passages out of recall, and return how many went."""
    notes = [note]
    if note.sources:
        notes = [each for each in map(workspace.catalog.get, note.sources) if each and each.type != "session"]
    gone = 0
    for project in with_conversations(workspace):
        if not project.settings.read_only:
            ids = {each for source in notes for each in _to_forget(project, source, by_person=by_person)}
            gone += len({passage.id for each in ids for passage in _recalled(project, each)})
            erase_said.forget_with(project, note.id, ids)
    return gone


def _to_forget(workspace: Workspace, note: Note, *, by_person: bool) -> set[str]:
    """Return what goes with one note.

    A session's own note cites all that was asked and answered, so it leaves what the session's other notes rest on.
    An agent or a teammate takes none of the person's words but those that the note repeats.
    """
    if note.type == "session":
        siblings = [each for catalog in workspace.library.of_notes for each in catalog.of_session(note.session)]
        spared = {part for each in siblings if each.type != "session" for part in each.passages}
        return {each for each in of(workspace, note) if by_person and passages.part_id(each) not in spared}
    ids = of(workspace, note)
    if not by_person:
        eraser = Eraser([note.id], [note])
        told = [passage for each in ids for passage in _recalled(workspace, each)]
        ids = {each.id for each in told if each.who != PERSON or leftovers.holds(each.body, eraser)}
    return ids | {passage.id for passage in _with_title(workspace, note)}


def _recalled(workspace: Workspace, name: str) -> list[Passage]:
    return [each for each in workspace.passages.of_part(passages.part_id(name)) if name in (each.id, each.part)]


def _with_title(workspace: Workspace, note: Note) -> Sequence[Passage]:
    """Return the passages of any session that repeat a note's title, as an agent does that was told of it."""
    title = note.title.rstrip(".…")
    return workspace.passages.containing(title) if len(letters(title)) >= MIN_TITLE else ()


def restore(workspace: Workspace, note_id: str) -> None:
    """Undo `forget`."""
    for project in with_conversations(workspace):
        if not project.settings.read_only:
            erase_said.restore_with(project, note_id)
