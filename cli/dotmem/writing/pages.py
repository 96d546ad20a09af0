"""MEMORY.md and the topic pages. They follow from the notes alone, with no clock, so every clone writes the same."""

import re
from collections.abc import Collection, Iterable
from string import Template
from urllib.parse import quote

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.cache.outline import Outline
from dotmem.notes.note import Note, slug
from dotmem.store.layout import INDEX_PAGE, TOPICS
from dotmem.text import one_line

# Lines and bytes for each part of MEMORY.md. With the fixed text they stay under 200 and 25,000.
_ROOM = {
    "left_off": (7, 1700),
    "lessons": (65, 9500),
    "decisions": (30, 4500),
    "recent": (30, 5500),
    "topics": (33, 2200),
}
NOTHING_YET = "_Nothing yet._"
TOPIC_NOTES = 3  # a concept gets a page once this many notes have it
TOPIC_PAGES = 30
TOPIC_LINES = 100
_LISTS = {"lessons": "Pinned notes and lessons", "decisions": "Decisions", "summaries": "Summaries of older work"}
_DEVICE = r"con|prn|aux|nul|(com|lpt)\d"  # names that Windows does not allow


def _plain(text: str, limit: int) -> str:
    """Return a note's words as markdown that shows them and does nothing."""
    pieces = re.split(r"(`[^`\[\]]+`)", one_line(text, limit))  # code spans already show their text as it is
    return "".join(piece if at % 2 else re.sub(r"([\\\[\]<*`])", r"\\\1", piece) for at, piece in enumerate(pieces))


def _line(note: Note, up: str = "", label: str = "") -> str:
    target = re.sub(r"[^\w./-]", lambda char: quote(char[0]), note.summary_path or note.path)
    dispute = " (disputed)" if note.disputed_by else ""
    return f"- {label}[{_plain(note.title, 140)}]({up}{target}){dispute} [{note.id}]"


def _dated(note: Note, up: str = "") -> str:
    return _line(note, up, f"{note.created[:10]} {_plain(note.type, 20)}: ")


def _lesson(note: Note, up: str = "") -> str:
    return _line(note, up, "Pinned: " if note.pinned else "")


def _fitted(part: str, lines: Iterable[str]) -> str:
    limit, budget = _ROOM[part]
    kept: list[str] = []
    for line in lines:
        if len(kept) < limit and (size := len(line.encode()) + 1) <= budget:
            kept.append(line)
            budget -= size
        elif part != "topics":
            break
    return "\n".join(kept) or NOTHING_YET


def _left_off(outline: Outline) -> list[str]:
    for note in outline.left_off():
        when = (note.updated or note.created)[:10] + (f" on {_plain(note.branch, 60)}" if note.branch else "")
        return [
            _line(note, label=f"{when}: "),
            *(f"  - Next: {_plain(step, 200)}" for step in outline.next_steps(note)),
        ]
    return []


def _concepts(catalog: Catalog, existing: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Return the concept of each topic page, and the pages that MEMORY.md links to.

    A page stays while it has notes: one deleted here and changed on another machine would conflict in a plain pull.
    """
    pages: dict[str, str] = {}
    linked: list[str] = []
    for concept, count in catalog.concept_counts().items():
        wanted = count >= TOPIC_NOTES and len(linked) < TOPIC_PAGES
        if not (wanted or len(pages) < len(existing) + len(linked)):
            break
        name = slug(concept)
        reserved = name in _LISTS or re.fullmatch(_DEVICE, name)
        path = f"{TOPICS}/{name}-topic.md" if reserved else f"{TOPICS}/{name}.md"
        if name and path not in pages and (wanted or path in existing):
            pages[path] = concept
            if wanted:
                linked.append(path)
    return pages, linked


def _page(title: str, lines: list[str]) -> str:
    return Template(folders.template("topic.md")).substitute(title=title, notes="\n".join(lines) or NOTHING_YET)


def render(catalog: Catalog, existing: Collection[str], hidden: tuple[str, ...] = ()) -> dict[str, str]:
    """Return every generated page, by path. `existing` are the pages there now."""
    outline = Outline(catalog, hidden=hidden)
    lessons, decisions = outline.lessons(), outline.decisions(2000)
    lists = {
        "lessons": [_lesson(note, "../") for note in lessons],
        "decisions": [_line(note, "../", f"{note.created[:10]} ") for note in decisions],
        "summaries": [_line(note, "../") for note in outline.summaries(2000)],
    }
    pages = {f"{TOPICS}/{name}.md": _page(_LISTS[name], lines) for name, lines in lists.items()}
    links = [f"- [{title}]({TOPICS}/{name}.md)" for name, title in _LISTS.items()]
    concepts, linked = _concepts(catalog, [path for path in existing if path not in pages])
    for path, concept in concepts.items():
        notes = outline.tagged("concept", concept, TOPIC_LINES)
        pages[path] = _page(_plain(concept, 80), [_dated(note, "../") for note in notes])
    links += [f"- [{_plain(concepts[path], 40)}]({path})" for path in sorted(linked)]
    parts = {
        "left_off": _left_off(outline),
        "lessons": map(_lesson, lessons),
        "decisions": map(_line, decisions),
        "recent": map(_dated, outline.recent(_ROOM["recent"][0])),
        "topics": (link for link in links if not outline.is_pruned(link)),
    }
    fitted = {name: _fitted(name, part) for name, part in parts.items()}
    return {INDEX_PAGE: Template(folders.template(INDEX_PAGE)).substitute(fitted), **pages}
