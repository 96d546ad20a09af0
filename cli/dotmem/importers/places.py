"""Paths that another tool recorded, perhaps on another machine or before the project was moved."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from dotmem.project import registry as projects
from dotmem.project.registry import Project


def slashed(path: str) -> str:
    return path.replace("\\", "/")


def is_absolute(path: str) -> bool:
    return bool(re.match(r"[/~]|[A-Za-z]:/", path))


def folders_named(path: str, names: Sequence[str]) -> list[str]:
    """The folders on the way to `path`, itself included, that have one of the names. Outermost first."""
    parts, wanted = slashed(path).split("/"), {name.casefold() for name in names}
    return ["/".join(parts[:depth]) for depth, part in enumerate(parts, 1) if part.casefold() in wanted]


def own_folder(project: Project, folder: str) -> str:
    """The project's folder, in whichever worktree, if `folder` lies in it and has no nearer memory."""
    nearest = projects.nearest_store(folder) if os.path.isabs(folder) and "\0" not in folder else None
    return nearest[1] if nearest and nearest[0] == project.root else ""


class Roots:
    """Where the project lay. In `/home/shop/shop/shop/cart.py`, the folder that makes most paths real is the one."""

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
        """Empty for a relative path, or one outside the project."""
        path, here = slashed(path), slashed(self.project.root)
        if worktree := re.match(r".*/\.claude/worktrees/[^/]+", path):
            return worktree[0]
        if f"{path}/".startswith(f"{here}/"):
            return here
        candidates = folders_named(path, self.names) if is_absolute(path) else []
        return max(candidates, key=self.votes.__getitem__, default="")

    def relative(self, path: str) -> str:
        """Empty for a path outside the project."""
        path = slashed(path)
        if root := self.of(path):
            return path[len(root) + 1 :]
        return "" if is_absolute(path) or path.startswith("../") else path

    def shortened(self, text: str) -> str:
        return self._pattern.sub("", text)

    def namesakes(self) -> set[str]:
        """Those that are checkouts on this machine, and not of this project."""
        checkouts = (root for root in self._used if os.path.exists(os.path.join(root, ".git")))
        return {root for root in checkouts if self.project.root not in dict(projects.candidates(root))}
