"""Which store a folder belongs to, and whether this user made or adopted it.

A store is turned on for a user when a random key in its `.git` names a folder in that user's data, whose `root` file
says where the store was last seen. A download cannot guess the key, and a renamed project takes it along. A copy holds
the original's key until `init` gives it its own. Each further user of one folder, such as a container with a home of
its own, adds a key file beside the first, so that nobody has to read or replace another's.
"""

import os

from dotmem import folders, paths, spellings
from dotmem.errors import NoStoreError
from dotmem.paths import ProjectState
from dotmem.project.checkout import Checkout, ancestors, git_dirs
from dotmem.store.store import CONVERSATIONS, PERSONAL, Store

STORE = ".memory"
_KEY_FILE = "dotmem-key"


class Project:
    is_personal = False

    def __init__(self, root: str, key: str, here: str = "") -> None:
        self.root = root
        self.key = key
        self.here = here or root  # the same folder in the worktree where the work is going on
        self.name = os.path.basename(root)
        self.state = ProjectState(key)
        self.store = Store(os.path.join(root, STORE), self.state)

    @property
    def conversations(self) -> Store:
        """The private store of what was said. It exists once something has been."""
        return Store(self.state.conversations, self.state.of_conversations(), CONVERSATIONS)

    @property
    def personal(self) -> Store:
        """The user's personal store, for reading from this project. It is written to through `Personal`."""
        return Store(paths.personal(), self.state.of_borrowed("personal"), PERSONAL)

    def checkout(self) -> Checkout:
        return Checkout(self.here)

    def relative(self, path: str, cwd: str = "") -> str | None:
        """Return `path` as notes spell it, or None if it lies outside the project."""
        full = os.path.join(spellings.native(cwd) or self.here, spellings.native(path))
        for spelling in (os.path.normpath(full), os.path.realpath(full)):
            for top in (self.here, self.root):
                if rest := spellings.below(top, spelling):
                    return rest
        return None


class Personal(Project):
    """The owner of the personal store. It is a project with no code, so every operation on notes works on it too."""

    is_personal = True

    def __init__(self) -> None:
        super().__init__(paths.personal(), PERSONAL)
        self.name = "Personal memory"
        self.store = Store(self.root, self.state, PERSONAL)

    def checkout(self) -> Checkout:
        return Checkout("")


def _git_dir(root: str) -> str:
    return os.path.join(root, STORE, ".git")


def _read_key(path: str) -> str:
    key = folders.read_line(path)
    return key if len(key) == 32 and key.isalnum() else ""


def _key_files(root: str) -> dict[str, str]:
    """Return the file of each key that this user can read, beginning with the first user's."""
    found: dict[str, str] = {}
    try:
        names = folders.list_dir(_git_dir(root))
    except PermissionError:
        return found
    for name in names:
        path = os.path.join(_git_dir(root), name)
        if name.startswith(_KEY_FILE) and os.path.isfile(path) and (key := _read_key(path)):
            found.setdefault(key, path)
    return found


def _add_key(root: str, key: str, replacing: str = "") -> None:
    present = _key_files(root)
    if key in present:
        return
    path = os.path.join(_git_dir(root), _KEY_FILE)
    if replacing in present:
        path = present[replacing]
    elif os.path.lexists(path):
        path += f"-{os.urandom(4).hex()}"
    folders.write_atomic(path, key)


def _stamp(root: str, key: str) -> str:
    """Return what tells this very key file from its copies: a rename of the project keeps it, and copying does not."""
    path = _key_files(root).get(key)
    if not path:
        return ""
    status = os.stat(path)
    return f"{status.st_ino}:{status.st_ctime_ns}"


def _recorded_root(key: str) -> str:
    return folders.read_line(ProjectState(key).root)


def _holds(root: str, key: str) -> bool:
    return key in _key_files(root)


def known_key(root: str) -> str:
    """Return the store's key that names one of this user's data folders. One that is turned on comes first."""
    known = [key for key in _key_files(root) if os.path.isdir(ProjectState(key).data)]
    known.sort(key=lambda key: (_recorded_root(key) != root, not _recorded_root(key)))
    return known[0] if known else ""


