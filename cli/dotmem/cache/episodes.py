"""Groups a session's turns into episodes, each of which deals with one matter.

Only structure is read: order, time, files, commits and shared terms. A turn is placed by what came before it, so a
conversation that grows never regroups what has been indexed.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import sqrt

from dotmem.cache.index.terms import is_gram, terms
from dotmem.notes import dates
from dotmem.notes.passage import Passage
from dotmem.notes.turn import Turn

MIN_SUBJECT = 3  # terms; a request with fewer names no matter of its own
ALIKE = 0.1  # the cosine between two turns' terms, above which talk carries on
PLAINLY_ALIKE = 0.25  # and above which it carries on even after a commit or a long pause
PAUSE = 4 * 3600  # seconds
AT_ONCE = 15 * 60
MAX_TURNS = 20  # An account of more would be too thin.
_READ = 3000  # characters of a message


@dataclass
class _Episode:
    turns: list[Turn] = field(default_factory=list)
    terms: list[set[str]] = field(default_factory=list)  # of each turn
    files: set[str] = field(default_factory=set)
    is_committed: bool = False  # All that it changed is.

    def add(self, turn: Turn, its_terms: set[str]) -> None:
        self.turns.append(turn)
        self.terms.append(its_terms)
        self.files.update(turn.files)
        self.is_committed = bool(turn.commits) or (self.is_committed and not turn.files)

    def goes_on_in(self, turn: Turn, its_terms: set[str]) -> bool:
        if len(self.turns) >= MAX_TURNS:
            return False
        likeness = max(_cosine(its_terms, other) for other in self.terms)
        pause = dates.epoch(turn.parts[0].time) - dates.epoch(self.turns[-1].parts[-1].time)
        if likeness >= PLAINLY_ALIKE or not (turn.files or names_a_subject(turn)):
            return True
        if pause > PAUSE:
            return False
        shares_files = not self.files.isdisjoint(turn.files)
        if self.is_committed:
            return shares_files and likeness >= ALIKE
        if shares_files or turn.commits or likeness >= ALIKE or not names_a_subject(turn):
            return True
        # Talk runs on from one point to the next. It takes a new question, or work after a break, to end it.
        return not self.files and not _asks_anew(turn, self.turns[-1], pause)


def episodes(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    """Yield each run of turns that deal with one matter."""
    episode = _Episode()
    for turn in turns:
        said = [part.text[:_READ] for part in (*turn.own_words, turn.request, turn.answer) if part]
        its_terms = set(terms(" ".join(said)))
        if episode.turns and not episode.goes_on_in(turn, its_terms):
            yield episode.turns
            episode = _Episode()
        episode.add(turn, its_terms)
    if episode.turns:
        yield episode.turns


def placed(passages: Iterable[Passage], turns: Sequence[Turn]) -> Iterator[Passage]:
    """Yield each passage with its episode. In a turn such as "yes, do that" it takes the title of the turn before."""
    episode_of = {turn.id: episode[0].id for episode in episodes(turns) for turn in episode}
    follow_ups = {turn.id for turn in turns if turn.id != episode_of[turn.id] and not names_a_subject(turn)}
    title = ""
    for passage in passages:
        if passage.turn in follow_ups:
            passage = passage._replace(title=title or passage.title)
        elif passage.by_person:
            title = passage.title
        yield passage._replace(episode=episode_of[passage.turn])


def names_a_subject(turn: Turn) -> bool:
    """Return False for a request such as "yes" or "commit that", which can only mean the matter in hand."""
    asked = set(terms(turn.request.text[:_READ])) if turn.request else set()
    return sum(1 / 4 if is_gram(term) else 1 for term in asked) >= MIN_SUBJECT


def _asks_anew(turn: Turn, previous: Turn, pause: float) -> bool:
    """Return True if a turn asks a question or starts work after a break, and the agent was not waiting for a reply.

    Work that follows talk at once is often its outcome, as when the person turns a proposal down for something else.
    """
    if previous.answer and _asks(previous.answer.text[-300:]):
        return False
    return (bool(turn.files) and pause > AT_ONCE) or (turn.request is not None and _asks(turn.request.text))


def _asks(text: str) -> bool:
    return "?" in text or "？" in text


def _cosine(one: set[str], other: set[str]) -> float:
    return len(one & other) / sqrt(len(one) * len(other)) if one and other else 0
