"""A store: a folder of markdown that is a git repository. It knows nothing of the project around it."""

import os

from dotmem.paths import StoreState
from dotmem.store import layout

# The kinds of store.
PROJECT = "project"
CONVERSATIONS = "conversations"
PERSONAL = "personal"
AUTO_MEMORY = "auto memory"  # Claude Code's own folder, which is no repository and is only ever read
FORMAT_FILES = {
    PROJECT: layout.FORMAT_FILE,
    CONVERSATIONS: layout.CONVERSATIONS_FORMAT_FILE,
    PERSONAL: layout.PERSONAL_FORMAT_FILE,
}


class Store:
    """`repository` and `revision` say where the history is, for a folder that only holds a copy of a past commit."""

    def __init__(
        self, path: str, state: StoreState, kind: str = PROJECT, *, repository: str = "", revision: str = "HEAD"
    ) -> None:
        self.path = path
        self.state = state
        self.kind = kind
        self.holds_notes = kind != CONVERSATIONS
        self.origin = kind if kind in (PERSONAL, AUTO_MEMORY) else ""  # what its notes are marked with
        self.format_file = FORMAT_FILES.get(kind, layout.FORMAT_FILE)
        self.repository = repository or path
        self.revision = revision
        self.git_dir = os.path.join(self.repository, ".git")

    def exists(self) -> bool:
        return os.path.isdir(self.git_dir)

    def file(self, path: str) -> str:
        """Return the full path of a file in the store."""
        return os.path.join(self.path, path)

    def read(self, path: str, limit: int = -1) -> bytes | None:
        """Return a file's content, or None if it is missing or lies behind a symlink."""
        return layout.read(self.path, path, limit)

    def ledger(self, name: str) -> set[str]:
        """Return the ids in one of `layout.LEDGERS`."""
        return layout.read_ledger(self.path, name)
