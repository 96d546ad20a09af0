"""What the catalog works out about an entry as it takes it in: its row, its tags, and a note's gist."""

import json
import re
from collections.abc import Iterator
from typing import Any

from dotmem.cache.rows import PASSAGE_COLUMNS
from dotmem.notes import actions, failures, format, mentions, provenance, session, todo
from dotmem.notes.note import FIELDS, MAX_BYTES, Note
from dotmem.notes.passage import Entry, Passage
from dotmem.notes.scope import Limits
from dotmem.privacy.redactor import Redactor
from dotmem.project import authors
from dotmem.text import one_line

MISDATED = "misdated"  # a frontmatter key; each item is "DATE after DATE"
_FEW = 3  # files. The reason of a commit that changed no more bears on each of them.
_GIST_LENGTH = 320  # characters


def parse_redacted(redactor: Redactor, data: bytes, path: str) -> Note:
    """Return the note in a file, as it may be indexed and recalled."""
    text, findings = redactor.redact_and_report(format.to_text(data), stored=True)
    note = format.parse_file(data, text, path)
    if findings:
        return note._replace(problem=f"line {findings[0].line}: holds a secret ({findings[0].kind})")
    if len(data) > MAX_BYTES:
        return note._replace(problem=f"line 1: longer than {MAX_BYTES:,} bytes; only that much is searched")
    return note


def described(note: Note) -> Note:
    """Return the note with its `gist` and `identifiers`."""
    identifiers: list[str] = []
    if note.files and not note.session and not note.symbols:
        identifiers = mentions.identifiers(f"{note.title}\n{note.body[:5000]}")[:10]
    return note._replace(gist=tuple(_gist(note)), identifiers=tuple(identifiers))


def row(entry: Entry, place: int) -> dict[str, Any]:
    """Return the columns of an entry, which has some place among those of its file.

    Its `record` is the JSON that `rows` makes it from again, and `declared` is the id of its file.
    """
    common = {name: getattr(entry, name) for name in ("id", "path", "aged", "type", "created", "session", "branch")}
    return common | (_of_passage(entry, place) if isinstance(entry, Passage) else _of_note(described(entry)))


def _of_passage(passage: Passage, place: int) -> dict[str, Any]:
    fields = {name: value for name, value in passage._asdict().items() if value and name not in PASSAGE_COLUMNS}
    return {
        "declared": passage.document,
        "stamp": 0,
        "updated": passage.created,
        "author": authors.key(passage.author),
        "turn": passage.turn,
        "episode": passage.episode,
        "record": json.dumps({**fields, "title": passage.title}),
        "created_order": f"{place:07}",
    }


def _of_note(note: Note) -> dict[str, Any]:
    fields = {name: getattr(note, name) for name in (*FIELDS, "extra", "gist", "identifiers") if getattr(note, name)}
    updated = note.updated or note.created
    return {
        "declared": note.id,
        "stamp": note.stamp,
        "updated": updated,
        "author": authors.key(note.author),
        "author_id": note.author_id,
        "pinned": note.pinned,
        "problem": note.problem,
        "record": json.dumps({**fields, "title": note.title, "by_person": note.by_person}),
        "created_order": _sort_key(note, note.created),
        "updated_order": _sort_key(note, updated),
    }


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


def _sort_key(note: Note, stamp: str) -> str:
    """Return the text by which one of a note's dates sorts. A date marked as wrong goes just after a sound one."""
    marks = note.extra.get(MISDATED)
    if isinstance(marks, list):
        for mark in marks:
            wrong, _, sound = str(mark).partition(" after ")
            if wrong == stamp and sound:
                return f"{sound} {stamp}"
    return stamp


def tags(entry: Entry) -> Iterator[tuple[str, str]]:
    """Yield the kind and value of each thing by which an entry can be looked up."""
    lists = _passage_tags(entry) if isinstance(entry, Passage) else _note_tags(entry)
    for kind, values in lists.items():
        for value in values:
            yield kind, value.rstrip("/")


def _passage_tags(passage: Passage) -> dict[str, tuple[str, ...]]:
    lists = {"file": passage.files, "supersedes": passage.supersedes, "cites": passage.cites}
    if passage.commit:
        lists["alias"] = (passage.commit,)
        lists["explains"] = passage.files if passage.body and len(passage.files) <= _FEW else ()
    if passage.is_actions:
        runs = [action for action in actions.parse(passage.body) if isinstance(action, actions.Run)]
        lists["error"] = tuple(text for run in runs for text in failures.remembered(run.output))
        made = [run.commit for run in runs if run.commit]
        lists["commit"] = tuple(name for commit in made for name in (commit.sha[:7], commit.subject) if name)
    return lists


def _note_tags(note: Note) -> dict[str, tuple[str, ...]]:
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
    elif note.type != "session":
        lists["error"] = tuple(failures.remembered(text))
    if note.type == "todo":
        lists["status"] = (todo.status(note),)
    if note.type in ("rule", "lesson", "decision") or note.pinned:
        lists["file"] += tuple(mentions.paths(text))
        lists["reminder_file"] = tuple(Limits.of(note).paths) or lists["file"]
    return lists
