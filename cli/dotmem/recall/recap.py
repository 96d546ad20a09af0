"""The recap: what was done, decided and learned in a span of time, and what is still open. It needs no model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dotmem.cache.filters import Filters
from dotmem.cache.outline import Outline
from dotmem.notes import dates, session, spans, todo
from dotmem.notes.markdown import as_text
from dotmem.notes.note import Note
from dotmem.recall import present
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace

DEFAULT_SINCE = "7d"
DONE, DECIDED, LEARNED, OPEN = HEADINGS = ("Done", "Decided", "Learned", "Still open")
_HEADING_OF = {"decision": DECIDED, "rule": DECIDED, "discovery": LEARNED, "lesson": LEARNED, "note": LEARNED}


class Item(NamedTuple):
    text: str
    note: Note  # that it comes from


class Recap(NamedTuple):
    project: str  # its name
    since: str
    until: str
    sections: dict[str, list[Item]]  # by heading, oldest first, and only those that have items


def recap(workspace: Workspace, since: str = "", until: str = "", author: str = "") -> Recap:
    first, last = Filters(since=since or ("" if until else DEFAULT_SINCE), until=until).span()
    last = last or dates.iso()
    whose, catalog = Filters(author=author), workspace.catalog
    notes = mark_stale(workspace.project, catalog.touched_between(first, last, whose))
    sections: dict[str, list[Item]] = {heading: [] for heading in HEADINGS}
    for note in notes:
        for heading, text in _told_by(note, workspace, first):
            sections[heading].append(Item(text, note))
    sections[DONE] += [
        Item(note.title, note) for note in _ticked(workspace, first, last) if catalog.passes(note, whose)
    ]
    open_work = [note for note in reversed(Outline(catalog).open_work()) if catalog.passes(note, whose)]
    sections[OPEN] = [Item(note.title, note) for note in open_work if note.created <= last]
    latest = {note.teammate: note for note in sorted(notes, key=lambda note: note.updated) if note.type == "session"}
    sections[OPEN] += [Item(step, note) for note in latest.values() for step in Outline(catalog).next_steps(note)]
    filled = {heading: _without_repeats(items) for heading, items in sections.items() if items}
    return Recap(workspace.project.name, first, last, filled)


def _told_by(note: Note, workspace: Workspace, since: str) -> Iterator[tuple[str, str]]:
    """Yield the heading and the text of each line that a note gives."""
    if note.type == "session":
        yield from _of_session(note, workspace.catalog.of_session(note.session))
    elif note.type == "todo":
        if todo.status(note) == todo.DONE:
            yield DONE, note.title
    elif note.created >= since:  # An older one was only counted again, or amended.
        yield _HEADING_OF.get(note.type, DONE), note.title


def _ticked(workspace: Workspace, since: str, until: str) -> list[Note]:
    """Return people's own items of open work that were done in a span of time. Only git knows when that was."""
    span = [f"--since={since}"] if since else []
    commits = workspace.git.changes("HEAD", *span, f"--until={until}", paths=["todo"])
    notes = (workspace.catalog.at_path(delta.path) for _, deltas in reversed(commits) for delta in deltas)
    return [note for note in notes if note and note.by_person and todo.status(note) == todo.DONE]


def _of_session(note: Note, siblings: Sequence[Note]) -> Iterator[tuple[str, str]]:
    """Yield what a session's note tells that has no note of its own."""
    titles = {other.title for other in siblings if other.type != "session"}
    summary = session.parse(note.body)
    has_more_than_files = titles or any(not line.startswith(session.EDITED) for line in summary.completed)
    for heading, lines in ((DONE, summary.completed), (LEARNED, summary.learned)):
        for line in lines:
            text = line.removeprefix(session.COMMITTED)
            commits_noted_work = bool(titles) and text != line
            is_needless = has_more_than_files and line.startswith(session.EDITED)
            if not (text in titles or commits_noted_work or is_needless):
                yield heading, text


def _without_repeats(items: list[Item]) -> list[Item]:
    unique: dict[tuple[str, str], Item] = {}
    for item in items:
        unique.setdefault((item.text.casefold().rstrip("."), item.note.teammate), item)
    return list(unique.values())


def markdown(recaps: Sequence[Recap]) -> str:
    """Return some projects' recaps as one page, or nothing if they are all empty."""
    blocks = []
    for each in (each for each in recaps if each.sections):
        span = spans.describe(each.since, each.until)
        blocks.append(f"# {as_text(each.project, 80)}, {span}")
        for heading, items in each.sections.items():
            blocks.append("\n".join([f"## {heading}", "", *map(_line, items)]))
    return "\n\n".join(blocks)


def _line(item: Item) -> str:
    remarks = (present.whose(item.note), item.note.stale)
    said = "; ".join(as_text(remark, 120) for remark in remarks if remark)
    return f"- {as_text(item.text, 300)}{f' ({said})' if said else ''} [{item.note.id}]"


def as_json(recap: Recap) -> dict[str, object]:
    values: dict[str, object] = {"project": recap.project, "since": recap.since, "until": recap.until}
    for heading in HEADINGS:
        items = recap.sections.get(heading, ())
        values[heading.lower().replace(" ", "_")] = [present.as_json(note) | {"text": text} for text, note in items]
    return values
