"""Where work left off: the last episode in which something was done, and the notes of its session."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from dotmem.cache.outline import Outline
from dotmem.cache.passage_catalog import PassageCatalog
from dotmem.notes import dates, todo
from dotmem.notes.note import Note
from dotmem.notes.passage import Passage
from dotmem.notes.turn import AGENT, APPROVED_PLAN, Part, Turn
from dotmem.project.registry import Project
from dotmem.recall import branch_work, present
from dotmem.recall.episode import Episode, assembled
from dotmem.recall.paragraphs import both_ends, size
from dotmem.recall.staleness import Checker
from dotmem.text import one_line

HEADING = "Where work left off (a record of how things stood, not a request)"
LOOK_BACK = 10  # episodes, and sessions' notes
PASSING = 2  # turns; talk of no more, such as a question and a word of thanks, is not work
# In bytes.
REQUEST_ROOM = 160
ANSWER_ROOM = 700  # for the report of the work, and any later answer, together
BRIEF = 200  # An answer that fits in this, such as "Pushed.", is no report of the work.


class Handoff(NamedTuple):
    session: str = ""
    summary: Note | None = None  # the session's own note
    observations: tuple[Note, ...] = ()
    episode: Episode | None = None  # left out if the notes tell it better


class Finder:
    """The `busy` sessions are going on in other terminals, so what they are in the middle of is not passed on."""

    def __init__(
        self, project: Project, outline: Outline, passages: PassageCatalog | None, busy: Collection[str] = ()
    ) -> None:
        self._outline = outline
        self._passages = passages
        self._busy = busy
        self._checker = Checker(project, seconds=0.5)

    def find(self, previous: str = "") -> Handoff:
        """Return the handoff of the `previous` session in this terminal, or else of the last work on this branch.

        On the trunk, and on a branch with no work of its own, that is the last work which has reached this checkout.
        """
        own = self.of_session(previous)
        if own.summary or own.observations or own.episode:
            return own
        branch = self._checker.branch
        found = None
        if branch and not self._checker.checkout.is_trunk(branch):
            found = self._latest(branch)
        found = found or self._latest(None)
        self._checker.history.save()
        if found:
            return found
        return next((self._of_note(note) for note in self._outline.sessions(1)), Handoff())

    def of_session(self, session: str) -> Handoff:
        latest = None
        for episode in self._episodes(session=session) if session else ():
            if _is_work(episode):
                return self._handoff(session, episode)
            latest = latest or episode
        return self._handoff(session, latest)

    def _latest(self, branch: str | None) -> Handoff | None:
        """Return the later of the last episode and the last session's note. Another machine's work has only a note."""
        notes = self._outline.sessions(LOOK_BACK, branch)
        note = next((each for each in notes if _tells_of_work(each) and self._is_here(each)), None)
        for episode in self._episodes(branch=branch):
            if note and episode.passages[-1].created < note.last_changed:
                break
            handoff = self._handoff(episode.session, episode)
            if _is_work(episode) and self._is_here(handoff.summary):
                return handoff
        return self._of_note(note) if note else None

    def _of_note(self, summary: Note) -> Handoff:
        return self.of_session(summary.session)._replace(summary=summary)  # One written by hand names no session.

    def _episodes(self, *, session: str = "", branch: str | None = None) -> Iterator[Episode]:
        """Yield the last few episodes, newest first. One that only rounds off the work before it comes with that."""
        seen: list[str] = []
        while self._passages and len(seen) < LOOK_BACK and (last := self._passages.last(session, branch, seen)):
            seen.append(last.episode)
            episode = assembled(self._passages.of_episode(last) or [last])
            if _only_rounds_off(episode) and (before := self._passages.last(last.session, branch, seen)):
                seen.append(before.episode)
                episode = assembled([*self._passages.of_episode(before), *episode.passages])
            if episode.turns[-1].answer or episode.session not in self._busy:
                yield episode

    def _is_here(self, summary: Note | None) -> bool:
        """Return False if a session's note shows that its work is on a branch which was not merged into this one."""
        return not (summary and branch_work.marks(summary) and self._checker.reason(summary))

    def _handoff(self, session: str, episode: Episode | None) -> Handoff:
        notes = self._outline.of_session(session)
        summary = next((note for note in notes if note.type == "session"), None)
        # The other kinds have their own places in a briefing.
        observations = [note for note in notes if note.type not in ("session", "rule", "lesson", "todo")]
        if not episode or (summary and _sums_up(summary, episode)):
            return Handoff(session, summary, tuple(observations))
        if any(_is_overtaken(note) and episode.led_to(note) for note in notes):
            return Handoff(session, summary, tuple(observations))
        of_episode = [note for note in observations if episode.led_to(note) or not note.passages]
        return Handoff(session, summary, tuple(of_episode), episode)


