"""A chapter of the handbook: what holds now on one subject, a line for each fact.

    ---
    type: chapter
    read_when: before changing how payments are retried
    ---
    # Payment retries

    ## Decisions

    - Seven attempts at most, since an eighth trips the gateway's limiter. (m7k2qx9fa) <!-- t4mwq8c2d 2026-12-30 -->

The comment has the line's id and its date. The id is a digest of the words, so a line that does not match it, or has
none, is a person's. A change touches only the rows of its own line, and leaves the rest of the file as it was typed.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from dotmem.notes import format
from dotmem.notes.markdown import as_text, without_escapes
from dotmem.notes.note import CHAPTER, MAX_BYTES, derived_id
from dotmem.text import decode, encoding_problem

DECISIONS, PITFALLS, DROPPED, HOW_TO = SECTIONS = ("Decisions", "Pitfalls", "Tried and dropped", "How to")
READ_WHEN = "read_when"
MAX_LINE = 600  # characters, of a line that dotmem writes

_COMPARED = 2_000  # characters of two lines
_ID = r"[a-z][a-z2-9]{8}|[0-9a-f]{7,40}"
_MARK = re.compile(r"\s*<!--\s*([a-z][a-z2-9]{8})(?:\s+(\d{4}-\d\d-\d\d))?\s*-->")
_CITES = re.compile(rf"\s*\(((?:{_ID})(?:,\s*(?:{_ID}))*)\)$")
_ANY_CITES = re.compile(r"\s*\(([\w-]+(?:,\s*[\w-]+)*)\)$", re.ASCII)  # before a mark. A note may have any id.
_HIDDEN_COMMIT = re.compile("[0-9a-f]{12}")  # `forget` only hides a commit, and its lines stay.
_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")


class Line(NamedTuple):
    id: str
    text: str
    section: str = DECISIONS
    cites: tuple[str, ...] = ()  # the ids of notes and commits
    date: str = ""  # the day on which it was last known to hold. One that is typed or doubted has none.
    by_person: bool = False
    rows: range = range(0)  # where it is in its file

    @property
    def markdown(self) -> str:
        cites = f" ({', '.join(self.cites)})" if self.cites else ""
        mark = f"{self.id} {self.date}".strip()
        return f"- {as_text(self.text, MAX_LINE)}{cites} <!-- {mark} -->"

    def goes_with(self, ids: Collection[str]) -> bool:
        """Return True if forgetting these takes the line. A person's line goes only if it is named itself."""
        notes = (name for name in self.cites if not _HIDDEN_COMMIT.fullmatch(name))
        return self.id in ids or (not self.by_person and any(name in ids for name in notes))

    def is_void(self, forgotten: Collection[str]) -> bool:
        """Return True if the line should have gone already. A person may have typed a forgotten line again."""
        return not self.by_person and self.goes_with(forgotten)


def new_line(text: str, section: str, cites: Sequence[str], date: str) -> Line:
    """Return a line of dotmem's own. The caller has redacted the text."""
    text = without_escapes(as_text(text, MAX_LINE))
    return Line(id_for(text), text, section, tuple(dict.fromkeys(cites)), date[:10])


def id_for(text: str) -> str:
    """Return the id of some words, whatever a formatter has done to their spacing and emphasis."""
    return derived_id(CHAPTER, re.sub(r"[\s*_\\]", "", text))


def _typed_id(text: str) -> str:
    return derived_id("typed", id_for(text))


def rewordings(gone: Sequence[Line], new: Sequence[Line]) -> dict[str, str]:
    """Return the id that each of a person's new lines had before, if it is much like one that went in the same edit.

    A line with no mark is known only by its words, so nothing else ties its versions together.
    """
    from difflib import get_close_matches

    found = {}
    earlier = {line.text[:_COMPARED]: line.id for line in gone}
    for line in new:
        if line.by_person and (alike := get_close_matches(line.text[:_COMPARED], earlier, 1)):
            found[line.id] = earlier.pop(alike[0])
    return found


def is_chapter(path: str, data: bytes) -> bool:
    """Return True unless the file has a note's frontmatter, has nothing but headings, or cannot be read whole."""
    if len(data) > MAX_BYTES or encoding_problem(data):
        return False
    note = format.read(data, path)
    if note.type.lower() == CHAPTER or READ_WHEN in note.extra:
        return True
    return not format.to_text(data).lstrip().startswith("---") and bool(Chapter.read(path, data).lines)


def ids_in(row: str) -> list[str]:
    """Return the id of the line that ends in a row of a chapter, and the ids that it cites."""
    mark = _MARK.search(row)
    cites = _ANY_CITES.search(row[: mark.start()]) if mark else _CITES.search(row.rstrip())
    cited = cites[1].replace(",", " ").split() if cites else []
    return [mark[1], *cited] if mark else cited


