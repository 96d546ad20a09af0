"""What a note that dotmem writes for the team may not say: private spans, turns off the record, and personal notes."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

from dotmem.cache.index.terms import terms
from dotmem.capture.private_words import PrivateWords
from dotmem.notes.note import Note
from dotmem.privacy import word_runs
from dotmem.recall.workspace import Workspace
from dotmem.text import letters

_SHARE = 0.6  # of a title's terms. An agent rewords what it repeats.


def own_notes(workspace: Workspace) -> list[Note]:
    """Return the user's private and personal notes, as a project sees them."""
    return workspace.library.personal.everything() if workspace.library.personal else []


def retells(text: str, title: str) -> bool:
    """Return True if a text has most of a title's terms. One term alone names a subject, and retells nothing."""
    wanted = _terms(title)
    if len(wanted) < 2:
        return bool(letters(title)) and letters(title) in letters(text)
    return len(wanted & _terms(text)) >= _SHARE * len(wanted)


@lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(text))


class Unshared:
    """Its `repeats` is given to the redactor of a project's notes, through which `compose` asks it of each sentence."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.said = PrivateWords(workspace.project)

    def repeats(self, sentence: str, note_type: str) -> bool:
        if self.said.are_in(sentence):
            return True
        if note_type == "rule":  # One that repeats a personal note is made private instead. See `observe.retelling`.
            return False
        if any(retells(sentence, note.title) for note in self.own.values()):
            return True
        return bool(self._of_bodies) and not self._of_bodies.isdisjoint(word_runs.runs_in(sentence))

    def add_own(self, notes: Iterable[Note]) -> None:
        """Count private or personal notes that are not committed yet."""
        self.own.update({note.id: note for note in notes})

    @cached_property
    def own(self) -> dict[str, Note]:
        return {note.id: note for note in own_notes(self._workspace)}

    @cached_property
    def _of_bodies(self) -> set[str]:
        return {run for note in self.own.values() for run in word_runs.runs_of(note.body, word_runs.SAID)}
