"""From ranked notes and passages to a list worth reading: weighed by their source, trimmed, and without repeats."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from dotmem.cache.index.document import Match
from dotmem.cache.library import Library
from dotmem.cache.sources.source import Contest
from dotmem.notes.note import CONVERSATION, Note
from dotmem.notes.passage import Entry, Passage, is_record, origin_of
from dotmem.notes.passages import part_id
from dotmem.recall.excerpts import Sentence, excerpt, sentences, terms_of

FIRST_EXCERPT = 800  # bytes
EXCERPT_DECAY = 0.3  # a later hit is less likely to be the answer, so the tenth gets half of that
LAST_DECAY = 30  # the hit after which they get no shorter
WITH_ACCOUNT = 3  # hits
LOOK_BACK = 100  # hits; one that was further up has been lost sight of, and stands for nothing
LONG_NOTE = 2_000  # bytes, beyond which a note is trimmed as a passage is
MIN_REPEAT = 4  # terms; a shorter sentence, such as a heading, recurs by chance
_ABOUT_THE_PERSON = r"(?i)\bthe user\b|\b(?:prefer|want)|\bI (?:ask|say|said|tell|told)|ユーザー"


class Hit(NamedTuple):
    """One result of a search."""

    note: Entry
    score: float = 0.0
    signals: Mapping[str, float] = {}  # the parts of the score
    project: str = ""  # the project's folder, in a search of several
    excerpt: str = ""  # the sentences of the body that answer the query; see `trimmed`
    account: str = ""  # for the best passage, the rest of what its episode came to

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
        if isinstance(self.note, Passage):
            title = self.title if self.note.is_record else ""
            return "\n".join(filter(None, (title, self.excerpt or self.note.body, self.account))).rstrip()
        return f"{self.title}\n{self.excerpt}" if self.excerpt else self.note.text

    def scaled(self, reason: str, factor: float) -> "Hit":
        return self._replace(score=self.score * factor, signals={**self.signals, reason: factor})


AccountOf = Callable[[Passage, frozenset[str]], str]  # It is given the wording of what has been shown.


def is_from_conversation(entry: Entry) -> bool:
    """Return True for a passage, and for a note that only retells some."""
    return not entry.is_record if isinstance(entry, Passage) else entry.is_retelling


def own_words(entry: Entry) -> str:
    """Return an entry's text. A passage's title is its turn's, and so is left out."""
    return entry.body if isinstance(entry, Passage) and not entry.is_record else entry.text


def cites(note: Entry, passage: Entry) -> bool:
    if isinstance(note, Note) and isinstance(passage, Passage):
        return passage.part in map(part_id, note.passages)
    return False


def weighed(library: Library, ranked: Sequence[tuple[Entry, Match]], query: str = "") -> list[Hit]:
    """Return the matches as hits, best first, with each score scaled by the weight that its source gives it."""
    contest = Contest(
        has_passages=any(entry.type == CONVERSATION for entry, _ in ranked),
        is_about_person=bool(query) and re.search(_ABOUT_THE_PERSON, query) is not None,
    )
    own_texts = {entry.text for entry, _ in ranked if not origin_of(entry)}
    hits = []
    for entry, match in ranked:
        if origin_of(entry) and entry.text in own_texts:  # as when auto memory has been imported
            continue
        hit = Hit(entry, match.score, match.signals)
        for reason, factor in library.holding(entry).source.weight(entry, contest).items():
            hit = hit.scaled(reason, factor)
        hits.append(hit)
    return sorted(hits, key=lambda hit: -hit.score)


def trimmed(hits: Iterable[Hit], query: Mapping[str, float], account_of: AccountOf) -> Iterator[Hit]:
    """Yield the hits that add something to those before them, with excerpts. `query` has the idf of each term.

    Passages, retellings and long notes get an excerpt, and other notes are always listed whole. The first passage also
    gets its episode's account, if it is among the best hits. Nothing is shown twice.
    """
    shown: list[Entry] = []
    said: set[str] = set()  # the wording of each sentence that the reader has seen
    owes_account = True
    for hit in hits:
        note = hit.note
        if any(_stands_for(other, note, query) for other in shown[-LOOK_BACK:]):
            continue
        if is_from_conversation(note) or len(note.body.encode()) > LONG_NOTE:
            whole = sentences(note.body)
            repeats = {each for each in whole if len(each.terms) >= MIN_REPEAT and each.wording in said}
            if note.type == CONVERSATION and _only_repeats(whole, repeats, query):
                continue
            room = FIRST_EXCERPT / min(len(shown) + 1, LAST_DECAY) ** EXCERPT_DECAY
            hit = hit._replace(excerpt=excerpt(whole, query, room, repeats))
            said.update(each.wording for each in whole if each.text in hit.excerpt)
        if isinstance(note, Passage) and not note.is_line and owes_account and len(shown) < WITH_ACCOUNT:
            hit = hit._replace(account=account_of(note, frozenset(said)))
            owes_account = note.is_record and not hit.account
            said.update(each.wording for each in sentences(hit.account))
        if is_record(note):
            said.update(each.wording for each in sentences(hit.text))
        if isinstance(note, Note):
            said.update(each.wording for each in sentences(note.title))
        shown.append(note)
        yield hit


def _only_repeats(whole: Sequence[Sentence], repeats: set[Sentence], query: Mapping[str, float]) -> bool:
    """Return True if all that a text says about the query has been shown already."""
    relevant = [each for each in whole if each.match(query)] or whole
    return bool(repeats) and repeats.issuperset(relevant)


def _stands_for(shown: Entry, other: Entry, query: Mapping[str, float]) -> bool:
    """Return True if one rests on the other, and the one that was shown has every query term that the other has.

    A request cannot stand for a note, which also tells what came of it.
    """
    is_its_source = is_from_conversation(other) and cites(other, shown) and not shown.by_person
    if not (is_its_source or cites(shown, other)):
        return False
    matched = terms_of(sentences(own_words(other))) & query.keys()
    return matched <= terms_of(sentences(shown.text))
