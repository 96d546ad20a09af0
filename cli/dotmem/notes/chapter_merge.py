"""Merging two versions of the handbook, line by line and across its chapters.

A line that either side added is kept, and one that either side removed is gone, unless a person reworded it meanwhile.
So where both replaced one line, both new lines stay. A line that one side moved takes the other's edit with it.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from dotmem.notes.chapter import Chapter, Line

Chapters = Mapping[str, Chapter]  # by path
MergeText = Callable[[bytes, bytes, bytes], bytes]  # of a base, ours and theirs. Ours settles a conflict.


class _Placed(NamedTuple):
    source: Chapter
    line: Line
    path: str  # where it is to be

    @property
    def typed(self) -> str:
        return self.source.as_typed(self.line)

    @property
    def place(self) -> tuple[str, str]:
        return self.path, self.line.section

    def at(self, other: "_Placed") -> "_Placed":
        return self._replace(line=self.line._replace(section=other.line.section), path=other.path)


def merge(base: Chapters, ours: Chapters, theirs: Chapters, merge_text: MergeText) -> dict[str, Chapter]:
    """Return the chapters that hold both sides' changes. One that is left with no line is not among them."""
    was = _by_key(base)
    left, right = (_following_moves(was, _by_key(side)) for side in (ours, theirs))
    heirs = _heirs(was, left, ours) | _heirs(was, right, theirs)
    wanted: dict[str, list[_Placed]] = {}
    for key in left | right:
        for each in _kept(was.get(key), left.get(key), right.get(key)):
            path = each.path if key in was else heirs.get(each.path, each.path)
            wanted.setdefault(path, []).append(each)
    return {
        path: _holding(_outline(base.get(path), ours.get(path), theirs.get(path), merge_text), lines)
        for path, lines in wanted.items()
    }


def _by_key(chapters: Chapters) -> dict[str, _Placed]:
    """Only a line with an id of its own can be followed to another chapter."""
    found: dict[str, _Placed] = {}
    for path in sorted(chapters):
        for line in chapters[path].lines:
            key = line.id if line.date and line.id not in found else f"{path} {line.id}"
            found[key] = _Placed(chapters[path], line, path)
    return found


def _following_moves(was: dict[str, _Placed], now: dict[str, _Placed]) -> dict[str, _Placed]:
    """Give a typed line its earlier key if it has left one chapter for another, as when its chapter is renamed."""
    departed = {old.line.id: key for key, old in was.items() if key not in now}
    return {key if key in was else departed.pop(each.line.id, key): each for key, each in now.items()}


def _heirs(was: dict[str, _Placed], now: dict[str, _Placed], chapters: Chapters) -> dict[str, str]:
    """Return where each chapter went that a side has renamed, or merged into another."""
    return {old.path: now[key].path for key, old in was.items() if key in now and old.path not in chapters}


def _kept(old: _Placed | None, ours: _Placed | None, theirs: _Placed | None) -> Iterator[_Placed]:
    versions = [each for each in (ours, theirs) if each]
    changed = [each for each in versions if not old or each.typed != old.typed]
    reworded = {each.line.text: each for each in changed if each.line.by_person}
    if old and len(versions) == 1:
        yield from (each for text, each in reworded.items() if text != old.line.text)
        return
    place = next((each for each in versions if old and each.place != old.place), versions[0])
    newest = max(changed or versions, key=lambda each: each.line.date)
    yield from (each.at(place) for each in list(reworded.values()) or [newest])


def _outline(base: Chapter | None, ours: Chapter | None, theirs: Chapter | None, merge_text: MergeText) -> Chapter:
    """Return a file with the frontmatter, the headings and the order of both sides. Its lines are settled later."""
    if not (ours and theirs):
        return next(filter(None, (ours, theirs)))
    if not base:
        return ours if ours.read_when or not theirs.read_when else ours.with_read_when(theirs.read_when)
    merged = Chapter.read(ours.path, merge_text(base.data, ours.data, theirs.data))
    repeats_a_heading = Counter(merged.headings) - (Counter(ours.headings) | Counter(theirs.headings))
    return ours if repeats_a_heading else merged


def _holding(chapter: Chapter, lines: list[_Placed]) -> Chapter:
    """Return a chapter with just these lines. Those that it has already stay where they are."""
    held = Counter((chapter.as_typed(line), line.section) for line in chapter.lines)
    for each in lines:
        held[each.typed, each.line.section] -= 1
        if held[each.typed, each.line.section] < 0:
            chapter = chapter.with_line_of(each.source, each.line)
    wanted = Counter((each.typed, each.line.section) for each in lines)
    surplus = set()
    for line in chapter.lines:
        wanted[chapter.as_typed(line), line.section] -= 1
        if wanted[chapter.as_typed(line), line.section] < 0:
            surplus.add(line.id)
    return chapter.without(surplus) if surplus else chapter
