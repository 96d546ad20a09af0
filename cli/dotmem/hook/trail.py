"""What the agent has done so far in this turn, by which a tool hook tells whether to match again.

Every tool hook reads it, so it is a few lines in a file. They hold paths, ids and counts, and no words.
"""

import os

from dotmem import folders
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.spool import safe_name
from dotmem.project.registry import Project
from dotmem.project.reminder_files import with_earlier_paths

MAX_MATCHES = 3  # in one turn, besides the prompt's
MATCH_AT_CALLS = (1, 5)  # The last match is kept for a plan or the first edit.
MAX_CALLS = 200  # Later ones are not written down.
_PLANNING_TOOLS = ("update_plan", "TodoWrite", "write_todos", "todowrite")


class Trail:
    """Parallel hooks append to it. A line is a kind and a value, with a tab between them."""

    def __init__(self, project: Project, event: Event) -> None:
        self._project = project
        self._path = project.state.trail(safe_name(event.session))
        self._lines: list[list[str]] = []

    def start(self, transcript: str) -> None:
        """Begin a turn, at the present end of its transcript."""
        offset = os.path.getsize(transcript) if os.path.isfile(transcript) else 0
        folders.private_dir(os.path.dirname(self._path))
        folders.write_atomic(self._path, f"start\t{offset}\n")

    def end(self) -> None:
        """Leave no path behind, since the turn may yet be taken off the record or forgotten."""
        folders.remove(self._path)

    def step(self, event: Event, paths: list[str]) -> tuple[bool, list[str]]:
        """Note a tool call. Return whether to match now, and the passages that wait for its files to be touched."""
        self._lines = [line.split("\t") for line in folders.read_lines(self._path)]
        calls = len(self._values("call")) + 1
        if event.subagent or not self._values("start") or calls > MAX_CALLS:
            return False, []
        first_touched = [path for path in dict.fromkeys(paths) if path not in self.opened and path.isprintable()]
        near = [line for line in self._lines if line[0] == "near" and len(line) == 3]
        known_as = with_earlier_paths(self._project, first_touched) if near else []
        waiting = [passage for _, path, passage in near if path in known_as]
        reason = self._reason_to_match(event, calls)
        opened = [] if event.off_record else first_touched
        new = [["call", ""], *(["opened", path] for path in opened), *([["match", reason]] if reason else [])]
        self._add(new)
        return bool(reason), waiting

    def _reason_to_match(self, event: Event, calls: int) -> str:
        done = self._values("match")
        if len(done) >= MAX_MATCHES:
            return ""
        if event.action == kinds.EDIT and "edit" not in done:
            return "edit"
        if event.role == kinds.APPROVED_PLAN:
            return "plan"
        is_due = calls in MATCH_AT_CALLS or (event.tool in _PLANNING_TOOLS and "plan" not in done)
        if not is_due or ("edit" not in done and len(done) == MAX_MATCHES - 1):
            return ""
        return "plan" if event.tool in _PLANNING_TOOLS else "work"

    @property
    def offset(self) -> int:
        """Where the turn starts in the transcript."""
        return int(next((value for value in self._values("start") if value.isdecimal()), 0))

    @property
    def opened(self) -> list[str]:
        return self._values("opened")

    @property
    def has_told(self) -> bool:
        """Whether the agent has been told of an episode in this turn."""
        return bool(self._values("told"))

    @property
    def commits_told(self) -> int:
        return len(self._values("commit"))

    def note_told(self) -> None:
        self._add([["told", ""]])

    def note_commit(self) -> None:
        self._add([["commit", ""]])

    def wait_for(self, passage_by_file: dict[str, str]) -> None:
        """Note the episodes and commits that are worth telling if the agent goes on to touch one of their files."""
        self._add([["near", path, passage] for path, passage in passage_by_file.items() if path.isprintable()])

    def _add(self, lines: list[list[str]]) -> None:
        self._lines += lines
        folders.append_lines(self._path, ["\t".join(line) for line in lines])

    def _values(self, kind: str) -> list[str]:
        return [line[1] for line in self._lines if line[0] == kind and len(line) > 1]
