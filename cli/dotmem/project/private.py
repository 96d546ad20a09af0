"""Which folders of personal memory hold a project's private notes.

Each checkout writes to a folder of its own under `.private`, where a dotmem that knows no private notes does not look.
A file there lists the checkout's marks, and a project reads every folder with which it shares one. So private notes
follow it through a move, into a copy, and into a clone on another machine. Nothing here runs git, as hooks use it.
"""

import os
import re

from dotmem import folders, paths
from dotmem.notes import scope
from dotmem.notes.note import Note, derived_id
from dotmem.project import identity
from dotmem.project.registry import Project, first_of

MARKS = ".project"
_ORIGIN = r'(?m)^\[remote "origin"\][^[]*?^\s*url *= *(.+)$'


def own_folder(project: Project) -> str:
    """Return where the project's new private notes go, as the start of a path in the personal store."""
    return f"{paths.PRIVATE}{derived_id('private', project.key)}/"


def placed(project: Project, note: Note, whose: str) -> Note:
    """Return a new note of personal memory with its origin, and in the project's own folder if it is private."""
    folder = own_folder(project) if whose == scope.PRIVATE else ""
    return note._replace(path=folder + note.path, origin=scope.PERSONAL)


def folders_of(project: Project) -> set[str]:
    """Return all the folders whose notes hold in the project."""
    store, own = project.personal, own_folder(project)
    others = {f"{paths.PRIVATE}{name}/" for name in folders.list_dir(store.file(paths.PRIVATE))} - {own}
    wanted = set(marks(project)) if others else set()
    return {own, *(folder for folder in others if wanted.intersection(folders.read_lines(store.file(folder + MARKS))))}


def marks(project: Project) -> list[str]:
    """Return digests of what the project's other checkouts have too: a first key, and the origins of code and notes.

    The first commit is no mark, since all projects that began from one template share it.
    """
    checkout = project.checkout()
    below = os.path.relpath(project.here, checkout.top or project.here).replace(os.sep, "/")
    origins = [_origin(git_dir) for git_dir in (checkout.common_dir, project.store.git_dir) if git_dir]
    return [derived_id("key", first_of(project.key)), *(derived_id(url, below) for url in origins if url)]


def _origin(git_dir: str) -> str:
    found = re.search(_ORIGIN, "\n".join(folders.read_lines(os.path.join(git_dir, "config"))))
    return identity.address(found[1]) if found else ""
