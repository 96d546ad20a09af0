"""Passages, put together again as the messages and sections that they were cut from."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from dotmem.notes.passage import Passage
from dotmem.viewer import markup
from dotmem.viewer.highlight import Highlighter


class Message(NamedTuple):
    first: Passage
    body: Markup
    is_current: bool  # whether it has the passage that the reader asked for


def grouped(passages: Iterable[Passage]) -> list[list[Passage]]:
    """Return the passages of each message, commit, or section of a document."""
    return [list(group) for _, group in groupby(passages, _whole_of)]


def _whole_of(passage: Passage) -> tuple[str, str]:
    return passage.type, passage.heading if passage.is_record else passage.part


def render(passages: list[Passage], current_id: str, highlighter: Highlighter | None) -> Message:
    """Return one message as it was written. A code block or a table may run on from one passage to the next."""
    text, stretch = "", (0, 0)
    for passage in passages:
        text += passage.gap + passage.body
        if passage.id == current_id and len(passages) > 1:
            stretch = (len(text) - len(passage.body), len(text))
    body = markup.markdown(text, lambda _: "", highlighter, stretch)
    return Message(passages[0], body, any(passage.id == current_id for passage in passages))
