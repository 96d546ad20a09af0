"""The one module that runs git on a store.

GitPython supplies commits, diffs, blobs and remotes, and callers get them as small typed values. Every process,
GitPython's too, is started by `Git.start`, which names the repository and keeps the user's settings out.
"""

import os
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from io import BytesIO
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote_from_bytes, unquote_to_bytes

from dotmem import folders, processes, spellings
from dotmem.errors import DotmemError, InputError

if TYPE_CHECKING:
    import git

OLDEST_GIT = (2, 30)
_BLOBS_AT_ONCE = 2000
_SHA1_DIGITS = 40
_NO_GIT = "git is not on PATH. Install git; events wait in the spool until then."
_GITPYTHON_PROGRAM = "GIT_PYTHON_GIT_EXECUTABLE"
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


class Delta(NamedTuple):
    """One file's change. A blob id is empty on the side where the file is absent."""

    path: str
    old: str
    new: str
    mode: str


class CommitInfo(NamedTuple):
    date: str  # when it was authored, in ISO 8601
    author: str
    message: str
    committer: str


class Git:
    """A repository. Every call names it, so that none falls through to the project's. No process outlives a call."""

    def __init__(self, git_dir: str, work_tree: str = "") -> None:
        self.git_dir = git_dir
        self.work_tree = work_tree

    @classmethod
    def of(cls, store: str) -> "Git":
        """Return the repository of the store in this folder."""
        return cls(os.path.join(store, ".git"), store)

    def start(
        self, arguments: Sequence[str], env: Mapping[str, str] | None = None, stderr: int = subprocess.PIPE
    ) -> "subprocess.Popen[bytes]":
        """Start a git command, with pipes for its input and output."""
        command = [processes.which("git"), f"--git-dir={self.git_dir}"]
        if self.work_tree:
            command.append(f"--work-tree={self.work_tree}")
        for name, value in _SETTINGS.items():
            command += ["-c", f"{name}={value}"]
        command += ["--literal-pathspecs", *arguments]
        variables = {
            **processes.environment(),
            "LC_ALL": "C",
            "LANGUAGE": "C",
            **_environment(arguments),
            **(env or {}),
        }
        folder = self.work_tree or os.path.dirname(self.git_dir)
        if not command[0]:
            raise GitError(_NO_GIT)
        try:
            return subprocess.Popen(
                command,
                cwd=folder if os.access(folder, os.X_OK) else None,
                env=variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                creationflags=processes.NO_WINDOW,
            )
        except FileNotFoundError as error:
            raise GitError(f"git could not be started: {error}") from None

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: Sequence[int] = (0,),
        seconds: float | None = None,
    ) -> bytes:
        """Run a git command and return its output. Raise GitError unless its exit code is in `ok`."""
        with self.start(arguments, env) as process:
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
        return output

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

    def paths(self, commit: str) -> list[str]:
        return os.fsdecode(self.run("ls-tree", "-r", "-z", "--name-only", commit)).split("\0")[:-1]

    def is_shallow(self) -> bool:
        return os.path.exists(os.path.join(self.git_dir, "shallow"))

    def resolve(self, revision: str) -> str:
        """Return the id of the commit that `revision` names, or nothing if there is none."""
        if not revision.isprintable():
            return ""
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return bool(self.resolve(older)) and self.ask("merge-base", older, newer) == older

    def _open(self) -> "git.Repo":
        """Return GitPython's view of the repository. Use it in a `with` block, which ends its `git cat-file`."""
        return _repo_class()(self)

    def blobs(self, names: Sequence[str]) -> Iterator[bytes | None]:
        """Yield the content of each object id or `revision:path`, or None where there is no such object.

        They are read in batches, so that a caller who stops early leaves no process behind.
        """
        for first in range(0, len(names), _BLOBS_AT_ONCE):
            with self._open() as repo:
                contents = [_read_object(repo, name) for name in names[first : first + _BLOBS_AT_ONCE]]
            yield from contents

    def blob(self, name: str) -> bytes | None:
        """Return the content of one object, as `blobs` does. An empty name has none."""
        return next(self.blobs([name])) if name else None

    def commits(self, shas: Sequence[str]) -> list[CommitInfo]:
        """Return the date, author, message and committer of each commit."""
        found = []
        with self._open() as repo:
            for sha in shas:
                commit = _commit(repo, sha)
                date = commit.authored_datetime.isoformat()
                message = os.fsdecode(commit.message).strip()
                found.append(CommitInfo(date, commit.author.name or "", message, commit.committer.name or ""))
        return found

    def diff(self, old: str, new: str) -> list[Delta]:
        """Return the files that differ between two commits. An empty `old` stands for no files."""
        tip = self.resolve(new)
        if not tip:
            raise GitError(f"{new} is not a commit in {self.git_dir}")
        old = old or self.text("hash-object", "-t", "tree", "--stdin")

        def full_id(blob: "git.IndexObject | None") -> str:
            if blob is None:
                return ""
            if len(tip) == _SHA1_DIGITS or blob.type != "blob":
                return blob.hexsha
            return repo.git.get_object_header(blob.hexsha)[0]

        deltas = []
        with self._open() as repo:
            for diff in _commit(repo, tip).diff(old, R=True, no_renames=True):  # reversed, as `old` may be a tree
                path = os.fsdecode(unquote_to_bytes(diff.b_rawpath or b""))
                deltas.append(Delta(path, full_id(diff.a_blob), full_id(diff.b_blob), f"{diff.b_mode or 0:06o}"))
        return deltas

    def changes(self, *options: str, paths: Sequence[str] = (), stdin: bytes = b"") -> list[tuple[str, list[Delta]]]:
        """Return the id of each commit that `git log` lists with these options, and the files that it changed.

        This reads one `git log --raw` itself. GitPython would start a `git diff-tree` for every commit, which makes
        reading a year of history dozens of times slower.
        """
        form = ("--format=%H", "--raw", "-z", "--no-abbrev", "--full-history")
        fields = iter(self.text("log", *form, *options, "--", *paths, stdin=stdin).split("\0"))
        changes: list[tuple[str, list[Delta]]] = []
        for field in fields:
            if field.lstrip("\n").startswith(":"):
                _, mode, old, new, _ = field.split()
                changes[-1][1].append(Delta(next(fields), _unless_null(old), _unless_null(new), mode))
            elif field:
                changes.append((field, []))
        return changes

    def unreachable_objects(self) -> list[str]:
        """Return the objects that no ref leads to. After a prune, a `.keep` file or an alternate holds on to them."""
        reachable = {line.partition(" ")[0] for line in self.text("rev-list", "--objects", "--all").split("\n")}
        stored = self.text("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
        return [name for name in stored if name not in reachable]

    def remote_names(self) -> list[str]:
        """Ask git for the remotes, because GitPython's reader of settings refuses some files that git accepts."""
        return self.text("remote").split()

    def remote_url(self, name: str) -> str:
        """Return the URL that a remote is fetched from, or nothing if it has none."""
        if name not in self.remote_names():
            return ""
        with self._open() as repo:
            url: str = next(_gitpython().Remote(repo, name).urls)
        return "" if url == name else url  # git answers with the name where no URL is set

    def set_remote_url(self, name: str, url: str) -> None:
        """Point a remote at `url`, and add the remote if it is new. The caller has checked the URL."""
        remote_class = _gitpython().Remote
        with self._open() as repo:
            if name not in self.remote_names():
                remote_class.create(repo, name, url, allow_unsafe_protocols=True)
            remote_class(repo, name).set_url(url, allow_unsafe_protocols=True)  # `create` changes backslashes

    def remove_remote(self, name: str) -> None:
        with self._open() as repo:
            _gitpython().Remote.remove(repo, name)


def _unless_null(object_id: str) -> str:
    return object_id if object_id.strip("0") else ""


class _NoSuchObject(GitError):
    pass


def _read_object(repo: "git.Repo", name: str) -> bytes | None:
    if "\n" in name:  # `git cat-file` takes one name a line
        return None
    try:
        return repo.git.get_object_data(name)[3]
    except _NoSuchObject:
        return None


def _commit(repo: "git.Repo", sha: str) -> "git.Commit":
    commit: git.Commit = _gitpython().Commit(repo, bytes.fromhex(sha[:_SHA1_DIGITS]))
    return commit


def _simplified(commit: bytes) -> bytes:
    """Return a raw commit as GitPython can read it: in UTF-8, with ids of 40 digits, and without a signature."""
    encoding = re.search(rb"(?m)^encoding (.+)$", commit.partition(b"\n\n")[0])
    if encoding:
        with suppress(LookupError, ValueError):
            commit = commit.decode(encoding[1].decode()).encode()
    header, _, message = commit.partition(b"\n\n")
    lines = []
    for line in header.split(b"\n"):
        name, _, value = line.partition(b" ")
        if name in (b"tree", b"parent"):
            lines.append(name + b" " + value[:_SHA1_DIGITS])
        elif name in (b"author", b"committer"):
            lines.append(line)
    return b"\n".join([*lines, b"", message])


@cache
def _gitpython() -> ModuleType:
    """Import GitPython on first use. That takes a tenth of a second, which a hook that runs no git must not spend.

    As it loads, GitPython runs the git that a variable names, or else any that the system finds.
    """
    program = processes.which("git")
    if not program:
        raise GitError(_NO_GIT)
    is_named = _GITPYTHON_PROGRAM in os.environ
    os.environ.setdefault(_GITPYTHON_PROGRAM, program)
    try:
        import git
    except ImportError:
        raise GitError(_NO_GIT) from None
    finally:
        if not is_named:
            del os.environ[_GITPYTHON_PROGRAM]
    return git


@cache
def _repo_class() -> "Callable[[Git], git.Repo]":
    """Return GitPython's `Repo`, fitted to a store. The classes are made here because the import is late.

    GitPython's objects have ids of 40 digits. In a SHA-256 repository they get the first 40 of the 64, which git
    takes as an abbreviation. Only full ids leave this module.
    """
    _gitpython()
    import git

    class Command(git.Git):
        def __init__(self, owner: Git) -> None:
            super().__init__()
            self.owner = owner

        def execute(self, command: Any, *_: Any, as_process: bool = False, **__: Any) -> Any:
            """Run the command as ours. GitPython itself would pass on an inherited `GIT_DIR` or `GIT_INDEX_FILE`."""
            arguments = command[1:]
            if as_process:  # nobody reads its errors, and a full pipe would stop it
                return self.AutoInterrupt(self.owner.start(arguments, stderr=subprocess.DEVNULL), command)
            return self.owner.text(*arguments)

        def diff_tree(self, *arguments: Any, **options: Any) -> Any:
            """Escape the paths. GitPython loses a diff in which one is not UTF-8, or has a line feed or a colon."""
            del options["as_process"]
            fields = os.fsencode(self._call_process("diff_tree", *arguments, "--", **options)).split(b"\0")
            fields[1::2] = [quote_from_bytes(path).encode() for path in fields[1::2]]
            return SimpleNamespace(stdout=BytesIO(b"\0".join(fields)), stderr=None, wait=lambda **_: 0)

        def get_object_data(self, ref: Any) -> tuple[str, str, int, bytes]:
            """Raise an error if git ends before it has sent the object, which GitPython would not notice."""
            try:
                sha, kind, size, data = super().get_object_data(ref)
                if len(data) == size:
                    return sha, kind, size, data
            except (BrokenPipeError, EOFError):
                pass
            self.owner.run("cat-file", "--batch", stdin=self._prepare_ref(ref))  # fails again, with git's reason
            raise GitError(f"git cat-file ended while it was reading {ref}")

        def _prepare_ref(self, ref: Any) -> bytes:
            """Allow a path that is not UTF-8."""
            return os.fsencode(ref) + b"\n"

        def _parse_object_header(self, header_line: Any) -> tuple[str, str, int]:
            """Allow a SHA-256 id, and tell a missing object from a git that has ended."""
            if not header_line:
                raise EOFError
            if header_line.endswith((b" missing\n", b" ambiguous\n", b" submodule\n")):
                raise _NoSuchObject(f"git has no object {os.fsdecode(header_line.rpartition(b' ')[0])}")
            sha, kind, size = header_line.decode().split()
            return sha, kind, int(size)

    class CommitDatabase(git.GitCmdObjectDB):
        def stream(self, binsha: bytes) -> Any:
            _, kind, _, raw = self._git.get_object_data(binsha.hex())
            data = _simplified(raw)
            return binsha, kind, len(data), BytesIO(data)

    class Repo(git.Repo):
        submodules: Any = ()  # a store has none, and GitPython would look for them once for each file of a diff

        def __init__(self, owner: Git) -> None:
            """Skip GitPython's search for the repository, which obeys inherited variables."""
            self.git_dir = owner.git_dir
            self.git = Command(owner)
            self.odb = CommitDatabase(os.path.join(owner.git_dir, "objects"), self.git)

    return Repo
