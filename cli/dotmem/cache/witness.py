"""Lets git do the look at every file, which it does on several threads and while a hook gets on with its own work.

A seal says that git's index and the catalog once described the same files. As long as neither has changed, and git
finds the files as its index has them, they are as the catalog has them too.
"""

import os

from dotmem import folders, processes
from dotmem.project.registry import Project
from dotmem.store.layout import stamp

_PLAIN = ("core.fsmonitor=false", "core.checkStat=default", "core.trustctime=true", "core.preloadIndex=true")


def _seal_path(project: Project) -> str:
    return os.path.join(project.cache, "seal")


def _git(store: str, *arguments: str) -> list[str]:
    options = [word for setting in _PLAIN for word in ("-c", setting)]
    return ["git", "-C", store, "--git-dir=.git", "--work-tree=.", "--no-optional-locks", *options, *arguments]


def index_state(project: Project) -> str:
    return str(stamp(os.path.join(project.store, ".git", "index")))


def is_sealed(project: Project, listing: str) -> bool:
    return folders.read_line(_seal_path(project)) == f"{index_state(project)} {listing}"


def seal(project: Project, index: str, listing: str) -> None:
    from contextlib import suppress

    with suppress(OSError):  # only a short cut
        folders.write_atomic(_seal_path(project), f"{index} {listing}")


def watched_files(project: Project) -> set[str]:
    """The files that git looks at, if all are as its index has them. Not those marked as assumed unchanged."""
    listed = processes.start(_git(project.store, "ls-files", "-v", "-z"), 10)
    unchanged = processes.output_or_none(processes.start(_git(project.store, "diff-files", "--quiet"), 10)) is not None
    lines = os.fsdecode(processes.output_or_none(listed) or b"").split("\0")
    return {line[2:] for line in lines if line.startswith("H ")} if unchanged else set()


class Witness:
    """Git starts looking at once. Whoever makes one asks it once."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.sealed = folders.read_line(_seal_path(project))
        worthwhile = self.sealed.startswith(f"{index_state(project)} ")
        self.answer = processes.start(_git(project.store, "diff-files", "--quiet"), 2) if worthwhile else None

    def vouches_for(self, listing: str) -> bool:
        """Whether every file in that listing of the catalog's is unchanged. New files are not its business."""
        answer, self.answer = self.answer, None
        unchanged = answer is not None and processes.output_or_none(answer) is not None
        return unchanged and self.sealed == f"{index_state(self.project)} {listing}"
