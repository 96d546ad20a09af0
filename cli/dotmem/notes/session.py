"""The five parts of a session's note."""

import re
from typing import NamedTuple

from dotmem.notes import markdown
from dotmem.text import one_line

MAX_ITEMS = 12
EDITED = "Edited "  # starts an item of "Completed" that only lists files
COMMITTED = "Committed: "  # starts one with the subject of a commit, in notes that earlier releases wrote
_HEADINGS = ("Request", "Investigated", "Learned", "Completed", "Next steps")


class SessionSummary(NamedTuple):
    request: tuple[str, ...] = ()
    investigated: tuple[str, ...] = ()
    learned: tuple[str, ...] = ()
    completed: tuple[str, ...] = ()
    next_steps: tuple[str, ...] = ()

    def render(self) -> str:
        return "\n\n".join(
            "\n".join([f"## {heading}", *(f"- {one_line(item, 500)}" for item in part)])
            for heading, part in zip(_HEADINGS, self, strict=True)
            if part
        )

    def continued(self, later: "SessionSummary") -> "SessionSummary":
        """Return the summary with later work added.

        The first request stays however long it gets, and next steps are only the latest.
        """
        joined = [tuple(dict.fromkeys(old + new)) for old, new in zip(self, later, strict=True)]
        request, investigated, learned, completed, _ = (part[:1] + part[1:][1 - MAX_ITEMS :] for part in joined)
        return SessionSummary(request, investigated, learned, completed, later.next_steps)


def parse(body: str) -> SessionSummary:
    parts: dict[str, list[str]] = {heading.lower(): [] for heading in _HEADINGS}
    current: list[str] = []
    for line in markdown.logical_lines(body):
        if heading := re.match(r"#+ +(.*)", line):
            current = parts.get(heading[1].strip(" :").lower(), [])
        elif item := markdown.item_text(line):
            current.append(item)
    return SessionSummary(*map(tuple, parts.values()))


def completed(body: str) -> list[str]:
    """Return what a note that dotmem wrote says was done. It is for hooks, which have no time to load `parse`."""
    section = body.partition("## Completed\n")[2].partition("\n## ")[0]
    return [line[2:] for line in section.split("\n") if line.startswith("- ")]
