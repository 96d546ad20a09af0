"""The public interface: `dotmem.open(path)` returns a project's `Memory`. The front ends go through it too.

Nothing here changes the caller's environment or working folder, and a call that only reads never commits.
"""

import os
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from dotmem import settings
from dotmem.cache.filters import Filters
from dotmem.cache.index.document import Progress
from dotmem.cache.outline import Outline
from dotmem.errors import DotmemError, InputError
from dotmem.notes import todo
from dotmem.notes.note import Note
from dotmem.operations import as_of as past
from dotmem.operations import close_todo, forget, forget_source, save
from dotmem.project import registry as projects
from dotmem.project import secrets, terminals
from dotmem.project.registry import Project
from dotmem.recall.briefing import Situation, briefing
from dotmem.recall.hits import Hit
from dotmem.recall.search import interleaved, search
from dotmem.recall.staleness import mark_stale
from dotmem.recall.timeline import Timeline, exchange, timeline
from dotmem.recall.workspace import Workspace, open_workspace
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
        limit: int = 10,
        offset: int = 0,
        order: str = "relevance",
        as_of: str = "",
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
        )
        with self.workspace() as workspace:
            if as_of:
                return past.search_as_of(workspace, as_of, query, filters, limit=limit, offset=offset, order=order)
            return search(workspace, query, filters, limit=limit, offset=offset, order=order)

    def get(self, note_id: str) -> Note:
        """Return a whole note or passage. Any unique start of its id will do."""
        with self.workspace() as workspace:
            return mark_stale(self.project, [workspace.resolve(note_id)])[0]

    def exchange(self, passage: Note) -> list[Note]:
        """Return a passage with the request that led to it, and what was said just before and after."""
        with self.workspace() as workspace:
            return exchange(workspace, passage)

    def timeline(self, *anchors: str, query: str = "", before: int = 3, after: int = 3) -> Timeline:
        """Return the notes around some ids or dates, or else around the best match for `query`."""
        with self.workspace() as workspace:
            return timeline(workspace, anchors, query, before, after)

    def context(self) -> str:
        """Return what an agent would be told at the start of a session."""
        changed_files = self.project.checkout().start_changed_files()
        with self.workspace() as workspace:
            situation = Situation(changed_files(), busy=terminals.running_elsewhere(self.project))
            return briefing(self.project, workspace.settings, workspace.catalog, workspace.passages, situation).text

    def todo(self) -> list[Note]:
        """Return the open work, newest first."""
        with self.workspace() as workspace:
            return mark_stale(self.project, Outline(workspace.catalog).open_work())

    def done(self, note_id: str, *, dropped: bool = False) -> Note:
        """Close an item of open work as done, or as dropped, and return it."""
        with self.workspace() as workspace:
            return close_todo.close(workspace, note_id, todo.DROPPED if dropped else todo.DONE)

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
    ) -> Note:
        """Save a note as the user's own, and return it. A warning is issued if a secret had to be removed."""
        request = save.Request(
            text, title, type, _words(concepts), _words(files), _words(supersedes), pinned=pinned, by_person=True
        )
        saved = self.save(request)
        if saved.warning:
            warnings.warn(saved.warning, stacklevel=2)
        return saved.note

    def forget(self, note_id: str, *, by_person: bool = True) -> forget.Forgotten:
        """Take a note out of all recall, or a passage and the notes that rest on it.

        An agent passes `by_person=False`, and may forget only a note that dotmem wrote.
        """
        with self.workspace() as workspace:
            found = workspace.resolve(note_id)
            source = forget_source.find_passage(workspace, note_id) if found.speaker else None
            if not source:
                return forget.forget(workspace, note_id, by_person=by_person)
            if not by_person:
                raise InputError(f"{found.id} is what was said. You may not forget it. The user can.")
            return forget.Forgotten(found._replace(id=source.id), forget_source.forget_source(workspace, source), "")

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

    def save(self, request: save.Request) -> save.Saved:
        with self.workspace() as workspace:
            return save.save(workspace, request)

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

    def _current_workspace(self) -> Workspace:
        """Return the open workspace, or a new one if the settings or the allowed matches have changed."""
        if not os.path.isdir(self.project.store.path):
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
    for project in projects.all_projects():
        with suppress(DotmemError), Memory(project) as memory:
            found = memory.search(query, limit=offset + limit, order=order, **filters)
            results.append([hit._replace(project=project.root) for hit in found])
    return interleaved(results, order if query.strip() or order == "oldest" else "newest")[offset : offset + limit]


def _words(given: Words) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)
