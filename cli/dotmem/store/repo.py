"""The store as a git repository: seeing what changed, committing, and its mirror."""

import getpass
import os
from collections.abc import Callable, Sequence
from functools import cached_property

from dotmem.store import locks
from dotmem.store.change import Change
from dotmem.store.git import Git
from dotmem.store.mirror import Mirror
from dotmem.store.store import Store

MACHINE = ("dotmem", "dotmem@localhost")


class Repo:
    """`outer_git` runs git where the user works, whose settings may give them another name than the store's."""

    def __init__(self, store: Store, outer_git: Callable[..., str] | None = None) -> None:
        self.store = store
        self.git = Git.of(store.path)
        self.mirror = Mirror(store.state.mirror)
        self._outer_git = outer_git

    @cached_property
    def person(self) -> tuple[str, str]:
        """The user's name and address: as git knows them in the project or in the store, or else their login."""
        query = ("config", "--get-regexp", r"^user\.(name|email)$")
        lines = self.git.ask(*query).splitlines()
        if self._outer_git:
            lines += self._outer_git(*query).splitlines()
        known = {key: value.strip("<> ") for key, _, value in (line.partition(" ") for line in lines)}
        name = known.get("user.name") or _login()
        return name, known.get("user.email") or f"{_login()}@localhost"

    def head(self) -> str:
        return self.git.resolve("HEAD")

    def branch(self) -> str:
        return self.git.ask("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")

    def status(self) -> dict[str, str]:
        """Git's two-letter state for each path that differs from the last commit."""
        output = self.git.text("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
        return {line[3:]: line[:2] for line in output.split("\0") if line and not line.endswith("/")}

    def unstage(self, paths: Sequence[str]) -> None:
        with locks.scratch_index(self.git.git_dir) as env:
            self.git.run("reset", "--quiet", "HEAD", "--", *paths, env=env)

    def commit(self, change: Change, paths: Sequence[str]) -> str:
        """Commit `paths` as they are on disk. Plumbing heeds no hook, signing setting or ignore rule."""
        head = self.head()
        with locks.scratch_index(self.git.git_dir) as env:
            listing = os.fsencode("".join(f"{path}\0" for path in paths))
            self.git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listing, env=env)
            tree = self.git.text("write-tree", env=env)
        parents = [parent for parent in (head, change.merging) if parent]
        if change.merging and self.git.is_ancestor(head, change.merging):
            parents.remove(head)
        if len(parents) == 1 and tree == self.git.text("rev-parse", f"{parents[0]}^{{tree}}"):
            new = parents[0]
        else:
            (author, address), (committer, email) = self.person if change.by_person else MACHINE, self.person
            names = {"GIT_AUTHOR_NAME": author, "GIT_AUTHOR_EMAIL": address}
            names |= {"GIT_COMMITTER_NAME": committer, "GIT_COMMITTER_EMAIL": email}
            options = [word for parent in parents for word in ("-p", parent)]
            new = self.git.text("commit-tree", tree, *options, stdin=change.message().encode(), env=names)
        if new != head:
            self.git.run("update-ref", "-m", f"dotmem: {change.action}", "HEAD", new, head)
        return new

    def has_committed(self, change: Change) -> bool:
        return bool(self.head() and self.git.text("log", "-200", "--format=%H", f"--grep=^Change: {change.token}$"))

    def mirror_settings(self) -> None:
        if self.mirror.exists():
            self.mirror.save_settings(self.git)

    def pack(self) -> None:
        """Let git pack its objects. Plumbing never tidies up after itself, as `git commit` does."""
        with locks.scratch_index(self.git.git_dir) as env:  # or a file that was only touched is read at every status
            self.git.run("update-index", "-q", "--refresh", env=env)
        for git in (self.git, self.mirror.git):
            if os.path.isdir(git.git_dir):
                git.run("gc", "--auto", "--quiet")


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
