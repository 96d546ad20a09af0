"""MEMORY.md and the topic pages. They follow from the notes alone, with no clock, so every clone writes the same."""

import re
from collections.abc import Collection, Iterable
from string import Template
from urllib.parse import quote

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.cache.outline import Outline
from dotmem.notes.markdown import as_text
from dotmem.notes.note import Note, slug
from dotmem.notes.scope import Limits, last_stated
from dotmem.store.layout import INDEX_PAGE, TOPICS

# The sections of MEMORY.md, with the lines and bytes that each may take. In all they stay under 200 and 25,000.
_ROOM = {
    "Standing rules": (30, 5000),
    "Pinned notes and lessons": (40, 6000),
    "Open work": (15, 2200),
    "Where work left off": (7, 1700),
    "Decisions": (20, 3200),
    "Recent work": (20, 3700),
    "Topics": (35, 2400),
}
NOTHING_YET = "_Nothing yet._"
TOPIC_NOTES = 3  # a concept gets a page once this many notes have it
TOPIC_PAGES = 30
TOPIC_LINES = 100
_LISTS = {
    "rules": "Standing rules",
    "lessons": "Pinned notes and lessons",
    "todo": "Open work",
    "decisions": "Decisions",
    "summaries": "Summaries of older work",
}
_DEVICE = r"con|prn|aux|nul|(com|lpt)\d"  # names that Windows does not allow


def _line(note: Note, up: str = "", label: str = "", width: int = 140) -> str:
    target = re.sub(r"[^\w./-]", lambda char: quote(char[0]), note.summary_path or note.path)
    dispute = " (disputed)" if note.disputed_by else ""
    return f"- {label}[{as_text(note.title, width)}]({up}{target}){dispute} [{note.id}]"


def _dated(note: Note, up: str = "") -> str:
    return _line(note._replace(title=note.bare_title), up, f"{note.created[:10]} {as_text(note.type, 20)}: ")


def _lesson(note: Note, up: str = "") -> str:
    times = f"{note.times_seen} times: " if note.times_seen > 1 else ""
    return _line(note, up, "Pinned: " if note.pinned else times, width=300)


def _rule(note: Note, up: str = "") -> str:
    about = ", ".join(filter(None, (last_stated(note)[:10], as_text(Limits.of(note).describe(), 300))))
    return _line(note, up, f"{about}: ", width=300)


def _open_item(note: Note, up: str = "", *, is_team: bool) -> str:
    return _line(note, up, f"[ ] {as_text(note.author, 60)}: " if is_team and note.author else "[ ] ")


def _section(heading: str, lines: Iterable[str]) -> str:
    """Return a section with as many lines as it has room for, or nothing if there are none."""
    limit, budget = _ROOM[heading]
    kept: list[str] = []
    for line in lines:
        size = len(line.encode()) + 1
        if len(kept) < limit and size <= budget:
            kept.append(line)
            budget -= size
        elif heading != "Topics":
            break
    return "\n".join([f"## {heading}", "", *kept]) if kept else ""


def _left_off(outline: Outline, *, is_team: bool) -> list[str]:
    for note in outline.left_off():
        when = (note.updated or note.created)[:10] + (f" on {as_text(note.branch, 60)}" if note.branch else "")
        when += f", by {as_text(note.author, 60)}" if is_team and note.author else ""
        return [
            _line(note, label=f"{when}: "),
            *(f"  - Next: {as_text(step, 200)}" for step in outline.next_steps(note)),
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
    outline = Outline(catalog, hidden=(*hidden, *catalog.private_paths()))  # Those do not hold in every project.
    rules, lessons, open_work = outline.rules(), [*outline.pinned(), *outline.lessons()], outline.open_work(2000)
    decisions, summaries = outline.decisions(2000), outline.summaries(2000)
    is_team = catalog.has_several_authors()
    lists = {
        "rules": [_rule(note, "../") for note in rules],
        "lessons": [_lesson(note, "../") for note in lessons],
        "todo": [_open_item(note, "../", is_team=is_team) for note in open_work],
        "decisions": [_line(note, "../", f"{note.created[:10]} ") for note in decisions],
        "summaries": [_line(note, "../") for note in summaries],
    }
    pages = {f"{TOPICS}/{name}.md": _page(_LISTS[name], lines) for name, lines in lists.items()}
    links = [f"- [{title}]({TOPICS}/{name}.md)" for name, title in _LISTS.items() if lists[name]]
    concepts, linked = _concepts(catalog, [path for path in existing if path not in pages])
    for path, concept in concepts.items():
        notes = outline.tagged("concept", concept, TOPIC_LINES)
        pages[path] = _page(as_text(concept, 80), [_dated(note, "../") for note in notes])
    links += [f"- [{as_text(concepts[path], 40)}]({path})" for path in sorted(linked)]
    sections = {
        "Standing rules": map(_rule, rules),
        "Pinned notes and lessons": map(_lesson, lessons),
        "Open work": (_open_item(note, is_team=is_team) for note in open_work),
        "Where work left off": _left_off(outline, is_team=is_team),
        "Decisions": map(_line, decisions),
        "Recent work": map(_dated, [*outline.recent(_ROOM["Recent work"][0]), *summaries]),
        "Topics": (link for link in links if not outline.is_pruned(link)),
    }
    filled = [_section(heading, lines) for heading, lines in sections.items()]
    text = "\n\n".join(filter(None, filled)) or NOTHING_YET
    title = f"{catalog.store.kind.capitalize()} memory"
    return {INDEX_PAGE: Template(folders.template(INDEX_PAGE)).substitute(title=title, sections=text), **pages}
