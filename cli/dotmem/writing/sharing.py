"""What a note that dotmem writes for the team may not say: private spans, turns off the record, and personal notes."""

from functools import cached_property

from dotmem.capture.private_words import PrivateWords
from dotmem.privacy import word_runs
from dotmem.recall.workspace import Workspace


class Unshared:
    """Its `repeats` is given to the redactor of a project's notes, through which `compose` asks it of each sentence."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.said = PrivateWords(workspace.project)

    def repeats(self, sentence: str, note_type: str) -> bool:
        if self.said.are_in(sentence):
            return True
        # A rule is in the person's own words, and they may well want the same of their team as of themselves.
        return (
            note_type != "rule" and bool(self._personal) and not self._personal.isdisjoint(word_runs.runs_in(sentence))
        )

    @cached_property
    def _personal(self) -> set[str]:
        catalog = self._workspace.library.personal
        notes = catalog.everything() if catalog else []
        return {run for note in notes for run in word_runs.runs_of(note.text, word_runs.SAID)}
