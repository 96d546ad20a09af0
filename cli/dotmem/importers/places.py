"""Makes sense of paths that another tool recorded, perhaps on another machine or before the project was moved."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from dotmem.events.event import Event
from dotmem.project import registry as projects
from dotmem.project.registry import Project

_CLAUDE_WORKTREE = re.compile(r".*/\.claude/worktrees/[^/]+")


def slashed(path: str) -> str:
    return path.replace("\\", "/")


def is_absolute(path: str) -> bool:
    return bool(re.match(r"[/~]|[A-Za-z]:/", path))


def folders_named(path: str, names: Sequence[str]) -> list[str]:
    """Return the folders on the way to `path`, itself included, that have one of the names, outermost first."""
    parts, wanted = slashed(path).split("/"), {name.casefold() for name in names}
    return ["/".join(parts[:depth]) for depth, part in enumerate(parts, 1) if part.casefold() in wanted]


def own_folder(project: Project, folder: str) -> str:
    """Return the project's folder, in whichever worktree, if `folder` lies in it and has no nearer memory."""
    nearest = projects.nearest_store(folder) if os.path.isabs(folder) and "\0" not in folder else None
    return nearest[1] if nearest and nearest[0] == project.root else ""


def set_folders(project: Project, usual: str, events: Iterable[Event]) -> None:
    """Give each event the folder that the project had in it. A session may enter a worktree, which may now be gone."""
    by_cwd: dict[str, str] = {}
    for event in events:
        if event.cwd not in by_cwd:
            worktree = _CLAUDE_WORKTREE.match(slashed(event.cwd))
            gone = event.cwd[: worktree.end()] if worktree and not os.path.isdir(worktree[0]) else ""
            by_cwd[event.cwd] = gone or own_folder(project, event.cwd) or usual
        event.folder = by_cwd[event.cwd]


class Roots:
    """The folders where the project lay when the paths were recorded.

    Where a path leaves a choice, as `/home/shop/shop/shop/cart.py` does, the folder that makes the most paths real is
    taken.
    """

    def __init__(self, project: Project, names: Sequence[str], paths: Iterable[str]) -> None:
        self.project = project
        self.names = names
        given = set(map(slashed, paths))
        self.votes: Counter[str] = Counter()
        for path in filter(is_absolute, given):
            for root in folders_named(path, names):
                rest = path[len(root) + 1 :]
                self.votes[root] += bool(rest) and (rest in given or os.path.exists(os.path.join(project.root, rest)))
        self._used = {root for path in given if (root := self.of(path))} | {slashed(project.root)}
        spellings = (re.escape(root).replace("/", r"[/\\]") for root in sorted(self._used, key=len, reverse=True))
        self._pattern = re.compile(rf"(?<![\w/])(?:{'|'.join(spellings)})[/\\]")

    def of(self, path: str) -> str:
        """Return the project's folder in a path, or nothing for a path that is relative or outside the project."""
        path, here = slashed(path), slashed(self.project.root)
        if worktree := _CLAUDE_WORKTREE.match(path):
            return worktree[0]
        if f"{path}/".startswith(f"{here}/"):
            return here
        candidates = folders_named(path, self.names) if is_absolute(path) else []
        return max(candidates, key=self.votes.__getitem__, default="")

    def relative(self, path: str) -> str:
        """Return a path relative to the project, or nothing if it lies outside."""
        path = slashed(path)
        if root := self.of(path):
            return path[len(root) + 1 :]
        return "" if is_absolute(path) or path.startswith("../") else path

    def shortened(self, text: str) -> str:
        """Return the text with the project's folders taken off the paths in it."""
        return self._pattern.sub("", text)

    def namesakes(self) -> set[str]:
        """Return the folders that have the project's name, but are checkouts of something else on this machine."""
        checkouts = (root for root in self._used if os.path.exists(os.path.join(root, ".git")))
        return {root for root in checkouts if self.project.root not in dict(projects.candidates(root))}
