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

_BLOCKS = ("```", "~~~", "1. ", "1) ", "|")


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
    def _files(self) -> list[Item]:
        finder = Finder(self._checkout, ())
        files = finder.instructions(self._others)
        return [Item(path, decode(finder.read(path)), file.loaded_by) for path, file in files.items()]

    @cached_property
    def items(self) -> list[Item]:
        return [file._replace(text=text) for file in self._files for text in items_in(file.text)]

    def give(self, agent: str, entry: Entry) -> bool:
        """Return True if an agent loads the very words of a note or a handbook's line by itself."""
        if entry.type not in ("rule", "lesson", CHAPTER) or not self.items:
            return False
        if block_of(entry):
            return any(agent in file.loaded_by and is_stated_in(file.text, entry) for file in self._files)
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


def is_stated_in(text: str, entry: Entry) -> bool:
    """Return True if a file's text has an entry's words as one item, or its block as several in a row."""
    if block := block_of(entry):
        return _joined(items_in(block)) in _joined(items_in(text))
    return bare(words_of(entry)) in map(bare, items_in(text))


def _joined(items: list[str]) -> str:
    return "".join(filter(str.isalnum, "".join(items)))


def block_of(entry: Entry) -> str:
    """Return a note as it is written if it has code, numbered steps or a table, which one line would garble."""
    if not isinstance(entry, Note) or not any(row.lstrip().startswith(_BLOCKS) for row in entry.body.split("\n")):
        return ""
    body = "".join(line for line in logical_lines(entry.body) if not provenance.is_provenance(line)).strip()
    paragraphs = [body] if entry.title.rstrip(".…") in body else [entry.title, body]
    if limits := Limits.of(entry).describe():
        paragraphs.append(f"({limits.capitalize()[0]}{limits[1:]}.)")
    return "\n\n".join(paragraphs)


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
