"""A private folder for text that had to leave the store, and of which there is no other copy.

Each file is kept under its note's id and its old path, so that it can be found and put back.
"""

import os
from pathlib import Path

from dotmem import folders
from dotmem.store.store import Store


def folder(store: Store, note_id: str = "") -> Path:
    return Path(store.state.set_aside, note_id)


def keep(store: Store, note_id: str, path: str, data: bytes) -> str:
    """Write the file, after anything that is already kept under that name. Return where it is."""
    file = folder(store, note_id) / path
    folders.private_dir(file.parent)
    earlier = file.read_bytes() if file.exists() else b""
    if data not in earlier:
        folders.write_atomic(file, earlier + data)
    return os.fspath(file)


def files(store: Store, note_id: str) -> dict[str, bytes]:
    """Return what is kept of a note, by its path in the store."""
    top = folder(store, note_id)
    return {file.relative_to(top).as_posix(): file.read_bytes() for file in top.rglob("*") if file.is_file()}


def discard(store: Store, note_id: str) -> None:
    folders.remove_tree(folder(store, note_id))
