"""Which authors are this user.

A note that has an `author_id` is known by that, and an older one by its author's name. One person may have several of
each. The user's are kept in files, since a hook has no time to ask git.
"""

from collections.abc import Iterable
from typing import NamedTuple

from dotmem import folders
from dotmem.notes.author import id_for
from dotmem.project.registry import Project

ME = "me"  # stands for the user, as the value of a filter


def key(name: str) -> str:
    """Return a name as it is compared."""
    return " ".join(name.casefold().split())


class User(NamedTuple):
    names: list[str]  # as `key` gives them
    ids: list[str]

    def is_author(self, name: str, author_id: str) -> bool:
        """Return True if an author is this user. Until the user is known, everyone is."""
        if author_id and self.ids:
            return author_id in self.ids
        return not (name and self.names) or key(name) in self.names


def user(project: Project, other_emails: Iterable[str] = ()) -> User:
    """Return the user. `other_emails` are those of the `my_emails` setting."""
    ids = [*folders.read_lines(project.state.own_ids), *filter(None, map(id_for, other_emails))]
    return User(folders.read_lines(project.state.own_names), ids)


def add_own(project: Project, names: Iterable[str], ids: Iterable[str] = ()) -> None:
    known = user(project)
    folders.append_lines(project.state.own_names, sorted(set(map(key, names)) - {"", *known.names}))
    folders.append_lines(project.state.own_ids, sorted(set(ids) - {"", *known.ids}))
