"""Which versions of which files are one note, through edits and renames.

An id is not enough to tell. A file without one goes by its path, which changes when it moves and which another
machine may use for something else, and a copied file repeats its original's.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dotmem.notes import format
from dotmem.notes.note import derived_id
from dotmem.store import layout
from dotmem.store.git import Delta, Git
from dotmem.store.history import Commit


class Version(NamedTuple):
    path: str
    data: bytes

    @property
    def own_id(self) -> str:
        """The id that the file itself states, if any."""
        if (found := format.id_of(self.data, self.path)) != derived_id(self.path):
            return found
        return found if format.id_of(self.data, "") == found else ""

    @property
    def stand_in(self) -> str:
        """An id for a tombstone where the note's own would be ambiguous. It fits this path and content alone."""
        return derived_id("version", self.path, hashlib.sha256(self.data).hexdigest())

    def is_among(self, ids: set[str]) -> bool:
        return self.own_id in ids or self.stand_in in ids

    def resembles(self, other: "Version") -> bool:
        """For files that no id ties together: one only adds to the other, or they share most of their words."""
        shorter, longer = sorted((format.to_text(each.data).split() for each in (self, other)), key=len)
        if len(shorter) >= 4 and longer[: len(shorter)] == shorter:
            return True
        return 3 * len(set(shorter) & set(longer)) > 2 * len({*shorter, *longer})


Key = tuple[str, str]  # a path and a blob id


def read(git: Git, keys: Sequence[Key]) -> Iterator[tuple[Key, Version]]:
    """Those that are notes."""
    keys = [key for key in keys if key[1] and layout.is_note_path(key[0])]
    for key, data in zip(keys, git.blobs([blob for _, blob in keys]), strict=True):
        if data and not layout.is_page(key[0], data):
            yield key, Version(key[0], data)


class Counterparts:
    """The files that some changes add, or those that they remove: the other halves of any renames among them."""

    def __init__(self, versions: Iterable[tuple[Key, Version]]) -> None:
        self._by_id: dict[str, list[tuple[Key, Version]]] = {}
        for key, version in versions:
            self._by_id.setdefault(version.own_id, []).append((key, version))

    @classmethod
    def added(cls, git: Git, deltas: Iterable[Delta]) -> "Counterparts":
        return cls(read(git, [(delta.path, delta.new) for delta in deltas if not delta.old]))

    @classmethod
    def removed(cls, git: Git, deltas: Iterable[Delta]) -> "Counterparts":
        return cls(read(git, [(delta.path, delta.old) for delta in deltas if not delta.new]))

    def of(self, version: Version) -> Key | None:
        if version.own_id and (same := self._by_id.get(version.own_id)):
            return same[0][0]
        return next((key for key, other in self._by_id.get("", ()) if version.resembles(other)), None)


def trace(git: Git, commits: Sequence[Commit], seeds: dict[Key, Version]) -> dict[Key, Version]:
    """The seeds, with all that they were made from and made into."""
    touching: dict[str, list[tuple[Delta, Commit]]] = {}
    for commit in commits if seeds else ():
        for delta in commit.deltas:
            touching.setdefault(delta.path, []).append((delta, commit))
    found, pending = dict(seeds), list(seeds)
    while pending:
        path, blob = key = pending.pop()
        version, earlier, later = found[key], [], []
        for delta, commit in touching.get(path, ()):
            if delta.new == blob:
                earlier.append((path, delta.old) if delta.old else Counterparts.removed(git, commit.deltas).of(version))
            elif delta.old == blob:
                later.append((path, delta.new) if delta.new else Counterparts.added(git, commit.deltas).of(version))
        for other_key, other in read(git, [each for each in {*earlier, *later} if each and each not in found]):
            if other_key in earlier or other.own_id in ("", version.own_id):  # given a new id, it is a new note
                found[other_key] = other
                pending.append(other_key)
    return found
