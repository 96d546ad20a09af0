"""An episode's account: what was asked, what the person laid down, and how it ended. It only quotes and dates."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from dotmem.cache.episodes import names_a_subject
from dotmem.cache.index.terms import terms
from dotmem.notes.passage import Passage
from dotmem.notes.turn import AGENT, APPROVED_PLAN, Part, Turn
from dotmem.recall.abridging import abridged
from dotmem.recall.episode import Episode
from dotmem.recall.excerpts import sentences
from dotmem.recall.paragraphs import size
from dotmem.recall.present import shortened
from dotmem.text import one_line

# Shares of an account's room. What one message does not need goes to the next.
ENDING_SHARE = 0.7
ASIDE_SHARE = 0.2  # for an ending that has little to do with the query, and for a closing message before it
STATEMENTS_SHARE = 0.3
REQUEST_SHARE = 0.4
FEW_WORDS = 140  # bytes, of what was asked
BARE_ANSWER = 150  # bytes; a shorter one, such as "Left out.", needs what came before it
MIN_ROOM = 120  # bytes; less of a message is a scrap
REPEAT_SHARE = 0.8  # of a sentence's terms; if the prompt has as many, the sentence adds nothing to it


class Focus(NamedTuple):
    """What an account is told for."""

    query: Mapping[str, float]  # the weight of each term
    scores: Mapping[int, float]  # how well each of the episode's passages matched, by its key
    prompt: frozenset[str] = frozenset()  # the terms of what the reader has just been asked
    is_question: bool = False  # whether that is a question, which one new word may answer
    seen: frozenset[str] = frozenset()  # the wording of the sentences that the reader has beside the account


class Account(NamedTuple):
    lines: list[str]
    passages: list[Passage]  # those that it quotes

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def account(episode: Episode, focus: Focus, room: int) -> Account:
    """Return an episode's account in about `room` bytes, or an empty one if it has nothing new to tell."""
    ending = ending_of(episode.turns)
    if not (ending and ending.answer):
        return Account([], [])
    turns = sorted(episode.turns, key=lambda turn: -_score(episode, turn, focus))
    best = next((turn for turn in turns if _is_answered(turn)), ending)
    # In talk alone, what the agent said earlier was a proposal. It is left out if the ending can stand without it.
    is_talk = not episode.files
    if is_talk and size(ending.answer.text) > BARE_ANSWER:
        best = ending
    is_aside = not is_talk and _score(episode, ending, focus) < _score(episode, best, focus) / 2
    statements = _statements(episode, focus)
    opening = episode.turns[0].request
    request = best.request if best.request and best.request.role == APPROVED_PLAN else opening

    page = _Page(focus, room - FEW_WORDS)
    page.quote(ending.answer, ASIDE_SHARE if is_aside else ENDING_SHARE - (0 if best is ending else ASIDE_SHARE))
    page.quote_each(statements, 1 if is_talk else STATEMENTS_SHARE)
    page.quote(best.answer, 1)
    page.quote(ending.answer, 1)
    page.quote_each(statements, 1)
    if request:
        page.quote(request._replace(text=_new_in(request.text, focus)), REQUEST_SHARE if request.role else ASIDE_SHARE)

    lines = [] if not opening or opening.id in page.quoted else [_asked(opening, focus)]
    parts = [part for turn in episode.turns for part in turn.parts]
    for part in parts:
        if part.id in page.quoted:
            lines.append(f"{_label(part, opening, ending.answer)}: {page.quoted[part.id]}")
    said = [set(terms(text)) for text in page.quoted.values()]
    if all(len(each) < 2 or each <= focus.prompt for each in said):  # It was asked before, and answered with "Done."
        return Account([], [])
    return Account(lines, episode.passages_of(part for part in parts if part.id in page.quoted or part is opening))


