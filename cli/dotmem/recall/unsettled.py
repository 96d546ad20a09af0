"""Notes that were edited by hand since the last write. What retells them is mended only by the next one."""

import os
from collections.abc import Iterable

from dotmem import folders
from dotmem.cache.catalog import Catalog


def sessions_among(catalog: Catalog, sessions: Iterable[str]) -> set[str]:
    """Return those of the sessions that wrote such a note."""
    settled = catalog.store.state.settled
    if folders.read_line(settled) in ("", catalog.generation()):
        return set()
    notes = (note for session in set(sessions) for note in catalog.of_session(session))
    edited = [note for note in notes if note.by_person and note.digest and note.type != "session"]
    return {note.session for note in edited if _saved(catalog.store.file(note.path)) > _saved(settled)}


def _saved(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0
