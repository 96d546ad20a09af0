"""Merging two versions of the handbook, line by line and across its chapters.

A line that either side added is kept, and one that either side removed is gone, unless a person reworded it meanwhile.
So where both replaced one line, both new lines stay. A line that one side moved takes the other's edit with it.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from dotmem.notes.chapter import Chapter, Line, id_for, rewordings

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
        for each in _kept(was.get(key), left.get(key), right.get(key), merge_text):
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
    """Give a typed line its earlier key if it was reworded, or has left its chapter, as when that is renamed."""
    departed = {old.line.id: key for key, old in was.items() if key not in now}
    new = {each.line.id: each.line for key, each in now.items() if key not in was}
    gone = [was[key].line for line_id, key in departed.items() if line_id not in new]
    for new_id, old_id in rewordings(gone, [line for line in new.values() if line.id not in departed]).items():
        departed[new_id] = departed.pop(old_id)
    return {key if key in was else departed.pop(each.line.id, key): each for key, each in now.items()}


def _heirs(was: dict[str, _Placed], now: dict[str, _Placed], chapters: Chapters) -> dict[str, str]:
    """Return where each chapter went that a side has renamed, or merged into another."""
    return {old.path: now[key].path for key, old in was.items() if key in now and old.path not in chapters}


def _kept(
    old: _Placed | None, ours: _Placed | None, theirs: _Placed | None, merge_text: MergeText
) -> Iterator[_Placed]:
    versions = [each for each in (ours, theirs) if each]
    changed = [each for each in versions if not old or each.typed != old.typed]
    by_words = {id_for(each.line.text): each for each in changed if each.line.by_person}
    reworded = [each for words, each in by_words.items() if not old or words != id_for(old.line.text)]
    if old and len(versions) == 1:
        yield from reworded
        return
    if old and len(reworded) == 2:
        reworded = _combined(old, reworded[0], reworded[1], merge_text) or reworded
    place = next((each for each in versions if old and each.place != old.place), versions[0])
    newest = max(changed or versions, key=lambda each: each.line.date)
    yield from (each.at(place) for each in reworded or [newest])


def _combined(old: _Placed, ours: _Placed, theirs: _Placed, merge_text: MergeText) -> list[_Placed]:
    """Return a table or another long line with both sides' edits, or nothing if those overlap."""
    was, left, right = (f"{each.typed}\n".encode() for each in (old, ours, theirs))
    merged = merge_text(was, left, right)
    if merged in (left, right) or merged != merge_text(was, right, left):
        return []
    typed = merged.decode().rstrip("\n")
    source = ours.source.retyped(ours.line, typed)
    return [_Placed(source, line, ours.path) for line in source.lines if source.as_typed(line) == typed][:1]


def _outline(base: Chapter | None, ours: Chapter | None, theirs: Chapter | None, merge_text: MergeText) -> Chapter:
    """Return a file with the frontmatter, the headings and the order of both sides. Its lines are settled later."""
    if not (ours and theirs):
        return next(filter(None, (ours, theirs)))
    merged = Chapter.read(ours.path, merge_text(base.data, ours.data, theirs.data)) if base else ours
    if Counter(merged.headings) - (Counter(ours.headings) | Counter(theirs.headings)):  # It repeats a heading.
        merged = ours
    base = base or Chapter(ours.path, "")
    known = {comment.text for comment in (*base.comments, *merged.comments)}
    for comment in theirs.comments:
        if comment.text not in known:
            merged = merged.with_line(comment, comment.text)
    return merged.with_fields(_fields(base.fields, ours.fields, theirs.fields))


def _fields(base: Mapping[str, str], ours: Mapping[str, str], theirs: Mapping[str, str]) -> dict[str, str]:
    """Merge frontmatter. Where both sides set one field, ours stays."""
    fields = {}
    for name in {**ours, **theirs}:
        side = theirs if ours.get(name) == base.get(name) else ours
        if name in side:
            fields[name] = side[name]
    return fields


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
