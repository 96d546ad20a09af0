"""Just-in-time recall: a few lines at a prompt, at a familiar error, or on first touching a file.

It reads the last catalog and never rebuilds one. Only the notes about to be shown are checked against their files.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from dotmem.cache.database import CacheError
from dotmem.cache.library import Library
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.hook.shown_log import ShownLog
from dotmem.notes.note import CONVERSATION, Note
from dotmem.notes.passage import Entry, Passage
from dotmem.notes.scope import Limits
from dotmem.project import secrets, usage
from dotmem.project.registry import Project
from dotmem.recall import precedence, present
from dotmem.recall.staleness import mark_stale
from dotmem.settings import Settings
from dotmem.store.store import AUTO_MEMORY
from dotmem.text import one_line, tokens

LIMIT = 3  # notes in one reminder


class Reminder(NamedTuple):
    text: str = ""  # empty if there is nothing to tell
    shown: tuple[Entry, ...] = ()


def remind(project: Project, settings: Settings, event: Event, shown: ShownLog, files: list[str]) -> Reminder:
    """Return the reminder for an event. `files` are those that it touched and that have notes."""
    recall = _Recall(project, settings, event, shown)
    try:
        if event.kind == kinds.PROMPT:
            return recall.at_prompt()
        reminder = recall.at_failure() if event.action == kinds.RUN and event.failed else Reminder()
        if files and not reminder.shown:
            reminder = recall.at_files(files)
        return reminder
    except CacheError:  # the next search or session start rebuilds the catalog, or says why it cannot
        return Reminder()


class _Recall:
    def __init__(self, project: Project, settings: Settings, event: Event, shown: ShownLog) -> None:
        self.project = project
        self.settings = settings
        self.event = event
        self.shown = shown
        self.library = Library(secrets.Rules(project, settings), project.store, timeout=0.5, read_only=True)
        self.catalog = self.library.notes

    def at_prompt(self) -> Reminder:
        from dotmem.cache import search_index
        from dotmem.hook import prompt_recall

        index = search_index.SearchIndex(self.library.all, self.settings.embedding_model)
        matches = prompt_recall.match_prompt(
            index.folder(), self.settings.embedding_model, self.event.text, index.documents
        )
        if not matches:
            return Reminder()
        from dotmem.hook import said_before

        found = index.by_keys([match.key for match in matches])
        wanted = {note.key for note in self._out_of_view(list(found.values())) if self._may_be_recalled(note)}
        ranked = [(found[match.key], match) for match in matches if match.key in wanted]
        clear = set()
        for entry, match in ranked:
            if prompt_recall.is_clear(match, is_passage=isinstance(entry, Passage)):
                clear.add(entry.id)
        chosen = said_before.choose(ranked, clear, self.event.text, self.library)
        notes = precedence.with_overruled(self.library.of_rules, [hit.note for hit in chosen])
        notes = self._out_of_view([self._newest_version(note) for note in notes])
        return self._reminder("These may bear on the request:", notes, {hit.id: hit.excerpt for hit in chosen})

    def _may_be_recalled(self, note: Entry) -> bool:
        if isinstance(note, Passage):
            return self.settings.conversations or note.type != CONVERSATION
        if note.origin == AUTO_MEMORY:  # Claude Code has loaded that itself.
            return self.event.agent != note.agent
        return note.type not in ("session", "summary") and not Limits.of(note).paths

    def _newest_version(self, entry: Entry) -> Entry:
        newer = self.library.successors(entry)
        return newer[-1] if newer else entry

    def at_failure(self) -> Reminder:
        from dotmem.notes import failures

        notes = []
        for signature in failures.signatures(self.event.output):
            notes += [note for note in self.catalog.with_error(signature, limit=4) if note.type != "session"]
            for catalog in self.library.borrowed:
                with suppress(CacheError):  # the worker has yet to build it
                    notes += filter(self._may_be_recalled, catalog.with_error(signature, limit=2))
        return self._reminder("This error has been seen before:", list({note.id: note for note in notes}.values())[:2])

    def at_files(self, files: list[str]) -> Reminder:
        notes = [note for file in files for note in self.catalog.reminders_for(file, limit=20)]
        if self.library.personal:
            with suppress(CacheError):  # the worker has yet to build it
                notes += [note for file in files for note in self.library.personal.reminders_for(file, limit=20)]
        notes = precedence.with_overruled(self.library.of_rules, notes)
        notes.sort(key=lambda note: (not Limits.of(note).paths, not note.pinned, note.type != "lesson"))
        reminder = self._reminder(f"About {one_line(files[0], 120)}:", self._out_of_view(notes))
        self.shown.add("touched", dict.fromkeys(files, 0))  # last, so that a hook that fails leaves them for the next
        return reminder

    def _out_of_view(self, notes: Sequence[Entry]) -> list[Entry]:
        """Leave out the session's own notes. Until it is compacted, it still has that work in view."""
        if self.shown.compacted or self.event.subagent:
            return list(notes)
        return [note for note in notes if note.session != self.event.session]

    def _holds(self, note: Note) -> bool:
        limits = Limits.of(note)
        branch = self.project.checkout().head(seconds=0.5)[0] if limits.on_branch else ""
        return limits.hold_on(branch) and not note.superseded_by

    def _as_now(self, entry: Entry) -> Entry | None:
        if isinstance(entry, Passage):
            return entry  # `said_before` has looked
        return self.library.holding(entry).source.as_now(entry)

    def _reminder(self, heading: str, candidates: Sequence[Entry], excerpts: dict[str, str] | None = None) -> Reminder:
        """Return the first few candidates that the session has not been told of, as far as its budget allows."""
        current = [each for each in candidates if not isinstance(each, Note) or self._holds(each)]
        new = {each.id: each for each in current if each.id not in self.shown.reminded}
        room = max(LIMIT, sum(isinstance(each, Note) and bool(Limits.of(each).paths) for each in current))
        notes = [note for note in map(self._as_now, list(new.values())[:room]) if note]
        notes = mark_stale(self.project, notes, seconds=0.2)
        texts = {note.id: _describe(note, (excerpts or {}).get(note.id, "")) for note in notes}
        # Each is charged for the frame, since any one of them may be the only one that fits.
        costs = {note.id: tokens(present.framed(f"{heading}\n{texts[note.id]}", [note])) for note in notes}
        claimed = self.shown.claim(costs)
        granted = [note for note in notes if note.id in claimed]
        usage.record(self.project, [note.id for note in granted if note.type == "lesson"])
        if not granted:
            return Reminder()
        lines = [heading, *(texts[note.id] for note in granted)]
        return Reminder(present.framed("\n".join(lines), granted, present.preface_for(granted)), tuple(granted))


def _describe(note: Entry, excerpt: str) -> str:
    if isinstance(note, Passage):
        return f"- {present.index_line(note, excerpt=excerpt)}"
    if note.type == "rule":
        return f"- Standing rule: {present.rule_line(note).removeprefix('- ')}"
    return "\n".join([f"- {present.index_line(note, width=240)}", *(f"  {fact}" for fact in note.gist)])
