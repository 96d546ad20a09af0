"""Talking to a store's remote."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from dotmem.errors import InputError, RemoteError
from dotmem.store import layout
from dotmem.store.convert import convert
from dotmem.store.git import Git, GitError

NAME = "origin"
SHARED_BRANCH = "dotmem"  # where memory lives on the code's own remote; a monorepo's stores add `-FOLDER`
_BACKGROUND_TIMEOUT = 120  # seconds
_CONTENTS = {
    layout.FORMAT_FILE: "a memory",
    layout.CONVERSATIONS_FORMAT_FILE: "conversations",
    layout.PERSONAL_FORMAT_FILE: "personal memory",
}
# A worker has no terminal. These variables keep git, ssh and credential helpers from asking in any other way.
SILENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS": "",
}


def without_password(text: str) -> str:
    """Return a text without the logins in its URLs. A password may itself have an `@`."""
    return re.sub(r"(?<=://)[^/\s]+@", "", text)


def address(url: str) -> str:
    """Return what two URLs of one repository have in common, whether over SSH or HTTPS, and whoever logs in."""
    path = url.removeprefix("file://")
    if os.path.exists(path):
        return os.path.realpath(path).removesuffix(".git").rstrip("/\\")
    host_and_path = re.sub(r"^(\w+://)?([^/@]*@)?", "", url.strip())
    return re.sub(r":(\d+/)?/*", "/", host_and_path, count=1).rstrip("/").removesuffix(".git").lower()


def checked_url(url: str) -> str:
    """Return the URL, with a folder made absolute. Refuse one that git would take for an option or a program."""
    if not url.strip() or url.startswith("-") or re.match(r"\w+::", url):
        raise InputError(f"`{without_password(url)}` is not a git URL or a folder.")
    return os.path.abspath(url) if os.path.exists(url) else url


def is_shared_branch(name: str) -> bool:
    return re.fullmatch(rf"{SHARED_BRANCH}(-[\w-]+)?", name) is not None


class Remote:
    """The remote of a store's branch. In the `background` it asks nothing, and has a timeout."""

    def __init__(self, git: Git, local_branch: str, *, background: bool = False) -> None:
        self.git = git
        self.local_branch = local_branch
        self.background = background

    @cached_property
    def name(self) -> str:
        """Return the remote that the local branch tracks, or else `origin`, or else the first that there is."""
        remotes = self.git.remote_names()
        upstream = self.git.ask("config", "--local", f"branch.{self.local_branch}.remote")
        for name in (upstream, NAME, *remotes):
            if name in remotes:
                return name
        return NAME

    def url(self) -> str:
        return self.git.remote_url(self.name)

    def set_url(self, url: str) -> None:
        self.git.set_remote_url(self.name, checked_url(url))

    @contextmanager
    def trying(self, url: str) -> Iterator[None]:
        """Set the URL, and put the earlier one back if the block fails."""
        before = self.url()
        self.set_url(url)
        with self.reverting_to(before):
            yield

    @contextmanager
    def reverting_to(self, url: str) -> Iterator[None]:
        """Go back to an earlier URL, or to none, if the block fails. An automatic sync would use a URL that stayed."""
        try:
            yield
        except BaseException:
            if url:
                self.git.set_remote_url(self.name, url)
            else:
                self.git.remove_remote(self.name)
            raise

    def _run(self, *arguments: str, env: Mapping[str, str] | None = None) -> str:
        """Run a command that reaches the remote, and return its output.

        GitPython's `fetch` and `push` do not suit: they drop the reasons that ssh and the server give for a refusal,
        and have no timeout on Windows.
        """
        try:
            if self.background:
                silent = {**SILENT, **(env or {})}
                return self.git.run(*arguments, env=silent, seconds=_BACKGROUND_TIMEOUT).decode(errors="replace")
            return self.git.text(*arguments, env=env)
        except GitError as error:
            raise RemoteError(
                f"{without_password(str(error))} Nothing here was lost. Check the remote, and try again."
            ) from None

    def _list_branches(self) -> str:
        """List the remote's branches, and take on its object format. Call this outside the write lock.

        An empty remote has no commit id to tell its format by. It names it only in the protocol, which git can trace.
        """
        with tempfile.TemporaryDirectory(prefix="dotmem-") as folder:
            trace = Path(folder, "trace")
            trace.touch()
            arguments = ("ls-remote", "--symref", "--", self.name, "HEAD", "refs/heads/*")
            listing = self._run(*arguments, env={"GIT_TRACE_PACKET": str(trace)})
            uses_sha256 = re.search(rb"(?:git|ls-remote)< .*object-format=sha256", trace.read_bytes())
        object_format = "sha256" if uses_sha256 or re.search(r"(?m)^[0-9a-f]{64}\t", listing) else "sha1"
        if object_format != self.git.object_format():
            convert(self.git, object_format)
        return listing

    def branch(self) -> tuple[str, bool]:
        """Return the remote's branch for this memory, and whether it exists yet. It may have another name than ours."""
        listing = self._list_branches()
        heads = re.findall(r"^\w+\trefs/heads/(.+)$", listing, re.MULTILINE)
        if is_shared_branch(self.local_branch):  # The other branches are the code's.
            return self.local_branch, self.local_branch in heads
        default = re.findall(r"^ref: refs/heads/(.+)\tHEAD$", listing, re.MULTILINE)
        tracked = self.git.ask("config", "--local", f"branch.{self.local_branch}.merge").removeprefix("refs/heads/")
        for name in (SHARED_BRANCH, tracked, self.local_branch, *default, "main", "master"):
            if name in heads:
                return name, True
        return tracked or self.local_branch, False

    def other_refs(self, branch: str) -> list[str]:
        """Return the names of the remote's tags and other branches, unless they are the code's."""
        if is_shared_branch(branch):
            return []
        listing = self._run("ls-remote", "--heads", "--tags", "--refs", "--", self.name)
        return [name for name in re.findall(r"(?m)\trefs/\w+/(.+)$", listing) if name != branch]

    def tracking_ref(self, branch: str) -> str:
        return f"refs/remotes/{self.name}/{branch}"

    def fetch(self, branch: str, *, whole: bool = False) -> str:
        """Return the branch's last commit. `whole` also deepens a shallow clone, as merging and purging need."""
        options = ["--unshallow"] if whole and self.git.is_shallow() else []
        refspec = f"+refs/heads/{branch}:{self.tracking_ref(branch)}"
        self._run("fetch", "--quiet", "--no-tags", *options, "--", self.name, refspec)
        return self.git.resolve(self.tracking_ref(branch))

    def check_is_memory(self, tip: str, branch: str, format_file: str) -> None:
        """Raise an error unless the remote is new, or holds the kind of store that has this format file."""
        version = self.git.blob(f"{tip}:{format_file}")
        layout.check_version((version or b"").decode(errors="replace"), "The remote")
        paths = {} if version else self.git.tree(tip)
        if not all(path.startswith((".git", "LICEN", "README")) for path in paths):  # as a host makes a new repository
            self.git.run("update-ref", "-d", self.tracking_ref(branch))
            kind = _CONTENTS[format_file]
            raise InputError(f"That remote holds something other than {kind}. Use a private repository that is empty.")

    def push(self, commit: str, branch: str, lease: str = "") -> None:
        """Push a commit. With a `lease`, replace the remote's history, provided that it is still at that commit."""
        force = [f"--force-with-lease=refs/heads/{branch}:{lease}"] if lease else []
        self._run("push", "--quiet", "--no-follow-tags", *force, "--", self.name, f"{commit}:refs/heads/{branch}")

    def track(self, branch: str) -> None:
        """Make `branch` the local branch's upstream, so that plain `git pull` and `git push` work."""
        fetched = branch if is_shared_branch(branch) else "*"  # or a plain `git pull` would fetch all the code
        wanted = {
            f"branch.{self.local_branch}.remote": self.name,
            f"branch.{self.local_branch}.merge": f"refs/heads/{branch}",
            f"remote.{self.name}.fetch": f"+refs/heads/{fetched}:{self.tracking_ref(fetched)}",
        }
        present = self.git.read_settings(os.path.join(self.git.git_dir, "config"))
        for name, value in wanted.items():
            if [held for other, held in present if other == name] != [value]:
                self.git.run("config", "--replace-all", name, value)

    def rename_local_branch(self, name: str) -> None:
        """Give the local branch the remote one's name, so that no plain `git push` can aim at a branch of the code."""
        if name != self.local_branch:
            self.git.run("branch", "-M", "--", self.local_branch, name)
            self.local_branch = name
            self.track(name)
