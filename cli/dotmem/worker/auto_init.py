"""Making the store that a hook has promised under the `auto_init` setting."""

import os

from dotmem import folders
from dotmem.errors import DotmemError
from dotmem.events import spool
from dotmem.operations.setup import set_up_project
from dotmem.project import health
from dotmem.project import registry as projects
from dotmem.project.auto_init import marker, pending_keys
from dotmem.project.registry import Project
from dotmem.store import create, locks


def finish(root: str) -> Project | None:
    """Make the store that `claim` promised. If this is killed, the next hook starts it again."""

    with locks.acquire(folders.data_dir(), "auto-init", 600):
        keys = pending_keys(root)
        try:
            project = _set_up(Project(root, keys[0])) if keys else projects.find(root)
        except (DotmemError, OSError) as error:
            health.record(Project(root, keys[0]), "auto_init could not create the store", error)
            return None
        for claimed in (Project(root, key) for key in keys):
            folders.remove(marker(claimed.key))
            if not project or project.key != claimed.key:
                _hand_over(claimed, project)
                folders.sweep(claimed.state.data)
        return project


def _set_up(claimed: Project) -> Project | None:

    if not projects.find(claimed.root):
        started = claimed.state.creating  # tells our own half-made store from one that has arrived
        if os.path.lexists(claimed.store.path) and not os.path.exists(started):
            return None
        create.check_git(claimed.root)
        folders.private_dir(claimed.state.data)
        folders.write_atomic(started, "")
        if os.path.islink(claimed.store.path) or folders.list_dir(claimed.store.path):
            return None
        if not os.path.isdir(claimed.store.git_dir):
            create.create(claimed.store.path)
        projects.adopt(claimed.root, claimed.key)
        folders.remove(started)
    return set_up_project(claimed.root)[0]


def _hand_over(claimed: Project, project: Project | None) -> None:
    """Move the events that were spooled under a key which the store did not get."""

    waiting = spool.Spool(claimed.state.spool)
    for session, files in waiting.sessions().items():
        waiting.await_redaction(session)
        for event in map(spool.load, files):
            if event and project:
                spool.Spool(project.state.spool).append(event)
