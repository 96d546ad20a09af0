"""What a reminder says of the project's documents: an ADR's decision, or the lines that bear on the work."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from dotmem.cache.database import CacheError
from dotmem.cache.library import Library
from dotmem.hook.reminder_items import Item
from dotmem.notes import document
from dotmem.notes.markdown import logical_lines
from dotmem.notes.passage import Passage
from dotmem.recall import documents, present
from dotmem.text import one_line

if TYPE_CHECKING:
    from dotmem.cache.index.document import GroupMatch

LIMIT = 2  # documents in one reminder
ROOM = 600  # bytes for the words of each
SECTION_BAR = 0.65  # for all but ADRs. A list of a project's parts shares some words with most work on it.


def matching(
    library: Library, agent: str, matches: Sequence[GroupMatch], bar: float, opened: Collection[str]
) -> list[Item]:
    """Return an item for the matches that reach the bar, but for documents that the agent has just opened."""
    items = []
    for match in (each for each in matches if each.strength >= bar):
        from dotmem.recall.excerpts import excerpt, sentences

        best = library.documents.by_keys([max(match.scores, key=match.scores.__getitem__)])
        for passage in best.values():
            is_plain = passage.role == document.ADR or match.strength >= SECTION_BAR
            if is_plain and passage.path not in opened:
                items += _items(library, agent, passage, excerpt(sentences(passage.body), match.query, ROOM, ()))
    return items[:LIMIT]


def naming(library: Library, agent: str, files: Sequence[str]) -> list[Item]:
    """Return an item for the documents that name one of the files, ADRs first."""
    items: dict[str, Item] = {}
    with suppress(CacheError):  # The worker has yet to build the catalog.
        for file in files:
            name = file.rpartition("/")[2]
            for passage in sorted(library.documents.touching(file), key=lambda each: each.role != document.ADR):
                if len(items) < LIMIT:
                    lines = [line for line in logical_lines(passage.body) if name in line]
                    items |= {item.name: item for item in _items(library, agent, passage, " ".join(lines))}
    return list(items.values())


def _items(library: Library, agent: str, passage: Passage, words: str) -> list[Item]:
    """Return the one item that tells these words of a passage, or none if the agent is not to be told."""
    if not documents.is_news_to(library, agent, passage) or not library.documents.source.as_now(passage):
        return []
    told = documents.decision_of(library, passage)
    if told.heading.lower() in document.DECISION_HEADINGS:
        words = told.body
    line = present.index_line(told, excerpt=present.shortened(one_line(words), ROOM))
    return [Item(passage.episode, told, f"- {line}")]
