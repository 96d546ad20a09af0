"""Shortens a message by leaving out whole paragraphs, so that a list or a table is told whole or not at all."""

from collections.abc import Mapping

from dotmem.cache.index.terms import terms
from dotmem.recall.excerpts import excerpt, sentences
from dotmem.recall.paragraphs import GAP, is_code, paragraphs, size

EDGE_BONUS = 0.5  # of the best paragraph's match
CODE_SHARE = 0.3  # of its match that a block of code counts for, since the project has the code


def abridged(text: str, room: int, query: Mapping[str, float], *, is_request: bool = False) -> str:
    """Return a message in about `room` bytes at most, with the paragraphs that bear most on a query.

    An answer states its result first or last. A request or a plan gives its reasons first, and then details.
    """
    blocks = paragraphs(text, room)
    matches = [_match(block, query) for block in blocks]
    of_prose = [at for at, block in enumerate(blocks) if not is_code(block)]
    bonus = EDGE_BONUS * max(matches, default=0) + 1e-3
    for at in of_prose[:2] if is_request else {*of_prose[:1], *of_prose[-1:]}:
        matches[at] += bonus
    chosen: dict[int, str] = {}
    for at in sorted(range(len(blocks)), key=lambda at: (-matches[at], is_code(blocks[at]))):
        if not matches[at] and (is_request or is_code(blocks[at])):
            continue
        if size(blocks[at]) < room:
            chosen[at] = blocks[at]
        elif not chosen:
            chosen[at] = excerpt(sentences(blocks[at]), query, room, ())
        else:
            continue
        room -= size(chosen[at]) + 1
    lines: list[str] = []
    for at in range(len(blocks)):
        if at in chosen or lines[-1:] != [GAP]:
            lines.append(chosen.get(at, GAP))
    return "\n".join(lines).replace(f"{GAP}\n", f"{GAP} ", lines[:1] == [GAP]).replace(f"\n{GAP}", f" {GAP}")


def _match(block: str, query: Mapping[str, float]) -> float:
    """Return how much of the query a paragraph has. A long one has more by chance, and takes the room of others."""
    shared = sum(query[term] for term in query.keys() & terms(block))
    return float((CODE_SHARE if is_code(block) else 1) * shared / (200 + size(block)) ** 0.5)
