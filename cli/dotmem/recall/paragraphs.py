"""A message as paragraphs, which are what is kept or left out when it is quoted."""

import re

from dotmem.recall.present import shortened

GAP = "…"  # stands where something is left out
OPENING_SHARE = 0.3  # of the room, for the first paragraph of a message whose two ends are quoted
_BLOCK = re.compile(r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)|(?:^(?![ \t]*```)[ \t]*\S[^\n]*\n?)+")


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def paragraphs(text: str, room: int) -> list[str]:
    """Return the paragraphs, each with the heading or the lead-in above it. One that cannot fit gives its lines."""
    blocks: list[str] = []
    is_open = False
    for found in _BLOCK.findall(text.replace("**", "")):
        block = found.strip("\n").rstrip()
        if not block.strip("-=_* "):
            continue
        if size(block) >= room and not is_code(block):
            blocks += re.split(r"\n(?! )", block)
        elif is_open and size(blocks[-1] + block) < room:
            blocks[-1] += f"\n{block}"
        else:
            blocks.append(block)
        is_open = "\n" not in block and (block.startswith("#") or block.endswith((":", "：")))
    return blocks


def is_code(block: str) -> bool:
    return block.rstrip().endswith("```")


def both_ends(text: str, room: int) -> str:
    """Return a message's opening, and as many of its last paragraphs as fit in about `room` bytes.

    An answer opens with its result, and closes with what is left to do.
    """
    if size(text) <= room:
        return "\n".join(paragraphs(text, room + 1))
    for_opening = int(OPENING_SHARE * room)
    prose = [block for block in paragraphs(text, room - for_opening) if not is_code(block)]
    if not prose:
        return shortened(text, room)
    opening, *rest = prose
    while rest and rest[-1].endswith((":", "：")):  # It led in to code, which is left out.
        rest.pop()
    room -= min(size(opening), for_opening)
    ending: list[str] = []
    while rest and (size(rest[-1]) < room or not ending):
        last = rest.pop()
        ending.insert(0, last if size(last) < room else shortened(last, room))
        room -= size(ending[0]) + 1
    if size(opening) > for_opening + room:
        opening = shortened(opening, for_opening + max(room, 0))
    if rest and not opening.endswith(GAP):
        opening += f" {GAP}"
    return "\n".join([opening, *ending])
