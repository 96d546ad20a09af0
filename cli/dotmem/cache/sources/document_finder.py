"""Finding the documents in which a project records its decisions: ADRs, and instruction files with their imports.

Git's index names the tracked ones, however deep they lie. Only the folders that lead to those, and the usual ones, are
looked into for more. So the cost does not grow with the work tree, and ignored packages are never entered.
"""

import fnmatch
import glob
import os
import posixpath
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from dotmem.agents import instruction_files
from dotmem.notes import document
from dotmem.notes.document import ADR, INSTRUCTIONS, LOCAL_INSTRUCTIONS, NAMED
from dotmem.project.checkout import Checkout
from dotmem.project.registry import STORE
from dotmem.store import layout
from dotmem.text import decode

MAX_FOLDERS = 1_000  # that are looked into, besides those that lead to a tracked document
MAX_IMPORT_DEPTH = 5
_PROSE = (".md", ".mdc", ".mdx", ".markdown", ".rst", ".adoc", ".asciidoc", ".txt")
_ADR_FOLDER = r"(?:adrs?|decisions|(?:architecture[-_])?decision[-_](?:records|log)|architecture[-_]decisions)"
_ADR = rf"(?i)/{_ADR_FOLDER}/|/adr[-_]?\d[^/]*$"
_NO_RECORD = r"(?i)/(?:readme|_?index|(?:adr[-_])?[\d_-]*(?:adr[-_])?template)\.\w+$|/templates/"
_ADR_DIR = ".adr-dir"  # in which adr-tools names the folder
_USUAL_FOLDERS = {"doc", "docs", "documentation", "architecture"}
_USUAL_FOLDERS |= {pattern.partition("/")[0] for pattern in instruction_files.PATTERNS}
_RULE_FOLDERS = {pattern.partition("*")[0] for pattern in instruction_files.PATTERNS if "*" in pattern}
_NOT_OURS = {STORE, ".git", "node_modules", "site-packages", "vendor", "third_party", "testdata", "fixtures"}


class Found:
    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.loaded_by: set[str] = set()  # the agents that read it by themselves


