"""What a session has in view, so that nothing is repeated and the budget holds. Appended to by parallel hooks.

It is kept apart from the log of use, which it feeds: that may be deleted, and leaves out what is off the record.
"""

import os

from dotmem import folders
from dotmem.events.event import Event
from dotmem.events.spool import safe_name
from dotmem.project import use_log
from dotmem.project.registry import Project
from dotmem.text import tokens

# In tokens. Each prompt adds to what may be spent, so a long session is never left with nothing.
BUDGET = 2000  # at the start, after a compaction, and at the most
PER_PROMPT = 500

Logged = tuple[str, str, str, int]  # an action, and the id, type and tokens of an entry


class ShownLog:
    """A subagent has a context of its own, and so a record of its own. A line is: kind, name, tokens, writer."""

    def __init__(self, project: Project, event: Event) -> None:
        self.path = os.path.join(project.state.shown, safe_name(f"{event.session}-{event.subagent}"))
        self.me = os.urandom(4).hex()
        self._project = project
        self._event = event
        self._load()

    def _load(self) -> None:
        self.listed: set[str] = set()  # ids in the start-of-session index
        self.touched: set[str] = set()
        self.explained: set[str] = set()  # the files whose commits have been looked at
        self.reminded: dict[str, str] = {}  # id to the writer who got it in
        self.spent = 0
        self.compacted = False
        try:
            with open(self.path, "rb") as file:
                lines = [line.split("\t") for line in file.read().decode(errors="replace").split("\n")]
        except FileNotFoundError:
            return
        for kind, name, cost, writer in (line for line in lines if len(line) == 4 and line[2].isdecimal()):
            if kind == "compacted":
                self.listed, self.spent, self.compacted = set(), 0, True
                self.touched, self.explained, self.reminded = set(), set(), {}  # All that is out of its view.
            elif kind == "prompt":
                self.spent = max(0, self.spent - PER_PROMPT)
            elif kind == "listed":
                self.listed.add(name)
            elif kind == "touched":
                self.touched.add(name)
            elif kind == "explained":
                self.explained.add(name)
            elif name not in self.reminded and self.spent + int(cost) <= BUDGET:
                self.reminded[name] = writer
                self.spent += int(cost)

    @property
    def has_plenty_left(self) -> bool:
        """Whether there is room for what only may help, beside any reminder that is still to come."""
        return self.spent < BUDGET / 2

    def add(self, kind: str, costs: dict[str, int]) -> None:
        if costs:
            folders.private_dir(os.path.dirname(self.path))
            with open(self.path, "ab", buffering=0) as file:
                file.write("".join(f"{kind}\t{name}\t{cost}\t{self.me}\n" for name, cost in costs.items()).encode())

    def log(self, cue: str, entries: list[Logged], text: str = "") -> None:
        """Add to the log of use. What a `text` costs besides its entries, such as headings, is logged with no id."""
        rest = tokens(text) - sum(cost for *_, cost in entries)
        if rest > 0:
            entries = [*entries, (use_log.TOLD, "", "", rest)]
        if not self._event.off_record:
            session = self._event.session
            use_log.add(self._project, [use_log.line(session, *entry, cue) for entry in entries])

    def refill(self) -> None:
        """Add a prompt's share to the budget."""
        if self.spent:
            self.add("prompt", {"": 0})
            self._load()

    def claim(self, costs: dict[str, int]) -> list[str]:
        """Return the ids that this hook may show. The file's order settles a race, the same way for every reader."""
        costs = {name: cost for name, cost in costs.items() if name not in self.reminded}
        self.add("reminded", costs)
        self._load()
        return [note_id for note_id in costs if self.reminded.get(note_id) == self.me]
