"""Where work left off: a session's note, and what its conversation has that the note does not yet tell."""

from collections.abc import Collection
from typing import NamedTuple

from dotmem.cache.catalog import Catalog
from dotmem.cache.outline import Outline
from dotmem.notes.note import Note
from dotmem.notes.session import EDITED
from dotmem.text import one_line

TAIL = 60  # passages in which the last request is looked for


class Handoff(NamedTuple):
    session: str
    notes: list[Note]  # the session's own note, if it has one, and then its observations
    said: list[Note]  # its last turn, if the note is older than that


def find(outline: Outline, passages: Catalog | None, branch: str, previous: str, busy: Collection[str]) -> Handoff:
    """Return the handoff of the `previous` session in this terminal, or else of the last work on this branch.

    The `busy` sessions are still going on in other terminals, so what they are in the middle of is not passed on.
    """
    if previous:
        handoff = of_session(outline, passages, previous)
        if handoff.notes or handoff.said:
            return handoff
    last = outline.left_off(branch) or outline.left_off()
    if passages:
        since = "".join(note.updated or note.created for note in last if note.branch == branch)
        for actions in passages.last_actions(branch, since):
            if actions.session not in busy:
                return of_session(outline, passages, actions.session)
    if not last:
        return Handoff("", [], [])
    others = [note for note in _told_of(outline, last[0].session) if note.type != "session"]
    # A session's note never quotes the request. If it only lists files, or its last turn was cut short, the
    # conversation tells what the work was.
    said = passages.last_of_session(last[0].session, TAIL) if passages and last[0].session not in busy else []
    says_too_little = last[0].title.startswith(EDITED) or (said and said[-1].speaker.endswith("(actions)"))
    return Handoff(last[0].session, [*last, *others], last_turn(said) if says_too_little else [])


def of_session(outline: Outline, passages: Catalog | None, session: str) -> Handoff:
    notes = _told_of(outline, session)
    said = passages.last_of_session(session, TAIL) if passages else []
    written_until = "".join(note.updated or note.created for note in notes[:1] if note.type == "session")
    if not said or (said[-1].created <= written_until and said[-1].speaker == "agent"):
        return Handoff(session, notes, [])
    return Handoff(session, notes, last_turn(said))


def last_turn(said: list[Note]) -> list[Note]:
    """Return the passages from the start of the last request on."""
    requests = [at for at, passage in enumerate(said) if passage.by_person and not _continues(said, at)]
    return said[requests[-1] :] if requests else said


def _told_of(outline: Outline, session: str) -> list[Note]:
    """Return a session's notes, less the kinds that have their own place in a briefing."""
    notes = [note for note in outline.of_session(session) if note.type not in ("rule", "lesson", "todo")]
    return sorted(notes, key=lambda note: note.type != "session")


def _continues(said: list[Note], at: int) -> bool:
    """Return True if a passage is not the first of its message."""
    return at > 0 and said[at - 1].id.partition("-")[0] == said[at].id.partition("-")[0]


def describe_turn(said: list[Note]) -> list[str]:
    """Return a few lines on a turn: what was asked, the agent's last words, and the files of work left halfway."""
    lines = []
    if said[0].by_person:
        lines.append(f"the user asked: {one_line(said[0].body, 240)}")
    is_cut_short = said[-1].speaker != "agent"
    if is_cut_short:
        changed = [path for passage in said if passage.speaker.endswith("(actions)") for path in passage.files]
        if changed:
            lines.append(f"it worked on: {one_line(', '.join(dict.fromkeys(changed)), 200)}")
    messages = [at for at, passage in enumerate(said) if passage.speaker == "agent" and not _continues(said, at)]
    if messages:
        lines.append(f"the agent last said: {one_line(said[messages[-1]].body, 300)}")
    if is_cut_short:
        lines.append("it stopped before the agent had answered, so the work may be half done")
    return lines
