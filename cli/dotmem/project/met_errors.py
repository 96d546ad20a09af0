"""Which sessions have met each error. It holds only digests, so an error can be counted before it is worth a note."""

from typing import NamedTuple

from dotmem import folders
from dotmem.project.registry import Project

_KEPT = 5000


class Sighting(NamedTuple):
    error: str
    session: str
    time: str
    lesson: str  # the id that the lesson of its remedy has or would have


def add(project: Project, new: Sighting) -> list[Sighting]:
    """Record a sighting, and return those of its error up to its time. An import may have recorded later ones."""
    lines = folders.read_lines(project.state.met_errors)
    if (line := " ".join(new)) not in lines:
        lines.append(line)
        folders.write_atomic(project.state.met_errors, "".join(f"{each}\n" for each in lines[-_KEPT:]))
    found = [Sighting(*fields) for fields in map(str.split, lines) if len(fields) == len(Sighting._fields)]
    return [each for each in found if each.error == new.error and each.time <= new.time]
