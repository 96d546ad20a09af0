"""The public interface: `dotmem.open(path)` returns a project's `Memory`. The front ends go through it too.

Nothing here changes the caller's environment or working folder, and a call that only reads never commits.
"""

import os
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from dotmem import settings
from dotmem.cache.filters import Filters
from dotmem.cache.handbook_catalog import ChapterInfo
from dotmem.cache.index.document import Progress
from dotmem.cache.outline import Outline
from dotmem.errors import DotmemError, InputError
from dotmem.notes import scope as scopes
from dotmem.notes import todo
from dotmem.notes.note import Note
from dotmem.notes.passage import Entry, Passage, origin_of
from dotmem.notes.scope import Limits
from dotmem.operations import as_of as past
from dotmem.operations import by_name, curate, forget, save
from dotmem.operations import personal as personal_notes
from dotmem.operations import suggestions as suggested
from dotmem.operations.suggestions import Suggestion
from dotmem.project import authors, secrets, terminals
from dotmem.project import registry as projects
from dotmem.project.registry import Project
from dotmem.recall import lines
from dotmem.recall.briefing import Situation, Sources, briefing
from dotmem.recall.hits import Hit
from dotmem.recall.precedence import standing_rules, with_overruled
from dotmem.recall.recap import DEFAULT_SINCE, Recap, recap
from dotmem.recall.search import interleaved, search
from dotmem.recall.staleness import mark_stale
from dotmem.recall.timeline import Timeline, exchange, timeline
from dotmem.recall.why import story
from dotmem.recall.workspace import Workspace, open_workspace
from dotmem.store.store import PERSONAL
from dotmem.writing import typed_text

Words = str | Iterable[str]


