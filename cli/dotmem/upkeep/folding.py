"""Has a model fold notes into the handbook. Each edit that it proposes is checked against the notes that it cites."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator

from dotmem import folders
from dotmem.cache.index.terms import terms
from dotmem.llm.client import Model, lean_schema
from dotmem.notes import mentions
from dotmem.notes.chapter import MAX_LINE, Chapter
from dotmem.notes.note import Note
from dotmem.recall.chapters import ROOM, rests_on_a_person, to_show
from dotmem.recall.workspace import Workspace
from dotmem.text import clip, tokens
from dotmem.upkeep.hindsight import Hindsight
from dotmem.writing.handbook import MAX_CITES, Edit, Handbook

_TOKENS_PER_NOTE = 170  # for its nearest lines, and its share of the answer


class NewLine(BaseModel):
    chapter: str
    section: Annotated[
        Literal["decisions", "pitfalls", "tried and dropped", "how to"], BeforeValidator(lambda name: str(name).lower())
    ]
    text: str
    sources: list[str]
    replaces: list[str] = []


class Retired(BaseModel):
    line: str
    sources: list[str]


class NewChapter(BaseModel):
    title: str
    read_when: str


class FoldAnswer(BaseModel):
    lines: list[NewLine]
    overtaken: list[str] = []
    retired: list[Retired] = []
    chapters: list[NewChapter] = []


class Proposal(NamedTuple):
    edits: list[Edit]
    needed: list[Note]  # The notes that should have a line. Any that the edits leave without one goes in as it is.


def estimate(notes: Sequence[Note]) -> int:
    """Return about how many tokens the call on some notes takes, with its chapters and its answer."""
    asked = folders.template("prompts/fold.md") + json.dumps(lean_schema(FoldAnswer))
    shown = json.dumps(list(map(_shown, notes)), ensure_ascii=False)
    return tokens(asked + shown) + ROOM // 3 + _TOKENS_PER_NOTE * len(notes)


def _shown(note: Note) -> dict[str, object]:
    return {
        "id": note.id,
        "type": note.type,
        "title": note.title,
        "files": note.files[:6],
        "text": clip(note.body, 900),
    }


class Request:
    """One call. `chapters` are all that there are, redacted."""

    def __init__(
        self, workspace: Workspace, notes: Sequence[Note], hindsight: Hindsight, chapters: Sequence[Chapter]
    ) -> None:
        self._catalog = workspace.catalog
        self._notes = {note.id: note for note in notes}
        self._shown = {note.id: _shown(note) | hindsight.marks[note.id] for note in notes}
        nearest = to_show(chapters, [" ".join([note.text, *note.concepts, *note.files]) for note in notes])
        self._lines = {line.id: line for chapter in nearest for line in chapter.lines}
        handbook = {
            chapter.title: [{"id": line.id, "date": line.date, "text": line.text} for line in chapter.lines]
            for chapter in nearest
        }
        self._content = {
            "contents": {chapter.title: chapter.read_when for chapter in chapters},
            "handbook": handbook,
            "notes": list(self._shown.values()),
            "user_corrections": hindsight.corrections,
        }

    def ask(self, model: Model) -> Proposal:
        """Return the model's edits that pass the checks. Raise ModelError if there is no answer."""
        prompt = json.dumps(self._content, ensure_ascii=False, separators=(",", ":"))
        answer = model.ask(folders.template("prompts/fold.md"), prompt, FoldAnswer, purpose="upkeep")
        edits: list[Edit] = []
        for line in filter(self._is_grounded, answer.lines):
            if cites := [name for name in line.sources if self._states(line.text, self._notes[name])][:MAX_CITES]:
                replaces = list(filter(self._may_change, line.replaces))
                add = partial(Handbook.add, title=line.chapter, section=line.section.capitalize(), text=line.text)
                edits.append(partial(add, cites=cites, date=self._date(cites), replaces=replaces))
        for each in answer.retired:
            if self._are_given(each.sources) and self._may_change(each.line):
                edits.append(partial(Handbook.retire, line_id=each.line, as_of=self._date(each.sources)))
        edits += [partial(Handbook.start, title=each.title, read_when=each.read_when) for each in answer.chapters]
        used = {name for line in answer.lines for name in line.sources}
        needed = [note for note in self._notes.values() if note.type == "decision" or note.id in used]
        return Proposal(edits, [note for note in needed if note.id not in answer.overtaken])

    def _are_given(self, sources: list[str]) -> bool:
        return bool(sources) and self._notes.keys() >= set(sources)

    def _is_grounded(self, line: NewLine) -> bool:
        """Return False if a line names a path or an identifier that neither its notes nor what it replaces do."""
        if not self._are_given(line.sources) or len(line.text) > MAX_LINE:
            return False
        basis = [str(value) for name in line.sources for value in self._shown[name].values()]
        basis += [self._lines[name].text for name in line.replaces if name in self._lines]
        names = (*mentions.paths(line.text), *mentions.identifiers(line.text))
        return all(any(name in text for text in basis) for name in names)

    def _states(self, text: str, note: Note) -> bool:
        """Return False if a line cites a decision, but has hardly any of its words."""
        words = set(terms(note.title))
        return note.type != "decision" or 3 * len(words.intersection(terms(text))) >= len(words)

    def _may_change(self, line_id: str) -> bool:
        """Return True for a line that was shown, unless it tells what a person noted or pinned."""
        line = self._lines.get(line_id)
        return line is not None and not rests_on_a_person(self._catalog, line.cites)

    def _date(self, sources: Sequence[str]) -> str:
        return max(self._notes[name].created for name in sources)[:10]
