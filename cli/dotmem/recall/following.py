"""Finds the files that a note is about now, after renames and splits."""

import re
from functools import cached_property

from dotmem import folders
from dotmem.cache.index.terms import terms, words
from dotmem.notes.note import Note
from dotmem.project.source import has_word
from dotmem.recall.code_history import CodeHistory, paths_of
from dotmem.recall.moves import PATCH, Move, moves_in

DEPTH = 1000  # commits that are searched for moves
_BATCH = 20  # commits that are read at once


class Follower:
    """Each method raises OSError if git runs out of time."""

    def __init__(self, history: CodeHistory) -> None:
        self.history = history
        self._terms: dict[str, set[str]] = {}

    @cached_property
    def _log(self) -> list[tuple[str, list[Move]]]:
        """The moves of each recent commit, oldest first, and then of the work tree. A commit is read only once."""
        git, cache = self.history.git, self.history.project.state.moves
        commits = git("rev-list", f"-{DEPTH}", "--min-parents=1", "--no-merges", "HEAD", "--").split()
        if git("config", "--get-regexp", r"^remote\..*\.promisor$"):  # A partial clone would download each file.
            commits = []
        known = folders.read_state(cache)
        unread = [commit for commit in commits if commit not in known]
        for start in range(0, len(unread), _BATCH):
            patches = git("show", "--format=commit %H", *PATCH, *unread[start : start + _BATCH], "--")
            for patch in f"\n{patches}".split("\ncommit ")[1:]:
                known[patch.partition("\n")[0]] = [list(move) for move in moves_in(patch, {})]
            folders.write_state(cache, known)
        log = [(commit, [Move(*move) for move in known.get(commit, ())]) for commit in reversed(commits)]
        return [*log, ("", self.history.uncommitted_moves)]

    def earlier_paths(self) -> dict[str, set[str]]:
        """Return the files that each file's code came from, directly or not."""
        earlier: dict[str, set[str]] = {}
        for _, moves in self._log:
            inherited = [(move.new, {move.old, *earlier.get(move.old, ())}) for move in moves]
            for path, sources in inherited:
                earlier.setdefault(path, set()).update(sources - {path})
        return earlier

    def places(self, note: Note) -> set[str]:
        """Return the files that declare a note's symbols. Without any, its own and the parts that it speaks of."""
        own, parts = self._descendants(note)
        found: set[str] = set()
        for name in note.symbols or note.identifiers:
            if holders := {path for path in own | parts if has_word(self.history.source(path), name)}:
                best = self._declaring(name, holders)
                found |= best & own or best
            elif note.symbols and len(words(name)) > 1:  # It was rewritten on its way. One word could be a namesake.
                found |= self._declaring(name, self.history.files_with(name))
        if found or not parts:
            return found or own
        shared = {path: len(self._terms_of(path).intersection(terms(note.bare_title))) for path in own | parts}
        best = {path for path in shared if shared[path] == max(shared.values())}
        return own if best & own else own | best

    def _declaring(self, name: str, paths: set[str]) -> set[str]:
        """Return those of some files that are likeliest to declare a name."""
        ranks = {path: _declaration(self.history.source(path), name) for path in paths}
        return {path for path in paths if ranks[path] == min(ranks.values())}

    def _descendants(self, note: Note) -> tuple[set[str], set[str]]:
        """Return a note's files by their present names, and the files that have taken lines from them since."""
        own, parts = set(paths_of(note)), set[str]()
        for commit, moves in self._log:
            if note.commit and commit.startswith(note.commit):  # The moves up to here came before the note.
                own, parts = set(paths_of(note)), set()
                continue
            if not moves or not any(move.old in own or move.old in parts for move in moves):
                continue
            renames = {move.old: move.new for move in moves if move.is_whole}
            parts |= {move.new for move in moves if move.old in own or move.old in parts}
            parts |= own.intersection(renames)  # The name may be used again.
            own = {renames.get(path, path) for path in own}
        if not any(map(self.history.exists, own | parts)):  # It may have moved longer ago, or in a merge.
            parts = {heir for path in own for heir in self.history.heirs(path)}
        return set(filter(self.history.exists, own)), set(filter(self.history.exists, parts))

    def _terms_of(self, path: str) -> set[str]:
        if path not in self._terms:
            self._terms[path] = set(terms(f"{path}\n{self.history.source(path)}"))
        return self._terms[path]


def _declaration(source: str, name: str) -> tuple[bool, int, bool]:
    """Rank a file by its line that looks most like a name's declaration, in any language. Lower is likelier.

    That line opens a block or gives the name a value, which an import does not, and it is indented less than a use.
    """
    ranks = [(True, 0, True)]
    bare = re.compile(rf"(?<![\w.]){re.escape(name)}\b\s*([(=:<])?")
    lines = [line.rstrip() for line in source.split("\n") if line.strip()]
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if name in line and (match := bare.search(line)):
            opens = _indent(following) > _indent(line) or following.strip() == "{"
            ranks.append((not (opens or match[1]), _indent(line), not opens))
    return min(ranks)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
