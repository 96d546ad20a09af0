"""What has become known about some notes since they were written. A model that looks back on them is shown this."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dotmem.llm import accounts
from dotmem.llm.accounts import Origin
from dotmem.notes.note import Note
from dotmem.notes.passage import Entry, Passage
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace
from dotmem.text import one_line

_MAX_CORRECTIONS = 12
_STALE_SECONDS = 20


class Hindsight(NamedTuple):
    marks: dict[str, dict[str, Any]]  # By id, each note's date and whatever has happened to it.
    corrections: list[dict[str, str]]  # What the user said about the work in those sessions, once it had begun.


def gather(workspace: Workspace, notes: Sequence[Note], origin: Origin) -> Hindsight:
    """Return the hindsight on some notes, for a model that is asked with `origin`'s account."""
    marked = mark_stale(workspace.project, notes, _STALE_SECONDS)
    return Hindsight({note.id: _marks(workspace, note) for note in marked}, _corrections(workspace, notes, origin))


def _marks(workspace: Workspace, note: Note) -> dict[str, Any]:
    def titles(*ids: str) -> list[str]:
        return [other.title for other in map(workspace.catalog.get, filter(None, ids)) if other]

    marks = {
        "date": note.created[:10],
        "stale": note.stale,  # This also says if its commit was reverted.
        "failed_attempts": note.extra.get("attempts"),
        "replaces": titles(*note.supersedes),
        "replaced_by": titles(note.superseded_by),
        "disputed_by": titles(note.disputed_by),
    }
    return {name: value for name, value in marks.items() if value}


def _corrections(workspace: Workspace, notes: Sequence[Note], origin: Origin) -> list[dict[str, str]]:
    """Return the rules that the notes' sessions gave, and what the user said there about work under way."""
    found: list[Entry] = []
    for session, latest in {note.session: note for note in notes if note.session}.items():
        found += [note for note in workspace.catalog.of_session(session) if note.type == "rule"]
        if workspace.settings.conversations and may_show(workspace, origin, latest):
            found += [passage for passage in workspace.passages.of_session(session) if _follows_up(passage)]
    found.sort(key=lambda each: each.created)
    return [
        {"date": each.created[:10], "text": one_line(each.body if isinstance(each, Passage) else each.title, 300)}
        for each in found[-_MAX_CORRECTIONS:]
    ]


def may_show(workspace: Workspace, origin: Origin, entry: Entry) -> bool:
    """Return True if the words of an entry's session may go to `origin`'s model. Only its own account gets them."""
    is_same_vendor = entry.agent == origin.agent or workspace.settings.observer != "auto"
    return is_same_vendor and accounts.shares_account(origin, entry.session)


def _follows_up(passage: Passage) -> bool:
    return passage.is_typed and bool(passage.role or passage.turn != passage.episode)
