"""Answers a question about "the last session", which names a time that only memory knows."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from dotmem.cache.filters import Filters
from dotmem.cache.outline import Outline
from dotmem.notes.note import Note
from dotmem.notes.passage import Entry, Passage
from dotmem.recall import time_phrases
from dotmem.recall.hits import FIRST_EXCERPT, Hit
from dotmem.recall.present import shortened
from dotmem.recall.workspace import Workspace

_SESSION = r"(?i)(?:\b(?:in|during|from|of) )?(?:\b(?:the|our|my) )?\b(?:last|previous) (?:session|conversation)\b"
_TIME = r"(?i)\blast time\b|前回(?:のセッション)?[のにはで]*"


class Question(NamedTuple):
    subject: str  # empty if it asks for whatever happened


def question(query: str) -> Question | None:
    """Return what a query asks about the last session, if it does.

    With a subject, the words must end it. "The last session cookie" is a thing, and "last time" may be long ago.
    """
    found = re.search(_SESSION, query) or re.search(_TIME, query)
    if not found or len(query) > time_phrases.MAX_QUESTION:
        return None
    before, after = query[: found.start()], query[found.end() :]
    if not time_phrases.has_subject(f"{before} {after}"):
        return Question("")
    if found.re.pattern == _SESSION and not re.search(r"\w", after):
        return Question(before)
    return None


def find(workspace: Workspace, asked_in: str) -> str:
    """Return the user's latest session but for the one that asks, or nothing."""
    notes = Outline(workspace.catalog, mine=True).sessions(2)
    ends = [(note.last_changed, note.session) for note in notes]
    if workspace.settings.conversations:
        ends += [(passage.created, passage.session) for passage in workspace.passages.last_said(not_of=asked_in)]
    return max((end for end in ends if end[1] not in ("", asked_in)), default=("", ""))[1]


def hits(workspace: Workspace, session: str, filters: Filters) -> Iterator[Hit]:
    """Yield a session's own note, its other notes, and then each turn's request and answer, the latest turn first."""
    notes = sorted(Outline(workspace.catalog).of_session(session), key=lambda note: note.type != "session")
    entries: list[Entry] = [*notes, *_requests_and_answers(workspace.passages.of_session(session))]
    for entry in entries:
        if workspace.library.holding(entry).passes(entry, filters):
            is_summary = isinstance(entry, Note) and entry.type == "session"
            yield Hit(entry, excerpt=shortened(entry.body, FIRST_EXCERPT) if is_summary else "")


def _requests_and_answers(passages: list[Passage]) -> Iterator[Passage]:
    """Yield the first passage of each."""
    turns = [list(turn) for _, turn in groupby(passages, key=lambda passage: passage.turn)]
    for turn in reversed(turns):
        yield from [passage for passage in turn if passage.by_person][:1]
        replies = [passage for passage in turn if passage.is_reply]
        yield from [passage for passage in replies if passage.part == replies[-1].part][:1]
