"""The passages that are worth bringing up at a prompt: those that settled its matter, and do not just repeat it."""

import re
from collections.abc import Mapping, Sequence

from dotmem.cache.filters import Filters
from dotmem.cache.index.document import Match
from dotmem.cache.library import Library
from dotmem.notes.note import Note
from dotmem.notes.passage import Entry, Passage
from dotmem.recall.corrections import corrections_first
from dotmem.recall.excerpts import sentences, terms_of
from dotmem.recall.handoff import last_reply
from dotmem.recall.hits import Hit, trimmed, weighed

MAX_TRIED = 6  # matches
MAX_PASSAGES = 2
EXCERPT = 500  # bytes, for the first passage
REPEAT_SHARE = 0.8  # of a text's terms; if the prompt has as many, the text adds nothing to it
SAME_REQUEST_SHARE = 0.6
MIN_SHARED_TERMS = 3
# An agent's word on what it will do next. It names the subject, and settles nothing.
_NARRATION = (
    r"(?i)^(?:now|first|next|then)\b.*:$|^now (?:update|add|fix|run|check|remove)\b"
    r"|\b(?:let me|let's|I'll|I will|I need to)\b|^まず|します。$"
)


class Prompt:
    """What the person has just asked. `query` has the idf of the terms by which it was matched."""

    def __init__(self, text: str, query: Mapping[str, float]) -> None:
        self.sentences = sentences(text)
        self.query = query
        self._terms = terms_of(self.sentences)
        self._only_asks = all(sentence.is_question for sentence in self.sentences)

    def repeats(self, text: str, share: float = REPEAT_SHARE) -> bool:
        """Return True if the prompt says nearly all that the text does. One new word may answer a question."""
        whole = sentences(text)
        terms = terms_of(whole)
        if self._only_asks and not any(sentence.is_question for sentence in whole):
            return terms <= self._terms
        return len(terms & self._terms) >= share * len(terms)

    def match(self, passage: Passage) -> float:
        return sum(self.query[term] for term in _stated(passage) & self.query.keys())

    def lacks(self, passage: Passage) -> bool:
        """Return True if the passage states something that the prompt does not, and more than "Done."."""
        stated = _stated(passage)
        return len(stated) > 1 and not stated <= self._terms and not self.repeats(passage.body)

    def gains_from(self, passage: Passage) -> bool:
        """Return True if what the passage states is on the prompt's subject, and new."""
        return len(_stated(passage) & self.query.keys()) >= MIN_SHARED_TERMS and self.lacks(passage)


def _stated(passage: Passage) -> set[str]:
    """Return the terms of a passage's statements, which leaves out its questions and an agent's narration."""
    statements = [each for each in sentences(passage.body) if not each.is_question]
    if not passage.by_person:
        statements = [each for each in statements if not re.search(_NARRATION, each.text)]
    return terms_of(statements)


def choose(ranked: Sequence[tuple[Entry, Match]], clear: set[str], prompt_text: str, library: Library) -> list[Hit]:
    """Return what to tell of the matches for a prompt. `clear` has the ids of those that plainly bear on it.

    A passage that corrects a clear match is told too, before it.
    """
    if not clear:
        return []
    prompt = Prompt(prompt_text, ranked[0][1].query)
    hits = [hit for hit in weighed(library, ranked) if isinstance(hit.note, Note) or not hit.note.is_background]
    chosen = _worth_telling([hit for hit in hits if hit.id in clear][:MAX_TRIED], prompt, library)
    # The other hits go last, where they serve only to bring in the corrections of their sessions.
    pending = {hit.id for hit in chosen}
    told = []
    for hit in corrections_first([*chosen, *hits], prompt.query, library.passages, Filters()):
        if not pending:
            break
        pending.discard(hit.id)
        if isinstance(hit.note, Note) or library.holding(hit.note).source.as_now(hit.note):
            told.append(hit)
    return list(trimmed(told, prompt.query, EXCERPT, known=prompt.sentences))


def _worth_telling(hits: list[Hit], prompt: Prompt, library: Library) -> list[Hit]:
    """Return the notes, less the facts that the prompt states, and a passage from each of a few messages."""
    chosen = []
    parts: set[str] = set()
    for hit in hits:
        if isinstance(hit.note, Note):
            gist = tuple(fact for fact in hit.note.gist if not prompt.repeats(fact))
            chosen.append(hit._replace(note=hit.note._replace(gist=gist)))
        elif len(parts) < MAX_PASSAGES:
            passage = _settled(hit.note, prompt, library)
            if passage and passage.part not in parts:
                parts.add(passage.part)
                chosen.append(hit._replace(note=passage))
    return chosen


def _settled(passage: Passage, prompt: Prompt, library: Library) -> Passage | None:
    """Return the passage if it says something on the prompt's subject, or else how its turn ended, if that does."""
    is_same_request = passage.by_person and prompt.repeats(passage.body, SAME_REQUEST_SHARE)
    if not is_same_request and prompt.gains_from(passage):
        return passage
    outcome = _outcome(passage, library)
    best = max(outcome, key=prompt.match, default=None)
    if best and (prompt.gains_from(best) or (is_same_request and prompt.lacks(best))):
        return best
    return None


def _outcome(passage: Passage, library: Library) -> list[Passage]:
    """Return the passages of the agent's last message in a passage's turn, unless that is the passage's own."""
    reply = last_reply(library.of_passages[passage.type].of_turn(passage))
    return [each for each in reply if each.part != passage.part]
