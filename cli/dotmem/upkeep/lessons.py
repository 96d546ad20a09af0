"""A lesson as reflection proposes it, and the strengthening of one that is met again."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dotmem.notes import dates
from dotmem.notes.author import Author
from dotmem.notes.compose import compose, revise
from dotmem.notes.note import Note, derived_id
from dotmem.privacy.redactor import Redactor


@dataclass
class Lesson:
    title: str
    advice: str
    evidence: list[str]  # commits and note ids
    files: list[str] = field(default_factory=list)
    concepts: list[str] = field(default_factory=list)
    repeats: str = ""  # the id of a lesson that says the same

    def note(self, redactor: Redactor, author: Author) -> Note:
        return compose(
            redactor,
            id=derived_id("lesson", self.title, *self.evidence),  # so that a purged lesson is not learned again
            type="lesson",
            title=self.title,
            body=self.advice,
            evidence=self.evidence,
            files=self.files,
            concepts=self.concepts,
            author=author,
        )


def strengthened(redactor: Redactor, note: Note, evidence: Sequence[str]) -> Note | None:
    """Return a rule or a lesson with one more sighting, or None if the evidence is not new or a person wrote it."""
    if note.type not in ("rule", "lesson") or note.by_person or (evidence and set(evidence) <= set(note.evidence)):
        return None
    extra = {**note.extra, "seen": note.times_seen + 1}
    return revise(redactor, note, updated=dates.iso(), evidence=[*note.evidence, *evidence], extra=extra)
