"""A summary's body: headed lists whose lines cite the notes that they came from."""

from collections.abc import Collection
from dataclasses import replace

from dotmem.notes import format
from dotmem.notes.mentions import cited
from dotmem.notes.note import Note
from dotmem.text import decode

Sections = dict[str, list[str]]
HEADINGS = ("Decisions", "Lessons", "Fixes", "Findings", "Changes", "Sessions")
NOTHING_LASTING = "Routine work. Search still finds each of the notes in `sources`."


def parse(body: str) -> Sections:
    sections: Sections = {}
    lines: list[str] = []
    for line in body.splitlines():
        if line.startswith("## "):
            lines = sections.setdefault(line[3:], [])
        elif line.startswith("- "):
            lines.append(line[2:])
    return sections


def render(*parts: Sections) -> str:
    """One body from several. A line that cites only notes already covered adds nothing."""
    covered: set[str] = set()
    blocks = []
    for heading in dict.fromkeys([*HEADINGS, *(heading for part in parts for heading in part)]):
        lines = []
        for part in parts:
            fresh = [line for line in part.get(heading, ()) if not cited(line) or not cited(line) <= covered]
            lines += [f"- {line}" for line in fresh]
            covered.update(*map(cited, fresh))
        if lines:
            blocks.append("\n".join([f"## {heading}", *dict.fromkeys(lines)]))
    return "\n\n".join(blocks) or NOTHING_LASTING


def combined(first: Note, second: Note) -> Note:
    """Two of dotmem's summaries of one subject and period, as one in the first's place."""
    return replace(
        first,
        created=max(first.created, second.created),
        sources=format.unique(first.sources + second.sources),
        body=render(parse(first.body), parse(second.body)),
    ).signed()


def without(data: bytes, path: str, ids: Collection[str], *, every_mention: bool) -> bytes | None:
    """A summary's file with some notes taken out, or None if nothing is left of it.

    A line that also rests on other notes stays, unless `every_mention` is to go.
    """

    def keeps(line: str) -> bool:
        named = cited(line)
        return not (named.intersection(ids) if every_mention else named and named.issubset(ids))

    note = format.read(data, path)
    sources = tuple(source for source in note.sources if source not in ids)
    if note.by_person:
        text = "".join(filter(keeps, decode(data).splitlines(keepends=True))) if every_mention else decode(data)
        return format.set_field(text.encode(), "sources", sources)
    body = render(parse("\n".join(filter(keeps, note.body.splitlines()))))
    return format.render(replace(note, sources=sources, body=body).signed()).encode() if sources else None
