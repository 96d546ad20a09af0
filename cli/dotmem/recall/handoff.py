"""Where work left off: a session's note, and what its conversation has that the note does not yet tell."""

from collections.abc import Collection
from typing import NamedTuple

from dotmem.cache.outline import Outline
from dotmem.cache.passage_catalog import PassageCatalog
from dotmem.notes.note import Note
from dotmem.notes.passage import Passage
from dotmem.notes.session import EDITED
from dotmem.text import one_line


class Handoff(NamedTuple):
    session: str
    notes: list[Note]  # the session's own note, if it has one, and then its observations
    said: list[Passage]  # its last turn, if the note is older than that


def find(
    outline: Outline, passages: PassageCatalog | None, branch: str, previous: str, busy: Collection[str]
) -> Handoff:
    """Return the handoff of the `previous` session in this terminal, or else of the last work on this branch.

    The `busy` sessions are still going on in other terminals, so what they are in the middle of is not passed on.
    """
    if previous:
        handoff = of_session(outline, passages, previous)
        if handoff.notes or handoff.said:
            return handoff
    last = outline.left_off(branch) or outline.left_off()
    if passages:
        since = ""
        if last and last[0].branch == branch:
            since = last[0].updated or last[0].created
        for actions in passages.last_actions(branch, since):
            if actions.session not in busy:
                return of_session(outline, passages, actions.session)
    if not last:
        return Handoff("", [], [])
    others = [note for note in _told_of(outline, last[0].session) if note.type != "session"]
    # A session's note never quotes the request. If it only lists files, or its last turn was cut short, the
    # conversation tells what the work was.
    said = passages.from_last_request(last[0].session) if passages and last[0].session not in busy else []
    says_too_little = last[0].title.startswith(EDITED) or (said and said[-1].is_actions)
    return Handoff(last[0].session, [*last, *others], said if says_too_little else [])


def of_session(outline: Outline, passages: PassageCatalog | None, session: str) -> Handoff:
    notes = _told_of(outline, session)
    said = passages.from_last_request(session) if passages else []
    written_until = ""
    if notes and notes[0].type == "session":
        written_until = notes[0].updated or notes[0].created
    if not said or (said[-1].created <= written_until and said[-1].is_reply):
        return Handoff(session, notes, [])
    return Handoff(session, notes, said)


def _told_of(outline: Outline, session: str) -> list[Note]:
    """Return a session's notes, less the kinds that have their own place in a briefing."""
    notes = [note for note in outline.of_session(session) if note.type not in ("rule", "lesson", "todo")]
    return sorted(notes, key=lambda note: note.type != "session")


def last_reply(turn: list[Passage]) -> list[Passage]:
    """Return the passages of the agent's last message in a turn."""
    replies = [passage for passage in turn if passage.is_reply]
    return [passage for passage in replies if passage.part == replies[-1].part]


def describe_turn(said: list[Passage]) -> list[str]:
    """Return a few lines on a turn: what was asked, the agent's last words, and the files of work left halfway."""
    lines = []
    requests = [passage for passage in said if passage.by_person]
    if requests:
        lines.append(f"the user asked: {one_line(requests[0].body, 240)}")
    is_cut_short = not said[-1].is_reply
    if is_cut_short:
        changed = [path for passage in said if passage.is_actions for path in passage.files]
        if changed:
            lines.append(f"it worked on: {one_line(', '.join(dict.fromkeys(changed)), 200)}")
    reply = last_reply(said)
    if reply:
        lines.append(f"the agent last said: {one_line(reply[0].body, 300)}")
    if is_cut_short:
        lines.append("it stopped before the agent had answered, so the work may be half done")
    return lines
