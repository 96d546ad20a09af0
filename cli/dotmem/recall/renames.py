"""Notes keep the paths that they were written with, so recall by file has to know a file's earlier names."""

import os

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.hook.reminder_files import renamed_list
from dotmem.project.registry import Project
from dotmem.recall.staleness import Checker


def with_former_names(project: Project, paths: list[str]) -> tuple[str, ...]:
    files = [path for path in paths[:10] if os.path.isfile(os.path.join(project.here, path))]
    log = ("log", "--follow", "--diff-filter=R", "--name-status", "--relative", "--format=", "-z", "--")
    former = [name for path in files for name in project.checkout().git(*log, path, seconds=2).split("\0")[1::3]]
    return (*paths, *former)


def record(catalog: Catalog) -> None:
    """For the tool hook, which has no time to ask git: where the files of lessons and decisions are now."""
    checker = Checker(catalog.project, seconds=10)
    names = catalog.column("SELECT DISTINCT value FROM tags WHERE kind = 'guards'")
    moves = [f"{now}\t{name}" for name in names if (now := checker.follow(name)) and now != name]
    checker.save()
    checked_at = checker.head if checker.complete else "incomplete"  # then the next start has it done again
    folders.write_atomic(renamed_list(catalog.project), "\n".join([checked_at, *moves]))
