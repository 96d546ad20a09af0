"""Importing: read and check everything first, then make one commit of what is new."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from dotmem.errors import InputError
from dotmem.events import unrecorded
from dotmem.importers import ownership
from dotmem.importers.registry import importer_for
from dotmem.importers.source import ALREADY_THERE, Job, Record
from dotmem.notes import format, scope
from dotmem.notes.author import Author
from dotmem.notes.compose import UNTITLED, compose
from dotmem.notes.format import normalize
from dotmem.notes.note import Note, derived_id, is_id
from dotmem.operations import late_secrets, personal, rules
from dotmem.operations.restore import departed_versions
from dotmem.operations.take_back import erase, take_back
from dotmem.project import private
from dotmem.recall.precedence import standing_rules
from dotmem.recall.workspace import Workspace
from dotmem.store import history, layout, locks
from dotmem.store.change import Change
from dotmem.store.eraser import text_id
from dotmem.store.repo import Repo
from dotmem.text import count, one_line, printable
from dotmem.upkeep import gathering
from dotmem.writing import conversations
from dotmem.writing.handbook import Handbook
from dotmem.writing.transaction import writing


@dataclass
class Report:
    source: str
    notes: list[Note] = field(default_factory=list)
    updated: list[Note] = field(default_factory=list)  # imported before, and since changed at the source
    left_out: Counter[str] = field(default_factory=Counter)
    lines: int = 0  # of the handbook
    own_rules: list[Note] = field(default_factory=list)  # private and personal ones
    conversations: int = 0  # How many were started or added to.
    private: int = 0  # notes about the user


def import_notes(path: Path, job: Job, *, dry_run: bool = False) -> Report:
    workspace = job.workspace
    if not dry_run:  # found out now, and not after a model has been paid
        locks.check_idle(workspace.store.git_dir)
    try:
        importer = importer_for(path)
        if path.is_dir() and path.resolve().is_relative_to(workspace.store.path):
            raise InputError("that is this project's own memory")
        records = list(importer.read(path, job))
        candidates = _composed([record for record in records if not record.is_about_user], job)
        profile = _profile(job, [record for record in records if record.is_about_user])
    except (InputError, PermissionError) as error:
        cause = job.redactor.redact(str(error)).rstrip(".")
        raise InputError(f"{path}: {cause}. Nothing was imported.") from None
    if dry_run:
        report = _Sorter(workspace, job, importer.NAME).sort(candidates)
        report.lines = len(Handbook(workspace.store, job.redactor).take_in(job.chapters))
        return replace(report, conversations=len(job.conversations), private=len(profile))
    if len(job.conversations) >= 10:
        job.tell(f"Keeping {count(len(job.conversations), 'conversation')}")
    for session, seen in job.secrets.items():
        if workspace.passages.of_session(session, 1):
            late_secrets.take_out(workspace, session, seen.remove, late_secrets.copies(workspace, session, seen.remove))
    said = [_keepable(each, job) for each in job.conversations]
    kept = conversations.append(workspace, said, index=False)  # First, because the notes cite them.
    for session, parts in job.rewound.items():
        take_back(workspace, session, parts)
    with writing(workspace) as writer:
        report = _Sorter(workspace, job, importer.NAME).sort(candidates)
        handbook = Handbook(writer.store, job.redactor, writer.blocked)
        report.lines = len(handbook.take_in(job.chapters))
        if (notes := [*report.notes, *report.updated]) or report.lines:
            what = count(len(notes), "note") if notes else f"{count(report.lines, 'line')} of the handbook"
            change = Change("import", f"Import {what} from {importer.NAME}")
            for note in notes:
                change.put(note)
            change.list_notes(notes)
            handbook.apply(job.edits)
            handbook.put_into(change)
            if not job.chapters:  # Otherwise a note with no line has been found to need none.
                gathering.add_to(change, writer, notes)
            writer.commit(change)
    held = {rule.id for rule in standing_rules(workspace.library.of_rules)}
    for batch, result in job.own_rules:  # Last, because one may withdraw a rule that has only just been imported.
        rules.take_own(workspace, batch, result, is_past=True)
    for session, withdrawn in job.withdrawn.items():  # An earlier import may have kept them.
        unrecorded.add(job.project, (part.id for part in withdrawn))
        erase(workspace, session, {part.id for part in withdrawn}, withdrawn[0].time)
    own_rules = [rule for rule in standing_rules(workspace.library.of_rules) if rule.origin and rule.id not in held]
    return replace(report, conversations=kept, own_rules=own_rules, private=_keep_privately(job, profile))


def _profile(job: Job, records: list[Record]) -> list[tuple[Note, Record]]:
    """Return the notes about the user, if they were asked for. Personal memory holds them for each project apart."""
    if not job.sensitive:
        job.left_out[ownership.ABOUT_THE_USER] += len(records)
        return []
    records = [replace(record, identity=(job.project.key, *record.identity)) for record in records]
    return _composed(records, job)


def _keep_privately(job: Job, profile: list[tuple[Note, Record]]) -> int:
    """Commit what is new of the notes about the user to personal memory, and return how many that is."""
    if not profile:
        return 0
    placed = [(private.placed(job.project, note, scope.PRIVATE), record) for note, record in profile]
    with personal.opened_from(job.workspace) as own, writing(own) as writer:
        report = _Sorter(own, job, "").sort(placed)
        if notes := [*report.notes, *report.updated]:
            writer.commit(personal.change_of("import", notes))
    return len(notes)


def _keepable(said: conversations.Said, job: Job) -> conversations.Said:
    """Return a session's parts without the turns and the secrets that the observer has flagged."""
    withdrawn = {part.id for part in job.withdrawn.get(said.session, ())}
    remove = job.secrets[said.session].remove
    return said._replace(
        parts=[part._replace(text=remove(part.text)) for part in said.parts if part.id not in withdrawn]
    )


