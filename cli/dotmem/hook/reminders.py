"""Just-in-time recall: a few lines at a prompt, at a familiar error, or on first touching a file.

It reads the last catalog and never rebuilds one. Only the notes about to be shown are checked against their files.
"""

from contextlib import suppress

from dotmem.cache import records, search_index
from dotmem.cache.database import CacheError
from dotmem.cache.library import Library
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.hook import prompt_recall, said_before
from dotmem.hook.shown_log import ShownLog
from dotmem.notes import failures
from dotmem.notes.note import Note
from dotmem.project import secrets, usage
from dotmem.project.registry import Project
from dotmem.recall import precedence, present
from dotmem.recall.staleness import mark_stale
from dotmem.settings import Settings
from dotmem.store import layout
from dotmem.store.store import AUTO_MEMORY
from dotmem.text import one_line, tokens

LIMIT = 3  # notes in one reminder


def remind(project: Project, settings: Settings, event: Event, shown: ShownLog, files: list[str]) -> str:
    """Return a reminder for an event, or nothing. `files` are those that it touched and that have notes."""
    reminder = _Reminder(project, settings, event, shown)
    try:
        if event.kind == kinds.PROMPT:
            return reminder.at_prompt()
        text = reminder.at_failure() if event.action == kinds.RUN and event.failed else ""
        if files and not text:
            text = reminder.at_files(files)
        return text
    except CacheError:  # the next search or session start rebuilds the catalog, or says why it cannot
        return ""


class _Reminder:
    def __init__(self, project: Project, settings: Settings, event: Event, shown: ShownLog) -> None:
        self.project = project
        self.settings = settings
        self.event = event
        self.shown = shown
        self.rules = secrets.Rules(project, settings)
        self.library = Library(self.rules, project.store, timeout=0.5, read_only=True)
        self.catalog = self.library.notes

    def at_prompt(self) -> str:
        index = search_index.SearchIndex(self.library.all, self.settings.embedding_model)
        matches = prompt_recall.match_prompt(
            index.folder(), self.settings.embedding_model, self.event.text, index.documents
        )
        if not matches:
            return ""
        found = index.by_keys([match.key for match in matches])
        wanted = {note.key for note in self._out_of_view(list(found.values())) if self._may_be_recalled(note)}
        ranked = [(found[match.key], match) for match in matches if match.key in wanted]
        clear = {note.id for note, match in ranked if prompt_recall.is_clear(match, is_passage=bool(note.speaker))}
        chosen = said_before.choose(ranked, clear, self.event.text, self.library.passages)
        notes = precedence.with_overruled(self.project, self.catalog, [hit.note for hit in chosen])
        notes = self._out_of_view([self._newest_version(note) for note in notes])
        return self._text("These may bear on the request:", notes, {hit.id: hit.excerpt for hit in chosen})

    def _may_be_recalled(self, note: Note) -> bool:
        if note.origin == AUTO_MEMORY:  # Claude Code has loaded that itself.
            return self.event.agent != note.agent
        return self.settings.conversations if note.speaker else note.type not in ("session", "summary")

    def _newest_version(self, note: Note) -> Note:
        return [note, *self.library.successors(note)][-1]

    def at_failure(self) -> str:
        notes = []
        for signature in failures.signatures(self.event.output):
            notes += [note for note in self.catalog.with_error(signature, limit=4) if note.type != "session"]
            for catalog in self.library.borrowed:
                with suppress(CacheError):  # the worker has yet to build it
                    notes += filter(self._may_be_recalled, catalog.with_error(signature, limit=2))
        return self._text("This error has been seen before:", list({note.id: note for note in notes}.values())[:2])

    def at_files(self, files: list[str]) -> str:
        notes = [note for file in files for note in self.catalog.reminders_for(file, limit=20)]
        notes.sort(key=lambda note: (not note.pinned, note.type != "lesson"))
        text = self._text(f"About {one_line(files[0], 120)}:", self._out_of_view(notes))
        self.shown.add("touched", dict.fromkeys(files, 0))  # last, so that a hook that fails leaves them for the next
        return text

    def _out_of_view(self, notes: list[Note]) -> list[Note]:
        """Leave out the session's own notes. Until it is compacted, it still has that work in view."""
        if self.shown.compacted or self.event.subagent:
            return notes
        return [note for note in notes if note.session != self.event.session]

    def _as_on_disk(self, note: Note) -> Note | None:
        """Return the note as its file is now, or None if a person has removed it."""
        if note.speaker:
            return note  # `said_before` has looked
        store = self.library.holding(note).store
        if note.aged:
            return note if note.id.encode() in (store.read(note.summary_path) or b"") else None
        if layout.stamp(store.file(note.path)) == note.stamp:
            return note
        data = store.read(note.path)
        if not data or note.origin:  # a private note is told again once the worker has read the change
            return None
        edited = records.described(records.parse_redacted(self.rules.redactor(), data, note.path))
        created = edited.created or note.created
        return edited._replace(id=note.id, corrected_by=note.corrected_by, teammate=note.teammate, created=created)

    def _text(self, heading: str, candidates: list[Note], excerpts: dict[str, str] | None = None) -> str:
        """Return the first few candidates that the session has not been told of, as far as its budget allows."""
        new = {note.id: note for note in candidates if note.id not in self.shown.reminded and not note.superseded_by}
        notes = [note for note in map(self._as_on_disk, list(new.values())[:LIMIT]) if note]
        notes = mark_stale(self.project, notes, seconds=0.2)
        texts = {note.id: _describe(note, (excerpts or {}).get(note.id, "")) for note in notes}
        # Each is charged for the frame, since any one of them may be the only one that fits.
        costs = {note.id: tokens(present.framed(f"{heading}\n{texts[note.id]}", [note])) for note in notes}
        claimed = self.shown.claim(costs)
        granted = [note for note in notes if note.id in claimed]
        usage.record(self.project, [note.id for note in granted if note.type == "lesson"])
        return present.framed("\n".join([heading, *(texts[note.id] for note in granted)]), granted) if granted else ""


def _describe(note: Note, excerpt: str) -> str:
    if note.speaker:
        return f"- {present.index_line(note, excerpt=excerpt)}"
    return "\n".join([f"- {present.index_line(note, width=240)}", *(f"  {fact}" for fact in note.gist)])
