"""What every importer is given, and what it gives back."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dotmem.notes.chapter import Chapter
from dotmem.notes.note import Note
from dotmem.notes.turn import Part
from dotmem.observe.batch import Batch, WriteUp
from dotmem.privacy.redactor import Redactor
from dotmem.privacy.seen_secrets import SeenSecrets
from dotmem.project.registry import Project
from dotmem.recall.workspace import Workspace
from dotmem.text import one_line
from dotmem.writing.conversations import Said
from dotmem.writing.handbook import Edit

ALREADY_THERE = "already in memory"
OFF_RECORD = "turns that were off the record"
_NAMED = 5  # of the files that are left out for one reason


@dataclass
class Record:
    """One note to import. Nothing in it need be redacted or normalised yet."""

    origin: str  # where it came from, for messages: "line 12"
    identity: tuple[str, ...]  # the same whenever this record is imported again, and for no other record
    values: dict[str, Any]  # arguments for `compose`; an `id` is kept if it is valid and free
    # For a source that can change: whether the note as it would be now should replace the one imported before.
    supplants: Callable[[Note, Note], bool] | None = None
    known_by_text: bool = False  # its identity is a path, so its text must tell when it was only moved
    revises: bool = False  # its `id` is meant to be that of a note in memory
    is_about_user: bool = False  # it comes in only if asked for, and then as a private note


def reworded(new: Note, held: Note) -> bool:
    return (new.title, new.body, new.concepts) != (held.title, held.body, held.concepts)


def _say_nothing(_line: str) -> None:
    pass


@dataclass
class Job:
    workspace: Workspace
    redactor: Redactor
    names: tuple[str, ...] = ()  # the projects to take from a source that holds several; empty for this one
    sensitive: bool = False
    # Given only if the user asks for a model. It is told the estimated cost, and says whether to spend it.
    approve: Callable[[str], bool] | None = None
    tell: Callable[[str], object] = _say_nothing  # It is given lines of progress, and warnings.
    left_out: Counter[str] = field(default_factory=Counter)  # by reason, for the report
    conversations: list[Said] = field(default_factory=list)  # An importer of transcripts adds what was said in them.
    chapters: list[Chapter] = field(default_factory=list)  # Those of an export, redacted.
    own_rules: list[tuple[Batch, WriteUp]] = field(default_factory=list)  # And the rules that are not the project's.
    edits: list[Edit] = field(default_factory=list)  # And what a model does to the handbook.
    rewound: dict[str, set[str]] = field(default_factory=dict)  # By session, the stored parts that are to go.
    withdrawn: dict[str, list[Part]] = field(default_factory=dict)  # And the parts that the observer has flagged.
    # By session, what takes out the secrets that its turns have shown, for those of them that were stored before.
    secrets: dict[str, SeenSecrets] = field(default_factory=dict)

    @property
    def project(self) -> Project:
        return self.workspace.project

    def leave_out(self, reason: str, files: list[Path]) -> None:
        """Count some files as left out, and name the first of them."""
        names = [one_line(file.name, 100) for file in files[:_NAMED]] + ["…"] * (len(files) > _NAMED)
        self.left_out[f"{reason} ({', '.join(names)})"] += len(files)
