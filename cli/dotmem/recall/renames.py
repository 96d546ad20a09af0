"""Notes and episodes keep the paths that they were written with, so recall by file has to know where code has moved."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress

from dotmem import folders
from dotmem.cache.filters import MAX_VALUES, Filters
from dotmem.cache.library import Library
from dotmem.cache.records import described
from dotmem.notes.note import Note
from dotmem.project.reminder_files import earlier_paths, may_have_moved
from dotmem.recall.code_history import CodeHistory
from dotmem.recall.following import Follower
from dotmem.recall.workspace import Workspace

_LOOKED_UP = 10  # of the paths in a filter


def with_files_found(workspace: Workspace, filters: Filters) -> Filters:
    """Return the filters with each file as notes name it. It may be a full path, a new name, or a part of a name."""
    project, catalog = workspace.project, workspace.catalog
    given = [project.relative(path) or path if os.path.isabs(path) else path for path in filters.files]
    paths = Filters(files=tuple(given)).paths()
    files = [path for path in paths[:_LOOKED_UP] if os.path.isfile(os.path.join(project.here, path))]
    unknown = [
        path for path in paths[:_LOOKED_UP] if path not in files and not catalog.count_matching(Filters(files=(path,)))
    ]
    filters = filters._replace(files=(*paths, *(name for path in unknown for name in catalog.files_with(path))))
    with suppress(OSError):
        return _with_earlier_paths(workspace, filters, files) if files else filters
    return filters


def _with_earlier_paths(workspace: Workspace, filters: Filters, files: list[str]) -> Filters:
    """Add the paths that the files' code came from, and leave out the notes about code that went elsewhere."""
    project = workspace.project
    if may_have_moved(project):
        record(workspace, seconds=5)
    follower = Follower(CodeHistory(project, seconds=5))
    latest = follower.earlier_paths()  # with the moves that are not committed
    earlier = tuple({name for path in files for name in (*earlier_paths(project, path), *latest.get(path, ()))})
    if not earlier:
        return filters
    named = {note.id for note in workspace.catalog.matching(Filters(files=filters.files))}
    notes = workspace.catalog.matching(Filters(files=earlier), limit=MAX_VALUES)
    claims = [note for note in notes if note.id not in named and note.type not in ("session", "summary")]
    elsewhere = [note.id for note in claims if follower.places(note).isdisjoint(files)]
    return filters._replace(files=(*filters.files, *earlier), except_ids=tuple(elsewhere))


def record(workspace: Workspace, seconds: float = 60) -> None:
    """Write down where code and its notes have moved, since hooks have no time to ask git.

    If git runs out of time, the next run goes on from there.
    """
    history = CodeHistory(workspace.project, seconds)
    follower = Follower(history)
    with suppress(OSError):
        earlier = follower.earlier_paths()
        moved = defaultdict(set)
        for catalog in workspace.library.of_rules:
            for name in catalog.reminder_files():
                for note in catalog.reminders_for(name, limit=20):
                    for path in follower.places(note).difference(note.files):
                        moved[path].add(note.id)
                        if len(note.files) == 1:  # The note knows of a move that the lines did not show.
                            earlier.setdefault(path, set()).add(name)
        for path, line_id in _moved_lines(workspace.library, follower):
            moved[path].add(line_id)
        _write(workspace.project.state.earlier_paths, history.head, earlier)
        _write(workspace.project.state.moved_notes, history.head, moved)
    history.save()


def _moved_lines(library: Library, follower: Follower) -> Iterator[tuple[str, str]]:
    """Yield each file to which code has moved that a line of the handbook, or one of its notes, is about."""
    for note in filter(None, map(library.notes.get, library.handbook.cited())):
        for path in follower.places(note).difference(note.files) if note.files else ():
            yield from ((path, line.id) for line in library.handbook.citing([note.id]))
    for line in library.handbook.everything():
        if line.files:
            as_note = described(Note(line.id, line.type, line.body, files=line.files))
            yield from ((path, line.id) for path in follower.places(as_note).difference(line.files))


def _write(file: str, head: str, table: Mapping[str, set[str]]) -> None:
    lines = ["\t".join([path, *sorted(values), ""]) for path, values in table.items() if path.isprintable()]
    folders.write_atomic(file, "\n".join([head, *lines]))