class Memory:
    """One project's memory. Each call sees the files as they are then. Calls from several threads take turns."""

    def __init__(self, project: Project, progress: Progress | None = None) -> None:
        self.project = project
        self._progress = progress
        self._lock = threading.RLock()
        self._workspace: Workspace | None = None
        self._opened_with: object = None
        self._in_use = False

    def search(
        self,
        query: str = "",
        *,
        types: Words = (),
        except_types: Words = (),
        concepts: Words = (),
        files: Words = (),
        since: str = "",
        until: str = "",
        session: str = "",
        branch: str = "",
        author: str = "",
        limit: int = 10,
        offset: int = 0,
        order: str = "relevance",
        as_of: str = "",
        asked_in: str = "",
    ) -> list[Hit]:
        """Return the best matches for a question, keywords, a path or an error. With no query, the filters list."""
        if limit < 1 or offset < 0:
            raise InputError("`limit` must be 1 or more, and `offset` 0 or more.")
        filters = Filters(
            types=_words(types),
            except_types=_words(except_types),
            concepts=_words(concepts),
            files=_words(files),
            since=since,
            until=until,
            session=session,
            branch=branch,
            author=author,
        ).checked()
        with self.workspace() as workspace:
            if as_of:
                return past.search_as_of(workspace, as_of, query, filters, limit=limit, offset=offset, order=order)
            return search(workspace, query, filters, limit=limit, offset=offset, order=order, asked_in=asked_in)

    def get(self, note_id: str) -> Entry:
        """Return a whole note, passage, line or chapter. Any unique start of its id will do."""
        with self.workspace() as workspace:
            found = with_overruled(workspace.library.of_rules, [workspace.resolve(note_id)])
            return lines.marked(workspace.library, found)[0]

    def chapters(self) -> list[ChapterInfo]:
        """Return the handbook's table of contents. `get` takes a chapter's path."""
        with self.workspace() as workspace:
            return workspace.library.handbook.contents()

    def sources(self, line: Passage) -> list[Entry]:
        """Return the notes and commits that a line of the handbook cites."""
        with self.workspace() as workspace:
            return mark_stale(self.project, lines.sources(workspace.library, line))

    def exchange(self, passage: Passage) -> list[Passage]:
        """Return what was said in a passage's episode, from the request to how it ended."""
        with self.workspace() as workspace:
            return exchange(workspace, passage)

    def timeline(self, *anchors: str, query: str = "", before: int = 3, after: int = 3) -> Timeline:
        """Return the notes around some ids or dates, or else around the best match for `query`."""
        with self.workspace() as workspace:
            return timeline(workspace, anchors, query, before, after)

    def why(self, target: str, *, limit: int = story.LIMIT, folder: str = "") -> story.Story:
        """Return the reasons behind `PATH`, `PATH:LINE`, `PATH:FIRST-LAST`, `PATH:SYMBOL` or a symbol, newest first.

        The path may start at `folder`, or at the project's own.
        """
        from dotmem.recall.why import place, telling

        if limit < 1:
            raise InputError("`limit` must be 1 or more.")
        with self.workspace() as workspace:
            return telling.tell(workspace, place.find(self.project, target, folder), limit)

    def context(self) -> str:
        """Return what an agent would be told at the start of a session."""
        changed_files = self.project.checkout().start_changed_files()
        with self.workspace() as workspace:
            situation = Situation(changed_files(), busy=terminals.running_elsewhere(self.project))
            chapters = workspace.library.handbook.contents()
            sources = Sources(workspace.catalog, workspace.passages, workspace.library.personal, chapters)
            return briefing(self.project, workspace.settings, sources, situation).text

    def todo(self, author: str = authors.ME) -> list[Note]:
        """Return the open work of an author, or with "" everyone's, newest first."""
        with self.workspace() as workspace:
            catalog, whose = workspace.catalog, Filters(author=author)
            return mark_stale(
                self.project, [note for note in Outline(catalog).open_work() if catalog.passes(note, whose)]
            )

    def recap(self, since: str = "", until: str = "", author: str = "") -> Recap:
        """Return what was done, decided and learned, by default in the last seven days, and what is still open."""
        with self.workspace() as workspace:
            return recap(workspace, since, until, author)

    def done(self, note_id: str, *, dropped: bool = False) -> Note:
        """Close an item of open work as done, or as dropped, and return it."""
        with self.workspace() as workspace:
            return curate.close_todo(workspace, note_id, todo.DROPPED if dropped else todo.DONE)

    def remember(
        self,
        text: str,
        *,
        title: str = "",
        type: str = "",
        concepts: Words = (),
        files: Words = (),
        supersedes: Words = (),
        pinned: bool = False,
        personal: bool = False,
        private: bool = False,
        paths: Words = (),
        branch: str = "",
        until: str = "",
    ) -> Note:
        """Save a note as the user's own, and return it. A warning is issued if a secret had to be removed.

        A `personal` note holds in all the user's projects, and a `private` one in this project. Neither is shared.
        `paths`, `branch` and `until` limit a rule.
        """
        if personal and private:
            raise InputError("A note is either personal or private.")
        request = save.Request(
            text, title, type, _words(concepts), _words(files), _words(supersedes), pinned=pinned, by_person=True
        )
        whose = scopes.PERSONAL if personal else scopes.PRIVATE if private else ""
        saved = self.save(replace(request, limits=Limits(_words(paths), branch, until)), whose)
        if saved.warning:
            warnings.warn(saved.warning, stacklevel=2)
        return saved.note

    def suggestions(self) -> list[Suggestion]:
        """Return what the user said that might be a rule. No agent is told to follow it."""
        with self.workspace() as workspace:
            return suggested.waiting(workspace)

    def accept(
        self,
        suggestion_id: str,
        *,
        words: str = "",
        scope: str = "private",
        paths: Words = (),
        branch: str = "",
        until: str = "",
    ) -> Note:
        """Make a suggestion a rule, in other `words` if given. Its `scope` is "private", "project" or "personal"."""
        if scope not in (scopes.PRIVATE, scopes.PROJECT, scopes.PERSONAL):
            raise InputError('`scope` must be "private", "project" or "personal".')
        with self.workspace() as workspace:
            found = suggested.find(workspace, suggestion_id)
            return suggested.accept(workspace, found, scope, Limits(_words(paths), branch, until), words)

    def dismiss(self, suggestion_id: str) -> Suggestion:
        """Take a suggestion off the list for good, and return it. The conversation stays as it is."""
        with self.workspace() as workspace:
            found = suggested.find(workspace, suggestion_id)
            suggested.set_settled(workspace, found)
            return found

    def forget(self, note_id: str, *, by_person: bool = True) -> forget.Forgotten:
        """Take out of all recall a note and the passages that it came from, or a passage and the notes that rest on it.

        An agent passes `by_person=False`, and may forget only a note that dotmem wrote.
        """
        with self.holding(note_id) as workspace:
            return by_name.forget(workspace, note_id, by_person=by_person)

    def close(self) -> None:
        """Let go of the cache's files. A call that is under way in another thread keeps them until the next close."""
        if self._lock.acquire(blocking=False):
            if self._workspace:
                self._workspace.close()
            self._lock.release()

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # The rest is for dotmem's own front ends, and may change in any release.

    def in_force_again(self, forgotten: Entry) -> list[Note]:
        """Return the notes that a forgotten one had superseded, and that agents are told again now."""
        if not (isinstance(forgotten, Note) and forgotten.supersedes):
            return []
        with self.workspace() as workspace:
            rules = [rule for rule in standing_rules(workspace.library.of_rules) if rule.id in forgotten.supersedes]
            others = filter(None, map(workspace.catalog.get, forgotten.supersedes))
            return rules + [note for note in others if note.type != "rule" and not note.superseded_by]

    def save(self, request: save.Request, whose: str = "") -> save.Saved:
        with self.workspace() as workspace:
            whose = whose or personal_notes.scope_for(workspace, request)
            if whose == scopes.PROJECT:
                return save.save(workspace, request)
            return personal_notes.remember(workspace, request, whose)

    @contextmanager
    def holding(self, name: str) -> Iterator[Workspace]:
        """Yield the workspace in which a note can be changed, which for a personal note is not the project's."""
        with self.workspace() as workspace:
            if not personal_notes.is_personal(workspace, name):
                yield workspace
                return
            workspace.close()  # A purge deletes files of its index, which on Windows must not be open.
            with personal_notes.opened_from(workspace) as personal:
                yield personal

    @contextmanager
    def workspace(self) -> Iterator[Workspace]:
        """Yield the workspace, up to date. Calls made inside the block share that one look at the files."""
        with self._lock:
            if self._in_use and self._workspace:
                yield self._workspace
                return
            workspace = self._current_workspace()
            workspace.refresh()
            typed_text.preview(workspace)
            self._in_use = True
            try:
                yield workspace
            finally:
                self._in_use = False
                if os.name == "nt":  # An open cache could be neither purged nor rebuilt by another process.
                    workspace.close()

    def _current_workspace(self) -> Workspace:
        """Return the open workspace, or a new one if the settings or the allowed matches have changed."""
        if not (self.project.is_personal or os.path.isdir(self.project.store.path)):
            projects.require(self.project.here)  # raises an error that says what to do
        wanted = (vars(settings.load(self.project.key)), secrets.allowed(self.project))
        if not self._workspace or wanted != self._opened_with:
            self.close()
            self._workspace, self._opened_with = open_workspace(self.project), wanted
            self._workspace.index.progress = self._progress
        return self._workspace


