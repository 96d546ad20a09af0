"""From ranked notes and passages to a list worth reading: weighed by their source, trimmed, and without repeats."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from dotmem.cache.index.document import Match
from dotmem.notes.note import Note
from dotmem.notes.passages import part_id
from dotmem.notes.turn import ACTIONS, OTHER
from dotmem.recall.excerpts import Sentence, excerpt, sentences, terms_of

# What a score is multiplied by, for where the text came from.
VOUCHED_FOR = 1.25  # against passages; also for the person's words, when the query asks what they wanted
SESSION = 0.8  # a session's note retells its observations, which should come first
RETELLING = 0.85  # a note that dotmem drew from the conversation holds less than its source does
BACKGROUND = 0.7  # a subagent's report, a list of commands or a month's summary names much, and settles little

FIRST_EXCERPT = 800  # bytes
EXCERPT_DECAY = 0.3  # a later hit is less likely to be the answer, so the tenth gets half of that
LAST_DECAY = 30  # the hit after which they get no shorter
LOOK_BACK = 100  # hits; one that was further up has been lost sight of, and stands for nothing
LONG_NOTE = 2_000  # bytes, beyond which a note is trimmed as a passage is
MIN_REPEAT = 4  # terms; a shorter sentence, such as a heading, recurs by chance
_ABOUT_THE_PERSON = r"(?i)\bthe user\b|\b(?:prefer|want)|\bI (?:ask|say|said|tell|told)|ユーザー"


class Hit(NamedTuple):
    """One result of a search."""

    note: Note
    score: float = 0.0
    signals: Mapping[str, float] = {}  # the parts of the score
    project: str = ""  # the project's folder, in a search of several
    excerpt: str = ""  # the sentences of the body that answer the query; see `trimmed`

    @property
    def id(self) -> str:
        return self.note.id

    @property
    def title(self) -> str:
        return self.note.title

    @property
    def type(self) -> str:
        return self.note.type

    @property
    def text(self) -> str:
        """What a reader needs of this hit: the best part of a passage, or a note under its title."""
        if self.note.speaker:
            return self.excerpt or self.note.body
        return f"{self.title}\n{self.excerpt}" if self.excerpt else self.note.text

    def scaled(self, reason: str, factor: float) -> "Hit":
        return self._replace(score=self.score * factor, signals={**self.signals, reason: factor})


def is_vouched_for(note: Note) -> bool:
    """Return True for a note that a person wrote or pinned, or that states a conclusion."""
    return not note.speaker and (note.by_person or note.pinned or note.type in ("lesson", "decision", "rule", "todo"))


def is_retelling(note: Note) -> bool:
    """Return True for a note that only reports what a conversation holds."""
    return bool(note.passages) and not is_vouched_for(note)


def is_background(note: Note) -> bool:
    """Return True for a passage that is neither the person's words nor the agent's."""
    return note.speaker.startswith(OTHER) or ACTIONS in note.speaker


def cites(note: Note, passage: Note) -> bool:
    return bool(passage.speaker) and part_id(passage.id) in map(part_id, note.passages)


def weighed(ranked: Sequence[tuple[Note, Match]], query: str = "") -> list[Hit]:
    """Return the matches as hits, best first, with each score scaled by where the text came from."""
    has_passages = any(note.speaker for note, _ in ranked)
    asks_about_person = bool(query) and re.search(_ABOUT_THE_PERSON, query) is not None
    own_texts = {note.text for note, _ in ranked if not note.origin}
    hits = []
    for note, match in ranked:
        if note.origin and note.text in own_texts:  # as when auto memory has been imported
            continue
        hit = Hit(note, match.score, match.signals)
        if note.type == "session":
            hit = hit.scaled("session", SESSION)
        elif is_retelling(note):
            hit = hit.scaled("retelling", RETELLING)
        elif has_passages and note.type == "summary":
            hit = hit.scaled("summary", BACKGROUND)
        elif is_background(note):
            hit = hit.scaled("background", BACKGROUND)
        elif has_passages and is_vouched_for(note):
            hit = hit.scaled("vouched_for", VOUCHED_FOR)
        elif asks_about_person and note.is_typed:
            hit = hit.scaled("person", VOUCHED_FOR)
        hits.append(hit)
    return sorted(hits, key=lambda hit: -hit.score)


def trimmed(
    hits: Iterable[Hit], query: Mapping[str, float], size: int = FIRST_EXCERPT, known: Iterable[Sentence] = ()
) -> Iterator[Hit]:
    """Yield the hits that add something to those before them, with excerpts. `query` has the idf of each term.

    Passages, retellings and long notes get an excerpt, of `size` bytes for the first hit. Other notes are always
    listed, and whole. No excerpt repeats an earlier one, or a sentence that is `known`.
    """
    shown: list[Note] = []
    said = {sentence.wording for sentence in known}  # of each sentence that the reader has seen
    for hit in hits:
        note = hit.note
        if any(_stands_for(other, note, query) for other in shown[-LOOK_BACK:]):
            continue
        if note.speaker or is_retelling(note) or len(note.body.encode()) > LONG_NOTE:
            whole = sentences(note.body)
            repeats = {each for each in whole if len(each.terms) >= MIN_REPEAT and each.wording in said}
            if note.speaker and _only_repeats(whole, repeats, query):
                continue
            room = size / min(len(shown) + 1, LAST_DECAY) ** EXCERPT_DECAY
            hit = hit._replace(excerpt=excerpt(whole, query, room, repeats))
            said.update(each.wording for each in whole if each.text in hit.excerpt)
        if not note.speaker:
            said.update(each.wording for each in sentences(note.title))
        shown.append(note)
        yield hit


def _only_repeats(whole: Sequence[Sentence], repeats: set[Sentence], query: Mapping[str, float]) -> bool:
    """Return True if all that a text says about the query has been shown already."""
    relevant = [each for each in whole if each.match(query)] or whole
    return bool(repeats) and repeats.issuperset(relevant)


def _stands_for(shown: Note, other: Note, query: Mapping[str, float]) -> bool:
    """Return True if one rests on the other, and the one that was shown has every query term that the other has.

    A request cannot stand for a note, which also tells what came of it.
    """
    is_its_source = is_retelling(other) and cites(other, shown) and not shown.by_person
    if not (is_its_source or cites(shown, other)):
        return False
    matched = terms_of(sentences(other.body if other.speaker else other.text)) & query.keys()
    return matched <= terms_of(sentences(shown.text))
