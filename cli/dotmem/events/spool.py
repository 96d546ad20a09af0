"""The spool holds events until they are written up, as one private file each in a folder for each session.

It is the only place for text that has not been redacted.
"""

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
    """Return a session's id in a form that is safe as a file name."""
    name = "".join(char if char.isascii() and char.isalnum() else "-" for char in session[:100])
    return name or "unknown"


def kind_of(path: str) -> str:
    """Return the kind of the event in a spool file, which is the file's suffix."""
    return path.rpartition(".")[2]


def cut(text: str) -> str:
    """Return the text without what exceeds `MAX_TEXT`.

    Only the end may go, since the text is not yet redacted. Without its start, a private span or a key would not be
    recognised.
    """
    if len(text) <= MAX_TEXT:
        return text
    parts = text[:MAX_TEXT].rsplit(None, 1)  # The last word goes too, as it may be half of a secret.
    kept = parts[0] if len(parts) == 2 else ""
    return kept + "\n[cut]"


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
        """Add an event, and return how many of its session's events are now waiting."""
        folder = os.path.join(self.folder, safe_name(event.session))
        waiting = folders.list_dir(folder)
        if len(waiting) >= MAX_EVENTS:
            raise DotmemError(f"{MAX_EVENTS:,} events are waiting, so new ones are dropped. Run `dotmem flush`.")
        # Files are numbered and not dated, so that their order holds when the clock jumps.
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


def load(path: str) -> Event | None:
    """Return the event in a spool file, or None if the file is damaged."""
    fields = folders.read_state(path)
    defaults = vars(Event(""))
    if "kind" not in fields or any(type(value) is not type(defaults.get(name)) for name, value in fields.items()):
        return None
    if not all(isinstance(item, str) for item in fields.get("paths", ())):
        return None
    return Event(**fields)
