"""Writes the lines of a period's summary: its sessions and routine work, and whatever found no place in a chapter."""

from collections.abc import Collection, Mapping, Sequence

from dotmem.notes import mentions
from dotmem.notes.note import Note
from dotmem.notes.summary import Sections
from dotmem.text import one_line
from dotmem.upkeep.gathering import LASTING
from dotmem.writing.handbook import line_for

_HEADING = {"decision": "Decisions", "bugfix": "Fixes", "discovery": "Findings", "session": "Sessions"}
# Lines kept under each heading. Every decision is kept.
_OF_MONTH = {"Fixes": 25, "Findings": 25, "Changes": 25, "Sessions": 25}
_OF_QUARTER = {"Fixes": 25, "Findings": 25, "Changes": 8, "Sessions": 8}


def _line(notes: list[Note]) -> str:
    """Return the line for some notes with the same title."""
    note = notes[-1]
    text = (line_for(note).text if note.type in LASTING else note.title).rstrip(".")
    if len(notes) > 1:
        text += f" ({len(notes)} times)"
    return " ".join([text, *(f"[{each.id}]" for each in notes[-3:])])


def _importance(notes: list[Note]) -> tuple[int, int, int]:
    """Rank notes with the same title by how often it came up, then by failed attempts, then by length.

    Sessions share a title when it says little, so they go by length alone.
    """
    latest = notes[-1]
    attempts = latest.extra.get("attempts")
    times = 1 if latest.type == "session" else len(notes)
    return times, attempts if isinstance(attempts, int) else 0, latest.tokens


def sections(notes: Sequence[Note], folded: Collection[str], is_quarter: bool) -> Sections:
    """Return a line for each title, in the order of time. Where not all fit, the most important are kept.

    The `folded` notes are left out, and so is a session that is named after one of its notes.
    """
    titles = {note.title for note in notes if note.type != "session"}
    by_heading: dict[str, dict[str, list[Note]]] = {}
    for note in notes:
        if not (note.superseded_by or note.id in folded or (note.type == "session" and note.title in titles)):
            by_title = by_heading.setdefault(_HEADING.get(note.type, "Changes"), {})
            by_title.setdefault(note.title.casefold(), []).append(note)
    limits = _OF_QUARTER if is_quarter else _OF_MONTH
    lines: Sections = {}
    for heading, by_title in by_heading.items():
        kept = sorted(by_title.values(), key=_importance, reverse=True)[: limits.get(heading)]
        kept.sort(key=lambda group: group[0].created)
        lines[heading] = [_line(group) for group in kept]
    return lines


def marked(sections: Sections, unlanded: Mapping[str, str], authors: Mapping[str, str]) -> Sections:
    """Return a summary whose lines say whose work they tell of, and whether it never landed.

    `unlanded` has the branch of each such note by its id, and `authors` has the names to give.
    """

    def mark(line: str) -> str:
        sources = mentions.cited(line)
        if names := sorted({authors[source] for source in sources if source in authors}):
            line = f"{one_line(', '.join(names), 80)}: {line}"
        branches = sorted({unlanded[source] for source in sources if source in unlanded})
        return f"Never landed (branch {one_line(', '.join(branches), 80)}): {line}" if branches else line

    return {heading: list(map(mark, lines)) for heading, lines in sections.items()}
