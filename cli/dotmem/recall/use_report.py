"""What the log of use shows, for a person to read. It counts only what was seen, and so claims no saving."""

import time
from collections.abc import Callable
from typing import Any

from dotmem.cache.library import Library
from dotmem.errors import AmbiguousError, NotFoundError
from dotmem.notes import dates
from dotmem.notes.passage import Entry, is_always_told
from dotmem.project import use_log
from dotmem.project.schedule import DAY
from dotmem.recall import present, use
from dotmem.recall.use import Tally
from dotmem.recall.workspace import Workspace

LISTED = 10
OFTEN = 5  # sessions that are told of a note before it counts as never needed
LAST = "last"
REASONS = {
    use_log.START: "The briefing at a start",
    use_log.PROMPT: "It matched the prompt",
    use_log.WORK: "It matched the agent's work",
    use_log.FILE: "One of its files was touched",
    use_log.ERROR: "A command failed with its error",
    use_log.HABIT: "You often ask for it then",
}
LISTS = {
    "most_used": "Most used",
    "came_back": "Mistakes that came back after a lesson",
    "never_needed": "Often told, and never seen to be needed",
    "noise": "Marked as noise",
}
CAVEAT = "Used means opened or cited. What was told whole can help without either. Tokens are estimates."


def stats(workspace: Workspace, days: int = 0) -> dict[str, Any]:
    """Sum up the last few days, or else the whole log."""
    since = time.time() - days * DAY if days else 0
    log = [row for row in use.rows(workspace.project) if row.time >= since]
    told, tallies = use.tellings(log), use.tallies(log)
    noise = use_log.noise(workspace.project)
    cues = [
        {
            "cue": cue,
            "reason": reason,
            "told": sum(each.row.cue == cue for each in told),
            "used": sum(each.row.cue == cue and each.is_used for each in told),
            "tokens": sum(row.tokens for row in log if row.cue == cue),
        }
        for cue, reason in REASONS.items()
    ]

    def top(weight: Callable[[Tally], int], *, only_optional: bool = False) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        for entry_id in sorted(tallies, key=lambda each: -weight(tallies[each])):
            if len(found) == LISTED or not weight(tallies[entry_id]):
                break
            named = _named(workspace.library, entry_id, tallies[entry_id].type, noise)
            if named and not (only_optional and (named["always_told"] or named["noise"])):
                found.append(named | _counts(tallies[entry_id]))
        return found

    marked = [(each, tallies.get(each, Tally())) for each in sorted(noise)]
    return {
        "since": dates.iso(log[0].time) if log else None,
        "sessions": len({row.session for row in log}),
        "told": len(told),
        "used": sum(each.is_used for each in told),
        "tokens": sum(row.tokens for row in log),
        "cues": [each for each in cues if each["tokens"]],
        "most_used": top(lambda tally: len(tally.used)),
        "came_back": top(lambda tally: len(tally.came_back)),
        "never_needed": top(_wasted, only_optional=True),
        "noise": [
            named | _counts(tally)
            for entry_id, tally in marked
            if (named := _named(workspace.library, entry_id, tally.type, noise))
        ],
    }


def _wasted(tally: Tally) -> int:
    return tally.tokens if len(tally.told) >= OFTEN and not (tally.used or tally.met) else 0


def of_entry(workspace: Workspace, entry: Entry) -> dict[str, Any]:
    tallies = use.tallies(row for row in use.rows(workspace.project) if row.id == entry.id)
    return _about(entry, use_log.noise(workspace.project)) | _counts(tallies.get(entry.id, Tally()))


def find_session(workspace: Workspace, name: str) -> str:
    """Return the session that an id, a unique start of one, or `last` names."""
    sessions = [row.session for row in use.rows(workspace.project) if row.is_telling]
    found = set(sessions[-1:]) if name == LAST else {each for each in sessions if each.startswith(name)}
    if name in found:
        return name
    if not found:
        raise NotFoundError(f"The record of use has no session `{name[:80]}`.")
    if len(found) > 1:
        raise AmbiguousError(f"`{name}` could be any of {', '.join(sorted(found)[:6])}. Give more of it.")
    return found.pop()


def of_session(workspace: Workspace, session: str) -> list[dict[str, Any]]:
    """Return what a session was told, in order, and why."""
    noise = use_log.noise(workspace.project)
    found = []
    for row, outcomes in use.tellings(row for row in use.rows(workspace.project) if row.session == session):
        if named := _named(workspace.library, row.id, row.type, noise):
            why = {"time": dates.iso(row.time), "cue": row.cue, "reason": REASONS.get(row.cue, "")}
            found.append(named | why | {"tokens": row.tokens, "outcomes": sorted(outcomes)})
    return found


def entry_of(library: Library, entry_id: str) -> Entry | None:
    return next(filter(None, (catalog.get(entry_id) for catalog in library.all)), None)


def _named(library: Library, entry_id: str, kind: str, noise: set[str]) -> dict[str, Any]:
    """Return what to call an id, or nothing if memory no longer holds it."""
    if kind == use_log.HABIT:
        title = "A habit, which `dotmem suggestions` lists"
        return {"id": entry_id, "type": kind, "title": title, "always_told": False, "noise": entry_id in noise}
    entry = entry_of(library, entry_id)
    return _about(entry, noise) if entry else {}


def _about(entry: Entry, noise: set[str]) -> dict[str, Any]:
    return {
        "id": entry.id,
        "type": entry.type,
        "title": present.name_of(entry, 120),
        "always_told": is_always_told(entry),
        "noise": entry.id in noise and not is_always_told(entry),
    }


def _counts(tally: Tally) -> dict[str, int]:
    sessions = {"told": tally.told, "used": tally.used, "ignored": tally.ignored, "came_back": tally.came_back}
    return {name: len(each) for name, each in sessions.items()} | {"tokens": tally.tokens}
