"""The project's own git checkout, which dotmem only reads. Hooks ask it often, so the basics come from its files."""

from __future__ import annotations

import os
import time

from dotmem import processes
from dotmem.folders import read_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


_SETTINGS = ("core.fsmonitor=false", "core.quotePath=false", "color.ui=never", "log.showSignature=false")
_PATCH_SETTINGS = ("core.bigFileThreshold=512k", "log.follow=false", "diff.interHunkContext=0")
_DIFFING = ("diff", "diff-files", "diff-index", "diff-tree", "log", "show")
_PROGRAMS = r"^(filter\..*\.(clean|smudge|process|required)|merge\..*\.driver|gpg\.(.*\.)?program)$"


def git_dirs(folder: str) -> tuple[str, str] | None:
    """Return the git dir of the checkout whose top is `folder`, and the one that it shares with its worktrees."""
    own = os.path.join(folder, ".git")
    if not os.path.isdir(own):
        if not (pointer := read_line(own)).startswith("gitdir: "):
            return None
        own = os.path.normpath(os.path.join(folder, pointer.removeprefix("gitdir: ")))
    return own, os.path.normpath(os.path.join(own, read_line(os.path.join(own, "commondir"))))


def ancestors(folder: str) -> list[str]:
    chain = [folder]
    while (parent := os.path.dirname(chain[-1])) != chain[-1]:
        chain.append(parent)
    return chain


class Checkout:
    """`folder` is the project's folder in this checkout; `top` is empty if it is not under git."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.top = self.git_dir = self.common_dir = ""
        self._cancelled: list[str] | None = None
        for candidate in ancestors(folder) if folder else ():
            if dirs := git_dirs(candidate):
                self.top, (self.git_dir, self.common_dir) = candidate, dirs
                break

    def head(self, seconds: float = 10) -> tuple[str, str]:
        """Return the branch and the commit. Either may be empty."""
        head = read_line(os.path.join(self.git_dir, "HEAD")) if self.top else ""
        if not head.startswith("ref: "):
            return "", head
        if head.endswith("/.invalid"):  # refs are in a reftable, which only git can read
            branch = self.start_git("branch", "--show-current", seconds=seconds)
            commit = self.start_git("rev-parse", "HEAD", seconds=seconds)
            return branch().strip(), commit().strip()
        return head.removeprefix("ref: refs/heads/"), self.resolve(head.removeprefix("ref: "))

    def resolve(self, ref: str) -> str:
        if commit := read_line(os.path.join(self.common_dir, ref)):
            return commit
        try:
            with open(os.path.join(self.common_dir, "packed-refs"), "rb") as file:
                before, found, _ = file.read().partition(b" " + os.fsencode(ref) + b"\n")
        except OSError:
            return ""
        return before.rpartition(b"\n")[2].decode() if found else ""

    def start_git(self, *arguments: str, seconds: float = 10) -> Callable[[], str]:
        """Start git in the project. The returned function waits for its output, which is empty if there was none."""
        try:
            finish = self._start(arguments, seconds)
        except OSError:
            return lambda: ""
        return lambda: (processes.output_or_none(finish) or b"").decode(errors="replace")

    def git(self, *arguments: str, seconds: float = 10) -> str:
        return self.start_git(*arguments, seconds=seconds)()

    def ask(self, *arguments: str, seconds: float = 10) -> str:
        """Like `git`, but raise OSError if git gives no answer in time. Use it for answers that will be kept."""
        return (self._start(arguments, seconds)() or b"").decode(errors="replace")

    def _start(self, arguments: tuple[str, ...], seconds: float) -> Callable[[], bytes | None]:
        if not self.top:
            return lambda: None
        deadline = time.monotonic() + seconds
        # Git applies `safe.directory` only to a repository that it has to search for.
        git = ["git", "-C", self.folder, f"--git-dir={os.path.abspath(self.git_dir)}"]
        git += [f"--work-tree={os.path.abspath(self.top)}", "--no-optional-locks", "--literal-pathspecs"]
        settings = list(_SETTINGS)
        command, *options = arguments
        if command in _DIFFING:
            options = ["--no-ext-diff", "--no-textconv", *options]
            settings += _PATCH_SETTINGS
        env = {"GIT_ALLOW_PROTOCOL": "none"}  # A partial clone would fetch, with the program that its config names.
        if not self._is_users_own():
            settings += self._without_programs(git, seconds)
            if command in _DIFFING:
                options.insert(0, "--ignore-submodules")  # each has a config of its own
        git += [word for setting in settings for word in ("-c", setting)]
        return processes.start([*git, command, *options], deadline - time.monotonic(), env)

    def _is_users_own(self) -> bool:
        if not hasattr(os, "geteuid"):
            return False
        paths = (self.top, os.path.join(self.top, ".git"), self.git_dir, self.common_dir)
        return all(os.stat(path).st_uid == os.geteuid() for path in paths)

    def _without_programs(self, git: list[str], seconds: float) -> list[str]:
        """Return settings that cancel each program in the config, which is what `safe.directory` guards against."""
        if self._cancelled is None:
            listing = processes.start([*git, "config", "--name-only", "-z", "--get-regexp", _PROGRAMS], seconds)()
            names = os.fsdecode(listing or b"").split("\0")[:-1]
            if any("=" in name for name in names):  # `-c` cannot spell such a name
                raise PermissionError(f"the git config of {self.top} names a program that cannot be turned off")
            self._cancelled = [f"{name}=" for name in names]
        return self._cancelled

    def trunks(self) -> list[str]:
        """Return the refs of the main branch that this checkout has, its own first."""
        default = read_line(os.path.join(self.common_dir, "refs/remotes/origin/HEAD")).rpartition("origin/")[2]
        names = dict.fromkeys(filter(None, (default, "main", "master")))
        refs = [f"{prefix}/{name}" for name in names for prefix in ("refs/heads", "refs/remotes/origin")]
        return [ref for ref in refs if self.top and self.resolve(ref)]

    def is_trunk(self, branch: str) -> bool:
        return any(ref in (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}") for ref in self.trunks())

    def remotes(self) -> dict[str, str]:
        """Return the URL of each remote, by its name."""
        lines = (line.partition(" ") for line in self.git("config", "--get-regexp", r"^remote\..*\.url$").splitlines())
        return {key.removeprefix("remote.").removesuffix(".url"): url for key, _, url in lines}

    def start_changed_files(self) -> Callable[[], list[str]]:
        """Return what differs from where this branch left the main one, committed or not.

        The main branch itself has no such files, so no git is started there.
        """
        if self.is_trunk(self.head(seconds=0.5)[0]):
            return list
        trunk = next(iter(self.trunks()), "HEAD")
        finish = self.start_git("diff-index", "--name-only", "--relative", "-z", "--merge-base", trunk, "--", seconds=1)
        return lambda: finish().split("\0")[:-1]
