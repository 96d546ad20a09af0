"""Shortens a message by leaving out whole paragraphs, so that a list or a table is told whole or not at all."""

import re
from collections.abc import Mapping

from dotmem.cache.index.terms import terms
from dotmem.recall.excerpts import GAP, excerpt, sentences

_BLOCK = re.compile(r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)|(?:^(?![ \t]*```)[ \t]*\S[^\n]*\n?)+")
EDGE_BONUS = 0.5  # of the best paragraph's match
CODE_SHARE = 0.3  # of its match that a block of code counts for, since the project has the code


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def abridged(text: str, room: int, query: Mapping[str, float], *, is_request: bool = False) -> str:
    """Return a message in about `room` bytes at most, with the paragraphs that bear most on a query.

    An answer states its result first or last. A request or a plan gives its reasons first, and then details.
    """
    blocks = _blocks(text, room)
    matches = [_match(block, query) for block in blocks]
    of_prose = [at for at, block in enumerate(blocks) if not _is_code(block)]
    bonus = EDGE_BONUS * max(matches, default=0) + 1e-3
    for at in of_prose[:2] if is_request else {*of_prose[:1], *of_prose[-1:]}:
        matches[at] += bonus
    chosen: dict[int, str] = {}
    for at in sorted(range(len(blocks)), key=lambda at: (-matches[at], _is_code(blocks[at]))):
        if not matches[at] and (is_request or _is_code(blocks[at])):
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


def _blocks(text: str, room: int) -> list[str]:
    """Return the paragraphs, each with the heading or the lead-in above it. One that cannot fit gives its lines."""
    blocks: list[str] = []
    is_open = False
    for found in _BLOCK.findall(text.replace("**", "")):
        block = found.strip("\n").rstrip()
        if not block.strip("-=_* "):
            continue
        if size(block) >= room and not _is_code(block):
            blocks += re.split(r"\n(?! )", block)
        elif is_open and size(blocks[-1] + block) < room:
            blocks[-1] += f"\n{block}"
        else:
            blocks.append(block)
        is_open = "\n" not in block and (block.startswith("#") or block.endswith((":", "：")))
    return blocks


def _is_code(block: str) -> bool:
    return block.rstrip().endswith("```")


def _match(block: str, query: Mapping[str, float]) -> float:
    """Return how much of the query a paragraph has. A long one has more by chance, and takes the room of others."""
    shared = sum(query[term] for term in query.keys() & terms(block))
    return float((CODE_SHARE if _is_code(block) else 1) * shared / (200 + size(block)) ** 0.5)
