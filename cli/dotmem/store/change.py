"""A change to the store, and the journal that makes it happen exactly once.

The whole change is written down before any file is touched. After a crash the next writer plays it again, so a
half-written batch is neither lost nor mistaken for a person's edit.
"""

import hashlib
import marshal
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from dotmem import folders, spellings
from dotmem.errors import DotmemError
from dotmem.notes.format import render
from dotmem.notes.note import Note, new_id
from dotmem.store import layout
from dotmem.store.git import ACTION
from dotmem.store.store import Store
from dotmem.text import one_line, printable

LISTED = 50  # lines in a commit message's body


@dataclass
class Change:
    action: str
    subject: str
    lines: list[str] = field(default_factory=list)
    trailers: dict[str, str] = field(default_factory=dict)
    files: dict[str, bytes | None] = field(default_factory=dict)  # None deletes
    by_person: bool = False
    merging: str = ""  # a second parent
    state_writes: dict[str, str | None] = field(default_factory=dict)  # private files, changed once it is committed
    found: dict[str, str] = field(default_factory=dict)  # digests of the files that it expects to replace
    token: str = field(default_factory=new_id)

    def put(self, note: Note) -> None:
        self.files[note.path] = render(note).encode()

    def edit_ledger(self, store: Store, ledger: str, *, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
        """Add ids to one of `layout.LEDGERS`, or take some out of it."""
        before = layout.ledger_ids(self.files.get(ledger, store.read(ledger)))
        after = before.union(add).difference(remove)
        if after != before:
            self.files[ledger] = layout.ledger_bytes(after)

    def list_notes(self, notes: Iterable[Note]) -> None:
        self.lines += [f"- {note.type}: {note.title} [{note.id}]" for note in notes]

    def message(self) -> str:
        """Return the commit message.

        Every piece is put on one line, and the trailers come last, so that no note's text can pose as one.
        """
        listed = self.lines if self.action == "forget" else self.lines[:LISTED]  # `restore` needs every id in them
        lines = [("  " if line.startswith(" ") else "") + one_line(line, 300) for line in listed]
        if len(self.lines) > len(listed):
            lines.append(f"- and {len(self.lines) - LISTED:,} more")
        trailers = {**self.trailers, ACTION: self.action, "Change": self.token}
        footer = [f"{name}: {one_line(value, 200)}" for name, value in trailers.items() if value]
        parts = (one_line(self.subject, 100), "\n".join(lines), "\n".join(footer))
        return printable("\n\n".join(part for part in parts if part)) + "\n"


def _digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


def write_file(store: str, path: str, data: bytes | None) -> None:
    if not layout.is_plain_path(store, path):
        raise DotmemError(f"{path} in {store} is a symlink or lies behind one. Replace it with a real file or folder.")
    full = os.path.join(store, path)
    if data is not None:
        os.makedirs(os.path.dirname(full), exist_ok=True)
        folders.write_atomic(full, data, 0o666)
        return
    folders.remove(full)
    with suppress(OSError):
        os.removedirs(os.path.dirname(full))


def apply(change: Change, store: str) -> list[str]:
    """Write the change's files, except where a person has got there since. Returns the paths that are as planned."""
    written = []
    for path, data in sorted(change.files.items(), key=lambda item: item[1] is not None):  # a folder may become a file
        current = layout.read(store, path)
        if current != data:
            if _digest(current) != change.found[path]:
                continue
            write_file(store, path, data)
        written.append(path)
    return written


def apply_state_writes(change: Change) -> None:
    for path, text in change.state_writes.items():
        if text is None:
            folders.remove(path)
        else:
            folders.private_dir(os.path.dirname(path))
            folders.write_atomic(path, text)


class Journal:
    def __init__(self, path: str) -> None:
        self.path = path

    def begin(self, change: Change, store: str) -> None:
        leaving = {spellings.comparable(path): path for path, data in change.files.items() if data is None}
        for path in change.files:
            if not layout.is_plain_path(store, path):
                raise DotmemError(f"{path} in {store} is behind a symlink. Replace the link with a real folder.")
            change.found[path] = _digest(layout.read(store, path))
            former = leaving.get(spellings.comparable(path), path)
            if former != path and spellings.is_same_file(os.path.join(store, former), os.path.join(store, path)):
                change.found[path] = ""  # Only its case changes, and what was read is deleted under the former name.
        folders.write_atomic(self.path, marshal.dumps(vars(change)))

    def unfinished(self) -> Change | None:
        try:
            with open(self.path, "rb") as file:
                return Change(**marshal.loads(file.read()))
        except (FileNotFoundError, EOFError, ValueError, TypeError):
            return None

    def end(self) -> None:
        folders.remove(self.path)
