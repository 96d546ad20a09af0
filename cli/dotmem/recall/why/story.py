"""What `why` answers, and how that reads. It only quotes and dates."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dotmem.notes import dates
from dotmem.text import count

LIMIT = 6  # reasons, unless more are asked for
_LINE = 88  # characters after the indent
_INDENT = " " * len("2026-12-30  ")


class Reason(NamedTuple):
    """A commit, an episode, a note or a document that bears on the place."""

    type: str
    id: str
    created: str
    title: str
    who: str = ""
    text: str = ""  # its own words, abridged
    remarks: Sequence[str] = ()  # how it bears on the place, and on the other reasons
    dropped: str = ""  # what reverted or superseded it
    before: Sequence[str] = ()  # the code that it replaced, if that is short
    after: Sequence[str] = ()
    episode: str = ""  # the id of the first passage of the episode in which a commit was made
    account: str = ""  # what was said in the episode


class Story(NamedTuple):
    place: str
    lines: range  # empty for a whole file
    code: str  # the line, if it is only one
    reasons: list[Reason]  # newest first
    left_out: int  # how many lesser ones there are
    caveats: list[str]  # what it cannot tell, or has passed over


class Row(NamedTuple):
    """A line of a story. A terminal wraps its text after the lead, and colours it by its kind."""

    kind: str
    lead: str
    text: str


def rows(story: Story) -> Iterator[Row]:
    beside = story.code
    if len(story.lines) > 1 and not story.place.endswith(f"-{story.lines[-1]}"):
        beside = f"lines {story.lines[0]}-{story.lines[-1]}"
    yield Row("place", f"{story.place}  " if beside else story.place, beside)
    for reason in story.reasons:
        yield Row("gap", "", "")
        yield Row("title", f"{dates.day(reason.created)}  ", reason.title)
        if reason.id:
            yield from (Row("source", _INDENT, line) for line in _about(reason))
        if reason.dropped:
            yield Row("dropped", _INDENT, f"[{reason.dropped}]")
        yield from (Row("before", f"{_INDENT}- ", line) for line in reason.before)
        yield from (Row("after", f"{_INDENT}+ ", line) for line in reason.after)
        yield from (Row("quote", f"{_INDENT}> ", line) for line in reason.text.splitlines())
        if reason.episode:
            yield Row("source", _INDENT, f"Made in conversation {reason.episode}")
        yield from (Row("quote", f"{_INDENT}> ", line) for line in reason.account.splitlines())
    closing = [] if story.reasons else ["Nothing on record explains it."]
    if story.left_out:
        closing.append(f"{count(story.left_out, 'lesser record')} left out. A higher limit tells more.")
    if closing or story.caveats:
        yield Row("gap", "", "")
        yield from (Row("source", "", sentence) for sentence in (*closing, *story.caveats))


def _about(reason: Reason) -> list[str]:
    """Return who gave a reason, its id and the remarks, on one line if they fit."""
    source = " · ".join(filter(None, (reason.who, f"{reason.type} {reason.id}")))
    whole = " · ".join([source, *reason.remarks])
    return [source, " · ".join(reason.remarks)] if reason.remarks and len(whole) > _LINE else [whole]


def as_text(story: Story) -> str:
    """Return a story for an agent, who would pay for the indents."""
    return "\n".join(row.lead.replace(_INDENT, "  ") + row.text for row in rows(story))


def as_json(story: Story) -> dict[str, Any]:
    lines = [story.lines[0], story.lines[-1]] if story.lines else []
    return story._asdict() | {"lines": lines, "reasons": [reason._asdict() for reason in story.reasons]}
