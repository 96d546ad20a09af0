"""The files that lessons and decisions are about, as a plain list: a tool hook with nothing to say opens no more."""

import os

from dotmem.project.registry import Project


def guarded_list(project: Project) -> str:
    return os.path.join(project.cache, "index", "guarded-files")


def renamed_list(project: Project) -> str:
    """The code's commit, and then a line for each guarded file that has moved: its name now, a tab, its name then."""
    return os.path.join(project.cache, "index", "renamed-files")


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def may_have_moved(project: Project) -> bool:
    checked_at = _read(renamed_list(project)).partition("\n")[0]
    return checked_at != project.checkout().head(seconds=0.5)[1] and bool(_read(guarded_list(project)).strip())


def reminder_names(project: Project, paths: list[str]) -> list[str]:
    """The names in the list that cover these paths: the path, a folder above it, its bare name, or a former one."""
    listed = _read(guarded_list(project))
    names = []
    for parts in (path.split("/") for path in paths):
        names += ["/".join(parts), parts[-1], *("/".join(parts[:depth]) for depth in range(len(parts) - 1, 0, -1))]
    moves = (line.partition("\t") for line in _read(renamed_list(project)).split("\n")[1:])
    names += [then for now, _, then in moves if now in paths]
    return [name for name in dict.fromkeys(names) if f"\n{name}\n" in listed]
