"""Whether the code still bears a note out, judged without a model.

Most notes are cleared by a look at their files. What only git can tell is asked once for each commit checked out, and
cached; `code_history` has those questions.
"""

from collections.abc import Sequence
from contextlib import suppress

from dotmem.notes.note import Note
from dotmem.notes.passage import NoteOrEntry
from dotmem.project.registry import Project
from dotmem.project.source import has_word
from dotmem.recall import branch_work, code_history, doubts


def mark_stale(project: Project, entries: Sequence[NoteOrEntry], seconds: float = 3.0) -> list[NoteOrEntry]:
    """Return the entries, with `stale` and `doubt` set on each note for which there is a reason not yet looked into.

    Git has `seconds` for all of them. A passage is a record, true whatever becomes of the code.
    """
    if not any(isinstance(each, Note) and (_is_about_code(each) or doubts.may_be_doubted(each)) for each in entries):
        return list(entries)
    checker = Checker(project, seconds)
    marked = list(entries)
    for place, entry in enumerate(entries):
        if isinstance(entry, Note):
            marked[place] = checker.marked(entry)
    checker.history.save()
    return marked


def unlanded(project: Project, notes: Sequence[Note]) -> dict[str, str]:
    """Return the branch of each note whose work never reached the trunk, by the note's id. This waits for git."""
    checker = Checker(project, seconds=600)
    return {note.id: note.branch for note in notes if checker.never_landed(note)}


def reverted(project: Project, notes: Sequence[Note]) -> set[str]:
    """Return the ids of the notes whose commit stands reverted. This waits for git."""
    problem = code_history.CodeHistory(project, seconds=600).commit_problem
    committed = (note for note in notes if note.commit.isalnum())
    return {note.id for note in committed if problem(note.commit, "", "", note.type, *code_history.paths_of(note))}


def _is_about_code(note: Note) -> bool:
    if note.type == "session":  # It stays true, but may tell of work that never landed.
        return bool(branch_work.marks(note))
    return bool(note.files or note.commit) and note.type != "summary" and not note.origin  # a summary is a record


class Checker:
    def __init__(self, project: Project, seconds: float) -> None:
        self.project = project
        self.history = code_history.CodeHistory(project, seconds)
        self.checkout = self.history.checkout
        self.branch, self.head = self.history.branch, self.history.head
        self._doubts = doubts.Doubts(self.history)
        self._confirmed = doubts.Confirmed(project)

    def marked(self, note: Note) -> Note:
        stale = self.reason(note) if _is_about_code(note) else ""
        if stale and not self._confirmed.despite(note.id, stale):
            note = note._replace(stale=stale)
        if self._confirmed.despite(note.id, note.disputed_by):
            note = note._replace(disputed_by="")
        with suppress(OSError):
            for doubt in self._doubts.about(note):
                if not self._confirmed.despite(note.id, doubt):
                    return note._replace(doubt=doubt)
        return note

    def all_reasons(self, note: Note) -> list[str]:
        """Return all that `marked` might say of a note, confirmed or not."""
        stale = self.reason(note) if _is_about_code(note) else ""
        return list(filter(None, (stale, note.disputed_by, *self._doubts.about(note))))

    def reason(self, note: Note) -> str:
        """Return why a note may no longer hold. What git cannot tell in time is no reason."""
        try:
            return self._reason(note)
        except OSError:
            return ""

    def _reason(self, note: Note) -> str:
        paths = code_history.paths_of(note)
        if note.branch not in ("", self.branch) and self._is_missing(note, paths):
            return code_history.ELSEWHERE.format(note.branch)
        if note.type == "session":
            return ""
        if note.commit.isalnum() and (note.commit != self.head or note.branch != self.branch):
            tip = self.checkout.resolve(f"refs/heads/{note.branch}") if note.branch not in ("", self.branch) else ""
            elsewhere = note.branch if note.branch != self.branch else ""
            if reason := self.history.commit_problem(note.commit, elsewhere, tip, note.type, *paths):
                return reason
        return self._lost_code(note, paths) if paths else ""

    def _is_missing(self, note: Note, paths: list[str]) -> bool:
        """Return True if the work of a note from another branch is not here. This does not need that branch."""
        if marks := branch_work.marks(note):
            return self.history.lacks_lines("HEAD", *marks)
        if not (paths and note.commit.isalnum()) or self.checkout.is_trunk(note.branch):
            return False
        return self.history.cannot_have_landed(note.commit, note.created, *paths)

    def never_landed(self, note: Note) -> bool:
        """Return True if a note's work is not on the trunk, whichever branch is checked out."""
        trunks = self.checkout.trunks()
        if not (note.branch and _is_about_code(note)) or self.checkout.is_trunk(note.branch):
            return False
        marks = branch_work.marks(note)
        if marks and trunks:
            return all(self.history.lacks_lines(self.checkout.resolve(trunk), *marks) for trunk in trunks)
        return self.reason(note) == code_history.ELSEWHERE.format(note.branch)

    def _lost_code(self, note: Note, paths: list[str]) -> str:
        """Return a reason if a symbol that a note names, or else all its code, is nowhere in the project."""
        history = self.history
        names = note.symbols or note.identifiers
        moved = [name for name in names if not any(has_word(history.source(path), name) for path in paths)]
        if not note.symbols:  # It may name a library's function.
            moved = [name for name in moved if history.once_held(name, note.commit, note.created, *paths)]
        lost = next((name for name in moved if not history.files_with(name)), "")
        if moved and not lost:
            return ""
        if not any(map(history.exists, paths)) and not any(map(history.heirs, paths)):
            return f"{paths[0]} is gone"
        return f"{lost} is no longer in the project" if lost else ""
