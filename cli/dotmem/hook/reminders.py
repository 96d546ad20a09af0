"""Just-in-time recall: what was settled before, told at a prompt, as the work goes on, at an error or at a file.

It reads the last catalog and never rebuilds one. Only what is about to be shown is checked against its files.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from dotmem.cache.database import CacheError
from dotmem.cache.library import Library
from dotmem.events.event import Event
from dotmem.hook import document_reminders
from dotmem.hook.reminder_items import Item, Reminder
from dotmem.hook.shown_log import ShownLog
from dotmem.hook.trail import Trail
from dotmem.notes.note import COMMIT, CONVERSATION, Note
from dotmem.notes.passage import Entry, Passage, is_always_told
from dotmem.notes.scope import Limits
from dotmem.project import secrets, use_log
from dotmem.project.registry import Project
from dotmem.project.reminder_files import has_moved, moved_notes, with_earlier_paths
from dotmem.recall import lines, precedence, present
from dotmem.recall.instructions import Instructions
from dotmem.settings import Settings
from dotmem.store.store import AUTO_MEMORY
from dotmem.text import one_line, tokens

if TYPE_CHECKING:
    from dotmem.cache.index.document import GroupMatch
    from dotmem.hook.matching import Cue

LIMIT = 3  # notes in one reminder
# The strength that an episode needs. See `cache.index.groups`, and the benchmarks for how often unrelated text has it.
PROMPT_BAR = 0.47
MID_TURN_BAR = 0.53
SECOND_BAR = 0.7  # once the agent has been told of one in this turn
FILE_BAR = 0.4  # if the agent then touches a file that the episode was about


def first_of(*attempts: Callable[[], Reminder | None]) -> Reminder | None:
    """Return the first reminder that has something to tell."""
    for attempt in attempts:
        with suppress(CacheError):  # The next search or session start rebuilds the catalog, or says why it cannot.
            if (reminder := attempt()) and reminder.shown:
                return reminder
    return None


def joined(*reminders: Reminder | None) -> Reminder:
    told = list(filter(None, reminders))
    return Reminder("\n".join(each.text for each in told), tuple(entry for each in told for entry in each.shown))


class Recall:
    """Each method returns an empty reminder if there is nothing new to tell, and may raise CacheError."""

    def __init__(self, project: Project, settings: Settings, event: Event, shown: ShownLog, trail: Trail) -> None:
        self.project = project
        self.settings = settings
        self.event = event
        self.shown = shown
        self.trail = trail
        self.library = Library(secrets.Rules(project, settings), project.store, timeout=0.5, read_only=True)
        self.catalog = self.library.notes
        self._noise = use_log.noise(project)
        # Until a session is compacted, it still has its own work in view.
        self._in_view = "" if shown.compacted or event.subagent else event.session

    def at_prompt(self) -> Reminder:
        from dotmem.hook.matching import Cue

        items = self._matching(Cue(self.event.text), PROMPT_BAR)
        return self._reminder(use_log.PROMPT, "These may bear on the request:", items)

    def in_mid_turn(self) -> Reminder:
        from dotmem.hook import mid_turn

        cue = mid_turn.cue(self.project, self.event, self.trail)
        bar = SECOND_BAR if self.trail.has_told else MID_TURN_BAR
        return self._reminder(use_log.WORK, "These may bear on the work in hand:", self._matching(cue, bar))

    def _matching(self, cue: Cue, bar: float) -> list[Item]:
        """Return the episodes and the notes that match. The index is left to the worker if it is missing or damaged."""
        from dotmem.cache import search_index
        from dotmem.cache.index.document import IndexDamagedError
        from dotmem.hook import episode_reminders, matching
        from dotmem.recall import settled

        index = search_index.SearchIndex(self.library.all, self.settings.embedding_model)
        try:
            with matching.opened(index.folder(), self.settings.embedding_model, index.documents) as matcher:
                keys = [match.key for match in matcher.notes(cue.latest)]
                rank = partial(matcher.groups, self.library.passages.key_range())
                matches = rank(cue.text) if self.settings.conversations else []
                found = settled.candidates(self.library, matches, cue.opened, self._in_view)
                chosen = settled.worth_telling(self.library, found, bar, rank, self._in_view)
                of_commits = matcher.groups(self.library.commits.key_range(), cue.words)
                of_documents = matcher.groups(self.library.documents.key_range(), cue.text)
        except IndexDamagedError:
            return []
        near = [each for each in reversed(found) if each.strength >= FILE_BAR and each not in chosen]
        self.trail.wait_for({path: each.best.id for each in near for path in each.episode.deliberate_files})
        held = index.by_keys(keys) if keys else {}
        of_handbook = [line for key in keys if isinstance(line := held.get(key), Passage)]
        cited = [note for line in of_handbook[:LIMIT] for note in lines.cited_notes(self.library, line)]
        chosen = [each for each in chosen if not any(map(each.episode.led_to, cited))]
        new = [each for each in chosen if each.episode.id not in self.shown.reminded]
        if any(each.is_later_word and not self._is_wanted(each.episode.passages[0]) for each in chosen):
            new = []  # What a silenced episode changed would mislead if it were told alone.
        episodes = episode_reminders.items(self.library, new, cue.prompt, self._of_notes)
        notes = self._current([note for key in keys if isinstance(note := held.get(key), Note)])
        told = [each.episode for each in chosen]
        documents = document_reminders.matching(self.library, self.event.agent, of_documents, bar, cue.opened)
        # A note that retells an episode which is told comes with that.
        notes = [note for note in notes if not any(each.led_to(note) for each in told)]
        rules = [note for note in notes if note.type == "rule"]
        items = self._of_notes([*rules, *of_handbook, *notes])
        return [*items, *episodes, *self._of_commits(of_commits, cue), *documents]

    def _of_commits(self, matches: list[GroupMatch], cue: Cue) -> list[Item]:
        from dotmem.hook import commit_reminders

        if self.trail.commits_told >= commit_reminders.PER_TURN:
            return []
        found = commit_reminders.candidates(self.library, matches)
        self.trail.wait_for({path: each.commit.id for each in reversed(found) for path in each.files})
        best = commit_reminders.best(found, with_earlier_paths(self.project, list(cue.opened)))
        return commit_reminders.items(self.library, best, self._in_view)

    def _current(self, notes: list[Note]) -> list[Note]:
        """Return the newest version of each of the notes that may be told."""
        notes = precedence.with_overruled(self.library.of_rules, list(filter(self._may_be_recalled, notes)))
        return self._out_of_view([[note, *self.library.successors(note)][-1] for note in notes])

    def _may_be_recalled(self, note: Note) -> bool:
        if note.origin == AUTO_MEMORY:  # Claude Code has loaded that itself.
            return self.event.agent != note.agent
        return note.type not in ("session", "summary") and not Limits.of(note).paths

    def at_failure(self) -> Reminder:
        from dotmem.notes import failures

        signatures = failures.signatures(self.event.output)
        notes = []
        for signature in signatures:
            notes += [note for note in self.catalog.with_error(signature, limit=4) if note.type != "session"]
            for catalog in self.library.borrowed:
                with suppress(CacheError):  # the worker has yet to build it
                    notes += filter(self._may_be_recalled, catalog.with_error(signature, limit=2))
        notes = list({note.id: note for note in notes}.values())[:2]
        items = self._of_notes(notes)
        if not notes and self.settings.conversations:
            with suppress(CacheError):  # There may be no conversation yet.
                items = self._of_past_error(signatures)
        met = [*notes, *lines.in_place_of_notes(self.library, notes), *(item.entry for item in items)]
        self.shown.log(use_log.ERROR, list({(use_log.MET, each.id, each.type, 0) for each in met}))
        return self._reminder(use_log.ERROR, "This error has been seen before:", items)

    def _of_past_error(self, signatures: list[str]) -> list[Item]:
        met_in = [passage for each in signatures for passage in self.library.passages.with_error(each, limit=5)]
        met_in = [passage for passage in met_in if passage.session != self._in_view]
        if not met_in:
            return []
        from dotmem.hook import error_reminders

        return error_reminders.items(self.library, met_in, self.event.output)

    def at_files(self, files: list[str]) -> Reminder:
        """Tell the notes of files that have some."""
        moved = [note_id for file in files for note_id in moved_notes(self.project, file)]
        notes = []
        for catalog in self.library.of_rules:
            with suppress(CacheError):  # the worker has yet to build it
                notes += [note for file in files for note in catalog.reminders_for(file, limit=20)]
                notes += filter(None, map(catalog.get, moved))
        notes = precedence.with_overruled(self.library.of_rules, notes)
        left = {note.id for note in notes if note.id not in moved and has_moved(self.project, note.id)}
        notes.sort(key=lambda one: (not Limits.of(one).paths, one.id in left, not one.pinned, one.type != "lesson"))
        notes = self._out_of_view(notes)
        of_handbook = []
        with suppress(CacheError):
            of_handbook += [line for file in files for line in lines.about_file(self.library, file)]
            of_handbook += filter(None, map(self.library.handbook.get, moved))
        first = [note for note in notes if is_always_told(note)]
        items = self._of_notes([*first, *of_handbook, *notes])
        items += document_reminders.naming(self.library, self.event.agent, files)
        reminder = self._reminder(use_log.FILE, f"About {one_line(files[0], 120)}:", items)
        self.shown.add("touched", dict.fromkeys(files, 0))  # last, so that a hook that fails leaves them for the next
        return reminder

    def of_commit(self, waiting: list[str], files: list[str]) -> Reminder:
        """Tell a commit that nearly matched earlier in the turn, or else the one that explains the first file."""
        from dotmem.hook import commit_reminders

        self.shown.add("explained", dict.fromkeys(files[:1], 0))
        near = [commit for commit in map(self.library.commits.get, waiting) if commit]
        found = None
        if near and self.trail.commits_told < commit_reminders.PER_TURN:
            found = commit_reminders.Candidate(near[-1], 0, {})
        elif files and not self.trail.commits_told:
            found = commit_reminders.explaining(self.library, with_earlier_paths(self.project, files[:1]))
        items = commit_reminders.items(self.library, found, self._in_view)
        return self._reminder(use_log.FILE, "This commit gave a reason for code in that file:", items)

    def of_episode(self, waiting: list[str]) -> Reminder:
        """Tell an episode that nearly matched earlier in the turn, now that one of its files has been touched."""
        passage = next(filter(None, map(self.library.passages.get, reversed(waiting))), None)
        if not passage or passage.episode in self.shown.reminded:
            return Reminder()
        from dotmem.hook import episode_reminders
        from dotmem.recall import settled

        items = episode_reminders.items(self.library, [settled.about(self.library, passage)], "", self._of_notes)
        return self._reminder(use_log.FILE, "This dealt with the same file:", items)

    def _out_of_view(self, notes: Sequence[Note]) -> list[Note]:
        return [note for note in notes if not self._in_view or note.session != self._in_view]

    def _holds(self, note: Entry) -> bool:
        if isinstance(note, Passage):  # A line that cites this session's work was written from what it has in view.
            cited = lines.cited_notes(self.library, note)
            return self._out_of_view(cited) == cited
        limits = Limits.of(note)
        branch = self.project.checkout().head(seconds=0.5)[0] if limits.on_branch else ""
        return limits.hold_on(branch) and not note.superseded_by

    def _of_notes(self, candidates: Sequence[Entry]) -> list[Item]:
        """Return an item for the first few of the notes, or of their lines, that the session has not been told of."""
        entries = lines.in_place_of_notes(self.library, list(filter(self._is_wanted, candidates)))
        new = [each for each in entries if each.id not in self.shown.reminded and self._is_wanted(each)]
        lifts = use_log.lifts(self.project)
        new.sort(key=lambda each: (0, 0) if is_always_told(each) else (1, -lifts.get(each.id, 0)))
        of_files = sum(isinstance(each, Note) and bool(Limits.of(each).paths) and self._holds(each) for each in new)
        first = islice(filter(self._holds, new), max(LIMIT, of_files))  # No rule of a file is left out.
        current = [self.library.holding(each).source.as_now(each) for each in first]
        marked = lines.marked(self.library, list(filter(None, current)), seconds=0.2)
        return [Item(note.id, note, _describe(note)) for note in marked]

    def _is_wanted(self, entry: Entry) -> bool:
        """Return False for what the user has marked as noise, and for a line that rests only on such notes."""
        cites = entry.cites if isinstance(entry, Passage) else ()
        is_noise = entry.id in self._noise or (cites and self._noise.issuperset(cites))
        return not is_noise or is_always_told(entry)

    def _is_loaded(self, files: Instructions, entry: Entry) -> bool:
        """Return True if the agent's instruction files have an entry, or the one note that a line was made of."""
        notes = lines.cited_notes(self.library, entry) if isinstance(entry, Passage) else []
        if len(notes) == 1 and files.give(self.event.agent, notes[0]):
            return True
        return files.give(self.event.agent, entry)

    def _reminder(self, cue: str, heading: str, items: Sequence[Item]) -> Reminder:
        """Return as many of the items as the session's budget allows."""
        items = [item for at, item in enumerate(items) if item.name not in (other.name for other in items[:at])]
        files = Instructions(self.project.checkout())
        items = [item for item in items if self._is_wanted(item.entry) and not self._is_loaded(files, item.entry)]
        # Each is charged for the frame, since any one of them may be the only one that fits.
        costs = {item.name: tokens(present.framed(f"{heading}\n{item.text}", [item.entry])) for item in items}
        costs |= {item.name: 0 for item in items if item.entry.type == "rule"}  # A rule is told whatever was spent.
        claimed = self.shown.claim(costs)
        granted = [item for item in items if item.name in claimed]
        if not granted:
            return Reminder()
        if any(item.entry.type == CONVERSATION for item in granted):
            self.trail.note_told()
        if any(item.entry.type == COMMIT for item in granted):
            self.trail.note_commit()
        shown = tuple(item.entry for item in granted)
        text = "\n".join([heading, *(item.text for item in granted)])
        text = present.framed(text, shown, present.preface_for(shown))
        self.shown.log(cue, [item.logged for item in granted], text)
        return Reminder(text, shown)


def _describe(note: Entry) -> str:
    if not isinstance(note, Note):
        return f"- {present.index_line(note)}"
    if note.type == "rule":
        return f"- Standing rule: {present.rule_line(note).removeprefix('- ')}"
    return "\n".join([f"- {present.index_line(note, width=240)}", *(f"  {fact}" for fact in note.gist)])
