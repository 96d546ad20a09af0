"""What happened just before and after a note or a date."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dotmem.cache.filters import Filters
from dotmem.notes.passage import Entry, Passage
from dotmem.recall import time_phrases
from dotmem.recall.search import search
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace


class Timeline(NamedTuple):
    notes: list[Entry]  # oldest first
    anchors: set[str]  # the ids of those that it is centred on


def timeline(
    workspace: Workspace, anchors: Sequence[str], query: str = "", before: int = 3, after: int = 3
) -> Timeline:
    """Return the notes around each anchor, or for a passage the rest of its conversation around it.

    An anchor is an id or a date. With none, it is the query's best hit, or else the newest note.
    """
    catalog = workspace.catalog
    if not anchors:
        anchors = [hit.id for hit in search(workspace, query, limit=1)]
    elif (phrase := time_phrases.find(" ".join(anchors))) and not phrase.rest:  # such as `last week`, unquoted
        anchors = [phrase.words]
    notes: list[Entry] = []
    marked = set()
    for anchor in anchors:
        if re.match(r"\d{4}-\d\d", anchor) or time_phrases.find(anchor):
            created, note_id = Filters(since=anchor).span()[0], ""
        else:
            note = workspace.resolve(anchor)
            marked.add(note.id)
            if isinstance(note, Passage):
                notes += _around(workspace.library.of_passages[note.type].of_same_file(note), note, before, after)
                continue
            notes.append(note)
            created, note_id = note.created, note.id
        notes += catalog.before(created, note_id, before)
        notes += catalog.after(created, note_id, after)
    unique = {note.id: note for note in notes}
    ordered = sorted(unique.values(), key=lambda note: (note.created, "" if isinstance(note, Passage) else note.id))
    return Timeline(mark_stale(workspace.project, ordered), marked)


def exchange(workspace: Workspace, passage: Passage) -> list[Passage]:
    """Return a passage in its setting: the request that led to it, its neighbours, and the reply to a request."""
    conversation = workspace.library.of_passages[passage.type].of_same_file(passage)
    spoken = [each for each in conversation if not each.is_actions or each.id == passage.id]
    wanted = {each.id for each in _around(spoken, passage, 1, 2)}
    requests = [each for each in _around(spoken, passage, len(spoken), 0) if each.by_person]
    if requests:
        wanted.add(next(each.id for each in requests if each.turn == requests[-1].turn))
    return [each for each in spoken if each.id in wanted]


def _around(conversation: list[Passage], passage: Passage, before: int, after: int) -> list[Passage]:
    ids = [each.id for each in conversation]
    if passage.id not in ids:  # its file has just changed
        return [passage]
    place = ids.index(passage.id)
    return conversation[max(0, place - before) : place + after + 1]
