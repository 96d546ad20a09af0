"""The private log of what sessions were told, and what they did with it. It holds ids and numbers, and no text.

Hooks only append to it, and read the sums that the worker has made. `recall.use` reads the log itself.
"""

import os
import time

from dotmem import folders
from dotmem.project.registry import Project

# What happened to an entry.
TOLD = "told"
TOLD_IN_PART = "told in part"  # The agent would have to open it for the rest.
OPENED = "opened"
CITED = "cited"
MET = "met"  # A command failed with its error.

# The cues, which say why it was told.
START = "start"
PROMPT = "prompt"
WORK = "work"
ERROR = "error"
FILE = "file"
HABIT = "habit"


def line(session: str, action: str, entry_id: str, kind: str, cost: int = 0, cue: str = "") -> str:
    fields = (int(time.time()), session, action, entry_id, kind, cue, cost)
    return "\t".join(" ".join(str(field).split()) for field in fields)


def add(project: Project, lines: list[str]) -> None:
    folders.append_lines(project.state.use_log, lines)


def lifts(project: Project, kind: str = "") -> dict[str, int]:
    """Return how far use has raised or lowered each entry, or each of one type, the highest first."""
    if not os.path.exists(project.state.use_log):
        return {}
    found = {}
    for fields in (each.split("\t") for each in folders.read_lines(project.state.lifts)):
        if len(fields) == 3 and kind in ("", fields[1]) and fields[2].removeprefix("-").isdecimal():
            found[fields[0]] = int(fields[2])
    return found


def noise(project: Project) -> set[str]:
    """Return the ids that the user has marked as noise. A mark is a person's choice, and so outlasts the log."""
    return set(folders.read_lines(project.state.noise))
