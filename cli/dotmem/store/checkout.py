"""The project's own git checkout, which dotmem only reads. Hooks ask it often, so the basics come from its files."""

import os

from dotmem import processes
from dotmem.folders import read_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def git_dirs(folder: str) -> tuple[str, str] | None:
    """The git dir of the checkout whose top is `folder`, and the one that it shares with its worktrees."""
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
        for candidate in ancestors(folder):
            if dirs := git_dirs(candidate):
                self.top, (self.git_dir, self.common_dir) = candidate, dirs
                break

    def head(self) -> tuple[str, str]:
        """The branch and the commit. Either may be empty."""
        head = read_line(os.path.join(self.git_dir, "HEAD")) if self.top else ""
        if not head.startswith("ref: "):
            return "", head
        if head.endswith("/.invalid"):  # refs are in a reftable, which only git can read
            return self.git("branch", "--show-current").strip(), self.git("rev-parse", "HEAD").strip()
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

    def start_git(self, *arguments: str, seconds: float = 10) -> "Callable[[], str]":
        """Start git in the project. The returned function waits for its output, which is empty if it failed."""
        if not self.top:
            return lambda: ""
        safe = [
            "--no-optional-locks",
            "--literal-pathspecs",
            "-c",
            "core.fsmonitor=false",
            "-c",
            "core.quotePath=false",
        ]
        plain = ["-c", "color.ui=never", "-c", "log.showSignature=false"]
        finish = processes.start(["git", "-C", self.folder, *safe, *plain, *arguments], seconds)
        return lambda: (finish() or b"").decode(errors="replace")

    def git(self, *arguments: str, seconds: float = 10) -> str:
        return self.start_git(*arguments, seconds=seconds)()

    def start_changed_files(self) -> "Callable[[], list[str]]":
        """What differs from where this branch left the main one, committed or not."""
        trunks = ("refs/heads/main", "refs/heads/master", "refs/remotes/origin/HEAD")
        trunk = next((ref for ref in trunks if self.top and self.resolve(ref)), "HEAD")
        finish = self.start_git("diff-index", "--name-only", "--relative", "-z", "--merge-base", trunk, "--", seconds=1)
        return lambda: finish().split("\0")[:-1]
