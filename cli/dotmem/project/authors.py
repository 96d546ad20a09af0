"""Which authors are this user. A note names its author as git does, and one person may have several such names."""

from collections.abc import Iterable

from dotmem import folders
from dotmem.project.registry import Project

ME = "me"  # stands for the user, as the value of a filter


def key(name: str) -> str:
    """Return a name as it is compared."""
    return " ".join(name.casefold().split())


def own_names(project: Project) -> list[str]:
    """Return the keys of the user's names. They are kept in a file, since a hook has no time to ask git."""
    return folders.read_lines(project.state.own_names)


def add_own_names(project: Project, names: Iterable[str]) -> None:
    known = own_names(project)
    folders.append_lines(project.state.own_names, [name for name in set(map(key, names)) if name and name not in known])
