"""The files that lessons and decisions are about, as a plain list: a tool hook with nothing to say opens no more."""

import os

from dotmem.store.project import Project


def guarded_list(project: Project) -> str:
    return os.path.join(project.cache, "index", "guarded-files")


def guarded_names(project: Project, paths: list[str]) -> list[str]:
    """The names in the list that cover these paths: the path itself, a folder above it, or its bare file name."""
    try:
        with open(guarded_list(project), "rb") as file:
            listed = file.read().decode(errors="replace")
    except OSError:
        return []
    names = []
    for parts in (path.split("/") for path in paths):
        names += ["/".join(parts), parts[-1], *("/".join(parts[:depth]) for depth in range(len(parts) - 1, 0, -1))]
    return [name for name in dict.fromkeys(names) if f"\n{name}\n" in listed]