def _composed(records: list[Record], job: Job) -> list[tuple[Note, Record]]:
    workspace = job.workspace
    composed, held = [], workspace.catalog.ids()
    author = Repo(workspace.store, workspace.project.checkout().git).author
    for done, record in enumerate(records, 1):
        try:
            if not record.supplants and derived_id(*record.identity) in held:  # spares a repeat most of its time
                job.left_out[ALREADY_THERE] += 1
            elif note := _note(record, job, author):
                composed.append((note, record))
            else:
                job.left_out["empty, or nothing but private text"] += 1
        except (InputError, ValueError) as error:
            raise InputError(f"{record.origin}: {error}") from None
        if workspace.index.progress:
            workspace.index.progress(done, len(records))
    return composed


def _note(record: Record, job: Job, author: Author) -> Note | None:
    values = {"type": "discovery", **record.values}
    if values["type"] != "summary":
        values["author"] = values.get("author") or author
    if not job.redactor.redact(normalize("title", values.get("title", ""))).strip():
        opening = job.redactor.redact(printable(values.get("body", ""))).strip().partition("\n")[0]
        if not opening:
            return None
        values["title"] = one_line(opening.lstrip("#-* "), 120)
    given = normalize("id", values.get("id", ""))
    if not is_id(given) or job.redactor.find(given):
        values |= {
            "id": derived_id(*record.identity),
            "aliases": [*normalize("aliases", values.get("aliases", ())), given],
        }
    note = compose(job.redactor, **values)
    return None if job.redactor.is_unshared and note.text == UNTITLED else note


class _Sorter:
    """Tells what is new. What was imported before and has since been edited, aged or deleted stays as it is."""

    def __init__(self, workspace: Workspace, job: Job, source: str) -> None:
        store = workspace.store
        self._workspace = workspace
        self.catalog = workspace.catalog
        self.report = Report(source, left_out=job.left_out)
        self.new: dict[str, Note] = {}
        departed = history.removed_notes(workspace.git, store.state.removed_notes)
        ledgers = (store.ledger(ledger) for ledger in (layout.FORGOTTEN, layout.PURGED, layout.PURGED_SOURCES))
        self.gone = {note_id.lower() for note_id in departed.aged.union(departed.removed, *ledgers)}

    def sort(self, candidates: list[tuple[Note, Record]]) -> Report:
        incoming = {note.id for note, _ in candidates}
        for note, record in candidates:
            if note.type == "summary" and incoming.intersection(note.sources) and not note.by_person:
                self.report.left_out["summaries of notes that came whole"] += 1
            elif reason := self._place(self._with_free_id(note, record), record):
                self.report.left_out[reason] += 1
        return replace(self.report, notes=list(self.new.values()), left_out=+self.report.left_out)

    def _with_free_id(self, note: Note, record: Record) -> Note:
        """Return the note with an id that no other has.

        Two sources may well use one id, such as `n1`, for different notes.
        """
        holder, twin, derived = self.catalog.get(note.id), self.new.get(note.id.lower()), derived_id(*record.identity)
        taken = (holder and not self._is_same(holder, note)) or (twin and _content(twin) != _content(note))
        if note.id == derived or record.revises or not taken:
            return note
        renamed = note._replace(id=derived, aliases=(*note.aliases, note.id), path="").placed()
        return renamed if note.by_person else renamed.signed()

    def _is_same(self, holder: Note, note: Note) -> bool:
        if holder.by_person or (holder.type == "session" and note.session and holder.session == note.session):
            return True  # its text has moved on since
        return holder.title == note.title and (holder.created == note.created or _content(note) in self._contents)

    def _place(self, note: Note, record: Record) -> str:
        """Return why the note is left out, if it is."""
        if holder := self.catalog.get(note.id):
            if holder.by_person or holder.aged or not (record.supplants and record.supplants(note, holder)):
                return ALREADY_THERE
            created = min(holder.created, note.created)
            self.report.updated.append(note._replace(path=holder.path, created=created, pinned=holder.pinned).signed())
        elif note.id.lower() in self.gone or (record.known_by_text and self._was_removed(note)):
            return "deleted from memory before"
        elif note.id.lower() in self.new or (record.known_by_text and _content(note) in self._contents):
            return ALREADY_THERE
        else:
            self.new[note.id.lower()] = note
        return ""

    def _was_removed(self, note: Note) -> bool:
        """Return True if a note with these words was deleted, forgotten or purged, and none has them now."""
        name = text_id(note)
        return (name in self.gone or name in self._removed_texts) and _content(note) not in self._contents

    @cached_property
    def _removed_texts(self) -> set[str]:
        versions = departed_versions(self._workspace)
        return {text_id(format.read(data, path)) for path, data in versions if layout.is_note_path(path)}

    @cached_property
    def _contents(self) -> set[tuple[str, str]]:
        return {(note.title, note.body) for note in self.catalog.everything()}


def _content(note: Note) -> tuple[str, str]:
    return note.title, note.body
