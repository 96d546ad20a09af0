"""Which store a folder belongs to, and whether this user made or adopted it.

A store is ours when the random key in its `.git` names a folder in the user's data. A download cannot guess the key,
and a renamed project takes it along.
"""

import os

from dotmem import folders
from dotmem.errors import NoStoreError
from dotmem.store.checkout import Checkout, ancestors, git_dirs

STORE = ".memory"


class Project:
    def __init__(self, root: str, key: str, here: str = "") -> None:
        self.root = root
        self.key = key
        self.here = here or root  # the same folder in the worktree where the work is going on
        self.name = os.path.basename(root)
        self.store = os.path.join(root, STORE)
        self.data = os.path.join(folders.data_dir(), "projects", key)
        self.cache = os.path.join(folders.cache_dir(), "projects", key)
        self.mirror = os.path.join(self.data, "mirror.git")

    def checkout(self) -> Checkout:
        return Checkout(self.here)

    def relative(self, path: str, cwd: str = "") -> str | None:
        """`path` as notes spell it, or None if it lies outside the project."""
        full = os.path.join(cwd or self.here, path)
        for spelling in (os.path.normpath(full), os.path.realpath(full)):
            for top in (self.here, self.root):
                if spelling.startswith(top + os.sep):
                    return spelling[len(top) + 1 :].replace(os.sep, "/")
        return None


def _key_path(root: str) -> str:
    return os.path.join(root, STORE, ".git", "dotmem-key")


def stored_key(root: str) -> str:
    key = folders.read_line(_key_path(root))
    return key if len(key) == 32 and key.isalnum() else ""


def _recorded_root(key: str) -> str:
    return folders.read_line(os.path.join(folders.data_dir(), "projects", key, "root"))


def _owns_key(root: str, key: str) -> bool:
    """A copy of a project holds the original's key, but has no right to it while the original does."""
    recorded = _recorded_root(key)
    return not recorded or stored_key(recorded) != key or os.path.samefile(recorded, root)


def _adopted(root: str, here: str) -> Project | None:
    key = stored_key(root)
    if not key or os.path.islink(os.path.join(root, STORE)) or not (recorded := _recorded_root(key)):
        return None
    if recorded == root:
        return Project(root, key, here)
    return adopt(root, key, here) if _owns_key(root, key) else None


def adopt(root: str, key: str = "", here: str = "") -> Project:
    if not key:
        key = stored_key(root)
        if not key or not os.path.isdir(Project(root, key).data) or not _owns_key(root, key):
            key = os.urandom(16).hex()
    project = Project(root, key, here)
    folders.write_atomic(os.path.join(folders.private_dir(project.data), "root"), os.fsencode(root))
    folders.write_atomic(_key_path(root), key)
    return project


def disown(project: Project) -> None:
    folders.remove(os.path.join(project.data, "root"))


def candidates(cwd: str) -> list[tuple[str, str]]:
    """The folders that could hold the store for `cwd`, nearest first, each with its twin in the current worktree."""
    chain: list[tuple[str, str]] = []
    for folder in ancestors(os.path.realpath(cwd)):
        if os.path.basename(folder) == STORE:
            chain.clear()
            continue
        chain.append((folder, folder))
        if dirs := git_dirs(folder):
            own, common = dirs
            if own != common and os.path.basename(common) == ".git":
                main = os.path.realpath(os.path.dirname(common))
                return [(root, here) for _, here in chain for root in (here, main + here[len(folder) :])]
            if f"{os.sep}modules{os.sep}" not in own:  # a submodule is part of the project around it
                break
    return chain


def nearest_store(cwd: str) -> tuple[str, str] | None:
    return next((pair for pair in candidates(cwd) if os.path.lexists(os.path.join(pair[0], STORE))), None)


def find(cwd: str) -> Project | None:
    nearest = nearest_store(cwd)
    return _adopted(*nearest) if nearest else None


def require(cwd: str) -> Project:
    if project := find(cwd):
        return project
    if lost(cwd):
        raise NoStoreError(LOST)
    if nearest := nearest_store(cwd):
        raise NoStoreError(f"{os.path.join(nearest[0], STORE)} is not turned on for you. `dotmem init` adopts it.")
    raise NoStoreError("This project has no memory yet. `dotmem init` creates one.")


def turned_off(cwd: str) -> Project | None:
    """The project here that was ours, and of which something is still kept."""
    root = (nearest_store(cwd) or ("", ""))[0]
    key = stored_key(root) if root else ""
    return Project(root, key) if key and os.path.isdir(Project(root, key).data) and not _recorded_root(key) else None


def registered() -> list[Project]:
    keys = folders.list_dir(os.path.join(folders.data_dir(), "projects"))
    return [Project(root, key) for key in keys if (root := _recorded_root(key))]


def all_projects() -> list[Project]:
    return [project for project in registered() if stored_key(project.root) == project.key]


LOST = "This project's .memory is gone. `dotmem init` restores it from the local mirror."


def lost(cwd: str) -> Project | None:
    """The project whose store was deleted from here, if its mirror is still there."""
    gone = {
        project.root: project
        for project in registered()
        if not os.path.lexists(os.path.join(project.store, ".git")) and os.path.isdir(project.mirror)
    }
    for root, _ in candidates(cwd) if gone else ():
        if root in gone or os.path.lexists(os.path.join(root, STORE)):
            return gone.get(root)
    return None
