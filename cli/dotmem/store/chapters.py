"""The handbook in a store's history: each version of a chapter, and what each commit did to which line."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from dotmem import folders
from dotmem.notes.chapter import Chapter, Line
from dotmem.notes.chapter import rewordings as paired
from dotmem.notes.note import derived_id, is_id
from dotmem.store import layout, set_aside
from dotmem.store.git import Commit, Git, Key
from dotmem.store.store import Store

BY_PERSON = ("", "edit")  # the actions of the commits that people make, with plain git or an editor
_SET_ASIDE = "line-"


class Held(NamedTuple):
    """A line, with the version of the chapter that holds it."""

    chapter: Chapter
    line: Line


class LineChange(NamedTuple):
    id: str
    commit: Commit
    old: Held | None
    new: Held | None


def versions(git: Git, keys: Iterable[Key]) -> list[Chapter]:
    """Return the chapters among some versions of files."""
    return list(_by_key(git, keys).values())


def _by_key(git: Git, keys: Iterable[Key]) -> dict[Key, Chapter]:
    files = git.files(key for key in keys if layout.is_chapter_path(key[0]))
    return {key: Chapter.read(key[0], data) for key, data in files if data and layout.is_chapter(key[0], data)}


def at(git: Git, revision: str, paths: Iterable[str]) -> dict[str, Chapter]:
    return {each.path: each for each in versions(git, ((path, revision and f"{revision}:{path}") for path in paths))}


def lines_of(chapters: Iterable[Chapter]) -> Iterator[Held]:
    return (Held(chapter, line) for chapter in chapters for line in chapter.lines)


def changes(git: Git, commits: Iterable[Commit]) -> Iterator[LineChange]:
    """Yield each line that the commits added, changed, moved or removed."""
    commits = list(commits)
    keys = {key for commit in commits for delta in commit.deltas for key in (delta.before, delta.after)}
    found = _by_key(git, keys)

    def lines_in(keys: Iterable[Key]) -> dict[str, Held]:
        return {held.line.id: held for held in lines_of(found[key] for key in keys if key in found)}

    for commit in commits:
        old = lines_in(delta.before for delta in commit.deltas)
        new = lines_in(delta.after for delta in commit.deltas)
        for line_id in new | old:
            if _content(old.get(line_id)) != _content(new.get(line_id)):
                yield LineChange(line_id, commit, old.get(line_id), new.get(line_id))


def rewordings(changed: Iterable[LineChange]) -> Iterator[tuple[Commit, str, str]]:
    """Yield each commit in which a person reworded a line so that its id changed, with the old id and the new."""
    for _, group in groupby(changed, key=lambda change: change.commit.sha):
        of_commit = list(group)
        gone = [change.old.line for change in of_commit if change.old and not change.new]
        new = [change.new.line for change in of_commit if change.new and not change.old]
        for new_id, old_id in paired(gone, new).items():
            yield of_commit[0].commit, old_id, new_id


def with_earlier_wordings(changed: Iterable[LineChange], ids: Collection[str]) -> set[str]:
    """Return the ids of some lines, and those that they had before. The newest change comes first."""
    found = set(ids)
    for _, old_id, new_id in rewordings(changed):
        if new_id in found:
            found.add(old_id)
    return found


def _content(held: Held | None) -> object:
    return held and (held.chapter.path, held.line._replace(rows=range(0)))


def is_named(path: str, name: str) -> bool:
    """Return True if a name is a chapter's id, its path, or the name of its file."""
    named = layout.chapter_path(name)
    return name == derived_id(path) or path in (named, f"{named}.md")


def commits_about(git: Git, names: Collection[str]) -> list[Commit]:
    """Return the commits that may have changed the lines or chapters with these names, or the lines that cite them."""
    commits = git.log("HEAD", paths=[layout.HANDBOOK]) if git.head() else []
    picked = set()
    if commits and (pattern := "|".join(filter(is_id, names))):
        picked = {commit.sha for commit in git.log("HEAD", f"-G{pattern}", paths=[layout.HANDBOOK])}

    def is_about(commit: Commit, name: str) -> bool:
        return f"[{name}" in commit.message or any(is_named(delta.path, name) for delta in commit.deltas)

    return [commit for commit in commits if commit.sha in picked or any(is_about(commit, name) for name in names)]


def keep(store: Store, held: Held) -> None:
    """Set aside a line that is about to leave history, as a chapter that has no other."""
    alone = held.chapter.without({line.id for line in held.chapter.lines} - {held.line.id})
    discard(store, held.line.id)
    set_aside.keep(store, _SET_ASIDE + held.line.id, alone.path, alone.data)


def kept(store: Store) -> list[Held]:
    names = (name for name in folders.list_dir(store.state.set_aside) if name.startswith(_SET_ASIDE))
    return list(lines_of(Chapter.read(*file) for name in names for file in set_aside.files(store, name).items()))


def discard(store: Store, line_id: str) -> None:
    set_aside.discard(store, _SET_ASIDE + line_id)