class Memories:
    """For a front end that runs for long: keeps each project's memory open between requests."""

    def __init__(self) -> None:
        self._open: dict[tuple[str, str, str], Memory] = {}

    def of(self, project: Project) -> Memory:
        return self._open.setdefault((project.key, project.root, project.here), Memory(project))

    def close(self) -> None:
        for memory in list(self._open.values()):
            memory.close()


def search_everywhere(query: str, *, limit: int, offset: int, order: str, **filters: Any) -> list[Hit]:
    """Search all of the user's projects, and pass over any that cannot be opened."""
    results = []
    seen: set[str] = set()  # every project finds the same personal notes
    for memory in every_memory():
        with suppress(DotmemError):
            found = memory.search(query, limit=offset + limit, order=order, **filters)
            results.append([_placed(hit, memory.project) for hit in found if hit.id not in seen])
            seen.update(hit.id for hit in found if origin_of(hit.note) == PERSONAL)
    return interleaved(results, order if query.strip() or order == "oldest" else "newest")[offset : offset + limit]


def _placed(hit: Hit, project: Project) -> Hit:
    return hit._replace(project=project.personal.path if origin_of(hit.note) == PERSONAL else project.root)


def recap_everywhere(since: str, until: str, author: str) -> list[Recap]:
    """Return the recap of each of the user's projects that can be opened."""
    Filters(since=since, until=until).checked().span()  # A mistyped date is no reason to pass over a project.
    since = since or ("" if until else DEFAULT_SINCE)  # or each dormant project would tell of its last week
    recaps = []
    for memory in every_memory():
        with suppress(DotmemError):
            recaps.append(memory.recap(since, until, author))
    return recaps


def every_memory() -> Iterator[Memory]:
    for project in sorted(projects.all_projects(), key=lambda project: project.root):
        with Memory(project) as memory:
            yield memory


def _words(given: Words) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)
