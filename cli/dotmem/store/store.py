"""A store: a folder of markdown that is a git repository. It knows nothing of the project around it."""

import os

from dotmem.paths import StoreState
from dotmem.store import layout


class Store:
    """It holds either notes or conversations.

    `repository` and `revision` say where the history is, for a folder that only holds a copy of a past commit.
    """

    def __init__(
        self, path: str, state: StoreState, *, holds_notes: bool = True, repository: str = "", revision: str = "HEAD"
    ) -> None:
        self.path = path
        self.state = state
        self.holds_notes = holds_notes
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