class Finder:
    """One look at a checkout. Afterwards `watched` has the stamp of each path whose change calls for another."""

    def __init__(self, checkout: Checkout, globs: Sequence[str]) -> None:
        self.checkout = checkout
        self.root = os.path.realpath(checkout.folder)
        self.watched: dict[str, int] = {}
        self._adr_folder = posixpath.normpath(decode(self.read(_ADR_DIR)).strip()) + "/"
        globs = [posixpath.normpath(each.replace("\\", "/")).lstrip("/") for each in globs]
        self._named = _any_of([*globs, *(f"{each}/*" for each in globs)])
        self._named_folders = [self._adr_folder, *(re.split(r"[^/]*[*?\[]", f"{each}/")[0] for each in globs)]

    def find(self) -> dict[str, Found]:
        """Return each document by its real path. Raise OSError if git gives no answer in time."""
        tracked = self._tracked()
        found: dict[str, Found] = {}
        for path in sorted({*tracked, *self._walk(tracked)}):
            kind = self._kind(path)
            if kind in (INSTRUCTIONS, LOCAL_INSTRUCTIONS):
                self._add_with_imports(found, path, kind)
            elif real := self._real(path):
                found.setdefault(real, Found(kind)).kind = kind
        return found

    def instructions(self, others: Iterable[str]) -> dict[str, Found]:
        """Return the instruction files at the top and some `others`, with their imports. This does not ask git."""
        patterns = [each.replace("*", "**/*") for each in (*instruction_files.PATTERNS, ".claude/CLAUDE.md")]
        paths = [path for each in patterns for path in glob.glob(each, root_dir=self.root, recursive=True)]
        found: dict[str, Found] = {}
        for path in sorted({*(path.replace(os.sep, "/") for path in paths), *others}):
            self._add_with_imports(found, path, self._kind(path))
        return found

    def read(self, path: str) -> bytes:
        self._watch(path)
        try:
            return layout.read(self.root, path, document.MAX_BYTES) or b""
        except OSError:
            return b""

    def _watch(self, path: str) -> None:
        self.watched.setdefault(path, layout.stamp(os.path.join(self.root, path)))

    def _kind(self, path: str) -> str:
        """Return what a file is by its name, or nothing if it is no document."""
        if any(instruction_files.matches(path, pattern) for pattern in instruction_files.PATTERNS):
            return LOCAL_INSTRUCTIONS if posixpath.basename(path) in instruction_files.LOCAL else INSTRUCTIONS
        if not path.lower().endswith(_PROSE):
            return ""
        is_among_records = path.startswith(self._adr_folder) or re.search(_ADR, f"/{path}")
        if is_among_records and not re.search(_NO_RECORD, f"/{path}"):
            return ADR
        return NAMED if self._named.match(path) else ""

    def _tracked(self) -> list[str]:
        if not self.checkout.top:
            return []
        self._watch(os.path.abspath(os.path.join(self.checkout.git_dir, "index")))
        paths = self.checkout.ask("ls-files", "-z").split("\0")
        return [path for path in paths if path.lower().endswith((*_PROSE, "rules")) and self._kind(path)]

    def _walk(self, tracked: list[str]) -> Iterator[str]:
        """Yield the documents in the likely folders, whether git knows them or not."""
        leading = {path[: slash.end()] for path in tracked for slash in re.finditer("/", path)}
        pending, room = deque([""]), MAX_FOLDERS
        while pending:
            folder = pending.popleft()
            self._watch(folder)
            for entry in _entries(os.path.join(self.root, folder)):
                path = folder + entry.name
                if not entry.is_dir(follow_symlinks=False):
                    if self._kind(path):
                        yield path
                elif f"{path}/" in leading:
                    pending.append(f"{path}/")
                elif room and self._is_likely(f"{path}/", entry.name):
                    pending.append(f"{path}/")
                    room -= 1

    def _is_likely(self, folder: str, name: str) -> bool:
        if name in _USUAL_FOLDERS or re.search(_ADR, f"/{folder}") or any(each in folder for each in _RULE_FOLDERS):
            return True
        if any(named.startswith(folder) or folder.startswith(named) for named in self._named_folders if named):
            return True
        return not self.checkout.top and not name.startswith(".")

    def _real(self, path: str) -> str:
        """Return the file that a path leads to, or nothing unless that is a text of the project's own."""
        self._watch(path)
        full = os.path.realpath(os.path.join(self.root, path))
        if not full.startswith(os.path.join(self.root, "")):
            return ""
        real = os.path.relpath(full, self.root).replace(os.sep, "/")
        self._watch(real)
        is_text = real.lower().endswith(_PROSE) or self._kind(real)
        return real if is_text and _NOT_OURS.isdisjoint(real.split("/")) and os.path.isfile(full) else ""

    def _add_with_imports(self, found: dict[str, Found], first: str, kind: str) -> None:
        agents = instruction_files.loaders(self.root, first)
        paths, seen = [first], {""}
        for _ in range(MAX_IMPORT_DEPTH + 1):
            reached = set(map(self._real, paths)) - seen
            seen |= reached
            paths = []
            for real in reached:
                entry = found.setdefault(real, Found(kind))
                entry.loaded_by |= agents
                if entry.kind == LOCAL_INSTRUCTIONS and kind == INSTRUCTIONS:
                    entry.kind = kind
                names = document.imports(decode(self.read(real)))
                paths += [posixpath.normpath(posixpath.join(posixpath.dirname(real), name)) for name in names]
            agents = agents & instruction_files.FOLLOW_IMPORTS


def _any_of(globs: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(each.replace("**/", "*")) for each in globs) or "(?!)")


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        entries = [entry for entry in os.scandir(folder) if entry.name not in _NOT_OURS and entry.name.isprintable()]
    except OSError:
        return []
    return sorted(entries, key=lambda entry: entry.name)
