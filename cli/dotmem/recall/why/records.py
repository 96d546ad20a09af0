"""The episodes, notes and documents that bear on a place, by the files, commits and names that they have."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dotmem.cache.filters import Filters
from dotmem.cache.library import Library
from dotmem.cache.passage_catalog import PassageCatalog
from dotmem.cache.sources.commits import ID_LENGTH
from dotmem.notes import actions, dates, mentions
from dotmem.notes.document import ADR, is_outdated
from dotmem.notes.note import TOOLING, Note
from dotmem.notes.passage import Entry, Passage
from dotmem.project import patches
from dotmem.project.diffs import UNCOMMITTED
from dotmem.project.registry import Project
from dotmem.project.reminder_files import has_moved, moved_notes
from dotmem.project.source import has_word, read_source
from dotmem.recall import lines
from dotmem.recall.episode import Episode
from dotmem.recall.staleness import mark_stale
from dotmem.recall.why.place import Place
from dotmem.recall.why.trail import FEW_FILES, Trail
from dotmem.recall.workspace import Workspace

MAX_NAMES = 3
MAX_PATHS = 8
MAX_NOTES = 500
_CITED_ADR = re.compile(r"(?i)\bADR[ #-]{0,2}0*(\d+)")
_SUCCESSOR = re.compile(r"(?i)\bby\D{1,12}0*(\d+)")  # in a status, as in "Superseded by ADR-0002"


class Edited(NamedTuple):
    """An episode's last edit of the file."""

    passage: Passage
    next_commit: str  # the id of the file's first commit since, if there is one
    name: str  # one of the code's that the episode speaks of


class Tied(NamedTuple):
    entry: Entry
    tie: str  # what ties it to the lines. It is empty if it only has the file in common with them.


def names_in(place: Place) -> list[str]:
    """Return the identifiers by which someone would speak of the code."""
    if place.symbol:
        return [place.symbol.rpartition(".")[2]]
    code = "\n".join(line[:200] for line in place.code[:100])
    used = sorted(mentions.identifiers(code), key=len, reverse=True)
    return list(dict.fromkeys([*patches.defined(code), *used]))[:MAX_NAMES]


def edits(workspace: Workspace, trail: Trail, names: Sequence[str]) -> list[Edited]:
    """Return the episodes that edited the file, newest first. A conversation does not say which lines."""
    if not workspace.settings.conversations:
        return []
    catalog, paths = workspace.passages, trail.paths[:MAX_PATHS]
    listed = [passage for path in paths for passage in catalog.containing(f"`{path}`") if _changed(passage, path)]
    last = {passage.episode: passage for passage in sorted(listed, key=lambda each: (each.created, each.key))}
    if not last:
        return []
    since = min(passage.created for passage in last.values())
    log = workspace.project.checkout().ask("log", f"--since={since}", "--format=%at %H", "--", *paths, seconds=60)
    commits = [(int(time), sha[:ID_LENGTH]) for time, sha in map(str.split, reversed(log.splitlines()))]
    commits.sort(key=lambda commit: commit[0])
    named = {
        passage.episode: name
        for name in reversed(names)
        for passage in catalog.containing(name)
        if not passage.is_background and has_word(passage.body, name)
    }
    found = []
    for passage in sorted(last.values(), key=lambda each: (each.created, each.key), reverse=True):
        later = (name for time, name in commits if time >= dates.epoch(passage.created))
        found.append(Edited(passage, next(later, UNCOMMITTED), named.get(passage.episode, "")))
    return found


def _changed(passage: Passage, path: str) -> bool:
    return passage.is_actions and any(path in action.paths for action in actions.parse(passage.body))


def notes(workspace: Workspace, trail: Trail, names: Sequence[str], episodes: Sequence[Episode]) -> Iterator[Tied]:
    """Yield the notes about the file. One that only retells an episode which is told adds nothing."""
    filters = _about(trail)._replace(except_types=("session", "summary"))
    project = workspace.project
    moved_here = moved_notes(project, trail.paths[0])
    for catalog in workspace.library.of_notes:
        found = [*catalog.matching(filters, MAX_NOTES), *filter(None, map(catalog.get, moved_here))]
        for note in mark_stale(project, list({note.id: note for note in found}.values())):
            is_of_episode = any(episode.led_to(note) for episode in episodes)
            if TOOLING in note.concepts or (is_of_episode and note.is_retelling):
                continue
            named = [*note.files, *mentions.paths(note.text)]
            tie = _cited(note, trail) or _named(note, names) or ("from that conversation" if is_of_episode else "")
            is_here = _names_any(named, trail.paths if tie else _own_paths(workspace, trail))
            if note.id in moved_here or (is_here and (tie or not _has_left(project, note, trail.paths[0]))):
                yield Tied(note, tie)


def _has_left(project: Project, note: Note, path: str) -> bool:
    """Return True if the code that a note names has moved to another file."""
    names = note.symbols or note.identifiers
    if not (names and has_moved(project, note.id)):
        return False
    return set(names).isdisjoint(patches.defined(read_source(project, path)))


