"""Writes the lines of a summary: by rules, or by a model whose answer is checked against the notes."""

import json
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from dotmem import folders
from dotmem.cache.index.terms import terms
from dotmem.llm.client import Model, ModelError
from dotmem.notes import mentions, provenance
from dotmem.notes.note import Note
from dotmem.notes.summary import Sections
from dotmem.text import clip, one_line
from dotmem.upkeep.hindsight import Hindsight

NOTES_PER_CALL = 40
# Lines kept under each heading. Every decision is kept.
_MAX_LINES = {"Lessons": 12, "Fixes": 25, "Findings": 20, "Changes": 15, "Sessions": 6}
_LASTING_TYPES = ("decision", "bugfix", "discovery")
_HEADING = {"decision": "Decisions", "bugfix": "Fixes", "discovery": "Findings", "session": "Sessions"}


class Point(BaseModel):
    text: str
    sources: list[str]


class SummaryAnswer(BaseModel):
    points: list[Point]


def _heading(note: Note, distilled: bool) -> str:
    heading = _HEADING.get(note.type, "Changes")
    return "Lessons" if distilled and heading in ("Fixes", "Findings") else heading


def lasting(notes: Sequence[Note], distilled: bool) -> list[Note]:
    """Return the notes that a summary tells of: none superseded, and once distilled only decisions and findings."""
    return [note for note in notes if not note.superseded_by and (note.type in _LASTING_TYPES or not distilled)]


def _line(notes: list[Note]) -> str:
    """Return the line for some notes with the same title."""
    note = notes[-1]
    text = note.title.rstrip(".")
    if note.type in _LASTING_TYPES and note.gist and not provenance.is_request(note.gist[0]):
        text += f". {one_line(note.gist[0], 180)}"
    if len(notes) > 1:
        text += f" ({len(notes)} times)"
    return " ".join([text, *(f"[{each.id}]" for each in notes[-3:])])


def _importance(notes: list[Note]) -> tuple[int, int, int]:
    """Rank notes with the same title by how often it came up, then by failed attempts, then by length."""
    latest = notes[-1]
    attempts = latest.extra.get("attempts")
    return len(notes), attempts if isinstance(attempts, int) else 0, latest.tokens


def by_rules(notes: Sequence[Note], distilled: bool) -> Sections:
    """Return a line for each title, in the order of time. Where not all fit, the most important are kept."""
    by_heading: dict[str, dict[str, list[Note]]] = {}
    for note in lasting(notes, distilled):
        by_title = by_heading.setdefault(_heading(note, distilled), {})
        by_title.setdefault(note.title.casefold(), []).append(note)
    if len(by_heading) > 1:  # A session's title only repeats what was asked.
        by_heading.pop("Sessions", None)
    sections: Sections = {}
    for heading, by_title in by_heading.items():
        kept = sorted(by_title.values(), key=_importance, reverse=True)[: _MAX_LINES.get(heading)]
        kept.sort(key=lambda group: group[0].created)
        sections[heading] = [_line(group) for group in kept]
    return sections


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


def by_model(model: Model, originals: Sequence[Note], distilled: bool, hindsight: Hindsight) -> Sections:
    """Return a model's summary. Raise ModelError if there is no answer, or one that the notes do not bear out."""
    sections: Sections = {}
    kept = lasting(originals, distilled)
    for start in range(0, len(kept), NOTES_PER_CALL):
        notes = {note.id: note for note in kept[start : start + NOTES_PER_CALL]}
        texts = {name: clip(note.body, 300 if distilled else 700) for name, note in notes.items()}
        shown = [
            {"id": name, "type": note.type, "title": note.title, "files": note.files[:6], "text": texts[name]}
            | hindsight.marks[name]
            for name, note in notes.items()
        ]
        prompt = json.dumps({"notes": shown, "user_corrections": hindsight.corrections}, ensure_ascii=False)
        points = model.ask(folders.template("prompts/summarize.md"), prompt, SummaryAnswer, purpose="upkeep").points
        _check(points, notes, {name: f"{text} {hindsight.marks[name]}" for name, text in texts.items()})
        for point in points:
            headings = [_heading(notes[name], distilled) for name in point.sources]
            line = f"{one_line(point.text, 500)} {' '.join(f'[{name}]' for name in dict.fromkeys(point.sources))}"
            sections.setdefault("Decisions" if "Decisions" in headings else headings[0], []).append(line)
    return sections


def _check(points: list[Point], notes: dict[str, Note], texts: dict[str, str]) -> None:
    for point in points:
        if not point.text.strip() or not point.sources or not notes.keys() >= set(point.sources):
            raise ModelError("its summary cites a note that it was not given")
        basis = "\n".join(f"{notes[name].title} {' '.join(notes[name].files)} {texts[name]}" for name in point.sources)
        if any(name not in basis for name in (*mentions.paths(point.text), *mentions.identifiers(point.text))):
            raise ModelError("its summary names a path or an identifier that its sources do not")
    if not points:
        raise ModelError("its summary is empty")
    decisions = [note for note in notes.values() if note.type == "decision"]
    for decision in decisions:
        words = set(terms(decision.title))
        told = terms(" ".join(point.text for point in points if decision.id in point.sources))
        if not told or 3 * len(words.intersection(told)) < len(words):  # To cite a decision is not to state it.
            raise ModelError("its summary drops a decision")