class Chapter:
    """A chapter's file. Each method that changes it returns a new one."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._rows = re.split(r"\r\n?|\n", text.rstrip("\r\n"))

    @classmethod
    def read(cls, path: str, data: bytes) -> "Chapter":
        return cls(path, decode(data))

    @classmethod
    def start(cls, path: str, title: str) -> "Chapter":
        return cls(path, f"---\ntype: {CHAPTER}\n---\n# {as_text(title, 80)}\n")

    @property
    def data(self) -> bytes:
        return self._newline.join([*self._rows, ""]).encode(errors="replace")

    @cached_property
    def title(self) -> str:
        titles = [text for level, text, _ in self._blocks if level == 1]
        if not titles and any(row.startswith("title:") for row in self._rows):  # as an earlier release merges it
            titles = [format.read(self.data, self.path).title]
        return without_escapes(titles[0]) if titles else self.path.rpartition("/")[2].rpartition(".")[0]

    @cached_property
    def read_when(self) -> str:
        """When to read it, as the table of contents says."""
        return str(format.read(self.data, self.path).extra.get(READ_WHEN, ""))

    @property
    def headings(self) -> list[str]:
        return [text for level, text, _ in self._blocks if level]

    @cached_property
    def lines(self) -> list[Line]:
        """Each list item, paragraph, table and block of code. One that only copies another's mark counts as typed."""
        marked = self._as_marked
        signed = {line.id for line in marked if not line.by_person}
        lines: dict[str, Line] = {}
        for line in marked:
            name = line.id
            if name in lines or (line.by_person and name in signed):
                name = _typed_id(line.text)
            if name in lines:
                name = derived_id(name, str(len(lines)))
            lines[name] = line._replace(id=name)
        return list(lines.values())

    @cached_property
    def _as_marked(self) -> list[Line]:
        return [line for block in self._in_sections() if (line := _parsed(*block))]

    @property
    def comments(self) -> list[Line]:
        """The blocks that are no lines, because a reader does not see them."""
        comments = []
        for text, section, rows in self._in_sections():
            if text.lstrip().startswith("<!--") and not _parsed(text, section, rows):
                comments.append(Line("", text, section, rows=rows))
        return comments

    def _in_sections(self) -> Iterator[tuple[str, str, range]]:
        """Yield the text, the section and the rows of each block that is no heading."""
        section = ""
        for level, text, rows in self._blocks:
            if level:
                section = text if level > 1 else ""
            else:
                yield text, section, rows

    @property
    def fields(self) -> dict[str, str]:
        """Each field of the frontmatter as it was typed, by its name."""
        inside = "\n".join(self._rows[self._frontmatter.start + 1 : self._frontmatter.stop - 1])
        typed = re.split(r"\n(?=[\w#])", inside) if self._frontmatter else []
        return {field.partition(":")[0]: field for field in typed if field}

    @cached_property
    def _frontmatter(self) -> range:
        """Its rows, with the fences."""
        fences = [at for at, row in enumerate(self._rows) if row.strip() == "---"]
        if len(fences) > 1 and not "".join(self._rows[: fences[0]]).strip():
            return range(fences[0], fences[1] + 1)
        return range(0)

    @cached_property
    def _blocks(self) -> list[tuple[int, str, range]]:
        """The level of each heading, or 0 for another block, with its text and its rows."""
        from markdown_it import MarkdownIt

        rows = [""] * self._frontmatter.stop + self._rows[self._frontmatter.stop :]
        tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse("\n".join(rows))
        blocks = []
        for at, token in enumerate(tokens):
            is_item = token.type == "list_item_open" and token.level == 1
            is_other = token.level == 0 and token.type not in ("bullet_list_open", "ordered_list_open", "hr")
            if not (token.map and (is_item or is_other)):
                continue
            text = "\n".join(rows[token.map[0] : token.map[1]]).rstrip()
            place = range(token.map[0], token.map[0] + text.count("\n") + 1)
            if token.type == "heading_open":
                blocks.append((int(token.tag[1]), tokens[at + 1].content, place))
            else:
                blocks.append((0, text, place))
        return blocks

    @property
    def _open_fence(self) -> str:
        """The mark that would close a block of code which runs to the end of the file, and would swallow a new line."""
        first, *rest = self._blocks[-1][1].split("\n") if self._blocks else [""]
        fence = re.match(r" {0,3}(`{3,}(?!.*`)|~{3,})", first)
        return fence[1] if fence and not (rest and rest[-1].strip().startswith(fence[1])) else ""

    def with_read_when(self, words: str) -> "Chapter":
        return Chapter.read(self.path, format.set_field(self.data, READ_WHEN, words))

    def with_fields(self, fields: Mapping[str, str]) -> "Chapter":
        if fields == self.fields:
            return self
        return self._spliced(self._frontmatter, "\n".join(["---", *fields.values(), "---"]).split("\n"))

    def with_line(self, line: Line, markdown: str = "") -> "Chapter":
        """Add a line at the end of its section. `markdown` is how it was typed, if it comes from another chapter."""
        if fence := self._open_fence:
            closed = self._spliced(range(len(self._rows), len(self._rows)), [fence])
            if not closed._open_fence:
                return closed.with_line(line, markdown)
        new = (markdown or line.markdown).split("\n")
        if siblings := [each for each in self.lines if each.section.casefold() == line.section.casefold()]:
            last = siblings[-1].rows
            is_list = _BULLET.match(self._rows[last.start]) and _BULLET.match(new[0])
            return self._spliced(range(last.stop, last.stop), new if is_list else ["", *new])
        headings = {text.casefold(): rows for level, text, rows in self._blocks if level > 1}
        if own := headings.get(line.section.casefold()):
            return self._spliced(range(own.stop, own.stop), ["", *new])
        later = SECTIONS[SECTIONS.index(line.section) + 1 :] if line.section in SECTIONS else ()
        starts = [headings[name.casefold()].start for name in later if name.casefold() in headings]
        section = [f"## {line.section or DECISIONS}", "", *new]
        if starts:
            return self._spliced(range(min(starts), min(starts)), [*section, ""])
        return self._spliced(range(len(self._rows), len(self._rows)), ["", *section])

    def with_line_of(self, other: "Chapter", line: Line) -> "Chapter":
        """Add a line of another version as it was typed, before the line that follows it there."""
        later = [each.id for each in other.lines if each.rows.start >= line.rows.start]
        siblings = {each.id: each.rows.start for each in self.lines if each.section == line.section}
        at = next((siblings[name] for name in later if name in siblings), None)
        if at is None:
            return self.with_line(line, other.as_typed(line))
        new = other.as_typed(line).split("\n")
        if not (_BULLET.match(new[0]) and _BULLET.match(self._rows[at])):
            new = ["", *new, ""] if at and self._rows[at - 1].strip() else [*new, ""]
        return self._spliced(range(at, at), new)

    def replacing(self, old: Line, new: Line) -> "Chapter":
        """Put a line in the place of another, or in its own section if that differs."""
        if old.section != new.section:
            return self.without({old.id}).with_line(new)
        return self._spliced(old.rows, [new.markdown])

    def retyped(self, line: Line, markdown: str) -> "Chapter":
        return self._spliced(line.rows, markdown.split("\n"))

    def erasing(self, ids: Collection[str]) -> "Chapter":
        """Drop the lines that go with some ids. A line that copied the mark of one loses it, or would take its id."""
        gone = {line.id for line in self.lines if line.goes_with(ids)}
        chapter = self
        for line, marked in reversed(list(zip(self.lines, self._as_marked, strict=True))):
            if line.by_person and marked.id in gone and line.id not in gone:
                chapter = chapter.retyped(line, _MARK.sub("", self.as_typed(line)))
        return chapter.without(gone) if gone else self

    def without(self, ids: Collection[str]) -> "Chapter":
        """Drop some lines, and the heading of each usual section that this leaves empty."""
        gone = [line for line in self.lines if line.id in ids]
        emptied = {line.section for line in gone} - {line.section for line in self.lines if line.id not in ids}
        dropped = {row for line in gone for row in line.rows}
        for level, text, rows in self._blocks:
            if level > 1 and text in emptied.intersection(SECTIONS):
                dropped.update(rows)
        kept: list[str] = []
        for at, row in enumerate(self._rows):
            is_left_over = not row.strip() and at - 1 in dropped and kept[-1:] == [""]
            if at not in dropped and not is_left_over:
                kept.append(row)
        return Chapter(self.path, self._newline.join([*kept, ""]))

    def as_typed(self, line: Line) -> str:
        return "\n".join(self._rows[line.rows.start : line.rows.stop])

    def _spliced(self, rows: range, new: list[str]) -> "Chapter":
        return Chapter(self.path, self._newline.join([*self._rows[: rows.start], *new, *self._rows[rows.stop :], ""]))


def _parsed(block: str, section: str, rows: range) -> Line | None:
    bullet, mark = _BULLET.match(block), _MARK.search(block)
    words = block[bullet.end() if bullet else 0 : mark.start() if mark else None].strip()
    cites = (_ANY_CITES if mark else _CITES).search(words)
    if cites and (mark or any(map(str.isdigit, cites[1]))):  # A person may end a line with a word in brackets.
        words = words[: cites.start()]
    else:
        cites = None
    if mark:  # A person may have gone on typing after it.
        words = f"{words}{_MARK.sub('', block[mark.end() :])}".strip()
    text = without_escapes(" ".join(words.split()) if bullet else words)
    if not text or (text.startswith("<!--") and text.endswith("-->")):
        return None
    cited = tuple(cites[1].replace(",", " ").split()) if cites else ()
    if not mark:
        return Line(_typed_id(text), text, section, cited, "", True, rows)
    return Line(mark[1], text, section, cited, mark[2] or "", mark[1] != id_for(text), rows)