def with_lines(workspace: Workspace, trail: Trail, names: Sequence[str], notes: list[Tied]) -> list[Tied]:
    """Return the handbook's lines that name the file or cite the story, and the notes that none stands for.

    A note that superseded another is told itself, since the story needs what it replaced.
    """
    turns = {note.id for note, _ in notes if note.supersedes}
    library, ties = workspace.library, {note.id: tie for note, tie in notes}
    naming = library.handbook.matching(_about(trail), MAX_NOTES)
    found = [line for line in naming if _names_any(line.files, trail.paths)]
    commits = [step.commit.commit for step in trail.steps if step.files <= FEW_FILES]
    for name in library.handbook.cited():
        if sha := next((sha for sha in commits if sha.startswith(name)), ""):
            ties[name] = f"cites {sha[:ID_LENGTH]}"
    found += library.handbook.citing(ties)
    wanted = {line.id: line for line in found if not (line.cites and turns.issuperset(line.cites))}
    tied = []
    for line in lines.marked(library, list(wanted.values())):
        inherited = [ties[name] for name in line.cites if ties.get(name)] if isinstance(line, Passage) else []
        tied.append(Tied(line, next(iter(inherited), "") or _named(line, names)))
    holding = [line for line, _ in tied if not line.stale]
    covered = {note.id for note, _ in notes if any(lines.stands_for(line, note) for line in holding)} - turns
    return [*tied, *(each for each in notes if each.entry.id not in covered)]


def replaced_or_replacing(library: Library, note: Note) -> list[Note]:
    """Return the notes that a note superseded, and those that supersede it. They need not name the file."""
    earlier = [catalog.get(name) for name in note.supersedes for catalog in library.of_rules]
    return [*filter(None, earlier), *library.successors(note)]


def documents(workspace: Workspace, trail: Trail, names: Sequence[str]) -> list[Tied]:
    """Return one passage of each document that names the file, or that a commit of the story names or wrote.

    A superseded ADR brings the one that holds. Instruction files are left out, since agents load them.
    """
    catalog = workspace.library.documents
    found: dict[str, Tied] = {}
    for passage in catalog.matching(_about(trail), MAX_NOTES):
        tie = _named(passage, names)
        is_about = _names_any(passage.files, trail.paths if tie else _own_paths(workspace, trail))
        if is_about and not passage.loaded_by and (tie or passage.path not in found):
            found[passage.path] = Tied(passage, tie)

    def add(path: str, tie: str) -> None:
        for passage in catalog.of_file(path)[:1]:
            if passage.role == ADR and not (path in found and found[path].tie):
                found[path] = Tied(passage, tie)

    for step in trail.steps:
        written = step.commit.files if step.files <= FEW_FILES else ()
        cited = _numbered(catalog, _CITED_ADR.findall(step.commit.text))
        for path in (*written, *mentions.paths(step.commit.text), *cited):
            add(path, f"goes with {step.commit.id}")
    for old in [entry for entry, _ in found.values() if isinstance(entry, Passage) and is_outdated(entry.status)]:
        for path in _numbered(catalog, _SUCCESSOR.findall(old.status)):
            if posixpath.dirname(path) == posixpath.dirname(old.path):
                add(path, f"supersedes {old.id}")
    return [tied for path, tied in found.items() if path not in trail.paths]


def _numbered(catalog: PassageCatalog, numbers: Sequence[str]) -> list[str]:
    """Return the paths of the ADRs that have some numbers, as `0002-wait.md` and `adr-2.md` have the number 2."""
    if not numbers:
        return []
    name = re.compile(rf"(?i)(?:adr.?)?0*(?:{'|'.join(numbers)})\D")
    paths = {passage.path for passage in catalog.everything() if passage.role == ADR}
    return sorted(path for path in paths if name.match(posixpath.basename(path)))


def _about(trail: Trail) -> Filters:
    return Filters(files=tuple(map(posixpath.basename, trail.paths[:MAX_PATHS])))


def _own_paths(workspace: Workspace, trail: Trail) -> list[str]:
    """Return the file's path and its former ones, without the files that only gave it some lines."""
    now, *earlier = trail.paths
    return [now, *(path for path in earlier if not os.path.exists(os.path.join(workspace.project.here, path)))]


def _names_any(named: Sequence[str], paths: Sequence[str]) -> bool:
    """Prose often gives only the end of a path."""
    return any(f"/{path}".endswith(f"/{name}") for path in paths for name in named)


def _cited(note: Note, trail: Trail) -> str:
    """Only an observer's `commit` holds the work. That of any other note is where the checkout happened to be."""
    cited = {name[:7] for name in (*note.evidence, note.commit if note.passages else "")}
    return next((f"cites {step.commit.id}" for step in trail.steps if step.commit.id[:7] in cited), "")


def _named(entry: Entry, names: Sequence[str]) -> str:
    return next((f"names {name}" for name in names if has_word(entry.text, name)), "")
