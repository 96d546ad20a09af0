"""The few notes that clearly bear on a prompt. This runs in a hook, so it imports neither numpy nor Whoosh.

It goes by keywords alone: loading any embedding model would take longer than the whole hook may. Scores are in units
of the store's rarest word, which is what lets one bar serve a store of three notes and one of a hundred thousand.
"""

import struct
from collections import Counter, defaultdict
from heapq import nlargest
from itertools import accumulate

from dotmem.cache.index import bm25
from dotmem.cache.index.document import Document, Fetch, Match
from dotmem.cache.index.segment import DAMAGE, Segment, read_manifest
from dotmem.cache.index.terms import note_terms, shorten, terms
from dotmem.folders import StrPath

BAR = 2.75  # for a prompt worth one rare word; a word in a note's title scores up to about 2
SENTENCE = 12  # rare words; past this a prompt has many topics, and the bar rises faster
RIVAL = 0.75  # of the best score
TERM_LIMIT = 200
POSTINGS_LIMIT = 8_000  # read for the rarest terms, whatever the size of the store
CANDIDATES = 8

# What prompts say whatever they are about. A small store would take these words for rare ones.
CHATTER = """yes yeah yep no nope ok okay sure thanks thank please continue proceed go ahead keep going good great fine
nice perfect cool looks sounds lgtm done now again let just try right hi hello sorry next
fix failing broken bug error test look check project code run make add"""


def sure_matches(folder: StrPath, prompt: str, fetch: Fetch, limit: int = 3) -> list[Match]:
    """Best first. It is empty without a usable index."""
    chatter = set(terms(CHATTER))
    wanted = [term for term in dict.fromkeys(terms(shorten(prompt))) if term not in chatter][:TERM_LIMIT]
    if len(wanted) < 2:
        return []
    try:
        segments = [Segment(folder, entry) for entry in read_manifest(folder)[1]]
        size = sum(segment.entry["size"] - len(segment.entry["gone"]) for segment in segments)
        if not size:
            return []
        mean_length = max(sum(segment.entry["length"] for segment in segments), 1) / size
        counts = {term: min(sum(segment.postings.count(term) for segment in segments), size) for term in wanted}
        weights = {term: bm25.importance(count, size) / bm25.importance(1, size) for term, count in counts.items()}
        keys = _candidates(segments, counts, weights, mean_length, max(limit, CANDIDATES))
    except DAMAGE:
        return []

    scored = [(_score(note, weights, mean_length), note.created, note.key) for note in fetch(keys)] if keys else []
    best = nlargest(limit, scored)
    bar = max(_bar(sum(weights.values())), RIVAL * best[0][0] if best else 0)
    return [Match(key, score, {"keywords": score}) for score, _, key in best if score >= bar]


def _bar(worth: float) -> float:
    """The more a prompt says, the more of it some note will have by chance."""
    return float(BAR * worth**0.25 * max(worth / SENTENCE, 1) ** 0.25)


def _candidates(
    segments: list[Segment], counts: dict[str, int], weights: dict[str, float], mean_length: float, limit: int
) -> list[int]:
    """The keys that score best on the prompt's rarest terms."""
    rarest = sorted(filter(counts.__getitem__, counts), key=counts.__getitem__)
    totals = accumulate(counts[term] for term in rarest)
    affordable = [term for term, total in zip(rarest, totals, strict=True) if total <= POSTINGS_LIMIT]
    found: list[tuple[float, float, int]] = []
    for segment in segments:
        scores: defaultdict[int, float] = defaultdict(float)
        for term in affordable:
            gaps, frequencies = segment.postings.read(term)
            for row, frequency in zip(accumulate(gaps), struct.unpack(f"!{len(gaps)}I", frequencies), strict=True):
                scores[row] += weights[term] * bm25.strength(frequency, segment.lengths[row] / mean_length)
        rows = scores.keys() - segment.entry["gone"]
        found += ((scores[row], segment.created[row], segment.keys[row]) for row in rows)
    return [key for _, _, key in nlargest(limit, found)]


def _score(note: Document, weights: dict[str, float], mean_length: float) -> float:
    """BM25 over all of the prompt's terms. One shared word is never enough."""
    found = Counter(note_terms(note))
    shared = [term for term in weights if term in found]
    length = found.total() / mean_length
    return sum(weights[term] * bm25.strength(found[term], length) for term in shared) if len(shared) > 1 else 0.0
