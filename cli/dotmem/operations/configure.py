"""Changing a setting, and checking what only the memory or the machine can tell of its value."""

import os
from collections.abc import Collection, Iterable

import tomlkit

from dotmem import settings
from dotmem.errors import InputError
from dotmem.notes.note import TYPES
from dotmem.project import registry as projects
from dotmem.project import settings_file
from dotmem.project.registry import Project

_AT_ZERO = {
    "context_tokens": "With 0, a session is told nothing at its start.",
    "summarize_after_days": "With 0, even today's notes are due to be summarized.",
    "distill_after_days": "With 0, summaries are due to be distilled as soon as they are written.",
}


def set_value(name: str, given: object | None, project: Project | None = None) -> settings.Value | None:
    """Change a setting for the user or one project, and return its value. None removes it, also a mistyped one."""
    with settings_file.editing() as document:
        table = document
        if project:
            sections = document.setdefault("projects", tomlkit.table(is_super_table=True))
            table = sections.setdefault(project.key, tomlkit.table().comment(ascii(project.name)))
        spellings = [key for key in table if key.lower().replace("-", "_") == name.lower().replace("-", "_")]
        if given is not None or not spellings:
            name = settings.canonical(name)
        for key in spellings:
            if given is None or key != name:
                del table[key]
        if given is None:
            return None
        value = settings.parse(name, _project_roots(given) if name == "mcp_projects" else given)
        if name == "embedding_model" and os.path.isdir(str(value)):  # hooks run in other folders
            value = os.path.abspath(str(value))
        table[name] = list(value) if isinstance(value, tuple) else value
    return value


def warning_for(name: str, value: settings.Value) -> str:
    """Return what a valid value does that the user may not expect, if anything."""
    return _AT_ZERO.get(name, "") if value == 0 else ""


def check_types(names: Iterable[str], in_memory: Collection[str]) -> None:
    """Raise InputError for a name in `context_types` that is no type of note, as agents would be told nothing."""
    known = dict.fromkeys([*TYPES, *in_memory])
    for name in names:
        if name.lower() not in known:
            raise InputError(
                f"`{name}` is no type of note. Leave it empty for the usual, or choose from {', '.join(known)}."
            )


def _project_roots(given: object) -> list[str]:
    """Return the full path of the project in each folder. Several folders are a list, or one text with commas."""
    if isinstance(given, list | tuple):
        names = [str(name) for name in given]
    elif os.path.isdir(os.path.expanduser(str(given))):
        names = [str(given)]
    else:
        names = [name.strip() for name in str(given).split(",")]
    roots = []
    for name in filter(None, names):
        folder = os.path.expanduser(name)
        project = projects.find(folder) if os.path.isdir(folder) else None
        if not project:
            raise InputError(f"`{name}` is not the folder of a project that has memory turned on.")
        roots.append(project.root)
    return list(dict.fromkeys(roots))
