"""Chapters with no model: a note becomes a line in its own words, in the chapter of its subject."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from dotmem.notes.chapter import Line
from dotmem.notes.note import Note
from dotmem.recall.workspace import Workspace
from dotmem.store import history, layout
from dotmem.store.change import Change
from dotmem.text import letters
from dotmem.upkeep.subjects import Subject, Subjects
from dotmem.writing.handbook import MAX_CHAPTERS, MAX_LINES, Handbook, line_for
from dotmem.writing.transaction import Writer

CONCLUSIONS = ("decision", "lesson")  # gathered as they are written
LASTING = (*CONCLUSIONS, "bugfix", "discovery")  # gathered once they are old
_MIN_LINES = 2  # of a new chapter, unless a person named its subject
_MAX_FINDINGS = 40  # A chapter with so many lines keeps the rest of its room for conclusions.


def add_to(change: Change, writer: Writer, notes: Sequence[Note]) -> None:
    """Have the commit that writes some notes gather their decisions and lessons, and drop the lines that they end."""
    new = [note for note in notes if _is_gathered_at_once(note)]
    if writer.project.is_personal or not (new or any(note.supersedes for note in notes)):
        return
    handbook = writer.handbook().continuing(change)
    gatherer = Gatherer(writer.workspace, handbook, notes)
    held = (note for note_type in CONCLUSIONS for note in writer.catalog.of_type(note_type))
    gatherer.gather(new, [note for note in held if _is_gathered_at_once(note)] if new else [])
    gatherer.retire_superseded()
    handbook.put_into(change)


def _is_gathered_at_once(note: Note) -> bool:
    """Return False for what a model drew from a conversation, since it writes the lines that it finds worth having."""
    return note.type in CONCLUSIONS and not (note.agent and note.passages)


class Gatherer:
    """Edits a handbook. `incoming` are the notes that the same commit will write."""

    def __init__(self, workspace: Workspace, handbook: Handbook, incoming: Sequence[Note] = ()) -> None:
        self._workspace = workspace
        self._handbook = handbook
        self._subjects = Subjects(workspace.project)
        self._incoming = {note.id: note for note in incoming}
        self._successors = workspace.catalog.successor_ids()
        self._successors |= {old: note.id for note in incoming for old in note.supersedes}

    def is_waiting(self, note: Note) -> bool:
        """Return True if a note is worth a line, and has never had one."""
        is_current = not (note.superseded_by or note.disputed_by or note.id in self._successors)
        if note.type not in LASTING or not is_current or note.problem or note.origin:
            return False
        return note.id not in self._dealt_with and line_for(note).id not in self._dealt_with

    @cached_property
    def _dealt_with(self) -> set[str]:
        """The lines that there have ever been, their notes, and the notes that a model has passed over.

        They are read from history, so a line that a person deleted stays away on every clone.
        """
        passed_over = self._workspace.store.ledger(layout.PASSED_OVER)
        return history.ever_in_handbook(self._workspace.git) | self._handbook.cited() | passed_over

    def gather(self, notes: Sequence[Note], others: Sequence[Note] = ()) -> list[Note]:
        """Give a line to each note that has a subject, and to the `others` on those subjects. Return those notes."""
        wanted = {note.id for note in notes}
        by_id = {note.id: note for note in (*others, *notes)}
        in_order = sorted(by_id.values(), key=lambda note: (note.created, note.id))
        by_line = {line_for(note).id: note for note in in_order if self.is_waiting(note)}
        waiting = {note.id: (note, self._subjects_of(note)) for note in by_line.values()}
        gathered: list[Note] = []
        while groups := [each for each in self._grouped(list(waiting.values())) if not wanted.isdisjoint(each[1])]:
            for subject, ids in groups:
                gathered += self._add(subject, [waiting.pop(name)[0] for name in ids])
        return gathered

    def retire_superseded(self) -> None:
        """Drop each line that rests on a superseded note."""
        for line in [line for chapter in self._handbook.chapters.values() for line in chapter.lines]:
            if any(self._is_outdated(line, name) for name in line.cites if name in self._successors):
                self._handbook.retire(line.id)

    def _is_outdated(self, line: Line, superseded: str) -> bool:
        """Return False if a line knows of the change. It may have the citation from a line that it replaced."""
        successor = self._successors[superseded]
        if successor in line.cites:
            return False
        note = self._incoming.get(successor) or self._workspace.catalog.get(successor)
        return superseded == line.cites[0] or (note is not None and line.date < note.created[:10])

    def _subjects_of(self, note: Note) -> list[Subject]:
        """Return a note's subjects. The chapter of a note that it supersedes comes first."""
        held = self._handbook.chapters.values() if note.supersedes else ()
        inherited = [each for each in held if any(set(line.cites) & set(note.supersedes) for line in each.lines)]
        return [*(Subject(each.title) for each in inherited), *self._subjects.of(note)]

    def _grouped(self, waiting: list[tuple[Note, list[Subject]]]) -> list[tuple[Subject, list[str]]]:
        """Return the subjects that have or deserve a chapter, each with the ids of its notes, the largest first."""
        titles = {letters(each.title): each.title for each in self._handbook.chapters.values()}
        sizes = Counter(key for _, subjects in waiting for key in {subject.key for subject in subjects})

        def is_settled(subject: Subject) -> bool:
            return subject.by_person or subject.key in titles or bool(self._handbook.named(subject.title))

        groups: dict[str, tuple[Subject, list[str]]] = {}
        for note, subjects in waiting:
            fitting = (each for each in subjects if sizes[each.key] >= _MIN_LINES or is_settled(each))
            if subject := next(fitting, None):
                first, ids = groups.get(subject.key, (subject, []))
                groups[subject.key] = (subject if subject.by_person else first, [*ids, note.id])
        kept = [(subject, ids) for subject, ids in groups.values() if len(ids) >= _MIN_LINES or is_settled(subject)]
        kept.sort(key=lambda group: -len(group[1]))
        return [(subject._replace(title=titles.get(subject.key, subject.title)), ids) for subject, ids in kept]

    def _add(self, subject: Subject, notes: list[Note]) -> list[Note]:
        """Add the notes that a chapter has room for, of which the newest conclusions have first claim."""
        chapter = self._handbook.named(subject.title)
        if not chapter and (subject.by_person or len(self._handbook.chapters) < MAX_CHAPTERS // 2):
            chapter = self._handbook.start(subject.title, f"before changing {subject.path}" if subject.path else "")
        if not chapter:
            return []
        conclusions = [note for note in notes if note.type in CONCLUSIONS][::-1][
            : max(0, MAX_LINES - len(chapter.lines))
        ]
        room = max(0, _MAX_FINDINGS - len(chapter.lines) - len(conclusions))
        findings = [note for note in notes if note.type not in CONCLUSIONS][::-1][:room]
        added = []
        for note in reversed([*conclusions, *findings]):
            line = line_for(note)
            if self._handbook.add(chapter.title, line.section, line.text, line.cites, line.date):
                added.append(note)
        return added
