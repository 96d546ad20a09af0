"""When each session went off the record and came back, and whether its user has been told.

It belongs to no project, since a session may work in several. Every hook reads it, so it keeps to `os`.
"""

import os

from dotmem import folders, paths
from dotmem.events.spool import safe_name

OFF = "off"
ON = "on"
ERASED = "erased"  # Turns that had been kept were taken back.
_TOLD = "told"


class SwitchLog:
    """One session's log. Lines are only appended, since hooks, the worker and the MCP server all write to it."""

    def __init__(self, session: str) -> None:
        self._path = os.path.join(paths.switch_logs(), safe_name(session))
        self._lines = []
        for line in folders.read_lines(self._path):
            milliseconds, _, word = line.partition(" ")
            if milliseconds.isdecimal():
                self._lines.append((int(milliseconds), word))

    def is_off(self, *, before: float | None = None) -> bool:
        """Return True if the session is off the record now, or was so just `before` a time."""
        switches = [word for at, word in self._switches() if before is None or at < _milliseconds(before)]
        return switches[-1:] == [OFF]

    def has_switched(self, *, since: float) -> bool:
        return any(at >= _milliseconds(since) for at, _ in self._switches())

    def switch(self, word: str, now: float) -> None:
        """Switch from now on, even if the clock has been set back since the last switch."""
        self._append(max([_milliseconds(now), *(at + 1 for at, _ in self._switches())]), word)

    def add(self, word: str, time: float) -> None:
        """Note what happened at an earlier time. A switch that came after it still holds."""
        self._append(_milliseconds(time), word)

    def take_untold(self) -> list[str]:
        """Return what has been added since this was last asked."""
        untold: list[str] = []
        for _, word in self._lines:
            untold = [] if word == _TOLD else [*untold, word]
        if untold:
            self._append(0, _TOLD)
        return untold

    def _switches(self) -> list[tuple[int, str]]:
        return sorted((line for line in self._lines if line[1] in (OFF, ON)), key=lambda line: line[0])

    def _append(self, milliseconds: int, word: str) -> None:
        folders.private_dir(paths.switch_logs())
        folders.append_lines(self._path, [f"{milliseconds} {word}"])
        self._lines.append((milliseconds, word))


def _milliseconds(time: float) -> int:
    return round(time * 1000)
