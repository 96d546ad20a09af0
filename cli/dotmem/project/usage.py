"""How often reminders have lately brought up each lesson. It is private, since it differs from person to person."""

import time
from collections.abc import Iterable

from dotmem import folders
from dotmem.project.registry import Project

KEPT_DAYS = 60


def record(project: Project, note_ids: Iterable[str]) -> None:
    folders.append_lines(project.state.recalled, [f"{int(time.time())} {note_id}" for note_id in note_ids])


def counts(project: Project) -> dict[str, int]:
    found: dict[str, int] = {}
    for line in folders.read_lines(project.state.recalled):
        note_id = line.partition(" ")[2]
        found[note_id] = found.get(note_id, 0) + 1
    return found


def drop_old(project: Project) -> None:
    cutoff = str(int(time.time()) - KEPT_DAYS * 86400)
    lines = folders.read_lines(project.state.recalled)
    if lines and lines[0] < cutoff:
        folders.write_atomic(project.state.recalled, "".join(f"{line}\n" for line in lines if line >= cutoff))
