"""The handbook's table of contents, as the briefing has it."""

from collections.abc import Iterator

from dotmem.cache.handbook_catalog import ChapterInfo
from dotmem.store.layout import HANDBOOK
from dotmem.store.store import Store
from dotmem.text import one_line, tokens

TOKENS = 500  # at most


def in_brief(store: Store, chapters: list[ChapterInfo], room: int) -> str:
    """Return the fullest table that takes no more than `room` tokens, or nothing."""
    heading = f"## The handbook: before you work on one of these subjects, read its file in {store.file(HANDBOOK)}"
    tables = (f"{heading}\n{table}" for table in _tables(chapters))
    return next((table for table in tables if tokens(table) < room), "")


def _tables(chapters: list[ChapterInfo]) -> Iterator[str]:
    """Yield ever shorter tables: with when to read each chapter, then with all names, then with the latest names."""
    if not chapters:
        return
    yield "\n".join(f"- {_name(each)}: {one_line(each.read_when or each.title, 120)}" for each in chapters)
    yield ", ".join(map(_name, chapters))
    latest = [_name(each) for each in sorted(chapters, key=lambda each: each.updated, reverse=True)]
    for kept in range(min(len(latest) - 1, TOKENS), 0, -1):
        yield f"{', '.join(latest[:kept])}, and {len(latest) - kept} more in that folder"


def _name(chapter: ChapterInfo) -> str:
    return one_line(chapter.path.rpartition("/")[2], 200)
