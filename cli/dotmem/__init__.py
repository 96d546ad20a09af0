"""Persistent memory for coding agents, kept as markdown in git."""

import os

TYPE_CHECKING = False  # Every hook imports this file before anything else, and `typing` takes too long to load.
if TYPE_CHECKING:
    from dotmem.api import Memory

__version__ = "0.1.0"


def open(path: str | os.PathLike[str] = ".") -> "Memory":
    """Return the memory of the project that a folder is in. Raise `errors.NoStoreError` if it has none."""
    from dotmem import api
    from dotmem.project import registry

    return api.Memory(registry.require(os.fspath(path)))
