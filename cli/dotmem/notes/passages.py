"""Cutting a conversation into passages, which are what search finds, and taking passages out of it again."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from dotmem.notes.note import CONVERSATION, derived_id
from dotmem.notes.passage import Passage
from dotmem.notes.turn import ACTIONS, PERSON, Part
from dotmem.text import one_line

if TYPE_CHECKING:
    from dotmem.notes.conversation import Conversation


SIZE = 1_200  # about how many bytes a passage has at most
FORGOTTEN = "_[Forgotten.]_"  # stands where a passage was
_TITLE = 100
# A sentence or a line, with its indent. One that runs on is cut after a word, or else anywhere.
SENTENCE = re.compile(
    r"(?:^[ \t]+)?(?=\S)(?:.{0,400}?(?:[.!?](?= )|[。！？]|\S(?=[^\S\n]*$))|.{0,400}\S(?= )|.{0,400}\S)", re.MULTILINE
)


class Piece(NamedTuple):
    """A stretch of a part's text."""

    id: str
    start: int
    end: int
    gap: str = "\n\n"  # the text since the last one


def part_id(passage_id: str) -> str:
    """Return the id of the part that a passage belongs to."""
    return passage_id.partition("-")[0]


def pieces(part: Part) -> list[Piece]:
    """Return where a part's passages are.

    A passage's id follows from its part and its own words, and the mark of a forgotten one is always a boundary. So
    forgetting one passage changes no other's id.
    """
    spans = list(_spans(part.text))
    if len(spans) == 1 and FORGOTTEN not in part.text:
        return [Piece(part.id, *spans[0])]
    found: list[Piece] = []
    for start, end in spans:
        piece = Piece(f"{part.id}-{derived_id(part.text[start:end].strip())[-4:]}", start, end)
        found.append(piece._replace(gap=part.text[found[-1].end : start]) if found else piece)
    return found


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield runs of whole sentences. A heading starts a new one, unless that would leave the last very short."""
    start = end = size = 0
    for sentence in SENTENCE.finditer(text):
        words = sentence[0].strip()
        length = len(words.encode())
        is_break = words == FORGOTTEN or size + length > SIZE or (words.startswith("#") and size > SIZE // 2)
        if size and is_break:
            yield start, end
            size = 0
        if words != FORGOTTEN:
            start = start if size else sentence.start()
            end = sentence.end()
            size += length
    if size:
        yield start, end


def passages(conversation: Conversation) -> Iterator[Passage]:
    """Yield each passage. Its title is the heading above it, or else the request that it answers."""
    from dotmem.notes import mentions

    about = conversation.about
    request = ""
    turn_of = {part.id: turn for turn in conversation.turns for part in turn.parts}
    for part in conversation.parts:
        turn = turn_of[part.id]
        if part.speaker == PERSON or part == turn.request:
            request = _opening(part.text) or request
        for piece in pieces(part):
            text = part.text[piece.start : piece.end]
            headings = [] if part.role == ACTIONS else re.findall(r"(?m)^#{1,2} +(\S.*)", part.text[: piece.end])
            yield Passage(
                id=piece.id,
                type=CONVERSATION,
                title=one_line(headings[0] if headings else request or about.title, _TITLE),
                body=text,
                created=part.time,
                who=part.speaker,
                role=part.role,
                files=tuple(mentions.paths(text)[:40]),
                path=conversation.path,
                document=about.id,
                turn=turn.id,
                part=part.id,
                gap=piece.gap,
                session=about.session,
                agent=about.agent,
                branch=part.branch,
            )


def _opening(text: str) -> str:
    """Return what a request is about: its first heading, as in a plan, or else its first words."""
    text = text.replace(FORGOTTEN, "")[:2000]
    heading = re.search(r"(?m)^# +(\S.*)", text)
    return one_line(heading[1] if heading else text, _TITLE)


def without(conversation: Conversation, ids: Collection[str]) -> Conversation:
    """Return the conversation with a mark in place of each of these passages or parts."""
    affected = {part_id(each) for each in ids}
    parts = [_without(part, ids) if part.id in affected else part for part in conversation.parts]
    return conversation._replace(parts=tuple(parts))


def _without(part: Part, ids: Collection[str]) -> Part:
    if part.id in ids:
        return part._replace(text=FORGOTTEN)
    text = part.text
    for piece in reversed(pieces(part)):
        if piece.id in ids:
            text = f"{text[: piece.start].rstrip()}\n\n{FORGOTTEN}\n\n{_after_line_ends(text[piece.end :])}"
    return part._replace(text=text.strip("\n"))


def _after_line_ends(text: str) -> str:
    """Return the text from its first line with words on it. That line keeps its indent."""
    return re.sub(r"\A(?:\s*\n| +)", "", text)
