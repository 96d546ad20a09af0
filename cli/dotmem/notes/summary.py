"""A summary's body: headed lists whose lines cite the notes that they came from."""

from collections.abc import Callable, Collection

from dotmem.notes import format, markdown
from dotmem.notes.mentions import cited
from dotmem.notes.note import Note
from dotmem.text import decode

Sections = dict[str, list[str]]
Retell = Callable[[str], str]  # from a note's id to a line about it, or nothing
HEADINGS = ("Decisions", "Lessons", "Fixes", "Findings", "Changes", "Sessions")
NOTHING_LASTING = "What still holds is in the handbook. Search finds each of the notes in `sources`."


def parse(body: str) -> Sections:
    sections: Sections = {}
    lines: list[str] = []
    for line in markdown.logical_lines(body):
        if line.startswith("## "):
            lines = sections.setdefault(line[3:].strip(), [])
        elif line.startswith(("- ", "* ", "+ ")):
            lines.append(markdown.item_text(line))
    return sections


def render(*parts: Sections) -> str:
    """Return one body from several. A line that cites only notes already covered adds nothing."""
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
    """Return two of dotmem's summaries of one subject and period, as one in the first's place."""
    return first._replace(
        created=max(first.created, second.created),
        sources=format.unique(first.sources + second.sources),
        body=render(parse(first.body), parse(second.body)),
    ).signed()


def without_restored(data: bytes, path: str, ids: Collection[str]) -> bytes | None:
    """Return a summary's file without notes that are kept elsewhere now, or None if it has no source left.

    A line that also rests on other notes stays, and so does everything in a summary that a person has edited.
    """
    note = format.read(data, path)
    if note.by_person:
        return _with_text(note, ids, decode(data, "surrogateescape"))
    lines = [line for line in markdown.logical_lines(note.body) if not cited(line) or cited(line).difference(ids)]
    return _with_text(note, ids, "".join(lines))


def without_erased(data: bytes, path: str, ids: Collection[str], retell: Retell | None = None) -> bytes | None:
    """Return a summary's file with no mention of some notes, or None if it has no source left.

    A line may rest on several notes. It goes, and `retell` gives each of the others a line of its own.
    """
    note = format.read(data, path)
    lines = []
    for line in markdown.logical_lines(decode(data, "surrogateescape") if note.by_person else note.body):
        if not cited(line).intersection(ids):
            lines.append(line)
        elif retell:
            retold = (retell(other) for other in sorted(cited(line).difference(ids)))
            lines += [f"- {text}\n" for text in retold if text]
    return _with_text(note, ids, "".join(lines))


def _with_text(note: Note, removed: Collection[str], text: str) -> bytes | None:
    """Return a summary's file with new text, and without some sources.

    `text` is the whole file for a person's summary, and the body for one of dotmem's.
    """
    sources = tuple(source for source in note.sources if source not in removed)
    if note.by_person:
        return format.set_field(text.encode(errors="surrogateescape"), "sources", sources)
    if not sources:
        return None
    return format.render(note._replace(sources=sources, body=render(parse(text))).signed()).encode()
