"""Which project's memory a tool call may use."""

import os

from dotmem import settings
from dotmem.errors import InputError
from dotmem.project import registry as projects
from dotmem.project.registry import Project

# The same words whether or not such a project exists, so that a refusal reveals nothing.
_NOT_ALLOWED = (
    "No project that you may read has that name. Leave `project` out for this one. Only the user can allow another, "
    "by running `dotmem config mcp_projects FOLDER --project` here."
)


def to_read(cwd: str, name: str) -> Project:
    """Return the project in `cwd`, or the one called `name` if the user has listed its folder in `mcp_projects`."""
    own = projects.find(cwd)
    if not name or (own and _is_own(own, name)):
        return own or projects.require(cwd)
    listed = settings.load(own.key if own else "").mcp_projects
    allowed = {_real(folder) for folder in listed}
    named = [
        project
        for project in projects.all_projects()
        if project.root in allowed and (name == project.name or _is_at(project.root, name, cwd))
    ]
    if not named:
        raise InputError(_NOT_ALLOWED)
    if len(named) > 1:
        roots = ", ".join(project.root for project in named)
        raise InputError(f"More than one project has that name. Give its folder as `project`: {roots}")
    return named[0]


def to_write(cwd: str, name: str) -> Project:
    """Return the project in `cwd`. An agent never changes another's memory, even one that it may read."""
    own = projects.require(cwd)
    if name and not _is_own(own, name):
        raise InputError(f"Nothing was changed: this tool works only on this project, {own.name}.")
    return own


def _is_own(own: Project, name: str) -> bool:
    if _is_at(own.root, name, own.here) or _is_at(own.here, name, own.here):
        return True
    first, *rest = name.split("/")  # claude-mem calls a worktree "project/worktree"
    return first in (own.name, os.path.basename(own.here)) and ".." not in rest


def _is_at(folder: str, name: str, cwd: str) -> bool:
    return "\0" not in name and folder == os.path.realpath(os.path.join(cwd, os.path.expanduser(name)))


def _real(folder: str) -> str:
    return os.path.realpath(os.path.expanduser(folder))
