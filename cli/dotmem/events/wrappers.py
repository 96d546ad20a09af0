"""Tells a person's own words from what the agent's host or an editor has put around them."""

import re
from typing import NamedTuple

from dotmem.events import event as kinds

# Hosts name their tags with several words, as in `<system_instruction>`. HTML and most pasted XML do not.
_WRAPPER = re.compile(r"<([a-z]+(?:[_-][a-z]+)+)(?:\s[^<>]{0,500})?>")
_MAX_WRAPPERS = 20  # At either end of a message.
_PLAN_OPENING = "Implement the following plan:"
_PLAN_CLOSING = re.compile(
    r"\n+(?:If you need specific details from before exiting plan mode|If this plan can be broken down into multiple).*"
)


class Piece(NamedTuple):
    speaker: str
    role: str
    text: str


def split(message: str) -> list[Piece]:
    """Return a message as the wrappers before it, the person's words, and the wrappers after it."""
    before, rest = _leading(message.strip())
    after: list[Piece] = []
    for opening in list(re.finditer(rf"(?m)^{_WRAPPER.pattern}", rest))[-_MAX_WRAPPERS:]:
        wrappers, left = _leading(rest[opening.start() :])
        if not left:
            rest, after = rest[: opening.start()].rstrip(), wrappers
            break
    if rest.startswith(_PLAN_OPENING):
        plan = _PLAN_CLOSING.sub("", rest.removeprefix(_PLAN_OPENING)).strip()
        words = Piece(kinds.PERSON, kinds.APPROVED_PLAN, plan)
    else:
        words = Piece(kinds.PERSON, "", rest)
    return [piece for piece in (*before, words, *after) if piece.text]


def own_words(message: str) -> str:
    return "".join(piece.text for piece in split(message) if piece.speaker == kinds.PERSON)


def typed(event: kinds.Event) -> str:
    """Return what a person typed or chose in an event: no wrapper, no plan, and nothing of a scripted run."""
    if event.scripted or event.subagent or event.role == kinds.APPROVED_PLAN:
        return ""
    if event.kind == kinds.TOOL:
        return event.output if event.role == kinds.REPLY else ""
    if not event.is_by_person:
        return ""
    return "".join(piece.text for piece in split(event.text) if piece.speaker == kinds.PERSON and not piece.role)


def _leading(text: str) -> tuple[list[Piece], str]:
    """Return the wrappers that the text starts with, and the rest of it."""
    wrappers: list[Piece] = []
    while len(wrappers) < _MAX_WRAPPERS and (opening := _WRAPPER.match(text)):
        name = opening[1]
        inside, closed, rest = text[opening.end() :].partition(f"</{name}>")
        if not closed:
            break
        inside = inside.strip()
        if name == "ide_selection":  # The first line names the file. The rest is what it holds, which is never kept.
            inside = inside.partition("\n")[0]
        role = "editor" if name.startswith("ide_") else re.sub("[_-]", " ", name)
        wrappers.append(Piece(kinds.HOST, role, inside))
        text = rest.lstrip()
    return wrappers, text
