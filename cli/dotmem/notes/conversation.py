"""A conversation's file: one session's frontmatter, and then a headed part for each thing that was said or done.

    ## Person (approved plan), 2026-12-30T14:02:11Z [k3j4h5g6f]

A part's text follows its heading exactly as it was written, so only a line that could pass for a heading is escaped.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from dotmem.notes import format
from dotmem.notes.note import CONVERSATION, ID, MAX_CONVERSATION_BYTES, Note, derived_id
from dotmem.notes.turn import Part, Turn, turns
from dotmem.text import decode, one_line, printable

MAX_BYTES = MAX_CONVERSATION_BYTES

_HEADING = re.compile(
    r"## +(?P<speaker>person|agent|other)(?: \((?P<role>[^()\n]{1,60})\))?, (?P<time>\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)"
    rf"(?:, on (?P<branch>[^\n]{{1,200}}?))? \\?\[(?P<id>{ID})\\?\][^\S\n]*$",
    re.IGNORECASE | re.MULTILINE,
)
_START_OF_PART = re.compile(f"^{_HEADING.pattern}", _HEADING.flags)
_LOOKALIKE = re.compile(rf"^(?=\\*{_HEADING.pattern})", _HEADING.flags)
_ESCAPED = re.compile(rf"^\\(?=\\*{_HEADING.pattern})", _HEADING.flags)


class Conversation(NamedTuple):
    head: str  # the frontmatter, and anything else before the first part
    parts: tuple[Part, ...]
    path: str

    @property
    def about(self) -> Note:
        """The frontmatter's fields."""
        return format.parse(self.head, self.path)

    @property
    def turns(self) -> tuple[Turn, ...]:
        return turns(self.parts)

    def extended(self, parts: Iterable[Part]) -> "Conversation":
        """Return the conversation with those of the parts that it lacks, each in its place in time."""
        by_id = {part.id: part for part in self.parts}
        for part in parts:
            by_id.setdefault(part.id, part)
        return self._replace(parts=tuple(sorted(by_id.values(), key=lambda part: part.time)))


def id_for(session: str) -> str:
    return derived_id(CONVERSATION, session)


def start(session: str, agent: str, parts: Iterable[Part]) -> Conversation:
    """Return a session's conversation, given its first parts. Its name and frontmatter quote nothing that was said."""
    conversation = Conversation("", (), "").extended(parts)
    first = conversation.parts[0]
    day = first.time[:10]
    about = Note(
        id=id_for(session),
        type=CONVERSATION,
        title=f"Session of {day}",
        created=first.time,
        session=format.normalize("session", session),
        agent=format.normalize("agent", agent),
        branch=format.normalize("branch", first.branch),
    )
    return conversation._replace(head=format.render(about), path=f"{day[:7]}/{day}-{about.id}.md")


def read(data: bytes, path: str) -> Conversation:
    """Return the conversation in a file, however it was saved."""
    text = printable(decode(data))
    headings = list(_START_OF_PART.finditer(text))
    starts = [heading.start() for heading in headings]
    conversation = Conversation(text[: starts[0]] if starts else text, (), path)
    usual_branch = conversation.about.branch
    parts = []
    for heading, end in zip(headings, [*starts[1:], len(text)], strict=False):
        words = _ESCAPED.sub("", text[heading.end() : end]).rstrip()
        parts.append(
            Part(
                id=heading["id"],
                speaker=heading["speaker"].lower(),
                time=heading["time"].upper(),
                text=re.sub(r"\A\s*\n", "", words),
                role=heading["role"] or "",
                branch=heading["branch"] or usual_branch,
            )
        )
    return conversation._replace(parts=tuple(parts))


def render(conversation: Conversation) -> bytes:
    usual_branch = conversation.about.branch
    blocks = [conversation.head.rstrip()]
    for part in conversation.parts:
        role = one_line(re.sub(r"[()]", "", part.role), 60)
        who = f"{part.speaker.capitalize()} ({role})" if role else part.speaker.capitalize()
        where = f", on {one_line(part.branch, 200)}" if part.branch not in ("", usual_branch) else ""
        blocks.append(f"## {who}, {part.time}{where} [{part.id}]")
        blocks.append(_LOOKALIKE.sub(r"\\", printable(part.text)).strip("\n").rstrip())
    return printable("\n\n".join(blocks) + "\n").encode()


def merge(base: Conversation, ours: Conversation, theirs: Conversation) -> Conversation:
    """Return both sides' parts. A part that one side changed or removed stays that way."""
    before = {part.id: part for part in base.parts}
    their_parts = {part.id: part for part in theirs.parts}
    kept = []
    for part in ours.parts:
        if part != before.get(part.id):
            kept.append(part)
        elif part.id in their_parts:
            kept.append(their_parts[part.id])
    added = [part for part in theirs.parts if part != before.get(part.id)]
    return ours._replace(parts=tuple(kept)).extended(added)
