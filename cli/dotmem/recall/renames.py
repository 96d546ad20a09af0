"""Notes keep the paths that they were written with, so recall by file has to know a file's earlier names."""

import os

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.project.registry import Project
from dotmem.recall.staleness import Checker


def with_former_names(project: Project, paths: list[str]) -> tuple[str, ...]:
    files = [path for path in paths[:10] if os.path.isfile(os.path.join(project.here, path))]
    log = ("log", "--follow", "--diff-filter=R", "--name-status", "--relative", "--format=", "-z", "--")
    former = [name for path in files for name in project.checkout().git(*log, path, seconds=2).split("\0")[1::3]]
    return (*paths, *former)


def record(project: Project, catalog: Catalog) -> None:
    """Write down where the files of lessons and decisions are now, since the tool hook has no time to ask git."""
    checker = Checker(project, seconds=10)
    moves = []
    for name in catalog.reminder_files():
        now = checker.follow(name)
        if now and now != name:
            moves.append(f"{now}\t{name}")
    checker.save()
    checked_at = checker.head if checker.complete else "incomplete"  # then the next start has it done again
    folders.write_atomic(project.state.renamed_files, "\n".join([checked_at, *moves]))
