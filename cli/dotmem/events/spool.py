"""The spool holds what hooks report until the turn is recorded, as one private file for each event.

A hook writes down only that something happened. If the words are wanted too, they are added once they are redacted,
which is too slow for a hook and is left to a process in the background.
"""

from __future__ import annotations

import os

from dotmem import folders, quickjson
from dotmem.errors import DotmemError
from dotmem.events import deferred
from dotmem.events.event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MAX_EVENTS = 10_000  # waiting in one session
ABANDONED = 3600  # seconds of silence after which a session counts as over


def safe_name(session: str) -> str:
    """Return a session's id in a form that is safe as a file name."""
    name = "".join(char if char.isascii() and char.isalnum() else "-" for char in session[:100])
    return name or "unknown"


def kind_of(path: str) -> str:
    """Return the kind of the event in a spool file, which is the file's suffix."""
    return path.rpartition(".")[2]


class Spool:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def append(self, event: Event, redacted: Callable[[], Event | None] | None = None) -> None:
        """Add an event. If `redacted` is given, it runs in the background, and its event then takes the place."""
        folder = os.path.join(self.folder, safe_name(event.session))
        waiting = folders.list_dir(folder)
        if len(waiting) >= MAX_EVENTS:
            raise DotmemError(f"{MAX_EVENTS:,} events are waiting, so new ones are dropped. Run `dotmem flush`.")
        if not waiting:
            folders.private_dir(folder)
        # Files are numbered and not dated, so that their order holds when the clock jumps.
        number = next((int(name[:9]) + 1 for name in reversed(waiting) if name[:9].isdecimal()), 0)
        path = os.path.join(folder, f"{number:09}-{os.urandom(4).hex()}.{event.kind}")
        if not redacted:
            _write(path, event)
            return

        def fill_in() -> None:
            whole = redacted()
            if whole and os.path.exists(path):  # The session may have been forgotten meanwhile.
                _write(path, whole)

        deferred.run(folder, first=lambda: _write(path, event), later=fill_in)

    def await_redaction(self, session: str) -> None:
        """Wait until the session's events have their words."""
        deferred.wait(os.path.join(self.folder, session))

    def sessions(self) -> dict[str, list[str]]:
        """Return the waiting files of each session, oldest first."""
        found = {name: self.waiting(name) for name in folders.list_dir(self.folder)}
        return {name: paths for name, paths in found.items() if paths}

    def waiting(self, session: str) -> list[str]:
        folder = os.path.join(self.folder, session)
        return [os.path.join(folder, name) for name in folders.list_dir(folder)]

    def count(self) -> int:
        return sum(map(len, self.sessions().values()))

    def sweep(self, before: float) -> None:
        """Remove what killed hooks left half written, and the folders of sessions long over."""
        for session in folders.list_dir(self.folder):
            folder = os.path.join(self.folder, session)
            try:
                idle = os.stat(folder).st_mtime < before
                for entry in list(os.scandir(folder)):
                    if entry.name.startswith(".") and entry.stat().st_mtime < before:
                        folders.remove(entry.path)
                if idle:
                    os.rmdir(folder)
            except OSError:  # still in use
                continue


def _write(path: str, event: Event) -> None:
    """The file survives a killed process. Surviving a power cut would cost every tool call a disk flush."""
    folders.write_atomic(path, quickjson.dumps(vars(event)))


def load(path: str) -> Event | None:
    """Return the event in a spool file, or None if the file is damaged."""
    fields = folders.read_state(path)
    defaults = vars(Event(""))
    if "kind" not in fields or any(type(value) is not type(defaults.get(name)) for name, value in fields.items()):
        return None
    if not all(isinstance(item, str) for item in fields.get("paths", ())):
        return None
    return Event(**fields)
