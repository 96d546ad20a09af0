"""The mirror: a bare copy of a store's history in the user's data folder, where `git clean` cannot reach it.

It never drops a commit. All that it holds is reachable from these refs, whose names contain no commit id, so that a
purge can rewrite them like any others:

| Refs                          | Hold                                                                     |
|-------------------------------|--------------------------------------------------------------------------|
| `refs/heads/*`, `refs/tags/*` | What the store has now. `HEAD` names the branch that it has checked out  |
| `refs/lost/*`                 | Earlier tips of the checked-out branch, whose notes it may lack          |
| `refs/kept/*`                 | All other tips that the store no longer has                              |
"""

import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from dotmem import folders
from dotmem.store import conflicts, refs
from dotmem.store.convert import copy_history
from dotmem.store.git import Git, GitError

LOST = "refs/lost/"
KEPT = "refs/kept/"
_CURRENT = ("refs/heads/", "refs/tags/")


class Mirror:
    def __init__(self, path: str) -> None:
        self.path = path
        self.git = Git(path)
        self.store_config = os.path.join(path, "store-config")

    def exists(self) -> bool:
        replaced = f"{self.path}.old"
        if not os.path.isdir(self.path) and os.path.isdir(replaced):  # `rebuild` died between its two renames
            folders.replace(replaced, self.path)
        return os.path.isdir(self.path)

    def branch(self) -> str:
        """Return the full name of the branch that the store had checked out."""
        return folders.read_line(os.path.join(self.path, "HEAD")).removeprefix("ref: ")

    def tips(self, *prefixes: str) -> dict[str, str]:
        """Return the object id of each ref whose name has one of the prefixes."""
        return {name: tip for name, tip in refs.read_all(self.path).items() if name.startswith(prefixes)}

    def is_current(self, store: Git) -> bool:
        return self.tips(*_CURRENT) == _current_refs(store)[0]

    def shares_history(self, store: Git) -> bool:
        ours = self.git.run("rev-list", "--all", ok=(0, 128)).split()
        return not set(ours).isdisjoint(store.run("rev-list", "--all", ok=(0, 128)).split())

    def remote_urls(self) -> list[str]:
        settings = self.git.read_settings(self.store_config)
        return [value for name, value in settings if name.startswith("remote.") and name.endswith(".url")]

    def update(self, store: Git) -> bool:
        """Copy the store's branches, tags and settings. Return whether the store has left any commit behind."""
        if self.exists():
            for leftover in (f"{self.path}.new", f"{self.path}.old"):
                folders.remove_tree(leftover)
        try:
            return self._update(store)
        except GitError:
            self.rebuild(store)
            return True

    def _update(self, store: Git) -> bool:
        wanted, branch = _current_refs(store)
        if not self.exists():
            self.git.init(store.object_format())
        before = self.tips(*_CURRENT)
        diverged = False
        if before.keys() - wanted.keys():
            diverged = True
        elif before != wanted:
            try:
                self._fetch(store)
            except GitError:  # without force, git refuses to move a ref in a way that drops a commit
                diverged = True
        if diverged:
            self._follow(store, before, branch)
        if branch and branch != self.branch():
            self.git.run("symbolic-ref", "HEAD", branch)
        if self.git.is_shallow() and not store.is_shallow():
            self._fetch(store, "--unshallow")
        self.save_settings(store)
        return diverged

    def _fetch(self, store: Git, *options: str) -> None:
        refspecs = [f"{prefix}*:{prefix}*" for prefix in _CURRENT]
        self.git.run("fetch", "--quiet", "--no-tags", "--update-shallow", *options, "--", store.git_dir, *refspecs)

    def _follow(self, store: Git, before: dict[str, str], branch: str) -> None:
        """Follow the store by force. The old tips get refs of their own first, so that a crash drops nothing."""
        saved = {_new_name(LOST if name == branch else KEPT): tip for name, tip in before.items()}
        self._change_refs(f"create {name} {tip}" for name, tip in saved.items())
        self._fetch(store, "--force", "--prune")
        needless = [name for name, tip in saved.items() if not self._outside(tip, "--branches")]
        self._change_refs(f"delete {name}" for name in needless)

    def _outside(self, tip: str, *others: str) -> bool:
        """Return whether `tip` has a commit that the others lack."""
        return bool(self.git.text("rev-list", "-1", tip, "--not", *others))

    def _change_refs(self, commands: Iterable[str]) -> None:
        self.git.run("update-ref", "--stdin", stdin=os.fsencode("".join(f"{command}\n" for command in commands)))

    def mark_lost(self, commits: Sequence[str]) -> None:
        """Have these commits looked through for missing notes."""
        if commits:
            self._change_refs(f"create {_new_name(LOST)} {commit}" for commit in commits)

    def settle(self) -> None:
        """Record that the lost tips hold nothing more to bring back. Their commits stay."""
        lost = self.tips(LOST)
        if lost:
            self._change_refs(f"update {name.replace(LOST, KEPT)} {tip}\ndelete {name}" for name, tip in lost.items())

    def save_settings(self, store: Git) -> None:
        """Copy the store's git settings, so that a restored store still knows its remote."""
        settings = Path(store.git_dir, "config").read_bytes()
        copy = Path(self.store_config)
        if not copy.exists() or copy.read_bytes() != settings:
            folders.write_atomic(copy, settings)

    def rebuild(self, store: Git) -> None:
        """Replace a damaged mirror with one that has the store's history, and all that can be read of its own."""
        store.run("fsck", "--connectivity-only", "--no-dangling")
        fresh = Mirror(f"{self.path}.new")
        folders.remove_tree(fresh.path)
        fresh._update(store)
        source = self
        id_length = len(store.text("hash-object", "--stdin"))
        if any(len(tip) != id_length for tip in self.tips("refs/").values()):
            source = self._converted(store, os.path.join(fresh.path, "converted.git"))
        for name, tip in source.tips("refs/").items():
            fresh._salvage(source, name, tip)
        folders.remove_tree(os.path.join(fresh.path, "converted.git"))
        if self.exists():
            folders.replace(self.path, f"{self.path}.old")
        folders.replace(fresh.path, self.path)
        folders.remove_tree(f"{self.path}.old")

    def _converted(self, store: Git, path: str) -> "Mirror":
        """Return a copy of the mirror in the object format that the store has changed to."""
        copy = Mirror(path)
        copy.git.init(store.object_format())
        copy_history(self.git, copy.git)
        return copy

    def _salvage(self, damaged: "Mirror", name: str, tip: str) -> None:
        """Copy a tip from the damaged mirror, or else its newest ancestor that is whole.

        Git reads both sets of objects at once, so damage to an object that the store also has costs nothing.
        """
        both = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": os.path.join(damaged.path, "objects")}
        if damaged.git.is_shallow():
            both["GIT_SHALLOW_FILE"] = os.path.join(damaged.path, "shallow")
        commits = self.git.run("rev-list", "--topo-order", tip, "--not", "--all", env=both, ok=(0, 128)).split()
        known = "".join(f"^{other}\n" for other in self.tips("refs/").values()).encode()
        pack = ("pack-objects", "--quiet", "--revs", "--no-reuse-object", os.path.join(self.path, "objects/pack/pack"))
        for commit in commits:
            try:
                self.git.run(*pack, stdin=commit + b"\n" + known, env=both)
            except GitError:
                continue
            if damaged.git.is_shallow():
                with open(os.path.join(self.path, "shallow"), "ab") as boundary:
                    boundary.write(Path(both["GIT_SHALLOW_FILE"]).read_bytes())
            lost = name.startswith(LOST) or name == self.branch()
            self.git.run("update-ref", _new_name(LOST if lost else KEPT), commit.decode())
            return


def _current_refs(store: Git) -> tuple[dict[str, str], str]:
    """Return the store's branches and tags with their object ids, and the branch that is checked out."""
    branch = refs.checked_out(store.git_dir)
    if branch and not conflicts.are_present(store.git_dir):
        found = {name: tip for name, tip in refs.read_all(store.git_dir).items() if name.startswith(_CURRENT)}
        if branch in found:
            return found, branch
    found, branch = {}, ""
    for line in store.text("for-each-ref", "--format=%(objectname) %(refname) %(HEAD)", *_CURRENT).splitlines():
        tip, name, mark = line.split(" ", 2)
        found[name] = tip
        if mark == "*":
            branch = name
    return found, branch


def _new_name(prefix: str) -> str:
    return f"{prefix}{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{os.urandom(4).hex()}"
