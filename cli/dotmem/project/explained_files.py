"""A text file that hooks check before they open SQLite: the commit that was last indexed, and then a path a line.

Each of those paths has so few commits with a reason that one can be told whenever the file is opened. An empty last
line says that the project has documents too.
"""

import os

from dotmem import folders
from dotmem.project.registry import Project
from dotmem.project.reminder_files import earlier_paths


def _path(project: Project) -> str:
    return os.path.join(project.state.of_borrowed("commit").index, "explained-files")


def record(project: Project, head: str, paths: list[str], *, has_documents: bool) -> None:
    lines = [head, *paths, *([""] if has_documents else [])]
    folders.write_atomic(_path(project), "".join(f"{line}\n" for line in lines))


def has_records(project: Project) -> bool:
    """Return True if the project's own commits or documents have something that a reminder could tell."""
    return len(folders.read_lines(_path(project))) > 1


def is_behind(project: Project) -> bool:
    """Return True if the checkout has moved since the worker read its history."""
    return folders.read_lines(_path(project))[:1] != [project.checkout().head(seconds=0.5)[1]]


def among(project: Project, paths: list[str]) -> list[str]:
    if not paths:
        return []
    try:
        with open(_path(project), "rb") as file:
            listed = file.read()
    except OSError:
        return []
    return [path for path in paths if any(_line(name) in listed for name in (path, *earlier_paths(project, path)))]


def _line(path: str) -> bytes:
    return f"\n{path}\n".encode(errors="replace")
