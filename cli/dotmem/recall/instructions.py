"""The project's instruction files as they are now, item by item. A hook cannot count on the catalog of documents."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from dotmem.cache.sources.document_finder import Finder
from dotmem.notes import document, provenance
from dotmem.notes.markdown import logical_lines
from dotmem.notes.note import CHAPTER, Note
from dotmem.notes.passage import Entry
from dotmem.notes.scope import Limits
from dotmem.project.checkout import Checkout
from dotmem.text import decode, printable


class Item(NamedTuple):
    path: str
    text: str  # a list item, or a line of a paragraph, as it is written
    loaded_by: set[str]


class Instructions:
    """The files at the project's top and what they import, and any `others` that are named."""

    def __init__(self, checkout: Checkout, others: Iterable[str] = ()) -> None:
        self._checkout = checkout
        self._others = others

    @cached_property
    def items(self) -> list[Item]:
        finder = Finder(self._checkout, ())
        found = []
        for path, file in finder.instructions(self._others).items():
            found += [Item(path, text, file.loaded_by) for text in items_in(decode(finder.read(path)))]
        return found

    def give(self, agent: str, entry: Entry) -> bool:
        """Return True if an agent loads the very words of a note or a handbook's line by itself."""
        if entry.type not in ("rule", "lesson", CHAPTER) or not self.items:
            return False
        return any(agent in item.loaded_by for item in self.stating(entry))

    def stating(self, entry: Entry) -> list[Item]:
        """Return the items that say just what an entry does. One with more words may say the opposite."""
        return self._by_words.get(bare(words_of(entry)), [])

    @cached_property
    def _by_words(self) -> dict[str, list[Item]]:
        found: dict[str, list[Item]] = {}
        for item in self.items:
            found.setdefault(bare(item.text), []).append(item)
        return found


def items_in(text: str) -> list[str]:
    sections = document.parse(printable(text), is_record=False).sections
    return [line.strip() for section in sections for line in logical_lines(section.text) if line.strip()]


def words_of(entry: Entry) -> str:
    """Return what a note or a line says, as one instruction. It leaves out what was said in a conversation."""
    if not isinstance(entry, Note):
        return " ".join(entry.body.split())
    lines = [
        line.removeprefix("- ").strip() for line in logical_lines(entry.body) if not provenance.is_provenance(line)
    ]
    if entry.type == "rule" and not entry.by_person:
        lines = [line for line in lines if not line.startswith("“")]
    if entry.title.rstrip(".…") not in entry.body or not lines:
        lines.insert(0, entry.title)
    said = [line if line.endswith(tuple(".!?:;,。！？")) else f"{line}." for line in lines if line]
    if limits := Limits.of(entry).describe():
        said.append(f"({limits.capitalize()[0]}{limits[1:]}.)")
    return " ".join(" ".join(said).split())


def bare(text: str) -> str:
    """Return an item without its bullet, and without what a formatter or an escape changes."""
    return re.sub(r"^[-*+]\s|[\s*_`\\]", "", text).rstrip(".。").casefold()
