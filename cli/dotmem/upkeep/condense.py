"""The lines of a summary: chosen by rules, or written by a model and checked against the notes."""

import json
from collections.abc import Callable, Sequence

from pydantic import BaseModel

from dotmem import folders
from dotmem.cache.catalog import Entry
from dotmem.cache.index.terms import terms
from dotmem.llm.client import Model, ModelError
from dotmem.notes import mentions, provenance
from dotmem.notes.summary import Sections
from dotmem.text import clip, one_line

NOTES_A_CALL = 40
# Lines kept under each heading. Every decision is kept.
_ROOM = {"Lessons": 12, "Fixes": 25, "Findings": 20, "Changes": 15, "Sessions": 6}
_HEADING = {"decision": "Decisions", "bugfix": "Fixes", "discovery": "Findings", "session": "Sessions"}


class Point(BaseModel):
    text: str
    sources: list[str]


class Answer(BaseModel):
    points: list[Point]


def _heading(entry: Entry, distilled: bool) -> str:
    heading = _HEADING.get(entry.type, "Changes")
    return "Lessons" if distilled and heading in ("Fixes", "Findings") else heading


def lasting(entries: Sequence[Entry], distilled: bool) -> list[Entry]:
    """A reversed decision is never restated. Distilling keeps only decisions and what was found out."""
    kinds = ("decision", "bugfix", "discovery")
    return [entry for entry in entries if not entry.superseded_by and (entry.type in kinds or not distilled)]


def _line(entries: list[Entry]) -> str:
    entry = entries[-1]
    detail = entry.gist[0] if entry.gist and entry.type in ("decision", "bugfix", "discovery") else ""
    text = entry.title.rstrip(".")
    if detail and not provenance.is_request(detail):
        text += f". {one_line(detail, 180)}"
    if len(entries) > 1:
        text += f" ({len(entries)} times)"
    return " ".join([text, *(f"[{each.id}]" for each in entries[-3:])])


def by_rules(entries: Sequence[Entry], distilled: bool) -> Sections:
    """Where not all fit, those that came up most often, took most attempts or say most. Then in the order of time."""
    alike: dict[tuple[str, str], list[Entry]] = {}
    for entry in lasting(entries, distilled):
        alike.setdefault((_heading(entry, distilled), entry.title.casefold()), []).append(entry)
    sections: Sections = {}
    headings = {heading for heading, _ in alike}
    for heading in headings - {"Sessions"} or headings:  # a session's title only repeats what was asked
        groups = [group for (under, _), group in alike.items() if under == heading]
        groups.sort(key=lambda group: (-len(group), -len(str(group[-1].extra.get("attempts", ""))), -group[-1].tokens))
        kept = sorted(groups[: _ROOM.get(heading)], key=lambda group: group[0].created)
        sections[heading] = [_line(group) for group in kept]
    return sections


def by_model(model: Model, entries: Sequence[Entry], distilled: bool, body_of: Callable[[Entry], str]) -> Sections:
    """Raises ModelError if there is no answer, or one that the notes do not bear out."""
    sections: Sections = {}
    kept = lasting(entries, distilled)
    for start in range(0, len(kept), NOTES_A_CALL):
        notes = {entry.id: entry for entry in kept[start : start + NOTES_A_CALL]}
        texts = {name: clip(body_of(entry), 300 if distilled else 700) for name, entry in notes.items()}
        shown = [
            {"id": name, "type": entry.type, "title": entry.title, "files": entry.files[:6], "text": texts[name]}
            for name, entry in notes.items()
        ]
        prompt = json.dumps({"notes": shown}, ensure_ascii=False)
        points = model.ask(folders.template("prompts/summarize.md"), prompt, Answer, purpose="upkeep").points
        _check(points, notes, texts)
        for point in points:
            headings = [_heading(notes[name], distilled) for name in point.sources]
            line = f"{one_line(point.text, 500)} {' '.join(f'[{name}]' for name in dict.fromkeys(point.sources))}"
            sections.setdefault("Decisions" if "Decisions" in headings else headings[0], []).append(line)
    return sections


def _check(points: list[Point], notes: dict[str, Entry], texts: dict[str, str]) -> None:
    for point in points:
        if not point.text.strip() or not point.sources or not notes.keys() >= set(point.sources):
            raise ModelError("its summary cites a note that it was not given")
        basis = "\n".join(f"{notes[name].title} {' '.join(notes[name].files)} {texts[name]}" for name in point.sources)
        if any(name not in basis for name in (*mentions.paths(point.text), *mentions.identifiers(point.text))):
            raise ModelError("its summary names a path or an identifier that its sources do not")
    if not points:
        raise ModelError("its summary is empty")
    for decision in (entry for entry in notes.values() if entry.type == "decision"):
        words = set(terms(decision.title))
        told = terms(" ".join(point.text for point in points if decision.id in point.sources))
        if not told or 3 * len(words.intersection(told)) < len(words):  # citing it is not telling it
            raise ModelError("its summary drops a decision")
