"""From ranked notes and passages to a list worth reading: weighed by their source, trimmed, and without repeats."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from dotmem.cache.index.document import Match
from dotmem.notes.conversation import ACTIONS, OTHER
from dotmem.notes.note import Note
from dotmem.notes.passages import part_id
from dotmem.recall import excerpts

# What is left of a score, by where the text came from.
SESSION = 0.8  # a session's note retells its observations, which should come first
RETELLING = 0.9  # a note that dotmem drew from the conversation holds less than its source does
BACKGROUND = 0.7  # a subagent's report or a list of commands names much, and settles little

FIRST_EXCERPT = 800  # bytes
EXCERPT_DECAY = 0.3  # a later hit is less likely to be the answer, so the tenth gets half of that
LONG_NOTE = 2_000  # bytes, beyond which a note is trimmed as a passage is
MIN_REPEAT = 4  # terms; a shorter sentence, such as a heading, recurs by chance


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


def is_retelling(note: Note) -> bool:
    """Return True for a note that only reports what a conversation holds, and that nobody has vouched for."""
    stands_alone = note.by_person or note.pinned or note.type in ("lesson", "decision", "rule", "todo")
    return bool(note.passages) and not stands_alone


def weighed(ranked: Iterable[tuple[Note, Match]]) -> list[Hit]:
    """Return the matches as hits, best first, with each score scaled by where the text came from."""
    hits = []
    for note, match in ranked:
        hit = Hit(note, match.score, match.signals)
        if note.type == "session":
            hit = hit.scaled("session", SESSION)
        elif is_retelling(note):
            hit = hit.scaled("retelling", RETELLING)
        elif note.speaker.startswith(OTHER) or ACTIONS in note.speaker:
            hit = hit.scaled("background", BACKGROUND)
        hits.append(hit)
    return sorted(hits, key=lambda hit: -hit.score)


def trimmed(hits: Iterable[Hit], query: Mapping[str, float]) -> Iterator[Hit]:
    """Yield the hits that add something to those before them, with excerpts. `query` has each term's weight."""
    shown: list[Note] = []
    said: set[excerpts.Sentence] = set()
    for hit in hits:
        note = hit.note
        if is_retelling(note) and any(_cites(note, other) for other in shown):
            continue
        if note.speaker or is_retelling(note) or len(note.body.encode()) > LONG_NOTE:
            whole = excerpts.sentences(note.body)
            fresh = [each for each in whole if each not in said]
            if whole and (not fresh or (any(each.match(query) for each in whole) and not any(each.match(query) for each in fresh))):
                continue
            size = FIRST_EXCERPT / (len(shown) + 1) ** EXCERPT_DECAY
            hit = hit._replace(excerpt=excerpts.excerpt(whole, query, size, said))
            said.update(each for each in whole if len(each.terms) >= MIN_REPEAT and each.text in hit.excerpt)
        shown.append(note)
        yield hit


def _cites(note: Note, passage: Note) -> bool:
    return bool(passage.speaker) and part_id(passage.id) in map(part_id, note.passages)
