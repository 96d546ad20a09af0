"""Reading the project's code, to see whether it still holds what a note names."""

import os

from dotmem.project.registry import Project

MAX_SOURCE = 2_000_000


def read_source(project: Project, path: str) -> str:
    """Return a project file's text. Notes name the files, so one that leads out of the project is not read."""
    full = os.path.realpath(os.path.join(project.here, path))
    if not full.startswith(project.here + os.sep) or not os.path.isfile(full):
        return ""
    try:
        with open(full, "rb") as file:
            return file.read(MAX_SOURCE).decode(errors="replace")
    except OSError:
        return ""


def has_word(source: str, word: str) -> bool:
    at = source.find(word)
    while at >= 0:
        edges = source[max(at - 1, 0) : at] + source[at + len(word) : at + len(word) + 1]
        if not any(char.isalnum() or char == "_" for char in edges):
            return True
        at = source.find(word, at + 1)
    return False
