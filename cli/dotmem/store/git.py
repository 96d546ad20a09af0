"""The one module that runs git on a store. It does so through GitPython, and returns small typed values.

It uses GitPython's command interface. The `Repo` and its objects do not suit a store: they cannot read SHA-256 ids or
file names that are not UTF-8, and they start one process for each commit of a log.
"""

import os
import re
import subprocess
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from io import BytesIO
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from dotmem import folders, processes, spellings
from dotmem.errors import DotmemError, InputError
from dotmem.store import refs

if TYPE_CHECKING:
    import git

ACTION = "Dotmem"  # the trailer on every commit that dotmem makes
OLDEST_GIT = (2, 30)
_COMMIT_FIELDS = "%H%x00%aI%x00%an%x00%B%x00%cn%x00%P%x00%ae%x00%ce"
_BLOBS_AT_ONCE = 2000
_NO_GIT = "git is not on PATH. Install git; events wait in the spool until then."
_NO_FILE = "/dev/null"  # On every system. Git for Windows knows this name, and fails on `nul`.

# Neither the user's global settings nor the store's own may stop a commit, change bytes or run a program.
_SETTINGS = {
    "core.hooksPath": _NO_FILE,
    "core.fsmonitor": "false",
    "core.excludesFile": _NO_FILE,
    "core.attributesFile": _NO_FILE,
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
    "log.diffMerges": "separate",
    "log.follow": "false",
    "grep.patternType": "basic",
    "diff.renames": "false",
    "gc.autoDetach": "false",
    "maintenance.auto": "false",
    "diff.orderFile": _NO_FILE,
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
    """Return the variables that dotmem sets for a git command.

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


Key = tuple[str, str]  # names one version of a file, by its path and its blob


class Delta(NamedTuple):
    """One file's change. A blob id is empty on the side where the file is absent."""

    path: str
    old: str
    new: str
    mode: str

    @property
    def before(self) -> Key:
        return self.path, self.old

    @property
    def after(self) -> Key:
        return self.path, self.new


class Commit(NamedTuple):
    sha: str
    date: str  # when it was authored, in ISO 8601
    author: str
    message: str
    committer: str
    parents: list[str]
    deltas: list[Delta]
    author_email: str
    committer_email: str

    @property
    def action(self) -> str:
        """Return what dotmem did in this commit, or nothing if plain git made it."""
        found = re.findall(rf"^{ACTION}: (\S+)$", self.message, re.MULTILINE)
        return found[-1] if found else ""


def written_by(commits: Iterable[Commit]) -> dict[Key, Commit]:
    """Return each version of a file that some commits wrote, in their order, with the last of them to write it."""
    return {delta.after: commit for commit in commits for delta in commit.deltas if delta.new}


class Git:
    """A repository. Every call names it, so that none falls through to the project's. No process outlives a call."""

    def __init__(self, git_dir: str, work_tree: str = "") -> None:
        self.git_dir = git_dir
        self.work_tree = work_tree

    @classmethod
    def of(cls, store: str) -> "Git":
        """Return the repository of the store in this folder."""
        return cls(os.path.join(store, ".git"), store)

    def _start(self, arguments: Sequence[str], env: Mapping[str, str]) -> "git.Git.AutoInterrupt":
        """Start a git command, with pipes for its input and output."""
        program = processes.which("git")
        if not program:
            raise GitError(_NO_GIT)
        command = [program, f"--git-dir={self.git_dir}"]
        if self.work_tree:
            command.append(f"--work-tree={self.work_tree}")
        if os.access(self.work_tree, os.X_OK):  # as GitPython's working folder, a `$` in its name would be expanded
            command += ["-C", self.work_tree]
        for name, value in _SETTINGS.items():
            command += ["-c", f"{name}={value}"]
        command += ["--literal-pathspecs", *arguments]
        variables = {**_environment(arguments), **env}
        with _gitpython_environment(program):
            try:
                import git  # this late because it takes 60 ms, which most hooks and searches need not spend
            except ImportError:  # it runs `git version` as it loads
                raise GitError(_NO_GIT) from None
            try:
                return git.Git().execute(command, istream=subprocess.PIPE, as_process=True, env=variables)
            except git.GitCommandNotFound as error:
                raise GitError(f"git could not be started: {error.__cause__}") from None

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: Sequence[int] = (0,),
        seconds: float | None = None,
    ) -> bytes:
        """Run a git command and return its output. Raise GitError unless its exit code is in `ok`."""
        running = self._start(arguments, env or {})  # GitPython ends the process if this is dropped
        assert running.proc
        with running.proc as process:
            try:
                output, errors = process.communicate(stdin, timeout=seconds)
            except subprocess.TimeoutExpired:
                process.kill()
                raise GitError(f"git {arguments[0]} gave no answer in {seconds:.0f} seconds") from None
            except BaseException:
                process.terminate()
                raise
        if process.returncode not in ok:
            lines = [line for line in errors.decode(errors="replace").splitlines() if not line.startswith("hint:")]
            reason = " ".join(" ".join(lines).split())
            raise GitError(f"git {arguments[0]} failed: {reason[:600]}")
        return bytes(output)

    def text(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        """Run a git command and return its output as text, without the last line end."""
        return os.fsdecode(self.run(*arguments, stdin=stdin, env=env)).rstrip("\n")

    def ask(self, *arguments: str) -> str:
        """Run a command that exits with code 1 when it finds nothing, and return what it found."""
        return os.fsdecode(self.run(*arguments, ok=(0, 1))).strip()

    def init(self, object_format: str = "sha1") -> None:
        """Make an empty repository, which is bare if there is no work tree. Every host accepts SHA-1."""
        options = ["--quiet", "--template=", "--initial-branch=main", f"--object-format={object_format}"]
        if not self.work_tree:
            options.append("--bare")
        self.run("init", *options)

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
        """Return the name of the hash that ids are made with. An id shows it by its length, with no need for git."""
        if tip := refs.read_loose(os.path.join(self.git_dir, refs.checked_out(self.git_dir))):
            return "sha256" if len(tip) == 64 else "sha1"
        return self.text("rev-parse", "--show-object-format")

    def check_names_differ(self, paths: Iterable[str]) -> None:
        """Raise an error if this file system would take two of the paths for one, and so lose one of the files."""
        if self.ask("config", "--local", "--type=bool", "core.ignoreCase") != "true":
            return
        seen: dict[str, str] = {}
        for path in paths:
            other = seen.setdefault(spellings.comparable(path), path)
            if other != path:
                raise InputError(
                    f"{other} and {path} would be one file on this machine. Rename one of them, on a "
                    "machine that has it, and sync there first."
                )

    def is_shallow(self) -> bool:
        return os.path.exists(os.path.join(self.git_dir, "shallow"))

    def resolve(self, revision: str) -> str:
        """Return the id of the commit that `revision` names, or nothing if there is none."""
        if not revision.isprintable():
            return ""
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def head(self) -> str:
        """Return the id of the checked-out commit, or nothing. Every write asks, so the usual cases start no git."""
        branch = refs.checked_out(self.git_dir)
        if branch and not any(os.path.lexists(os.path.join(self.git_dir, name)) for name in (branch, "packed-refs")):
            return ""
        tip = refs.read_loose(os.path.join(self.git_dir, branch)) if branch else ""
        return tip or self.resolve("HEAD")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return bool(self.resolve(older)) and self.ask("merge-base", older, newer) == older

    def blobs(self, names: Sequence[str]) -> Iterator[bytes | None]:
        """Yield the content of each object id or `revision:path`, or None where there is no such object."""
        for first in range(0, len(names), _BLOBS_AT_ONCE):
            batch = names[first : first + _BLOBS_AT_ONCE]
            lines = ["" if "\n" in name else name for name in batch]  # git takes one name a line
            output = BytesIO(self.run("cat-file", "--batch", stdin=os.fsencode("\n".join(lines) + "\n")))
            for _ in batch:
                size = output.readline().split()[-1]  # or a word such as `missing`
                yield output.read(int(size) + 1)[:-1] if size.isdigit() else None

    def blob(self, name: str) -> bytes | None:
        """Return the content of one object, as `blobs` does. An empty name has none."""
        return next(self.blobs([name])) if name else None

    def files(self, keys: Iterable[Key]) -> Iterator[tuple[Key, bytes]]:
        """Yield each key with its content. Those whose blob is absent, as on one side of a delta, are left out."""
        keys = [key for key in keys if key[1]]
        for key, data in zip(keys, self.blobs([blob for _, blob in keys]), strict=True):
            if data is not None:
                yield key, data

    def tree(self, commit: str) -> dict[str, str]:
        """Return the blob id of each file in a commit, by its path."""
        return {delta.path: delta.new for delta in self.diff("", commit)}

    def diff(self, old: str, new: str) -> list[Delta]:
        """Return the files that differ between two commits. An empty `old` stands for no files."""
        old = old or self.text("hash-object", "-t", "tree", "--stdin")
        fields = self.text("diff-tree", "-r", "-z", "--no-abbrev", "--end-of-options", old, new, "--").split("\0")
        return [_delta(status, path) for status, path in zip(fields[0::2], fields[1::2], strict=False)]

    def log(self, *options: str, paths: Sequence[str] = (), stdin: bytes = b"") -> list[Commit]:
        """Return the commits that `git log` lists with these options. A merge has no files unless `-m` is given."""
        form = (f"--format={_COMMIT_FIELDS}", "--raw", "-z", "--no-abbrev", "--full-history")
        fields = iter(self.text("log", *form, *options, "--", *paths, stdin=stdin).split("\0"))
        commits: list[Commit] = []
        for field in fields:
            if field.lstrip("\n").startswith(":"):
                commits[-1].deltas.append(_delta(field, next(fields)))
            elif field:
                date, author, message, committer, parents, *emails = islice(fields, 7)
                commits.append(
                    Commit(field, _iso(date), author, message.strip(), committer, parents.split(), [], *emails)
                )
        return commits

    def deltas(self, *options: str, paths: Sequence[str] = ()) -> list[Delta]:
        """Return the changes to files of all the commits that `log` lists."""
        return [delta for commit in self.log(*options, paths=paths) for delta in commit.deltas]

    def unreachable_objects(self) -> Iterator[tuple[str, bytes]]:
        """Yield the id and content of each object that no ref leads to. A `.keep` file saves those from a prune."""
        reachable = self.objects("--all")
        stored = self.text("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
        for (_, name), data in self.files(("", name) for name in stored if name not in reachable):
            yield name, data

    def objects(self, *revisions: str) -> set[str]:
        """Return the ids of the commits in a range, and of the trees and blobs that they bring."""
        return {line.partition(" ")[0] for line in self.text("rev-list", "--objects", *revisions, "--").split("\n")}

    def remote_names(self) -> list[str]:
        return self.text("remote").split()

    def remote_url(self, name: str) -> str:
        """Return the URL that a remote is fetched from, or nothing if it has none."""
        url = os.fsdecode(self.run("remote", "get-url", "--", name, ok=(0, 2))).rstrip("\n")  # 2: no such remote
        return "" if url == name else url  # git answers with the name where no URL is set

    def set_remote_url(self, name: str, url: str) -> None:
        """Point a remote at `url`, and add the remote if it is new. The caller has checked the URL."""
        self.run("remote", "set-url" if name in self.remote_names() else "add", "--", name, url)

    def remove_remote(self, name: str) -> None:
        self.run("remote", "remove", "--", name)


def _delta(status: str, path: str) -> Delta:
    """Read one entry of git's raw diff format."""
    _, mode, old, new, _ = status.split()
    return Delta(path, _unless_null(old), _unless_null(new), mode)


def _unless_null(object_id: str) -> str:
    return object_id if object_id.strip("0") else ""


def _iso(date: str) -> str:
    """Return git's date in one spelling. Newer gits write UTC as `Z`, and a damaged commit has no valid date."""
    try:
        return datetime.fromisoformat(date).isoformat()
    except ValueError:
        return "1970-01-01T00:00:00+00:00"


_environment_lock = threading.Lock()


@contextmanager
def _gitpython_environment(program: str) -> Iterator[None]:
    """Change this process's variables for the moment in which GitPython loads, or starts a git.

    GitPython hands git all of them, and has no way to leave one out. Inside a git hook, some name the project's
    repository. And unless a variable names the program, GitPython may take a `git` from the working folder.
    """
    names = (*processes.GIT_REPOSITORY_VARIABLES, "GIT_PYTHON_GIT_EXECUTABLE")
    with _environment_lock:
        before = {name: os.environ.pop(name) for name in names if name in os.environ}
        os.environ["GIT_PYTHON_GIT_EXECUTABLE"] = program
        try:
            yield
        finally:
            del os.environ["GIT_PYTHON_GIT_EXECUTABLE"]
            os.environ.update(before)