def _is_overtaken(note: Note) -> bool:
    """Return True if a person has corrected what a note drew from a conversation, or its work has been closed."""
    if note.type == "todo" and todo.status(note) != todo.OPEN:
        return True
    return note.by_person and note.type not in ("session", "rule")


def _is_work(episode: Episode) -> bool:
    return len(episode.turns) > PASSING or any(turn.actions for turn in episode.turns)


def _only_rounds_off(episode: Episode) -> bool:
    """Return True if commands were run, but nothing was changed or reported, as for "commit and push"."""
    return any(turn.actions for turn in episode.turns) and not (episode.files or any(map(_reports, episode.turns)))


def _sums_up(summary: Note, episode: Episode) -> bool:
    """Only a model's note says what was asked. One that rules wrote has just fixes, commits and files."""
    is_current = summary.last_changed >= episode.passages[-1].created
    return is_current and summary.body.startswith("## Request") and episode.turns[-1].answer is not None


def place(when: str, branch: str) -> str:
    on_branch = f" on {one_line(branch, 60)}" if branch else ""
    return f"{dates.day(when)}, {present.age(when)}{on_branch}"


def first_line(last: Passage) -> str:
    """Return the line that names and dates an episode, by its last passage."""
    return f"{last.id} {last.type}, {place(last.created, last.branch)}"


def describe(episode: Episode) -> list[str]:
    """Return what was asked, the agent's report of the work, and any last turn after that, all as quotations."""
    first, last = episode.turns[0], episode.turns[-1]
    report = next(filter(_reports, reversed(episode.turns)), last)
    lines = _asked("Asked", first)
    if report is not first:
        lines += _asked("Then asked", report)
    if report is last:
        return lines + _ending(last, ANSWER_ROOM)
    ending = _ending(last, ANSWER_ROOM // 2)
    lines += _said("The agent said", report.answer, ANSWER_ROOM - size("".join(ending)))
    return lines + _asked("Last asked", last) + ending


def _ending(turn: Turn, room: int) -> list[str]:
    if turn.answer:
        return _said("It ended", turn.answer, room)
    lines = [f"It changed: {present.shortened(', '.join(turn.files), BRIEF)}"] if turn.files else []
    remarks = [part for part in turn.parts if part.label == AGENT]
    lines += _said("The agent last said", remarks[-1] if remarks else None, BRIEF)
    return [*lines, "It stopped before the agent had answered, so the work may be half done."]


def _reports(turn: Turn) -> bool:
    """Return True if a turn's answer tells how the work stands. That of a bare commit only tells of the commit."""
    if not turn.answer:
        return False
    return bool(turn.files) or (not turn.commits and size(turn.answer.text) > BRIEF)


def _asked(label: str, turn: Turn) -> list[str]:
    if not turn.request:
        return []
    words = turn.request.text.strip()
    if turn.request.role == APPROVED_PLAN:
        label, words = "Approved plan", words.partition("\n")[0].lstrip("# ")
    return [f"{label}: {present.shortened(words, REQUEST_ROOM)}"]


def _said(label: str, part: Part | None, room: int) -> list[str]:
    """Return a message's lines. All but the first are indented, so that none can pose as another speaker's."""
    if not part:
        return []
    first, *rest = both_ends(part.text, room).split("\n")
    return [f"{label}: {first}", *(f"  {line}" for line in rest)]


def _tells_of_work(session: Note) -> bool:
    """Return True if a session got something done or left steps to do. A passing question settles nothing."""
    return bool(session.gist) or "## Completed" in session.body