class _Page:
    """The messages that an account quotes, and the room that is left."""

    def __init__(self, focus: Focus, room: int) -> None:
        self.quoted: dict[str, str] = {}  # by the id of the part
        self._focus = focus
        self._room = room

    def _left(self, part: Part) -> int:
        return self._room - sum(size(text) + 16 for part_id, text in self.quoted.items() if part_id != part.id)

    def quote(self, part: Part | None, share: float) -> None:
        """Quote as much of a message as fits in a share of the room, in place of any shorter quotation of it."""
        text = _unseen(part.text, self._focus) if part else ""
        if not (part and text):
            return
        room = min(self._left(part), int(share * self._room))
        if room > max(min(MIN_ROOM, size(text)), size(self.quoted.get(part.id, ""))):
            self.quoted[part.id] = abridged(text, room, self._focus.query, is_request=part.role == APPROVED_PLAN)

    def quote_each(self, parts: Sequence[Part], share: float) -> None:
        """Quote some messages in order, while they fit in a share of the room together."""
        for part in parts:
            if share > 0:
                self.quote(part, min(share, STATEMENTS_SHARE))
                share -= size(self.quoted.get(part.id, "")) / self._room


def ending_of(turns: Sequence[Turn]) -> Turn | None:
    """Return the last turn that dealt with the matter. A bare "commit" or "thanks" after it did not."""
    answered = list(filter(_is_answered, turns))
    for previous, turn in reversed(list(pairwise(answered))):
        only_commits = bool(turn.commits) and not turn.files
        is_reply = previous.answer is not None and bool(_question(previous.answer)) and not turn.actions
        if not only_commits and (turn.files or is_reply or names_a_subject(turn)):
            return turn
    return answered[0] if answered else None


def _is_answered(turn: Turn) -> bool:
    """Words that end in a colon lead in to a step. The turn was cut short there."""
    return turn.answer is not None and not turn.answer.text.endswith((":", "："))


def _score(episode: Episode, turn: Turn, focus: Focus) -> float:
    return max((focus.scores.get(passage.key, 0) for passage in episode.passages_of(turn.parts)), default=0)


def _statements(episode: Episode, focus: Focus) -> list[Part]:
    """Return what the person said after the opening request: the last thing first, and then by how well it matches."""
    statements = []
    last_of_agent = None
    for turn in episode.turns:
        for part in turn.parts:
            if part.speaker == AGENT and not part.role:
                last_of_agent = part
            if not part.is_own_words or part is episode.turns[0].request:
                continue
            text = _new_in(part.text, focus)
            question = _question(last_of_agent) if last_of_agent and not part.role else ""
            if question and size(text) < FEW_WORDS / 2:
                statements.append(part._replace(text=f"(to “{question}”) {text}"))
            elif names_a_subject(turn) or part.role or any(map(str.isdigit, text)):
                statements.append(part._replace(text=text))
    earlier = sorted(statements[:-1], key=lambda part: -sum(focus.query.get(term, 0) for term in set(terms(part.text))))
    return [*statements[-1:], *earlier]


def _question(message: Part) -> str:
    """Return the question that a message ends with, if any."""
    asked = [sentence.text for sentence in sentences(message.text[-600:])[-2:] if sentence.is_question]
    return one_line(asked[-1], 200) if asked else ""


def _unseen(text: str, focus: Focus) -> str:
    """Return a message without the lines that the reader has in an excerpt."""
    if not focus.seen:
        return text
    lines = [(line, {sentence.wording for sentence in sentences(line)}) for line in text.split("\n")]
    return "\n".join(line for line, said in lines if not (said and said <= focus.seen)).strip()


def _new_in(text: str, focus: Focus) -> str:
    """Return a request without the lines that the prompt says too."""
    return "\n".join(line for line in text.split("\n") if not _repeats(line, focus)).strip()


def _repeats(text: str, focus: Focus) -> bool:
    """A figure that the prompt lacks makes a sentence new, however much else they share."""
    said = set(terms(text))
    new = said - focus.prompt
    is_mostly_known = len(said) > 1 and len(new) <= (0 if focus.is_question else 1 - REPEAT_SHARE) * len(said)
    return is_mostly_known and not any(term[0].isdigit() for term in new)


def _asked(request: Part, focus: Focus) -> str:
    first_line = request.text.strip().partition("\n")[0].lstrip("# ")
    words = first_line if request.role == APPROVED_PLAN else request.text
    if _repeats(words[:1000], focus):
        return "Asked: the same as now."
    return f"Asked: {shortened(words, FEW_WORDS)}"


def _label(part: Part, opening: Part | None, ending: Part) -> str:
    if part is ending:
        return "It ended"
    if part.role == APPROVED_PLAN:
        return "Approved plan"
    if part is opening:
        return "Asked"
    if part.speaker == AGENT:
        return "On the way, the agent said"
    return "The user said" if part.is_own_words else "Asked"
