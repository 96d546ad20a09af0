"""Events waiting to be written up: one private file each, in a folder a session. The only place for raw text."""

import os

from dotmem import folders, quickjson
from dotmem.errors import DotmemError
from dotmem.events.event import EDIT, READ, Event

MAX_TEXT = 200_000  # characters kept of any one text
LONG_TURN = 60  # events; a turn is written up each time that it gains this many
MAX_EVENTS = 10_000  # waiting in one session
ABANDONED = 3600  # seconds of silence after which a session counts as over

_SOURCE_FILES = (
    *(".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".kt", ".swift", ".c", ".h", ".cc", ".cpp", ".cs"),
    *(".rb", ".php", ".vue", ".svelte", ".html", ".css", ".md", ".rst"),
)
_PUBLIC_TOOLS = ("WebFetch", "WebSearch", "Glob", "web_fetch", "google_web_search", "webfetch", "websearch", "glob")
_SECRET_HINTS = ("pass", "pwd", "secret", "token", "key", "auth", "cred", "://")


def safe_name(session: str) -> str:
    name = "".join(char if char.isascii() and char.isalnum() else "-" for char in session[:100])
    return name or "unknown"


def kind_of(path: str) -> str:
    return path.rpartition(".")[2]


def cut(text: str) -> str:
    """Only the end may go, as it is not yet redacted: without its start, a private span or a key is not recognised."""
    if len(text) <= MAX_TEXT:
        return text
    *whole, _ = text[:MAX_TEXT].rsplit(None, 1) or [""]
    return "".join(whole) + "\n[cut]"


def _needed_output(event: Event) -> str:
    """Return as much of a tool's output as the worker has a use for.

    What was read is never written up. The worker only searches it for secrets, to know them when the agent repeats
    them. In source code and on the web, those are on lines that name one. Any line of another file may be a secret.
    """
    output = cut(event.output)
    if event.failed:
        return output
    if event.action == EDIT:
        return ""
    reads_source = event.action == READ and bool(event.paths) and event.paths[0].endswith(_SOURCE_FILES)
    if not (reads_source or event.tool in _PUBLIC_TOOLS):
        return output
    # Unlike `lower` alone, this keeps every character in its place.
    folded = output.encode("ascii", "replace").lower().decode()
    if "<private" in folded:
        return output
    lines = {}
    for hint in _SECRET_HINTS:
        end = 0
        while (found := folded.find(hint, end)) >= 0:
            start = folded.rfind("\n", 0, found) + 1
            end = folded.find("\n", found) + 1 or len(folded)
            lines[start] = output[start:end]
    return "".join(lines[start] for start in sorted(lines))


class Spool:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def append(self, event: Event) -> int:
        """Returns how many of the session's events are waiting."""
        folder = os.path.join(self.folder, safe_name(event.session))
        waiting = folders.list_dir(folder)
        if len(waiting) >= MAX_EVENTS:
            raise DotmemError(f"{MAX_EVENTS:,} events are waiting, so new ones are dropped. Run `dotmem flush`.")
        # Counted, not timed: the order holds when the clock jumps.
        number = next((int(name[:9]) + 1 for name in reversed(waiting) if name[:9].isdecimal()), 0)
        path = os.path.join(folder, f"{number:09}-{os.urandom(4).hex()}.{event.kind}")
        data = quickjson.dumps(vars(event.replace(text=cut(event.text), output=_needed_output(event))))
        try:
            folders.write_atomic(path, data)
        except FileNotFoundError:
            folders.private_dir(folder)
            folders.write_atomic(path, data)
        return len(waiting) + 1

    def sessions(self) -> dict[str, list[str]]:
        """The waiting files of each session, oldest first."""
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


def load(path: str) -> Event | None:
    """None for a damaged file."""
    fields, blank = folders.read_state(path), vars(Event(""))
    if "kind" not in fields or any(type(value) is not type(blank.get(name)) for name, value in fields.items()):
        return None
    return Event(**fields) if all(isinstance(item, str) for item in fields.get("paths", ())) else None
