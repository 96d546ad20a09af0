"""Where a later message takes back or amends an earlier one, the later goes first and the earlier is marked.

A message is a correction if it has one of the cues in `notes.retractions`. It corrects an earlier hit that is on the
same subject. No model is asked, so a correction without such a cue is just another hit.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dotmem.cache.filters import Filters
from dotmem.cache.index.terms import terms, without_grammar
from dotmem.cache.passage_catalog import PassageCatalog
from dotmem.notes import retractions
from dotmem.notes.passage import Entry, Passage
from dotmem.recall.excerpts import Sentence, sentences
from dotmem.recall.hits import Hit, cites, is_from_conversation, own_words

MIN_SHARED_TERMS = 2
SHORT_MESSAGE = 400  # characters; "scratch that" takes back the whole of such a message


class Correction(NamedTuple):
    passage: Passage
    hit: Hit
    subject: set[str]  # the terms of the sentence with the cue, and of the next
    admits_error: bool  # as "I was wrong" does, and "instead" does not

    def is_about(self, sentence: Sentence, *, same_session: bool) -> bool:
        """Return True if the two share enough terms. The weaker the link between them, the more that takes."""
        its_terms = set(sentence.terms)
        fewer, more = sorted((len(its_terms), len(self.subject)))
        if not same_session:
            needed = more / 2
        elif self.admits_error:
            needed = fewer / 4
        else:
            needed = fewer / 2
        return len(its_terms & self.subject) >= max(needed, MIN_SHARED_TERMS)


def corrections_first(
    hits: list[Hit], query: Mapping[str, float], passages: PassageCatalog, filters: Filters
) -> Iterator[Hit]:
    """Yield the hits in order, but each just after those that correct it, the latest of them first.

    A correction need not match the query, if it is from the same session as some hit and passes the filters.
    """
    corrections = _corrections(hits, passages, filters)
    done = set()

    def after_its_corrections(hit: Hit) -> Iterator[Hit]:
        if hit.id in done:
            return
        done.add(hit.id)
        later = [each.hit for each in corrections if _corrects(each, hit.note, query)]
        for correction in later:
            yield from after_its_corrections(correction._replace(score=max(correction.score, hit.score)))
        yield hit._replace(note=hit.note._replace(corrected_by=later[0].id)) if later else hit

    for hit in hits:
        yield from after_its_corrections(hit)


def _corrections(hits: list[Hit], passages: PassageCatalog, filters: Filters) -> list[Correction]:
    """Return the corrections in the hits' sessions, the latest first."""
    matched = {hit.id: hit for hit in hits}
    sessions = {hit.note.session for hit in hits if is_from_conversation(hit.note)}
    found = [passage for session in sessions for passage in passages.corrections_in(session)]
    corrections = []
    for passage in sorted(found, key=_place_in_time, reverse=True):
        if passage.id in matched or passages.passes(passage, filters):
            hit = matched.get(passage.id) or Hit(passage, signals={"correction": 1.0})
            admits_error = retractions.amends(passage.body, by_person=False)
            corrections.append(Correction(passage, hit, _subject(passage), admits_error))
    return corrections


def _subject(passage: Passage) -> set[str]:
    """Return the terms of what a passage corrects, or none if it only asks."""
    whole = sentences(passage.body)
    for place, sentence in enumerate(whole):
        if not sentence.is_question and retractions.amends(sentence.text, by_person=passage.is_typed):
            rest = " ".join(retractions.without_cues(each.text) for each in whole[place : place + 2])
            return set(without_grammar(terms(rest)))
    return set()


def _corrects(correction: Correction, earlier: Entry, query: Mapping[str, float]) -> bool:
    later = correction.passage
    if not is_from_conversation(earlier) or _place_in_time(earlier) >= _place_in_time(later):
        return False
    if (isinstance(earlier, Passage) and earlier.part == later.part) or cites(earlier, later):
        return False
    same_session = earlier.session == later.session
    statements = [each for each in sentences(own_words(earlier)) if not each.is_question]
    same_request = same_session and earlier.title == later.title
    is_short_statement = bool(statements) and len(earlier.body) <= SHORT_MESSAGE
    if same_request and is_short_statement and later.by_person and retractions.retracts(later.body):
        return True
    return any(each.match(query) and correction.is_about(each, same_session=same_session) for each in statements)


def _place_in_time(note: Entry) -> tuple[str, int]:
    """Times are in whole seconds. Within one, passages were given their keys in the order in which they were said."""
    return note.created, note.key
