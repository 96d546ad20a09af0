"""Telling whether a folder holds the project that a deleted store belonged to.

A path proves nothing, since folder names are used again. So while a store exists, dotmem keeps a record of the project
around it, and later looks for any of these:

- The same files on disk, by inode and change time, which no copy or clone has. This holds through `git clean`, a
  rename and a squash, and before the first commit.
- The commit that the project was last at, or the one that its origin was. A clone has one of them. Older commits do not
  count, because two projects that began from one template share those.
- The same origin, if the clone is shallow or has the same files under a squashed history.
"""

import os
import re
from typing import Any

from dotmem import folders, processes
from dotmem.paths import ProjectState
from dotmem.project.checkout import Checkout

Record = dict[str, Any]
_LASTING_GIT_FILES = ("description", "info/exclude", "config")
_MAX_FILES = 30


def read(state: ProjectState) -> Record:
    """Return a project's record. It is empty if an earlier dotmem was the last to write there."""
    return folders.read_state(state.identity)


def address(url: str) -> str:
    """Return a remote's host and path, which are the same over SSH and HTTPS and hold no password."""
    place = url.strip().rpartition("://")[2].rpartition("@")[2]
    return place.replace(":", "/").rstrip("/").removesuffix(".git")


def _stamps(paths: list[str]) -> list[str]:
    stamps = []
    for path in paths:
        if os.path.isfile(path):
            status = os.stat(path)
            stamps.append(f"{status.st_ino}:{status.st_ctime_ns}")
    return stamps


class Folder:
    """A project's folder as it is now."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.checkout = Checkout(root)
        self.below = os.path.relpath(root, self.checkout.top or root)

    def _is_under_git(self) -> bool:
        """Return True if git tracks the folder.

        A folder that merely lies inside a repository, such as one for dotfiles, does not share its history.
        """
        if self.below == os.curdir:
            return bool(self.checkout.top)
        return bool(self.checkout.git("ls-tree", "HEAD"))

    def _git_stamps(self) -> list[str]:
        if not self.checkout.top:
            return []
        return _stamps([os.path.join(self.checkout.common_dir, name) for name in _LASTING_GIT_FILES])

    def _file_stamps(self) -> list[str]:
        names = [".gitignore", *folders.list_dir(self.root)[:_MAX_FILES]]
        return _stamps([os.path.join(self.root, name) for name in names])

    def _origin(self) -> str:
        return address(self.checkout.git("config", "remote.origin.url"))

    def remember(self, state: ProjectState) -> None:
        """Bring the record up to date. Git is asked only if the project has changed."""
        branch, head = self.checkout.head()
        pushed = []
        if self.checkout.top:
            main, master, own = (f"refs/remotes/origin/{name}" for name in ("main", "master", branch))
            tips = {self.checkout.resolve(main) or self.checkout.resolve(master), self.checkout.resolve(own)}
            pushed = sorted(tip for tip in tips if tip)
        now = {"below": self.below, "head": head, "pushed": pushed, "git": self._git_stamps()}
        before = read(state)
        if now["git"] and now.items() <= before.items():
            return
        record: Record
        if self._is_under_git():
            tree = self.checkout.git("rev-parse", "--verify", "--quiet", "HEAD^{tree}").strip()
            record = {**now, "origin": self._origin(), "tree": tree}
        else:
            record = {"files": self._file_stamps()}
        if record != before:
            folders.write_state(state.identity, record)

    def is_same_on_disk(self, record: Record) -> bool:
        if "files" in record:
            return not set(record["files"]).isdisjoint(self._file_stamps())
        return record.get("below") == self.below and not set(record.get("git", ())).isdisjoint(self._git_stamps())

    def shares_history(self, record: Record) -> bool:
        if record.get("below") != self.below or not self.checkout.top:
            return False
        if self.has_any([record.get("head", ""), *record.get("pushed", ())]):
            return True
        if not record.get("origin") or record["origin"] != self._origin():
            return False
        is_shallow = os.path.exists(os.path.join(self.checkout.common_dir, "shallow"))
        return is_shallow or record.get("tree") in self.checkout.git("rev-list", "--all", "--format=%T").split()

    def is_beyond_doubt(self, record: Record) -> bool:
        """Return True if this is surely the recorded project.

        A clone that lacks the project's last commit could also be a new project from the same starter repository.
        """
        return not record or self.is_same_on_disk(record) or self.has_any([record.get("head", "")])

    def has_any(self, commits: list[str]) -> bool:
        commits = [commit for commit in commits if commit.isalnum()]
        # `--missing` keeps a partial clone from asking its server for them.
        options = ("--no-walk", "--ignore-missing", "--missing=allow-any")
        return bool(commits and self.checkout.git("rev-list", *options, *commits, "--"))

    def fits_unrecorded(self, state: ProjectState) -> bool:
        """Judge a data folder that has this path and no record, from what an earlier dotmem left behind.

        That is the ignore rule that `init` wrote, if it is older than the last backup, and the code's commits that the
        notes name.
        """
        under_git = self._is_under_git()
        rules = os.path.join(self.root, ".gitignore")
        if under_git:
            rules = os.path.join(self.checkout.common_dir, "info", "exclude")
        try:
            with open(rules, "rb") as file:
                has_rule = b"/.memory/" in file.read()
            if has_rule and os.path.getctime(rules) <= os.path.getmtime(state.mirrored):
                return True
        except OSError:
            pass
        return under_git and self.has_any(_commits_named(state.mirror))


def _commits_named(mirror: str) -> list[str]:
    """Return the last few of the code's commits at which notes were written."""
    log = ["git", f"--git-dir={mirror}", "log", "-20", "--patch", "--no-color", "--no-ext-diff", "--format=%B"]
    output = (processes.start(log, 5)() or b"").decode(errors="replace")
    named = re.findall(r"(?m)^(?:Code-Commit|\+commit): ['\"]?([0-9a-f]{7,64})\b", output)
    return list(dict.fromkeys(named))[:3]
