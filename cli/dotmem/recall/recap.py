"""The recap: what was done, decided and learned in a span of time, and what is still open. It needs no model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dotmem.cache.filters import Filters
from dotmem.cache.index.terms import terms
from dotmem.cache.outline import Outline
from dotmem.notes import actions, dates, session, spans, todo
from dotmem.notes.markdown import as_text
from dotmem.notes.note import Note
from dotmem.notes.passage import Passage
from dotmem.notes.session import SessionSummary
from dotmem.notes.turn import AGENT
from dotmem.recall import present
from dotmem.recall.staleness import mark_stale
from dotmem.recall.workspace import Workspace

DEFAULT_SINCE = "7d"
_LOOK_BACK = 50  # the newest notes, among which the last work is looked for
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
    """Return the recap of a span. With none given, that is the last week, or after a break the last week of work."""
    first, last = Filters(since=since or ("" if until else DEFAULT_SINCE), until=until).checked().span()
    last, whose = last or dates.iso(), Filters(author=author)
    found = _between(workspace, first, last, whose)
    if since or until or found.sections.keys() - {OPEN}:
        return found
    notes = workspace.catalog.matching(whose._replace(except_types=("todo", "summary")), _LOOK_BACK)
    latest = max((note.last_changed for note in notes), default=last)
    if latest >= first:
        return found
    week = dates.epoch(last) - dates.epoch(first)
    return _between(workspace, dates.iso(dates.epoch(latest) - week), last, whose)


def _between(workspace: Workspace, first: str, last: str, whose: Filters) -> Recap:
    catalog, at_work = workspace.catalog, workspace.passages.sessions_between(first, last)
    notes = mark_stale(workspace.project, catalog.touched_between(first, last, whose, at_work))
    sections: dict[str, list[Item]] = {heading: [] for heading in HEADINGS}
    for note in notes:
        for heading, text in _told_by(note, workspace, first, last):
            sections[heading].append(Item(text, note))
    sections[DONE] += [
        Item(note.title, note) for note in _ticked(workspace, first, last) if catalog.passes(note, whose)
    ]
    open_work = [note for note in reversed(Outline(catalog).open_work()) if catalog.passes(note, whose)]
    sections[OPEN] = [Item(note.title, note) for note in open_work if note.created <= last]
    sessions = sorted((note for note in notes if note.type == "session"), key=lambda note: note.last_changed)
    latest = {note.teammate: note for note in sessions}
    sections[OPEN] += [Item(step, note) for note in latest.values() for step in Outline(catalog).next_steps(note)]
    filled = {heading: _without_repeats(items) for heading, items in sections.items() if items}
    return Recap(workspace.project.name, first, last, filled)


def _told_by(note: Note, workspace: Workspace, since: str, until: str) -> Iterator[tuple[str, str]]:
    """Yield the heading and the text of each line that a note gives."""
    if note.type == "session":
        summary = _part_between(session.parse(note.body), workspace.passages.of_session(note.session), since, until)
        yield from _of_session(summary, workspace.catalog.of_session(note.session), since, until)
    elif note.type == "todo":
        if todo.status(note) == todo.DONE:
            yield DONE, note.title
    elif note.created >= since:  # An older one was only counted again, or amended.
        yield _HEADING_OF.get(note.type, DONE), note.title


def _ticked(workspace: Workspace, since: str, until: str) -> list[Note]:
    """Return people's own items of open work that were done in a span of time. Only git knows when that was."""
    span = [f"--since={since}"] if since else []
    deltas = workspace.git.deltas("HEAD", *span, f"--until={until}", paths=["todo"])
    notes = (workspace.catalog.at_path(delta.path) for delta in reversed(deltas))
    return [note for note in notes if note and note.by_person and todo.status(note) == todo.DONE]


def _part_between(summary: SessionSummary, said: list[Passage], since: str, until: str) -> SessionSummary:
    """Return what a session did and learned in a span of time. Without its conversation, that is all of it.

    A line of its note has no date. It gets that of the first answer or action that has the most of its words.
    """
    if all(since <= passage.created <= until for passage in said):
        return summary
    work = [passage for passage in said if passage.who == AGENT] or said
    words = [(passage.created, set(terms(passage.body))) for passage in work]

    def is_in_span(line: str) -> bool:
        wanted = set(terms(line))
        created, _ = max(words, key=lambda dated: len(wanted & dated[1]))
        return since <= created <= until

    completed = [line for line in summary.completed if not line.startswith(session.EDITED) and is_in_span(line)]
    done = [passage for passage in work if passage.is_actions and since <= passage.created <= until]
    if files := [path for passage in done for action in actions.parse(passage.body) for path in action.paths]:
        completed.append(session.EDITED + ", ".join(dict.fromkeys(files)))
    return summary._replace(completed=tuple(completed), learned=tuple(filter(is_in_span, summary.learned)))


def _of_session(summary: SessionSummary, siblings: Sequence[Note], since: str, until: str) -> Iterator[tuple[str, str]]:
    """Yield what a session's note tells that has no note of its own."""
    titles = {other.title for other in siblings if other.type != "session"}
    has_notes = any(other.type != "session" and since <= other.created <= until for other in siblings)
    has_more_than_files = has_notes or any(not line.startswith(session.EDITED) for line in summary.completed)
    for heading, lines in ((DONE, summary.completed), (LEARNED, summary.learned)):
        for line in lines:
            text = line.removeprefix(session.COMMITTED)
            commits_noted_work = has_notes and text != line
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


def nothing(recaps: Sequence[Recap]) -> str:
    """Return what to say in place of empty recaps."""
    span = spans.describe(recaps[0].since, recaps[0].until) if recaps else "that time"
    return f"Memory holds no work for {span}, and nothing is open."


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
