"""The few notes that clearly bear on a prompt. It runs in a hook, so it imports neither numpy nor Whoosh."""

from itertools import accumulate

from dotmem.folders import StrPath
from dotmem.recall.engine import bm25
from dotmem.recall.engine.document import Fetch, Match
from dotmem.recall.engine.segment import DAMAGE, Segment, read_manifest
from dotmem.recall.engine.terms import shorten, terms


def sure_matches(folder: StrPath, model: StrPath | None, prompt: str, fetch: Fetch, limit: int = 3) -> list[Match]:
    wanted = set(terms(shorten(prompt)))
    if len(wanted) < 3:
        return []
    covered: dict[int, float] = {}
    total = 0.0
    try:
        segments = [Segment(folder, entry) for entry in read_manifest(folder)[1]]
        size = sum(segment.entry["size"] for segment in segments)
        for term in wanted:
            rarity = bm25.rarity(sum(segment.postings.count(term) for segment in segments), size)
            total += rarity
            for segment in segments:
                for row in set(accumulate(segment.postings.read(term)[0])).difference(segment.entry["gone"]):
                    covered[segment.keys[row]] = covered.get(segment.keys[row], 0) + rarity
    except DAMAGE:
        return []
    best = sorted(covered, key=lambda key: -covered[key])[:limit]
    return [Match(key, share, {"keywords": share}) for key in best if (share := covered[key] / total) > 0.6]
