"""Finds what a person keeps asking for, session after session.

Sentences are grouped by likeness. Only structure tells a habit from steering such as "go ahead", or from one task that
took several sessions: when it was said, what came before it, and what the agent then did.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import log2
from statistics import mean
from typing import NamedTuple

from dotmem.cache.index.terms import is_gram, terms, without_grammar, words
from dotmem.notes import actions
from dotmem.notes.passage import Passage
from dotmem.notes.turn import REPLY
from dotmem.project.habit_file import COMMIT, EDIT, START
from dotmem.recall.workspace import Workspace
from dotmem.text import sentences

MIN_SESSIONS = 3
MAX_PASSAGES = 2_000  # of the person's, which is many hundreds of sessions
_SHORTEST, _LONGEST = 2, 20  # content words in a sentence
_ENDS = 3  # sentences at either end of a message. What lies between them is the task, or was pasted.
_WEIGHED = 40  # groups
_SAMPLE = 8  # of a group's latest sessions, by which it is weighed
_NOT_TYPED = re.compile(r"```.*?(?:```|\Z)|^[ \t]*[>#|][^\n]*", re.DOTALL | re.MULTILINE)
_NO_SIGN = re.compile(r"[A-Za-z ]+")  # Dropping these first spares most of the look-ups.
_LINK = re.compile(r"https?://[!-~]+")


class Remark(NamedTuple):
    quote: str
    passage: Passage


class Habit(NamedTuple):
    typical: Remark
    remarks: list[Remark]  # the newest first
    strength: float
    moment: str  # what it mostly follows: START, EDIT or COMMIT


class _Setting(NamedTuple):
    """What went on around a remark."""

    moment: str
    files: set[str]  # those that the session had changed by then, or else those of its own turn
    is_reply: bool  # The agent had just asked a question.
    changed_files: bool
    only_committed: bool
    names_its_work: bool  # One of its words is in the path of a file that was then changed.


def messages(workspace: Workspace) -> list[list[Passage]]:
    """Return the passages of each message that the person has typed lately, the oldest message first."""
    found: dict[str, list[Passage]] = {}
    for passage in workspace.passages.by_person(MAX_PASSAGES):
        if passage.is_typed and passage.role != REPLY:
            found.setdefault(passage.part, []).append(passage)
    return sorted(found.values(), key=lambda passages: (passages[0].created, passages[0].id))


def find(workspace: Workspace, typed: Sequence[list[Passage]]) -> list[Habit]:
    """Return what was said in several sessions, the likeliest habit first."""
    if len({message[0].session for message in typed}) < MIN_SESSIONS:
        return []
    from dotmem.cache.index import alike  # which loads numpy

    said = [(remark, _words(remark.quote)) for message in typed for remark in _remarks(message)]
    said = [(remark, content) for remark, content in said if _SHORTEST <= _length(content) <= _LONGEST]
    places = alike.grouped([content for _, content in said], workspace.index.embedder())
    groups = [[said[at][0] for at in group] for group in places]
    groups = sorted((group for group in groups if sessions(group) >= MIN_SESSIONS), key=sessions, reverse=True)
    of_session = cache(workspace.passages.of_session)
    habits = [_weighed(group, of_session) for group in groups[:_WEIGHED]]
    return sorted(habits, key=lambda habit: habit.strength, reverse=True)


def sessions(remarks: Sequence[Remark]) -> int:
    return len({remark.passage.session for remark in remarks})


@cache  # The viewer asks again and again.
def _typed_sentences(text: str) -> list[str]:
    return [sentence for line in _NOT_TYPED.sub("\n", text).splitlines() for sentence in sentences(line.strip())]


def _remarks(message: list[Passage]) -> Iterator[Remark]:
    if message[0].body.startswith("/"):  # It is a command already.
        return
    said = []
    for passage in message if len(message) <= 2 else (message[0], message[-1]):
        said += [Remark(quote, passage) for quote in _typed_sentences(passage.body)]
    yield from said[:_ENDS]
    yield from said[_ENDS:][-_ENDS:]


@cache
def _words(sentence: str) -> list[str]:
    """Return a sentence's content words, or none if it has as many digits and signs as a line of a log or of code."""
    sentence = _LINK.sub(" ", sentence)
    signs = sum(unicodedata.category(character)[0] in "NPS" for character in _NO_SIGN.sub("", sentence))
    if signs > 2 + len(sentence) / 6:
        return []
    return [word for word in without_grammar(words(sentence)) if word[0].isalpha()]


def _length(content: list[str]) -> float:
    """Return about how many different words there are. A script without spaces has several grams to a word."""
    return sum(1 / 4 if is_gram(word) else 1 for word in set(content))


def _weighed(group: list[Remark], of_session: Callable[[str], list[Passage]]) -> Habit:
    remarks = sorted(group, key=lambda remark: remark.passage.created, reverse=True)
    sample = list({remark.passage.session: remark for remark in remarks}.values())[:_SAMPLE]
    settings = [_setting(remark, of_session(remark.passage.session)) for remark in sample]
    days = len({remark.passage.created[:10] for remark in remarks})
    commonest_file = max(Counter(path for each in settings for path in each.files).values(), default=0)
    # One task is at the same files for a day or two.
    sameness = commonest_file / len(settings) / days
    strength = log2(sessions(remarks)) * (1 - 0.45 * sameness) * mean(map(_weight, settings))
    moment = Counter(each.moment for each in settings).most_common(1)[0][0]
    return Habit(group[0], remarks, strength, moment)


def _weight(setting: _Setting) -> float:
    """Return how much a remark looks like asking for something that the agent had left out."""
    weight = 1.0
    if setting.moment == START:
        weight *= 0.7 if setting.names_its_work else 0.4  # It may only round off a task, as "fix it" does.
    if setting.is_reply:
        weight *= 0.5
    if setting.only_committed:
        weight *= 0.2
    elif not setting.changed_files:
        weight *= 0.8
    return weight


def _setting(remark: Remark, session: list[Passage]) -> _Setting:
    said = remark.passage
    at = next((at for at, passage in enumerate(session) if passage.id == said.id), 0)
    before = _actions(session[:at])
    after = _actions([passage for passage in session[at:] if passage.turn == said.turn])
    moment = START
    for action in before:
        if _commits(action):
            moment = COMMIT
        elif action.paths:
            moment = EDIT
    earlier, own = ({path for action in done for path in action.paths} for done in (before, after))
    previous = next((passage for passage in reversed(session[:at]) if passage.part != said.part), None)
    is_reply = bool(previous and previous.is_reply and previous.body.endswith(("?", "？")))
    only_committed = not own and any(map(_commits, after))
    names_its_work = not set(terms(remark.quote)).isdisjoint(terms(" ".join(own)))
    return _Setting(moment, earlier or own, is_reply, bool(own), only_committed, names_its_work)


def _actions(passages: list[Passage]) -> list[actions.Action]:
    return actions.parse("\n".join(passage.body for passage in passages if passage.is_actions))


def _commits(action: actions.Action) -> bool:
    return isinstance(action, actions.Run) and action.commit is not None