def _was_seen(root: str, key: str) -> bool:
    """Return whether dotmem has worked on this very store, as opposed to a copy of it."""
    return _stamp(root, key) in folders.read_state(ProjectState(key).key_stamps).get("stamps", ())


def _is_copy(root: str, key: str) -> bool:
    """Return whether the key belongs to a project elsewhere, even one whose store has been deleted."""
    recorded = _recorded_root(key)
    if not os.path.isdir(recorded) or os.path.samefile(recorded, root):
        return False
    if _holds(recorded, key):  # two mounts of one folder show the same file
        return _stamp(recorded, key) != _stamp(root, key)
    return not _was_seen(root, key) and _is_still_there(Project(recorded, key))


def _adopted(root: str, here: str) -> Project | None:
    if os.path.islink(os.path.join(root, STORE)):
        return None
    key = _read_key(os.path.join(_git_dir(root), _KEY_FILE))  # the usual case, in the fewest steps, for the hooks
    if key and _recorded_root(key) == root:
        return Project(root, key, here)
    key = known_key(root)
    recorded = _recorded_root(key) if key else ""
    if recorded == root:
        return Project(root, key, here)
    if not recorded or (_is_copy(root, key) and not _was_seen(root, key)):
        return None
    return adopt(root, here=here)


def adopt(root: str, key: str = "", here: str = "") -> Project:
    """Turn the store on, under `key` if one is given, and else under its own or a new one."""
    original = ""
    if not key:
        key = known_key(root)
        if not key or _is_copy(root, key):
            original, key = key, os.urandom(16).hex()
            _inherit(Project(root, key), original)
    project = Project(root, key, here)
    folders.private_dir(project.state.data)
    folders.write_atomic(project.state.root, os.fsencode(root))
    _add_key(root, key, replacing=original)
    remember(project)
    return project


def _inherit(project: Project, original: str) -> None:
    """Give a copy the original's settings.

    Settings also pass on from a key that has no data folder here, as in a container that shares only them.
    """
    from dotmem.project import secrets, settings_file

    settings_file.inherit([original, *_key_files(project.root)], project.key, project.name)
    if original:
        folders.private_dir(project.state.data)
        secrets.allow(project, secrets.allowed(Project(project.root, original)))  # or those notes would be held back
        folders.write_atomic(project.state.copy_of, first_of(original))
        folders.write_atomic(project.state.copied_from, original)


def first_of(key: str) -> str:
    return folders.read_line(ProjectState(key).copy_of) or key


def deleted_original(project: Project) -> Project | None:
    """Return the project that this one was copied from, if that is no longer where it was."""
    key = folders.read_line(project.state.copied_from) or folders.read_line(project.state.copy_of)
    root = _recorded_root(key) if key else ""
    if not root or _holds(root, key):
        return None
    original = Project(root, key)
    has_taken_its_place = root == project.root
    return original if has_taken_its_place or not _is_still_there(original) else None


def other_copies(project: Project) -> list[str]:
    """Return the data folders of this user's other copies of the same memory, also those turned off or deleted."""
    first = first_of(project.key)
    others = [key for key in folders.list_dir(paths.projects()) if key != project.key and first_of(key) == first]
    return [ProjectState(key).data for key in others]


def remember(project: Project) -> None:
    """Record how to know the project and its store again, after either has been moved or deleted."""
    from dotmem.project import identity

    identity.Folder(project.root).remember(project.state)
    path = project.state.key_stamps
    before = folders.read_state(path)
    stamps = list(before.get("stamps", ()))
    stamp = _stamp(project.root, project.key)
    if stamp and stamp not in stamps:
        stamps.append(stamp)
    state = {"stamps": stamps[-20:], "keys": list(_key_files(project.root))}
    if state != before:
        folders.write_state(path, state)


def restore_keys(project: Project) -> None:
    """Put back the keys of a restored store, so that it is still on for its other users."""
    for key in folders.read_state(project.state.key_stamps).get("keys", ()):
        _add_key(project.root, key)


