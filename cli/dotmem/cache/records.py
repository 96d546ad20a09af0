"""What the catalog works out about a note as it takes it in: its gist, its tags, and how it sorts."""

import json
import re
from collections.abc import Iterator

from dotmem.notes import failures, format, mentions, provenance, retractions, session, todo
from dotmem.notes.note import FIELDS, MAX_BYTES, Note
from dotmem.privacy.redactor import Redactor
from dotmem.text import one_line

MISDATED = "misdated"  # a frontmatter key; each item is "DATE after DATE"
_GIST_LENGTH = 320  # characters


def parse_redacted(redactor: Redactor, data: bytes, path: str) -> Note:
    """Return the note in a file, as it may be indexed and recalled."""
    text, findings = redactor.redact_and_report(format.to_text(data), stored=True)
    note = format.parse(text, path)
    if findings:
        return note._replace(problem=f"line {findings[0].line}: holds a secret ({findings[0].kind})")
    if len(data) > MAX_BYTES:
        return note._replace(problem=f"line 1: longer than {MAX_BYTES:,} bytes; only that much is searched")
    return note


def described(note: Note) -> Note:
    """Return the note with its `gist` and `identifiers`."""
    if note.speaker:
        return note
    identifiers: list[str] = []
    if note.files and not note.session and not note.symbols:
        identifiers = mentions.identifiers(f"{note.title}\n{note.body[:5000]}")[:10]
    return note._replace(gist=tuple(_gist(note)), identifiers=tuple(identifiers))


def to_record(note: Note) -> str:
    """Return the JSON that `rows` makes the note from again."""
    note = described(note)
    values = {
        name: getattr(note, name)
        for name in (*FIELDS, "extra", "gist", "identifiers", "speaker")
        if getattr(note, name)
    }
    return json.dumps({**values, "title": note.title, "by_person": note.by_person})


def _gist(note: Note) -> list[str]:
    if note.type == "session":
        return [one_line(step, 200) for step in session.parse(note.body).next_steps[:5]]
    without_headings = re.sub(r"(?m)^#+ .*$", "", note.body[:3000])
    joined = re.sub(r":\n\s*(?:[-*]|\d+\.) ", ": ", without_headings)  # A lead-in says nothing without its first item.
    paragraphs_and_items = re.split(r"\n\s*\n|\n(?=\s*[-*] )", joined)
    lines = (_opening(piece.strip().removeprefix("- ")) for piece in paragraphs_and_items)
    facts = [line for line in lines if line.rstrip(".") not in note.title and not provenance.is_provenance(line)]
    return failures.without_bare_failure(facts)[:3]


def _opening(paragraph: str) -> str:
    """Return the first sentences of a paragraph that fit on a line."""
    line = one_line(paragraph, _GIST_LENGTH)
    if not line.endswith("…"):
        return line
    sentences = re.match(r".*(?:\.(?= [A-Z`])|。)", line)
    return sentences[0] if sentences else line


def sort_key(note: Note, stamp: str) -> str:
    """Return the text by which one of a note's dates sorts. A date marked as wrong goes just after a sound one."""
    marks = note.extra.get(MISDATED)
    if isinstance(marks, list):
        for mark in marks:
            wrong, _, sound = str(mark).partition(" after ")
            if wrong == stamp and sound:
                return f"{sound} {stamp}"
    return stamp


def tags(note: Note) -> Iterator[tuple[str, str]]:
    """Yield the kind and value of each thing by which the note can be looked up."""
    lists = {
        "concept": note.concepts,
        "file": note.files,
        "alias": note.aliases,
        "supersedes": note.supersedes,
        "disputes": note.disputes,
        "passage": tuple(note.passages),
    }
    text = f"{note.title}\n{note.body[:20_000]}"
    if note.type == "summary":
        lists["source"] = () if note.aged else note.sources
    elif note.type != "session" and not note.speaker:
        lists["error"] = tuple(failures.remembered(text))
    if retractions.is_correction(note):
        lists["correction"] = (note.session,)
    if note.type == "todo":
        lists["status"] = (todo.status(note),)
    if note.type in ("rule", "lesson", "decision") or note.pinned:
        lists["file"] += tuple(mentions.paths(text))
        lists["reminder_file"] = lists["file"]
    for kind, values in lists.items():
        for value in values:
            yield kind, value.rstrip("/")
