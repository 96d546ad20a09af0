"""Finds in a turn what the agent opened or cited, and adds that to the log of use."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from dotmem.errors import NotFoundError
from dotmem.events import event as kinds
from dotmem.events import own
from dotmem.events.event import Event
from dotmem.notes.passage import Entry, Passage
from dotmem.project import use_log
from dotmem.project.use_log import CITED, OPENED
from dotmem.recall import lines, use
from dotmem.recall.use_report import entry_of
from dotmem.recall.workspace import Workspace

MIN_ID = 7  # characters of an id that count as naming it, as with a commit
_MAX_NAMES = 50  # in one call
_SHOW = re.compile(r"\bdotmem show ([^\n;&|<>]+)")


def record(workspace: Workspace, session: str, turn: Sequence[Event]) -> None:
    """Log each use once for a session, so that a turn may be read again."""
    log = [row for row in use.rows(workspace.project) if row.session == session]
    first_told = {row.id: row.time for row in reversed(log) if row.is_telling and row.id}
    told = [entry for each in first_told if (entry := entry_of(workspace.library, each))]
    behind = {line.id: lines.cited_notes(workspace.library, line) for line in told if isinstance(line, Passage)}
    found: set[tuple[str, str, str]] = set()
    for event in turn:
        known = [entry for entry in told if first_told[entry.id] <= (event.time or float("inf"))]
        groups = [[entry, *behind.get(entry.id, ())] for entry in known]  # A line is told in place of its notes.
        for action, entry in _uses(workspace, event, [each for group in groups for each in group]):
            alike = [group[0] for group in groups if entry.id in (each.id for each in group)]
            found.update((action, each.id, each.type) for each in (entry, *alike, *behind.get(entry.id, ())))
    found -= {(row.action, row.id, row.type) for row in log}
    use_log.add(workspace.project, [use_log.line(session, *each) for each in sorted(found)])


def _uses(workspace: Workspace, event: Event, told: list[Entry]) -> Iterator[tuple[str, Entry]]:
    is_said = event.kind in (kinds.ANSWER, kinds.REPORT) or (event.kind == kinds.SAID and event.speaker == kinds.AGENT)
    if is_said or event.is_commit:
        yield from ((CITED, entry) for entry in _named_in(event.text, told))
    elif event.kind == kinds.TOOL and not event.failed:
        yield from ((OPENED, entry) for entry in _opened(workspace, event, told))


def _opened(workspace: Workspace, event: Event, told: list[Entry]) -> Iterator[Entry]:
    """Yield what a tool call reads, and what was told of the same chapter or episode."""
    words = [word.strip("\"';") for word in event.text[:2000].split()] if event.action == kinds.RUN else []
    paths = [path.replace("\\", "/") for path in (event.paths if event.action == kinds.READ else words)]
    names = [path for path in paths if own.is_in_store(path) and path.endswith(".md")]
    if event.tool.endswith(own.OPENING_TOOL):
        names += re.findall(r"[\w#./-]+", event.text.replace("ids:", ""))
    elif event.action == kinds.RUN:
        names += [word.strip("\"'") for call in _SHOW.findall(event.text) for word in call.split()]
    for name in names[:_MAX_NAMES]:
        with suppress(NotFoundError):
            entry = workspace.resolve(name)
            yield entry
            yield from (each for each in told if _is_within(each, entry))
    if words[:1] == ["git"]:
        yield from _named_in(event.text, told)
    for entry in told:
        if entry.path and any(f"/{path}".endswith(f"/{entry.path}") for path in paths):
            yield entry


def _is_within(told: Entry, opened: Entry) -> bool:
    if not (isinstance(told, Passage) and isinstance(opened, Passage)):
        return False
    return told.document == opened.id or (bool(told.episode) and told.episode == opened.episode and not told.is_line)


def _named_in(text: str, told: list[Entry]) -> list[Entry]:
    starts = {word[:MIN_ID] for word in re.findall(rf"[0-9a-z]{{{MIN_ID},}}", text)}
    return [entry for entry in told if entry.id[:MIN_ID] in starts]
