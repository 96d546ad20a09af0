"""The one module that runs git on a store."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from dotmem import folders, processes
from dotmem.errors import DotmemError

OLDEST_GIT = (2, 30)

# Neither the user's global settings nor the store's own may stop a commit, change bytes or run a program.
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.excludesFile": os.devnull,
    "core.attributesFile": os.devnull,
    "core.autocrlf": "false",
    "core.safecrlf": "false",
    "core.splitIndex": "false",
    "core.quotePath": "false",
    "color.ui": "never",
    "commit.gpgSign": "false",
    "push.gpgSign": "false",
    "i18n.commitEncoding": "UTF-8",
    "i18n.logOutputEncoding": "UTF-8",
    "log.showSignature": "false",
    "log.showRoot": "true",
    "log.follow": "false",
    "grep.patternType": "basic",
    "diff.renames": "false",
    "gc.autoDetach": "false",
    "maintenance.auto": "false",
    "diff.orderFile": os.devnull,
    "protocol.ext.allow": "never",
    "protocol.file.allow": "always",  # a store has no submodules, which are what that setting guards against
    "submodule.recurse": "false",
    "fetch.recurseSubmodules": "false",
    "fetch.prune": "false",
    "fetch.pruneTags": "false",
    "fetch.writeCommitGraph": "false",
    "push.recurseSubmodules": "no",
    "push.negotiate": "false",
    "push.pushOption": "",  # meant for the code's host, and refused by a server that takes none
    "core.longPaths": "true",
}
_WITHOUT_USER_SETTINGS = {
    "GIT_CONFIG_GLOBAL": folders.resource_path("templates", "git", "config"),
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_ALLOW_PROTOCOL": "file",
    "GIT_DEFAULT_REF_FORMAT": "files",
}


# These describe one repository, such as the format of its refs, and do not pass to another.
_LAYOUT = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|worktree)"
    r"|extensions\..+"
)


def _environment(arguments: Sequence[str]) -> dict[str, str]:
    """Return the variables for a git command.

    The user's settings hold their name, logins and proxies, so `config` and the commands that talk to a remote get
    them. All others run without, since any of hundreds of settings could change their output or stop them. A fetch
    from an absolute path is one between our own repositories, because a remote is fetched by its name.
    """
    command = arguments[0]
    from_remote = command == "fetch" and not any(os.path.isabs(word) for word in arguments)
    if from_remote or command in ("config", "ls-remote", "push"):
        return {"GIT_OPTIONAL_LOCKS": "0"}
    return {"GIT_OPTIONAL_LOCKS": "0", **_WITHOUT_USER_SETTINGS}


class GitError(DotmemError):
    pass


class Delta(NamedTuple):
    """One file's change. A blob id is empty on the side where the file is absent."""

    path: str
    old: str
    new: str
    mode: str


def parse_deltas(fields: Sequence[str]) -> list[Delta]:
    """From the NUL-separated fields of `--raw -z --no-abbrev`."""
    deltas = []
    for header, path in zip(fields[::2], fields[1::2], strict=False):
        _, mode, old, new, _ = header.split()
        deltas.append(Delta(path, old if old.strip("0") else "", new if new.strip("0") else "", mode))
    return deltas


