"""Where a later message takes back or amends an earlier one, the later goes first and the earlier is marked.

A message is a correction if it has one of the cues in `notes.retractions`. It corrects an earlier hit that is on the
same subject. No model is asked, so a correction without such a cue is just another hit.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dotmem.notes import retractions
from dotmem.notes.note import Note
from dotmem.notes.passages import part_id
from dotmem.recall.excerpts import sentences, terms_of
from dotmem.recall.hits import Hit, cites, is_retelling, is_typed

MIN_SHARED_TERMS = 2
SHARE_IN_SESSION = 1 / 4  # of a correction's terms, which the sentence that it corrects must have
SHARE_ACROSS_SESSIONS = 1 / 2
SHORT_MESSAGE = 400  # characters; "scratch that" takes back the whole of such a message


class Correction(NamedTuple):
    hit: Hit
    subject: set[str]  # the terms of the sentence with the cue, and of the next


def corrections_first(hits: list[Hit], query: Mapping[str, float]) -> Iterator[Hit]:
    """Yield the hits in order, but each just after those that correct it, the latest of them first."""
    corrections = [Correction(hit, subject) for hit in hits if (subject := _subject(hit.note))]
    corrections.sort(key=lambda each: _place_in_time(each.hit.note), reverse=True)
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


def _subject(passage: Note) -> set[str]:
    """Return the terms of what a passage corrects, or none if it is not a correction."""
    by_person = is_typed(passage)
    if not (by_person or passage.speaker == "agent") or not retractions.amends(passage.body, by_person=by_person):
        return set()
    whole = sentences(passage.body)
    for place, sentence in enumerate(whole):
        if not sentence.is_question and retractions.amends(sentence.text, by_person=by_person):
            return terms_of(whole[place : place + 2])
    return set()


def _corrects(correction: Correction, earlier: Note, query: Mapping[str, float]) -> bool:
    later = correction.hit.note
    if not (earlier.speaker or is_retelling(earlier)) or _place_in_time(earlier) >= _place_in_time(later):
        return False
    if part_id(earlier.id) == part_id(later.id) or cites(earlier, later):
        return False
    same_session = earlier.session == later.session
    statements = [each for each in sentences(earlier.body if earlier.speaker else earlier.text) if not each.is_question]
    same_request = same_session and earlier.title == later.title
    is_short_statement = bool(statements) and len(earlier.body) <= SHORT_MESSAGE
    if same_request and is_short_statement and later.by_person and retractions.retracts(later.body):
        return True
    share = SHARE_IN_SESSION if same_session else SHARE_ACROSS_SESSIONS
    needed = max(MIN_SHARED_TERMS, share * len(correction.subject))
    return any(each.match(query) and len(correction.subject.intersection(each.terms)) >= needed for each in statements)


def _place_in_time(note: Note) -> tuple[str, int]:
    """Times are in whole seconds. Within one, passages were given their keys in the order in which they were said."""
    return note.created, note.key
