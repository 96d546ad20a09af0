"""What happened just before and after a note or a date."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dotmem.cache.filters import Filters
from dotmem.notes.note import CHAPTER
from dotmem.notes.passage import Entry, Passage
from dotmem.recall import time_phrases
from dotmem.recall.account import ending_of
from dotmem.recall.commit_links import episode_behind
from dotmem.recall.episode import Episode, episode_of
from dotmem.recall.search import search
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace

EPISODE_ROOM = 8_000  # characters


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
            if isinstance(note, Passage) and not note.commit:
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
    """Return what was said in a passage's episode. Of a long one, that is its opening, its ending and what is near.

    A commit is followed by the episode that made it. A document's passage comes with its section, or its whole ADR.
    A chapter gives its lines.
    """
    if not passage.is_record:
        return _said_in(episode_of(workspace.library, passage), passage)
    if passage.type == CHAPTER:
        return [passage] if passage.is_line else workspace.library.handbook.of_file(passage.path)
    if not passage.commit:
        return _around(workspace.library.documents.of_episode(passage), passage, 6, 6)
    episode = episode_behind(workspace.library, passage)
    return [passage, *(_said_in(episode, episode.passages[0]) if episode else [])]


def _said_in(episode: Episode, passage: Passage) -> list[Passage]:
    spoken = [each for each in episode.passages if not each.is_background or each.id == passage.id]
    place = next((at for at, each in enumerate(spoken) if each.id == passage.id), 0)
    ending = ending_of(episode.turns)
    ending_id = ending.answer.id if ending and ending.answer else ""

    def need(at: int) -> tuple[bool, int]:
        is_framing = at in (0, place) or spoken[at].part == ending_id
        return not is_framing, abs(at - place) // (4 if spoken[at].is_typed else 1)

    room = EPISODE_ROOM
    wanted = []
    for at in sorted(range(len(spoken)), key=need):
        room -= len(spoken[at].body)
        if room > 0 or at == place:
            wanted.append(at)
    return [spoken[at] for at in sorted(wanted)]


def _around(conversation: list[Passage], passage: Passage, before: int, after: int) -> list[Passage]:
    ids = [each.id for each in conversation]
    if passage.id not in ids:  # its file has just changed
        return [passage]
    place = ids.index(passage.id)
    return conversation[max(0, place - before) : place + after + 1]
