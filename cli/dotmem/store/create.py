"""Making a store's repository: new, from a remote, from the mirror, or safe to use after coming from elsewhere."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from dotmem import folders
from dotmem.errors import InputError
from dotmem.store import layout
from dotmem.store.git import OLDEST_GIT, Git, GitError
from dotmem.store.mirror import Mirror
from dotmem.store.remote import Remote, without_password
from dotmem.store.store import CONVERSATIONS, FORMAT_FILES, PERSONAL, PROJECT

_READMES = {PROJECT: "store/README.md", PERSONAL: "store/personal.md", CONVERSATIONS: "store/conversations.md"}
# These are written to the store's own settings, for people who use plain git in it.
_LOCAL_SETTINGS = {
    "merge.directoryRenames": "false",
    "merge.renames": "false",  # a summary can look like a rename of a note that it replaced
    "pull.twohead": "recursive",  # git's default strategy ignores the setting above before 2.50
    "pull.rebase": "false",
    "push.autoSetupRemote": "true",
    "core.autocrlf": "false",
    "core.symlinks": "false",
    "core.excludesFile": "",
}
# These outrank a `.gitattributes` that came with a pull, which could otherwise name a filter program.
_ATTRIBUTES = """* -text -filter -ident !eol !working-tree-encoding !diff
/handbook/*.md merge=union
/.dotmem/passed-over merge=union
"""
_HARMLESS = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode)"
    r"|extensions\.(objectformat|refstorage)|remote\..+\.(url|fetch)|branch\..+\.(remote|merge)|user\.(name|email)"
)


def skeleton(kind: str = PROJECT) -> dict[str, bytes]:
    """Return the files that a store of this kind starts with."""
    files = {
        FORMAT_FILES[kind]: f"{layout.FORMAT}\n".encode(),
        "README.md": folders.template(_READMES[kind]).encode(),
        ".gitignore": folders.template("store/gitignore").encode(),
    }
    if kind == CONVERSATIONS:
        return files | {".gitattributes": b"* -text\n"}
    files[".gitattributes"] = folders.template("store/gitattributes").encode()
    files |= dict.fromkeys((layout.FORGOTTEN, layout.PURGED, layout.UNLISTED), b"")
    files["lessons/.gitkeep"] = b""  # so that there is a folder to drop a first lesson into
    if kind == PERSONAL:
        return files | {"rules/.gitkeep": b""}
    return files | {".npmignore": b"*\n"}  # `npm pack` would publish the store in spite of the project's ignore files


def check_git(folder: str) -> str:
    """Return git's version, and raise an error if it is too old."""
    version = Git(os.path.join(folder, ".git")).text("version")
    numbers = tuple(int(number) for number in re.findall(r"\d+", version))
    if numbers[:2] < OLDEST_GIT:
        raise GitError(f"This is {version}, and dotmem needs {'.'.join(map(str, OLDEST_GIT))} or newer.")
    return version


def configure(git: Git) -> None:
    """Write the settings, attributes and ignore rules that keep plain git from harming a store."""
    config = Path(git.git_dir, "config")
    present = dict(git.read_settings(str(config)))
    added = ""
    for name, value in _LOCAL_SETTINGS.items():
        if present.get(name.lower()) != value:
            section, _, key = name.partition(".")
            added += f"[{section}]\n\t{key} = {value}\n"
    if added:  # `git config` takes a process for each setting. Of two values for one name, the later counts.
        with config.open("ab") as file:
            file.write(f"\n{added}".encode())
    write_attributes(git)
    exclude = os.path.join(git.git_dir, "info", "exclude")
    if not os.path.exists(exclude):
        folders.write_atomic(exclude, folders.template("store/gitignore"), 0o666)


def write_attributes(git: Git) -> None:
    file = os.path.join(folders.private_dir(os.path.join(git.git_dir, "info")), "attributes")
    if folders.read_text(file) != _ATTRIBUTES:
        folders.write_atomic(file, _ATTRIBUTES, 0o666)


def create(store: str, url: str = "", mirror: str = "", branch: str = "") -> None:
    """Make the store's repository: from the mirror, else from the URL, else empty.

    `branch` is given if the URL is that of the code. The repository is made beside the store and moved in whole.
    Files that are already there stay, as a person's edits.
    """
    with tempfile.TemporaryDirectory(prefix=".memory-", dir=os.path.dirname(store)) as scratch:
        git = Git.of(scratch)
        if mirror:
            _restore(git, Mirror(mirror))
        else:
            git.init()
        configure(git)
        if url and not mirror:
            _clone(git, url, branch)
        has_commits = bool(mirror or url) and bool(git.head())
        if has_commits:
            git.run("read-tree", "HEAD")
        os.makedirs(store, exist_ok=True)
        folders.replace(git.git_dir, os.path.join(store, ".git"))
    if has_commits:
        git = Git.of(store)
        absent = git.run("ls-files", "--deleted", "-z")
        git.run("checkout-index", "--index", "--quiet", "-z", "--stdin", stdin=absent, ok=(0, 1))


def _restore(git: Git, mirror: Mirror) -> None:
    git.init(mirror.git.object_format())
    refspecs = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
    git.run("fetch", "--quiet", "--update-head-ok", "--update-shallow", "--", mirror.path, *refspecs)
    git.run("symbolic-ref", "HEAD", mirror.branch())
    git.copy_settings(mirror.store_config)


def leave_mirror(git: Git, mirror: Mirror) -> None:
    """Give a store that was cloned from the mirror by hand its real remote back."""
    origin = Remote(git, "main")
    if os.path.realpath(origin.url()) == os.path.realpath(mirror.path):
        git.remove_remote(origin.name)
        git.copy_settings(mirror.store_config)


def _clone(git: Git, url: str, shared_branch: str) -> None:
    remote = Remote(git, shared_branch or "main")
    remote.set_url(url)
    branch, exists = remote.branch()
    if exists:
        tip = remote.fetch(branch)
        remote.check_is_memory(tip, branch, layout.FORMAT_FILE)
        git.check_names_differ(git.tree(tip))
        git.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        git.run("update-ref", "HEAD", tip)
        Remote(git, branch).track(branch)
    elif shared_branch:
        raise InputError(
            f"{without_password(url)} has no branch `{shared_branch}`, so there is no memory to join. "
            "In a fork, `dotmem init --from URL` joins the original's. For a memory of your own, run `dotmem init` "
            "and decline."
        )


def disarm(store: str, known_settings: str = "") -> list[str]:
    """Set aside the git settings that are not known to be harmless, and return their names.

    A `.git` that came in an archive can name programs to run.
    `known_settings` is a file of settings that the user had in the original, and which a copy therefore keeps.
    """
    git_dir = Path(store, ".git")
    redirected = any((git_dir / name).exists() for name in ("commondir", "objects/info/alternates"))
    if redirected or not git_dir.is_dir() or any(path.is_symlink() for path in (git_dir, *git_dir.rglob("*"))):
        raise InputError(f"{git_dir} points somewhere else. Delete it, and `dotmem init` will keep the notes.")
    git, config = Git(str(git_dir / "none")), str(git_dir / "config")
    known = git.read_settings(known_settings)
    names = {name for name, value in git.read_settings(config) if (name, value) not in known}
    names -= {name.lower() for name in _LOCAL_SETTINGS}
    unknown = sorted(name for name in names if not _HARMLESS.fullmatch(name))
    if unknown:
        shutil.copyfile(config, f"{config}.before-dotmem")
    for name in unknown:
        git.run("config", "--file", config, "--unset-all", name)
    return unknown
