"""Tells a person's own words from what the agent's host or an editor has put around them, and from what they pasted."""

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
_PASTED = re.compile(r'(?s)<pasted_content (id="[^"]{0,100}")>(.*?)(?:</pasted_content \1>|\Z)')
_CODEX_REQUEST = "\n## My request for Codex:"  # Codex's editor extension puts headed sections before this.
_EDITOR = "editor"


class Piece(NamedTuple):
    speaker: str
    role: str
    text: str


def split(message: str) -> list[Piece]:
    """Return the pieces of a message, in order, each with who it is from."""
    pieces = []
    for piece in _unwrapped(message):
        if piece.speaker == kinds.PERSON and not piece.role:
            pieces += _of_prompt(piece.text)
        else:
            pieces.append(piece)
    return [piece for piece in pieces if piece.text]


def without_wrappers(message: str) -> str:
    return "".join(piece.text for piece in _unwrapped(message) if piece.speaker == kinds.PERSON)


def outline(event: kinds.Event) -> str:
    """Return enough of an event's raw text to tell it from others in its turn, and too little to confirm a guess."""
    if event.outline:
        return event.outline
    text = (without_wrappers(event.text) if event.is_by_person else event.text).strip()
    return f"{len(text)} {text[:4]}"


def _of_prompt(text: str) -> list[Piece]:
    """Return a prompt as the editor's preamble, what was typed, and what was pasted."""
    pieces = []
    if text.startswith("# ") and _CODEX_REQUEST in text:
        preamble, _, text = text.rpartition(_CODEX_REQUEST)
        active_file = re.search(r"(?m)^## (Active file: .*)", preamble)  # The rest is what files hold.
        pieces.append(Piece(kinds.HOST, _EDITOR, active_file[1] if active_file else ""))
    done = 0
    for pasted in _PASTED.finditer(text):
        pieces.append(Piece(kinds.PERSON, "", text[done : pasted.start()].strip()))
        pieces.append(Piece(kinds.HOST, kinds.PASTED, pasted[2].strip("\n")))
        done = pasted.end()
    return [*pieces, Piece(kinds.PERSON, "", text[done:].strip())]


def _unwrapped(message: str) -> list[Piece]:
    """Return a message as the wrappers before it, the prompt or the approved plan, and the wrappers after it."""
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
        role = _EDITOR if name.startswith("ide_") else re.sub("[_-]", " ", name)
        wrappers.append(Piece(kinds.HOST, role, inside))
        text = rest.lstrip()
    return wrappers, text
