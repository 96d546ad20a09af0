"""The passages that are worth bringing up at a prompt: those that settled its matter, and do not just repeat it."""

import re
from collections.abc import Iterator, Mapping, Sequence

from dotmem.cache.catalog import Catalog
from dotmem.cache.filters import Filters
from dotmem.cache.index.document import Match
from dotmem.notes import conversation, passages
from dotmem.notes.note import Note
from dotmem.notes.turn import AGENT, PERSON
from dotmem.recall.corrections import corrections_first
from dotmem.recall.excerpts import sentences, terms_of
from dotmem.recall.hits import Hit, is_background, trimmed, weighed
from dotmem.store import layout
from dotmem.store.store import Store
from dotmem.text import decode, printable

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

    def match(self, passage: Note) -> float:
        return sum(self.query[term] for term in _stated(passage) & self.query.keys())

    def lacks(self, passage: Note) -> bool:
        """Return True if the passage states something that the prompt does not, and more than "Done."."""
        stated = _stated(passage)
        return len(stated) > 1 and not stated <= self._terms and not self.repeats(passage.body)

    def gains_from(self, passage: Note) -> bool:
        """Return True if what the passage states is on the prompt's subject, and new."""
        return len(_stated(passage) & self.query.keys()) >= MIN_SHARED_TERMS and self.lacks(passage)


def _stated(passage: Note) -> set[str]:
    """Return the terms of a passage's statements, which leaves out its questions and an agent's narration."""
    statements = [each for each in sentences(passage.body) if not each.is_question]
    if not passage.by_person:
        statements = [each for each in statements if not re.search(_NARRATION, each.text)]
    return terms_of(statements)


def choose(ranked: Sequence[tuple[Note, Match]], clear: set[str], prompt_text: str, catalog: Catalog) -> list[Hit]:
    """Return what to tell of the matches for a prompt. `clear` has the ids of those that plainly bear on it.

    `catalog` is that of the conversations. A passage that corrects a clear match is told too, before it.
    """
    if not clear:
        return []
    prompt = Prompt(prompt_text, ranked[0][1].query)
    hits = [hit for hit in weighed(ranked) if not is_background(hit.note)]
    chosen = _worth_telling([hit for hit in hits if hit.id in clear][:MAX_TRIED], prompt, catalog)
    # The other hits go last, where they serve only to bring in the corrections of their sessions.
    pending = {hit.id for hit in chosen}
    told = []
    for hit in corrections_first([*chosen, *hits], prompt.query, catalog, Filters()):
        if not pending:
            break
        pending.discard(hit.id)
        if not hit.note.speaker or _is_still_kept(hit.note, catalog.store):
            told.append(hit)
    return list(trimmed(told, prompt.query, EXCERPT, known=prompt.sentences))


def _worth_telling(hits: list[Hit], prompt: Prompt, catalog: Catalog) -> list[Hit]:
    """Return the notes, less the facts that the prompt states, and a passage from each of a few messages."""
    chosen = []
    parts: set[str] = set()
    for hit in hits:
        if not hit.note.speaker:
            gist = tuple(fact for fact in hit.note.gist if not prompt.repeats(fact))
            chosen.append(hit._replace(note=hit.note._replace(gist=gist)))
        elif len(parts) < MAX_PASSAGES:
            passage = _settled(hit.note, prompt, catalog)
            if passage and passages.part_id(passage.id) not in parts:
                parts.add(passages.part_id(passage.id))
                chosen.append(hit._replace(note=passage))
    return chosen


def _settled(passage: Note, prompt: Prompt, catalog: Catalog) -> Note | None:
    """Return the passage if it says something on the prompt's subject, or else how its turn ended, if that does."""
    is_same_request = passage.by_person and prompt.repeats(passage.body, SAME_REQUEST_SHARE)
    if not is_same_request and prompt.gains_from(passage):
        return passage
    outcome = _outcome(passage, catalog)
    best = max(outcome, key=prompt.match, default=None)
    if best and (prompt.gains_from(best) or (is_same_request and prompt.lacks(best))):
        return best
    return None


def _outcome(passage: Note, catalog: Catalog) -> list[Note]:
    """Return the passages of the agent's last message in the turn that a passage is from."""
    answers = [each for each in _rest_of_turn(passage, catalog) if each.speaker == AGENT]
    return [each for each in answers if passages.part_id(each.id) == passages.part_id(answers[-1].id)]


def _rest_of_turn(passage: Note, catalog: Catalog) -> Iterator[Note]:
    was_answered = False
    for each in catalog.following(passage):
        if each.speaker == PERSON and was_answered:
            return
        was_answered |= not each.by_person
        if passages.part_id(each.id) != passages.part_id(passage.id) and not is_background(each):
            yield each


def _is_still_kept(passage: Note, store: Store) -> bool:
    """Return False if a passage has been forgotten, edited or deleted since the catalog took it in."""
    conversation_id = conversation.id_for(passage.session)
    part_id = passages.part_id(passage.id)
    if store.ledger(layout.FORGOTTEN) & {passage.id, part_id, conversation_id}:
        return False
    data = store.read(passage.path, conversation.MAX_BYTES)
    if data is None:
        return passage.aged and conversation_id in store.ledger(layout.AGED)
    _, _, rest = decode(data).partition(part_id)
    return passage.body in rest or passage.body in printable(rest)
