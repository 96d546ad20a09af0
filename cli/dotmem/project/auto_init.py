"""The `auto_init` setting: a store for each git project, on first use.

Making a store takes too long for a hook. So the hook only chooses the project's key, under which events can be spooled
at once, and `worker.auto_init` makes the store to match.
"""

import os

from dotmem import folders, paths
from dotmem.project import registry as projects
from dotmem.project.checkout import git_dirs
from dotmem.project.registry import STORE, Project


def marker(key: str = "") -> str:
    return os.path.join(paths.pending_projects(), key)


def is_pending(project: Project) -> bool:
    return os.path.exists(marker(project.key))


def pending_keys(root: str) -> list[str]:
    """Return the keys that hooks have chosen for a project. There is more than one if they raced."""
    return [key for key in folders.list_dir(marker()) if folders.read_line(marker(key)) == root]


def claim(cwd: str) -> Project | None:
    """Return the project that `cwd` is about to become, if it may."""
    root, here = projects.candidates(cwd)[-1]
    if keys := pending_keys(root):
        return Project(root, keys[0], here)
    if project := projects.find(cwd):  # finished this very moment
        return project
    home = os.path.realpath(os.path.expanduser("~"))
    if not (dirs := git_dirs(root)) or os.path.join(home, "").startswith(os.path.join(root, "")):
        return None
    if projects.nearest_store(cwd) or _had_a_store(dirs[1]) or projects.lost(cwd) or not os.access(root, os.W_OK):
        return None
    project = Project(root, os.urandom(16).hex(), here)
    folders.private_dir(marker())
    folders.write_atomic(marker(project.key), os.fsencode(root))
    return project


def _had_a_store(git_dir: str) -> bool:
    """Return True if git is told to ignore a store here.

    `init` leaves this rule behind, and it outlasts both the store and `uninstall --project`.
    """
    rules = folders.read_lines(os.path.join(git_dir, "info", "exclude"))
    return any(rule.strip().strip("/") == STORE for rule in rules)
