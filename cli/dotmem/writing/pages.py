"""The text of MEMORY.md. It follows from the notes and chapters alone, with no clock, so every clone has the same."""

import re
from itertools import zip_longest
from string import Template
from typing import NamedTuple
from urllib.parse import quote

from dotmem import folders
from dotmem.cache.handbook_catalog import ChapterInfo
from dotmem.cache.library import Library
from dotmem.cache.outline import Outline
from dotmem.notes.markdown import as_text
from dotmem.notes.note import Note
from dotmem.notes.scope import Limits
from dotmem.store.layout import HANDBOOK, INDEX_PAGE

# The room for all lists. With the headings, and the lines on what is left out, the page stays under 200 and 25,000.
LINES, BYTES = 175, 24_000
FEW = 20  # of the lessons, the decisions and the recent work
OPEN_WORK = 30
NOTHING_YET = "_Nothing yet._"
LEFT_OUT = "- Left out: "


class _Section(NamedTuple):
    heading: str
    lines: list[str]
    total: int  # how many lines it would have, given room
    command: str  # lists them


def render(library: Library, hidden: tuple[str, ...] = ()) -> str:
    """Return the page, without the files at the `hidden` paths."""
    sections = [section for section in _sections(library, hidden) if section.lines]
    blocks = []
    for section, lines in zip(sections, _fitting(sections), strict=True):
        if len(lines) < section.total:
            lines.append(f"{LEFT_OUT}{section.total - len(lines)} more. To list them, run `{section.command}`.")
        blocks.append("\n".join([f"## {section.heading}", "", *lines]))
    title = f"{library.notes.store.kind.capitalize()} memory"
    return Template(folders.template(INDEX_PAGE)).substitute(title=title, sections="\n\n".join(blocks) or NOTHING_YET)


def _sections(library: Library, hidden: tuple[str, ...]) -> list[_Section]:
    catalog = library.notes
    outline = Outline(catalog, hidden=(*hidden, *catalog.private_paths()))  # Those do not hold in every project.
    rules, pinned, open_work = outline.rules(), outline.pinned(), outline.open_work()
    in_chapters = library.handbook.cited()
    lessons = [note for note in outline.lessons() if note.id not in in_chapters or note.times_seen > 1]
    is_team = catalog.has_several_authors()
    items = [_open_item(note, is_team=is_team) for note in open_work[:OPEN_WORK]]
    sections = [
        _Section("Standing rules", list(map(_rule, rules)), len(rules), "dotmem search --type rule"),
        _Section(
            "Pinned notes and lessons",
            [*map(_pinned, pinned), *map(_lesson, lessons[:FEW])],
            len(pinned) + len(lessons),
            "dotmem search --type lesson",
        ),
        _Section("Open work", items, len(open_work), "dotmem todo --all"),
    ]
    contents = [chapter for chapter in library.handbook.contents() if chapter.path not in hidden]
    if contents:
        chapters = [_chapter(chapter) for chapter in contents if not outline.is_pruned(chapter.path)]
        heading = "Chapters, and when to read each"
        return [*sections, _Section(heading, chapters, len(chapters), f"ls .memory/{HANDBOOK}")]
    # Until there is a chapter, the notes themselves are all that a newcomer can read.
    decisions, recent = list(map(_line, outline.decisions(FEW))), [*outline.recent(FEW), *outline.summaries(FEW)][:FEW]
    return [
        *sections,
        _Section("Decisions", decisions, outline.count_decisions(), "dotmem search --type decision"),
        _Section("Recent work", list(map(_dated, recent)), len(recent), "dotmem search --order newest"),
    ]


def _fitting(sections: list[_Section]) -> list[list[str]]:
    """Return the lines of each section for which there is room. They take turns, so that none crowds out another."""
    kept: list[list[str]] = [[] for _ in sections]
    lines_left, bytes_left = LINES, BYTES
    for turn in zip_longest(*(section.lines for section in sections)):
        for lines, line in zip(kept, turn, strict=True):
            if line:
                lines_left -= 1
                bytes_left -= len(line.encode()) + 1
                if lines_left < 0 or bytes_left < 0:
                    return kept
                lines.append(line)
    return kept


def _link(title: str, path: str, width: int) -> str:
    target = re.sub(r"[^\w./-]", lambda char: quote(char[0]), path)
    return f"[{as_text(title, width)}]({target})"


def _chapter(chapter: ChapterInfo) -> str:
    when = f": {as_text(chapter.read_when, 160)}" if chapter.read_when else ""
    return f"- {_link(chapter.title, chapter.path, 80)}{when}"


def _line(note: Note, label: str = "", detail: str = "", width: int = 140) -> str:
    dispute = " (disputed)" if note.disputed_by else ""
    return f"- {label}{_link(note.title, note.summary_path or note.path, width)}{detail}{dispute} [{note.id}]"


def _dated(note: Note) -> str:
    return _line(note._replace(title=note.bare_title), f"{note.created[:10]} {as_text(note.type, 20)}: ")


def _pinned(note: Note) -> str:
    return _line(note, "Pinned: ", f": {as_text(note.gist[0], 200)}" if note.gist else "", width=300)


def _lesson(note: Note) -> str:
    return _line(note, f"{note.times_seen} times: " if note.times_seen > 1 else "", width=300)


def _rule(note: Note) -> str:
    about = ", ".join(filter(None, (note.last_changed[:10], as_text(Limits.of(note).describe(), 300))))
    return _line(note, f"{about}: ", width=300)


def _open_item(note: Note, *, is_team: bool) -> str:
    return _line(note, f"[ ] {as_text(note.author, 60)}: " if is_team and note.author else "[ ] ")
