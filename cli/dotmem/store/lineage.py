"""Which versions of which files are one note, through edits and renames.

An id is not enough to tell. A file without one goes by its path, which changes when it moves and which another
machine may use for something else, and a copied file repeats its original's.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from dotmem.notes import format
from dotmem.notes.note import Note, derived_id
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
    def note(self) -> Note:
        return format.read(self.data, self.path)

    @property
    def version_id(self) -> str:
        """An id for a tombstone where the note's own would be ambiguous. It fits this path and content alone."""
        return derived_id("version", self.path, hashlib.sha256(self.data).hexdigest())

    def is_among(self, ids: set[str]) -> bool:
        return self.own_id in ids or self.version_id in ids

    @property
    def words(self) -> list[str]:
        return format.to_text(self.data).split()

    def continues(self, earlier: "Version") -> bool:
        """It has all of the other's text, and at most adds to it."""
        before, now = earlier.words, self.words
        return now == before or (len(before) >= 4 and now[: len(before)] == before)

    def resembles(self, other: "Version") -> bool:
        """Only a guess: "never restart Redis in office hours" resembles the same about Postgres."""
        ours, theirs = set(self.words), set(other.words)
        return 2 * len(ours & theirs) > len(ours | theirs)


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

    def of(self, version: Version, fits: Callable[[Version], bool] | None = None) -> Key | None:
        """The one with the same id, or else one without an id that `fits`: by default, by continuing it."""
        if version.own_id and (same := self._by_id.get(version.own_id)):
            return same[0][0]
        fits = fits or (lambda other: other.continues(version))
        return next((key for key, other in self._by_id.get("", ()) if fits(other)), None)


class Lineage:
    def __init__(self, git: Git, commits: Sequence[Commit]) -> None:
        self.git = git
        self.commits = commits
        self.certain: dict[Key, Version] = {}
        self.alike: dict[Key, Version] = {}  # they hold its text, but what became of them may be another note
        self._touching: dict[str, list[tuple[Delta, Commit]]] = {}
        for commit in commits:
            for delta in commit.deltas:
                self._touching.setdefault(delta.path, []).append((delta, commit))

    @property
    def versions(self) -> dict[Key, Version]:
        return self.certain | self.alike

    def every_key(self) -> list[Key]:
        return list({(path, delta.new) for path, pairs in self._touching.items() for delta, _ in pairs})

    def trace(self, seeds: Iterable[tuple[Key, Version]]) -> None:
        """Take in the seeds, all that they were made from and made into, and their exact copies."""
        pending = list(seeds)
        guesses: list[tuple[Key, Version]] = []
        while pending:
            key, version = pending.pop()
            if key not in self.certain:
                self.certain[key] = version
                later = read(self.git, list(self._later(key, version)))
                pending += (pair for pair in later if pair[1].own_id in ("", version.own_id))  # a new id is a new note
                pending += read(self.git, list(self._earlier(key, version, version.continues)))
                guesses += read(self.git, list(self._earlier(key, version, version.resembles)))
        while guesses:
            key, version = guesses.pop()
            if key not in self.certain and key not in self.alike:
                self.alike[key] = version
                guesses += read(self.git, list(self._earlier(key, version, version.resembles)))
        blobs = {blob for _, blob in self.certain}
        self.alike |= read(self.git, [key for key in self.every_key() if key[1] in blobs and key not in self.certain])

    def _earlier(self, key: Key, version: Version, fits: Callable[[Version], bool]) -> Iterator[Key]:
        for delta, commit in self._touching.get(key[0], ()):
            if delta.new == key[1] and delta.old:
                yield delta.path, delta.old
            elif delta.new == key[1] and (former := Counterparts.removed(self.git, commit.deltas).of(version, fits)):
                yield former

    def _later(self, key: Key, version: Version) -> Iterator[Key]:
        for delta, commit in self._touching.get(key[0], ()):
            if delta.old == key[1] and delta.new:
                yield delta.path, delta.new
            elif delta.old == key[1] and (moved := Counterparts.added(self.git, commit.deltas).of(version)):
                yield moved
