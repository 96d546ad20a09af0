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
from dotmem.store.git import Commit, Delta, Git, Key, written_by


class Version(NamedTuple):
    """A note's file as it was in some commit."""

    path: str
    data: bytes

    @property
    def own_id(self) -> str:
        """Return the id that the file itself states, or nothing if it only has one from its path."""
        note_id = format.id_of(self.data, self.path)
        if note_id == derived_id(self.path) and format.id_of(self.data, "") != note_id:
            return ""
        return note_id

    @property
    def note(self) -> Note:
        return format.read(self.data, self.path)

    @property
    def version_id(self) -> str:
        """Return an id that fits only this path and content, for a tombstone of a note without an id of its own."""
        return derived_id("version", self.path, hashlib.sha256(self.data).hexdigest())

    def is_among(self, ids: set[str]) -> bool:
        return self.own_id in ids or self.version_id in ids

    @property
    def words(self) -> list[str]:
        return format.to_text(self.data).split()

    def continues(self, earlier: "Version") -> bool:
        """Return True if this version has all of the earlier one's text, and at most adds to its end."""
        before, now = earlier.words, self.words
        return now == before or (len(before) >= 4 and now[: len(before)] == before)

    def resembles(self, other: "Version") -> bool:
        """Return True if the two share most of their words.

        That is only a guess: "never restart Redis in office hours" resembles the same about Postgres.
        """
        ours, theirs = set(self.words), set(other.words)
        return 2 * len(ours & theirs) > len(ours | theirs)


def read(git: Git, keys: Iterable[Key]) -> Iterator[tuple[Key, Version]]:
    """Yield each key with its version, and skip the files that are not notes."""
    for key, data in git.files(key for key in keys if layout.is_note_path(key[0])):
        if data and not layout.is_page(key[0], data):
            yield key, Version(key[0], data)


class Counterparts:
    """The notes that some changes add, or those that they remove. The other half of a rename is looked for here."""

    def __init__(self, versions: Iterable[tuple[Key, Version]]) -> None:
        self._by_id: dict[str, list[tuple[Key, Version]]] = {}
        for key, version in versions:
            self._by_id.setdefault(version.own_id, []).append((key, version))

    @classmethod
    def added(cls, git: Git, deltas: Iterable[Delta]) -> "Counterparts":
        return cls(read(git, [delta.after for delta in deltas if not delta.old]))

    @classmethod
    def removed(cls, git: Git, deltas: Iterable[Delta]) -> "Counterparts":
        return cls(read(git, [delta.before for delta in deltas if not delta.new]))

    def of(self, version: Version, fits: Callable[[Version], bool] | None = None) -> Key | None:
        """Return the file with the same id as `version`, or else one without an id that `fits`.

        By default a file fits if it continues `version`.
        """
        if version.own_id and version.own_id in self._by_id:
            key, _ = self._by_id[version.own_id][0]
            return key
        for key, other in self._by_id.get("", ()):
            is_match = fits(other) if fits else other.continues(version)
            if is_match:
                return key
        return None


class Lineage:
    """The versions of some notes in a list of commits. `trace` finds them."""

    def __init__(self, git: Git, commits: Sequence[Commit]) -> None:
        self.git = git
        self.commits = commits
        self.keys = list(written_by(commits))  # of every file, and not only of those notes
        self.certain: dict[Key, Version] = {}
        self.alike: dict[Key, Version] = {}  # they hold its text, but what became of them may be another note
        self._touching: dict[str, list[tuple[Delta, Commit]]] = {}
        for commit in commits:
            for delta in commit.deltas:
                self._touching.setdefault(delta.path, []).append((delta, commit))

    @property
    def versions(self) -> dict[Key, Version]:
        return self.certain | self.alike

    def trace(self, seeds: Iterable[tuple[Key, Version]]) -> None:
        """Add the seeds, every version that they were made from or made into, and their exact copies."""
        pending = list(seeds)
        guesses: list[tuple[Key, Version]] = []
        while pending:
            key, version = pending.pop()
            if key not in self.certain:
                self.certain[key] = version
                for later_key, later in read(self.git, self._later(key, version)):
                    if later.own_id in ("", version.own_id):  # a new id is a new note
                        pending.append((later_key, later))
                pending += read(self.git, self._earlier(key, version, version.continues))
                guesses += read(self.git, self._earlier(key, version, version.resembles))
        while guesses:
            key, version = guesses.pop()
            if key not in self.certain and key not in self.alike:
                self.alike[key] = version
                guesses += read(self.git, self._earlier(key, version, version.resembles))
        blobs = {blob for _, blob in self.certain}
        copies = [key for key in self.keys if key[1] in blobs and key not in self.certain]
        self.alike.update(read(self.git, copies))

    def _earlier(self, key: Key, version: Version, fits: Callable[[Version], bool]) -> Iterator[Key]:
        """Yield the versions that were edited or renamed into this one."""
        path, blob = key
        for delta, commit in self._touching.get(path, ()):
            if delta.new != blob:
                continue
            if delta.old:
                yield path, delta.old
            elif former := Counterparts.removed(self.git, commit.deltas).of(version, fits):
                yield former

    def _later(self, key: Key, version: Version) -> Iterator[Key]:
        """Yield the versions that this one was edited or renamed into."""
        path, blob = key
        for delta, commit in self._touching.get(path, ()):
            if delta.old != blob:
                continue
            if delta.new:
                yield path, delta.new
            elif moved := Counterparts.added(self.git, commit.deltas).of(version):
                yield moved
