"""The store as a git repository: seeing what changed, committing, and its mirror."""

import getpass
import os
from collections.abc import Callable, Sequence
from functools import cached_property

from dotmem.notes.author import Author, id_for
from dotmem.store import locks
from dotmem.store.change import Change
from dotmem.store.git import Git, GitError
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
        known = _settings(self._outer_git(*query)) if self._outer_git else {}
        if not known.keys() >= {"user.name", "user.email"}:
            known = _settings(self.git.ask(*query)) | known
        name = known.get("user.name") or _login()
        return name, known.get("user.email") or f"{_login()}@localhost"

    @property
    def author(self) -> Author:
        """The user, as their notes name them."""
        name, email = self.person
        return Author(name, id_for(email))

    def head(self) -> str:
        return self.git.head()

    def branch(self) -> str:
        return self.git.ask("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")

    def status(self) -> dict[str, str]:
        """Return git's two-letter state for each path that differs from the last commit."""
        output = self.git.text("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
        return {line[3:]: line[:2] for line in output.split("\0") if line and not line.endswith("/")}

    def unstage(self, paths: Sequence[str]) -> None:
        with locks.scratch_index(self.git.git_dir) as env:
            self.git.run("reset", "--quiet", "HEAD", "--", *paths, env=env)

    def commit(self, change: Change, paths: Sequence[str]) -> str:
        """Commit `paths` as they are on disk, whatever the ignore rules, and return the id of the last commit."""
        if paths:
            with locks.scratch_index(self.git.git_dir) as env:
                listing = os.fsencode("".join(f"{path}\0" for path in paths))
                self.git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listing, env=env)
        author = self.person if change.by_person else MACHINE
        names = {"GIT_AUTHOR_NAME": author[0], "GIT_AUTHOR_EMAIL": author[1]}
        names |= {"GIT_COMMITTER_NAME": self.person[0], "GIT_COMMITTER_EMAIL": self.person[1]}
        with locks.scratch_index(self.git.git_dir) as env:
            if change.merging:
                self._commit_merge(change, env | names)
            else:
                self._commit_index(change, env | names)
        return self.head()

    def _commit_index(self, change: Change, env: dict[str, str]) -> None:
        options = ("--quiet", "--cleanup=verbatim", "--untracked-files=no", "--file=-")
        try:
            self.git.run("commit", *options, stdin=change.message().encode(), env=env)
        except GitError:  # Git also fails when there is nothing to commit, with no exit code of its own for that.
            if self.git.run("diff", "--cached", "--raw", env=env):
                raise

    def _commit_merge(self, change: Change, env: dict[str, str]) -> None:
        """Commit with plumbing. `git commit` needs a `MERGE_HEAD`, which after a crash would look like a person's."""
        head, tree = self.head(), self.git.text("write-tree", env=env)
        parents = [change.merging]
        if head and not self.git.is_ancestor(head, change.merging):
            parents.insert(0, head)
        if len(parents) == 1 and tree == self.git.text("rev-parse", f"{change.merging}^{{tree}}"):
            new = change.merging
        else:
            options = [word for parent in parents for word in ("-p", parent)]
            new = self.git.text("commit-tree", tree, *options, stdin=change.message().encode(), env=env)
        self.git.run("update-ref", "-m", f"dotmem: {change.action}", "HEAD", new, head)

    def has_committed(self, change: Change) -> bool:
        return bool(self.head() and self.git.text("log", "-200", "--format=%H", f"--grep=^Change: {change.token}$"))

    def mirror_settings(self) -> None:
        if self.mirror.exists():
            self.mirror.save_settings(self.git)

    def pack(self) -> None:
        """Let git pack its objects. Our commits leave that out, since a writer should not wait for it."""
        with locks.scratch_index(self.git.git_dir) as env:  # or a file that was only touched is read at every status
            self.git.run("update-index", "-q", "--refresh", env=env)
        for git in (self.git, self.mirror.git):
            if os.path.isdir(git.git_dir):
                git.run("gc", "--auto", "--quiet")


def _settings(listing: str) -> dict[str, str]:
    settings = {}
    for line in listing.splitlines():
        name, _, value = line.partition(" ")
        settings[name] = value.strip("<> ")
    return settings


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
