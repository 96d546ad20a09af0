"""The passages that are worth bringing up at a prompt: those that settled its matter, and do not just repeat it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from dotmem.cache.catalog import Catalog
from dotmem.cache.index.document import Match
from dotmem.cache.index.terms import NOTE_LIMIT, terms
from dotmem.notes import conversation, passages
from dotmem.notes.note import Note
from dotmem.recall.corrections import corrections_first
from dotmem.recall.excerpts import sentences
from dotmem.recall.hits import Hit, is_background, trimmed, weighed
from dotmem.store import layout
from dotmem.store.store import Store
from dotmem.text import decode, printable

MAX_TRIED = 5  # matches
EXCERPT = 500  # bytes, for the first passage
REPEAT_SHARE = 0.7  # of a text's terms; if the prompt has as many, the text adds nothing to it
MIN_OUTCOME = 80  # characters; a shorter answer, such as "Done.", tells nothing


class Prompt:
    """What the person has just asked."""

    def __init__(self, text: str) -> None:
        self.text = text[:NOTE_LIMIT]

    @cached_property
    def terms(self) -> set[str]:
        return {term for sentence in sentences(self.text) for term in sentence.terms}

    def repeats(self, text: str) -> bool:
        """Return True if the prompt says nearly all that the text does."""
        its_terms = set(terms(text))
        return len(its_terms & self.terms) >= REPEAT_SHARE * len(its_terms)


def choose(ranked: Sequence[tuple[Note, Match]], clear: set[str], prompt_text: str, catalog: Catalog) -> list[Hit]:
    """Return what to tell of the matches for a prompt. `clear` has the ids of those that plainly bear on it.

    `catalog` is that of the conversations. A passage that corrects a clear match is told too, before it.
    """
    if not clear:
        return []
    query = ranked[0][1].query
    prompt = Prompt(prompt_text)
    hits = [hit for hit in weighed(ranked) if not is_background(hit.note)]
    if any(hit.note.speaker for hit in hits):
        hits = list(corrections_first(hits, query))
    wanted = set(clear)
    for hit in reversed(hits):
        if hit.id in wanted and hit.note.corrected_by:
            wanted.add(hit.note.corrected_by)

    told: dict[str, Hit] = {}
    for hit in [hit for hit in hits if hit.id in wanted][:MAX_TRIED]:
        if not hit.note.speaker:
            gist = tuple(fact for fact in hit.note.gist if not prompt.repeats(fact))
            told.setdefault(hit.id, hit._replace(note=hit.note._replace(gist=gist)))
        elif (found := _settled(hit, prompt, catalog, query)) and _is_still_kept(found.note, catalog.store):
            told.setdefault(passages.part_id(found.id), found)
    return list(trimmed(told.values(), query, EXCERPT, known=sentences(prompt.text)))


def _settled(hit: Hit, prompt: Prompt, catalog: Catalog, query: Mapping[str, float]) -> Hit | None:
    """Return the hit, or how its turn ended if it only asks or announces something. Return None if neither tells."""
    passage = hit.note
    is_open = all(each.is_question for each in sentences(passage.body)) or passage.body.endswith(":")
    if not is_open and not prompt.repeats(passage.body):
        return hit
    outcome = [each for each in _outcome(passage, catalog) if not prompt.repeats(each.body)]
    matches = [sum(sentence.match(query) for sentence in sentences(each.body)) for each in outcome]
    if not any(matches):
        return None
    return hit._replace(note=outcome[matches.index(max(matches))])


def _outcome(passage: Note, catalog: Catalog) -> list[Note]:
    """Return the passages of the agent's last words in the turn that a passage is from."""
    answers = [each for each in _rest_of_turn(passage, catalog) if each.speaker == conversation.AGENT]
    last = [each for each in answers if passages.part_id(each.id) == passages.part_id(answers[-1].id)]
    return [each for each in last if len(each.body) >= MIN_OUTCOME and not each.body.endswith(":")]


def _rest_of_turn(passage: Note, catalog: Catalog) -> Iterator[Note]:
    was_answered = False
    for each in catalog.following(passage):
        if each.speaker == conversation.PERSON and was_answered:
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
