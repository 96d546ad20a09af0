"""The `auto_init` setting: a store for each git project, on first use.

Making a store takes too long for a hook. So the hook only chooses the project's key, under which events can be spooled
at once, and a background process makes the store to match.
"""

import os

from dotmem import folders
from dotmem.project import registry as projects
from dotmem.project.checkout import git_dirs
from dotmem.project.registry import STORE, Project


def _marker(key: str = "") -> str:
    return os.path.join(folders.data_dir(), "pending", key)


def is_pending(project: Project) -> bool:
    return os.path.exists(_marker(project.key))


def _pending(root: str) -> list[str]:
    """More than one key if hooks raced."""
    return [key for key in folders.list_dir(_marker()) if folders.read_line(_marker(key)) == root]


def claim(cwd: str) -> Project | None:
    """The project that `cwd` is about to become, if it may."""
    root, here = projects.candidates(cwd)[-1]
    if keys := _pending(root):
        return Project(root, keys[0], here)
    if project := projects.find(cwd):  # finished this very moment
        return project
    home = os.path.realpath(os.path.expanduser("~"))
    if not (dirs := git_dirs(root)) or os.path.join(home, "").startswith(os.path.join(root, "")):
        return None
    if projects.nearest_store(cwd) or _had_a_store(dirs[1]) or projects.lost(cwd) or not os.access(root, os.W_OK):
        return None
    project = Project(root, os.urandom(16).hex(), here)
    folders.private_dir(_marker())
    folders.write_atomic(_marker(project.key), os.fsencode(root))
    return project


def _had_a_store(git_dir: str) -> bool:
    """`init` leaves this rule behind, and it outlasts both the store and `uninstall --project`."""
    try:
        with open(os.path.join(git_dir, "info", "exclude"), "rb") as file:
            return any(line.strip().strip(b"/") == STORE.encode() for line in file)
    except FileNotFoundError:
        return False


def finish(root: str) -> Project | None:
    """Make the store that `claim` promised. If this is killed, the next hook starts it again."""
    import shutil

    from dotmem.errors import DotmemError
    from dotmem.store import locks

    with locks.acquire(folders.data_dir(), "auto-init", 600):
        keys = _pending(root)
        try:
            project = _set_up(Project(root, keys[0])) if keys else projects.find(root)
        except (DotmemError, OSError) as error:
            from dotmem.project import health

            health.record(Project(root, keys[0]), "auto_init could not create the store", error)
            return None
        for claimed in (Project(root, key) for key in keys):
            folders.remove(_marker(claimed.key))
            if not project or project.key != claimed.key:
                _hand_over(claimed, project)
                shutil.rmtree(claimed.data, ignore_errors=True)
        return project


def _set_up(claimed: Project) -> Project | None:
    from dotmem.operations.setup import set_up_project
    from dotmem.store import create

    if not projects.find(claimed.root):
        started = os.path.join(claimed.data, "creating")  # tells our own half-made store from one that has arrived
        if os.path.lexists(claimed.store) and not os.path.exists(started):
            return None
        create.check_git(claimed.root)
        folders.private_dir(claimed.data)
        folders.write_atomic(started, "")
        if os.path.islink(claimed.store) or folders.list_dir(claimed.store):
            return None
        if not os.path.isdir(os.path.join(claimed.store, ".git")):
            create.create(claimed.store)
        projects.adopt(claimed.root, claimed.key)
        folders.remove(started)
    return set_up_project(claimed.root)[0]


def _hand_over(claimed: Project, project: Project | None) -> None:
    """Events that were spooled under a key which the store did not get."""
    from dotmem.events import spool

    for paths in spool.Spool(claimed.data).sessions().values():
        for event in map(spool.load, paths):
            if event and project:
                spool.Spool(project.data).append(event)
