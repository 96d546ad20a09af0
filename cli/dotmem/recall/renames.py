"""Notes keep the paths that they were written with, so recall by file has to know a file's earlier names."""

import os

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.cache.filters import Filters
from dotmem.project.registry import Project
from dotmem.recall.staleness import Checker
from dotmem.recall.workspace import Workspace

_LOOKED_UP = 10  # of the paths in a filter


def with_files_found(workspace: Workspace, filters: Filters) -> Filters:
    """Return the filters with each file as notes name it. It may be a full path, a new name, or a part of a name."""
    project = workspace.project
    given = [project.relative(path) or path if os.path.isabs(path) else path for path in filters.files]
    paths = Filters(files=tuple(given)).paths()
    files = [path for path in paths[:_LOOKED_UP] if os.path.isfile(os.path.join(project.here, path))]
    log = ("log", "--follow", "--diff-filter=R", "--name-status", "--relative", "--format=", "-z", "--")
    former = [name for path in files for name in project.checkout().git(*log, path, seconds=2).split("\0")[1::3]]
    catalog = workspace.catalog
    unknown = [
        path for path in paths[:_LOOKED_UP] if path not in files and not catalog.count_matching(Filters(files=(path,)))
    ]
    return filters._replace(files=(*paths, *former, *(name for path in unknown for name in catalog.files_with(path))))


def record(project: Project, catalog: Catalog) -> None:
    """Write down where the files of lessons and decisions are now, since the tool hook has no time to ask git."""
    checker = Checker(project, seconds=10)
    moves = []
    for name in catalog.reminder_files():
        now = checker.follow(name)
        if now and now != name:
            moves.append(f"{now}\t{name}")
    checker.history.save()
    checked_at = checker.head if checker.history.complete else "incomplete"  # then the next start has it done again
    folders.write_atomic(project.state.renamed_files, "\n".join([checked_at, *moves]))
