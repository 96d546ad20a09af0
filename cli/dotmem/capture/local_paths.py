"""Takes this machine's folders off the paths in an event, since notes travel to other machines."""

import os
import re
from collections.abc import Callable
from functools import lru_cache

from dotmem import spellings
from dotmem.events.event import Event
from dotmem.project.registry import Project

_project_in = lru_cache(maxsize=64)(Project)  # Making one takes longer than all else that is done to an event.


def localized(project: Project, event: Event) -> Event:
    """Return the event with paths relative to the project."""
    there = _project_in(project.root, project.key, event.folder)
    relative = [there.relative(path, event.cwd) for path in event.paths]
    shorten = _shortener(there.here, project.root, os.path.expanduser("~"))
    paths = [path for path in relative if path]
    return event.replace(paths=paths, text=shorten(event.text), output=shorten(event.output))


@lru_cache(maxsize=64)
def _shortener(here: str, root: str, home: str) -> Callable[[str], str]:
    """Return a function that takes these folders off the paths in a text."""
    slash = r"(?:/|\\+)"
    replacements = [(here, slash, ""), (here, r"(?![\w.-])", "."), (root, slash, ""), (home, f"(?={slash})", "~")]
    replacements = [each for each in replacements if len(each[0]) > 3]  # `/` or `C:\` is part of every path.
    patterns = [f"({spellings.pattern(folder.rstrip('/'))}{end})" for folder, end, _ in replacements]
    pattern = re.compile("|".join(patterns) or "(?!)")
    return lambda text: pattern.sub(lambda found: replacements[(found.lastindex or 1) - 1][2], text)