class Git:
    """Every call names its repository, so that none can fall through to the project's."""

    def __init__(self, git_dir: str, work_tree: str = "") -> None:
        self.git_dir = git_dir
        self.work_tree = work_tree

    @classmethod
    def of(cls, store: str) -> "Git":
        return cls(os.path.join(store, ".git"), store)

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: Sequence[int] = (0,),
        seconds: float | None = None,
    ) -> bytes:
        for name in processes.GIT_REPOSITORY_VARIABLES:
            os.environ.pop(name, None)  # GitPython can add to the environment but not take from it
        try:
            import git
        except ImportError:
            raise GitError("git is not on PATH. Install git; events wait in the spool until then.") from None
        command = ["git", f"--git-dir={self.git_dir}", *([f"--work-tree={self.work_tree}"] if self.work_tree else [])]
        command += [word for name, value in _SETTINGS.items() for word in ("-c", f"{name}={value}")]
        try:
            handle = git.Git(self.work_tree or os.path.dirname(self.git_dir)).execute(
                [*command, "--literal-pathspecs", *arguments],
                istream=subprocess.PIPE,
                as_process=True,
                env={**_environment(arguments), **(env or {})},
            )
        except git.GitCommandNotFound as error:
            raise GitError(f"git could not be started: {error.status}") from None
        process = handle.proc
        assert process
        try:
            output, errors = process.communicate(stdin, timeout=seconds)
        except subprocess.TimeoutExpired:
            process.kill()
            raise GitError(f"git {arguments[0]} gave no answer in {seconds:.0f} seconds") from None
        if process.returncode not in ok:
            lines = [line for line in errors.decode(errors="replace").splitlines() if not line.startswith("hint:")]
            raise GitError(f"git {arguments[0]} failed: {' '.join(' '.join(lines).split())[:600]}")
        return bytes(output)

    def text(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin, env=env)).rstrip("\n")

    def ask(self, *arguments: str) -> str:
        """For questions that git answers with exit code 1 when the answer is "none"."""
        return os.fsdecode(self.run(*arguments, ok=(0, 1))).strip()

    def init(self, object_format: str = "sha1") -> None:
        """Make an empty repository, which is bare if there is no work tree. Every host accepts SHA-1."""
        options = ["--quiet", "--template=", "--initial-branch=main", f"--object-format={object_format}"]
        if not self.work_tree:
            options.append("--bare")
        self.run("init", *options)

    def init_like(self, other: "Git") -> None:
        """Make an empty repository that can exchange objects with `other`."""
        self.init(other.object_format())

    def read_settings(self, file: str) -> list[tuple[str, str]]:
        """Return the names and values in a file of git settings, if there is one."""
        if not os.path.exists(file):
            return []
        entries = []
        for entry in self.text("config", "--file", file, "--no-includes", "--list", "-z").split("\0")[:-1]:
            name, has_value, value = entry.partition("\n")
            entries.append((name, value if has_value else "true"))
        return entries

    def copy_settings(self, file: str) -> None:
        """Take over another repository's settings, such as its remote."""
        present = self.read_settings(os.path.join(self.git_dir, "config"))
        for name, value in self.read_settings(file):
            if not _LAYOUT.fullmatch(name) and (name, value) not in present:
                self.run("config", "--add", "--", name, value)

    def object_format(self) -> str:
        return self.text("rev-parse", "--show-object-format")

    def is_shallow(self) -> bool:
        return os.path.exists(os.path.join(self.git_dir, "shallow"))

    def resolve(self, revision: str) -> str:
        if not revision.isprintable():
            return ""
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return bool(self.resolve(older)) and self.ask("merge-base", older, newer) == older

    def blobs(self, names: Sequence[str]) -> Iterator[bytes | None]:
        """The content of each blob id or `revision:path`, or None where there is none."""
        remaining = iter(names)
        while batch := list(islice(remaining, 2000)):
            output, at = self.run("cat-file", "--batch", stdin=os.fsencode("\n".join(batch) + "\n")), 0
            for _ in batch:
                header = output[at : (at := output.index(b"\n", at) + 1)]
                if size := header.split()[-1].strip(b"abcdefghijklmnopqrstuvwxyz"):
                    yield output[at : at + int(size)]
                    at += int(size) + 1
                else:
                    yield None

    def blob(self, name: str) -> bytes | None:
        return next(self.blobs([name])) if name else None

    def diff(self, old: str, new: str) -> list[Delta]:
        """An empty `old` is the empty tree."""
        old = old or self.text("hash-object", "-t", "tree", "--stdin")
        return parse_deltas(self.text("diff-tree", "-r", "--raw", "-z", "--no-abbrev", old, new, "--").split("\0"))