def disown(project: Project) -> None:
    folders.remove(project.state.root)


def candidates(cwd: str) -> list[tuple[str, str]]:
    """Return the folders that could hold the store for `cwd`, nearest first, each with its twin in the current
    worktree.
    """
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
            if f"{os.sep}modules{os.sep}" in own:  # a submodule is part of the project around it
                continue
            if os.path.basename(common) != ".git":
                return _among_worktrees(chain, folder, common)
            break
    return chain


def _among_worktrees(chain: list[tuple[str, str]], top: str, common: str) -> list[tuple[str, str]]:
    """Return the candidates in a bare repository.

    A bare repository has no main checkout, so its worktrees share the store of whichever has one.
    """
    others = []
    parent = os.path.dirname(common)
    if git_dirs(parent) == (common, common):  # `app/.git` points at `app/.bare`
        others.append(os.path.realpath(parent))
    for name in folders.list_dir(os.path.join(common, "worktrees")):
        entry = os.path.join(common, "worktrees", name)
        pointer = folders.read_line(os.path.join(entry, "gitdir"))
        worktree = os.path.realpath(os.path.dirname(os.path.join(entry, pointer)))
        dirs = git_dirs(worktree)
        if dirs and os.path.realpath(dirs[1]) == os.path.realpath(common):  # its path may have been used again
            others.append(worktree)
    pairs = []
    for _, here in chain:
        pairs.append((here, here))
        for other in others:
            root = other + here[len(top) :]
            if root != here and os.path.isdir(_git_dir(root)):
                pairs.append((root, here))
    return pairs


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
    """Return the project here that was ours, and of which something is still kept."""
    root = (nearest_store(cwd) or ("", ""))[0]
    key = known_key(root) if root else ""
    return Project(root, key) if key and not _recorded_root(key) else None


def registered() -> list[Project]:
    return [Project(root, key) for key in folders.list_dir(paths.projects()) if (root := _recorded_root(key))]


def all_projects() -> list[Project]:
    return [project for project in registered() if _holds(project.root, project.key)]


LOST = "This project's .memory is gone. `dotmem init` restores it from the local mirror."


def orphans() -> list[Project]:
    """Return the projects whose store is no longer where it was and whose mirror is left, the latest used first."""
    found = [each for each in registered() if not _holds(each.root, each.key) and os.path.isdir(each.state.mirror)]
    return sorted(found, key=lambda project: os.path.getmtime(project.state.mirror), reverse=True)


def _is_still_there(project: Project) -> bool:
    """Return whether the project's folder holds the same project as when it had its store."""
    if not os.path.isdir(project.root):
        return False
    from dotmem.project import identity

    folder, record = identity.Folder(project.root), identity.read(project.state)
    if not record:
        return folder.fits_unrecorded(project.state)
    return folder.is_same_on_disk(record) or folder.shares_history(record)


def former(root: str) -> Project | None:
    """Return the project in `root` with the key of the store that it had before, if only one fits."""
    from dotmem.project import identity

    folder, moved, cloned = identity.Folder(root), [], []
    gone = orphans()
    for project in gone:
        if project.root == root and _is_still_there(project):
            return project
    for project in gone:
        record = identity.read(project.state)
        if folder.is_same_on_disk(record):
            if not _is_still_there(project):
                moved.append(Project(root, project.key))
            elif not os.path.lexists(_git_dir(project.root)):  # another worktree of the same repository
                moved.append(project)
        elif folder.shares_history(record) and not _is_still_there(project):
            cloned.append(Project(root, project.key))
    matches = moved or cloned
    return matches[0] if len(matches) == 1 else None


def lost(cwd: str) -> Project | None:
    """Return the project here whose store was deleted, if its mirror is still there."""
    for root, _ in candidates(cwd) if orphans() else ():
        if os.path.lexists(_git_dir(root)):
            return None
        project = former(root)
        if project or os.path.lexists(os.path.join(root, STORE)):
            return project
    return None
