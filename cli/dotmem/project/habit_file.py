"""The user's strongest habits, as the worker lists them for hooks, a line for each.

A line says where the words are, and holds none of them. So forgetting a conversation leaves nothing to take out here.
"""

from dotmem import folders
from dotmem.project.registry import Project

# The moments at which a habit tends to come.
START = "start"
EDIT = "edit"
COMMIT = "commit"


class Listed:
    """It is a plain class because hooks cannot afford to import dataclasses."""

    def __init__(self, id: str, moment: str, sessions: str, *places: str) -> None:
        self.id = id
        self.moment = moment
        self.sessions = sessions
        self.places = places  # of quotes, each as PASSAGE:START:END


def write(project: Project, habits: list[Listed]) -> None:
    lines = [" ".join([each.id, each.moment, each.sessions, *each.places]) for each in habits]
    folders.write_atomic(project.state.habits, "".join(f"{line}\n" for line in lines))


def read(project: Project) -> list[Listed]:
    """Return the habits, the strongest first."""
    return [Listed(*fields) for fields in map(str.split, folders.read_lines(project.state.habits)) if len(fields) > 3]


def strongest(project: Project, moment: str) -> Listed | None:
    return next((each for each in read(project) if each.moment == moment), None)
