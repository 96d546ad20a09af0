"""What a note is about, told by its structure alone: its concepts, and the folders and modules of its files."""

import os
from collections import Counter
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from dotmem.notes import mentions
from dotmem.notes.note import TYPES, Note
from dotmem.project.registry import Project
from dotmem.text import letters

# Names that say where code lies, or what kind of code it is, in any project.
_LAYOUT = """app apps assets base bin cmd com common component components conftest const constants controllers core
    dist handlers helper helpers hooks impl include index init internal java js kotlin layout lib libs main misc mod
    model models modules org package packages page pages pkg public py python readme resources route routes service
    services shared source sources spec specs src static temp test tests tmp ts type types util utils vendor views"""
# All the concepts that claude-mem has. They are kinds of note.
_KINDS = "how-it-works why-it-exists what-changed problem-solution gotcha pattern trade-off"
_KIND_NAMES = frozenset(map(letters, ["", *_KINDS.split(), *TYPES]))
_NO_SUBJECT = _KIND_NAMES | frozenset(_LAYOUT.split())
_NEARLY_ALL = 0.8


class Subject(NamedTuple):
    title: str
    path: str = ""  # the folder or the file that it is named for
    by_person: bool = False  # whether a person named it

    @property
    def key(self) -> str:
        return letters(self.title)


class Subjects:
    def __init__(self, project: Project) -> None:
        self._project = project

    def of(self, note: Note) -> list[Subject]:
        """Return the subjects that a teammate might look for a note under, the likeliest first."""
        files = note.files or [path for path in mentions.paths(note.text[:5000]) if "/" in path]
        paths = [path for path in map(PurePosixPath, files) if not path.is_absolute()]
        # The rules observer gives a note the names of its files as concepts, which says no more than the files do.
        of_files = {letters(name) for path in paths for name in (*path.parent.parts, _module(path))}
        concepts = [name for name in note.concepts if note.by_person or not note.agent or letters(name) not in of_files]
        is_typed = note.by_person and not note.digest  # A person may well mean "models" or "C++".
        concepts = [name for name in concepts if _is_telling(name) or (is_typed and letters(name) not in _KIND_NAMES)]
        found = [Subject(_title(name), by_person=note.by_person) for name in concepts]
        for depth in (0, 1):  # The folders of all its files come before the folders above those.
            folders = Counter(folder for path in paths for folder in self._telling_folders(path)[depth : depth + 1])
            found += [Subject(_title(folder.name), f"{folder}/") for folder, _ in folders.most_common()]
        modules = [(_module(path), path) for path in paths if path.suffix != ".md"]
        return found + [Subject(_title(name), str(path)) for name, path in modules if self._is_subject(name)]

    def _telling_folders(self, path: PurePosixPath) -> list[PurePosixPath]:
        """Return the folders of a path that name a subject, the innermost first."""
        if any(name.startswith(".") or name == "tmp" for name in path.parent.parts):
            return []
        return [folder for folder in path.parents if self._is_subject(folder.name)]

    def _is_subject(self, name: str) -> bool:
        """Return False also for a name that only code would spell so, such as `useFolder`."""
        is_words = name[1:] == name[1:].lower()
        return is_words and _is_telling(name) and letters(name) not in self._own_names

    @cached_property
    def _own_names(self) -> set[str]:
        """The project's name, and that of any folder which holds nearly all its code."""
        tracked = self._project.checkout().ask("ls-files", "-z").split("\0")
        files_in = Counter(path.rpartition("/")[0] for path in tracked)
        files_under: Counter[str] = Counter()
        total = 0
        for folder, files in files_in.items():
            if names := {letters(name) for name in folder.split("/") if _is_telling(name) and name != "docs"}:
                files_under.update(dict.fromkeys(names, files))
                total += files
        everywhere = {name for name, files in files_under.items() if files > _NEARLY_ALL * total}
        return {letters(os.path.basename(self._project.root)), *everywhere}


def _is_telling(name: str) -> bool:
    return name.strip("_")[:1].isalpha() and len(letters(name)) > 1 and letters(name) not in _NO_SUBJECT


def _module(path: PurePosixPath) -> str:
    return path.name.partition(".")[0].removeprefix("test_").removesuffix("_test")


def _title(name: str) -> str:
    words = name.replace("-", " ").replace("_", " ").strip()
    return words[:1].upper() + words[1:]
