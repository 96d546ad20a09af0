"""Reads the log of use, sums it for the hooks, and keeps it small."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from dotmem import folders
from dotmem.notes import conversation
from dotmem.notes.passages import part_id
from dotmem.project import use_log
from dotmem.project.registry import Project
from dotmem.project.schedule import DAY
from dotmem.project.use_log import CITED, MET, OPENED, TOLD, TOLD_IN_PART
from dotmem.store import layout, locks

KEPT_DAYS = 90
MAX_ROWS = 20_000
MAX_LIFT = 5
IGNORED_PER_STEP = 4  # sessions that pass over a note, which weigh as much as one that uses it
CAME_BACK = "came back"


class Row(NamedTuple):
    time: int
    session: str
    action: str
    id: str
    type: str
    cue: str
    tokens: int

    @property
    def is_telling(self) -> bool:
        return self.action in (TOLD, TOLD_IN_PART)


class Telling(NamedTuple):
    row: Row
    outcomes: set[str]  # of OPENED, CITED and CAME_BACK

    @property
    def is_used(self) -> bool:
        return bool(self.outcomes & {OPENED, CITED})


@dataclass
class Tally:
    """The sessions in which each thing happened to one entry. Doing it again in a session adds nothing."""

    type: str = ""
    tokens: int = 0
    told: set[str] = field(default_factory=set)
    offered: set[str] = field(default_factory=set)  # A reminder matched it to the work, and told only a part.
    used: set[str] = field(default_factory=set)
    met: set[str] = field(default_factory=set)
    came_back: set[str] = field(default_factory=set)

    @property
    def ignored(self) -> set[str]:
        """What was told whole needs no opening, and a briefing is not chosen for the work, so neither counts."""
        return self.offered - self.used - self.met

    @property
    def lift(self) -> int:
        return max(-MAX_LIFT, min(MAX_LIFT, len(self.used) - len(self.ignored) // IGNORED_PER_STEP))


def rows(project: Project) -> list[Row]:
    """Return the log, oldest first, without any line that is damaged."""
    found = []
    for line in folders.read_lines(project.state.use_log):
        try:
            when, session, action, entry_id, kind, cue, cost = line.split("\t")
            found.append(Row(int(when), session, action, entry_id, kind, cue, int(cost)))
        except ValueError:
            continue
    return found


def tellings(log: Iterable[Row]) -> list[Telling]:
    """Return each time that an entry was told, with what the session did before it was told of it again."""
    found = []
    latest: dict[tuple[str, str], Telling] = {}
    for row in log:
        if row.is_telling and row.id:
            latest[row.session, row.id] = Telling(row, set())
            found.append(latest[row.session, row.id])
        elif telling := latest.get((row.session, row.id)):
            telling.outcomes.add(CAME_BACK if row.action == MET else row.action)
    return found


def tallies(log: Iterable[Row]) -> dict[str, Tally]:
    found: dict[str, Tally] = {}
    for row in log:
        if not row.id:
            continue
        if row.id not in found:
            found[row.id] = Tally(row.type)
        tally = found[row.id]
        tally.tokens += row.tokens
        if row.is_telling:
            tally.told.add(row.session)
        if row.action == TOLD_IN_PART and row.cue != use_log.START:
            tally.offered.add(row.session)
        elif row.action in (OPENED, CITED):
            tally.used.add(row.session)
        elif row.action == MET:
            tally.met.add(row.session)
            if row.session in tally.told:
                tally.came_back.add(row.session)
    return found


def settle(project: Project, also_drop: Callable[[Row], bool] = lambda _: False) -> None:
    """Drop what is old or purged, and write the sums that hooks read.

    Hooks take no lock, so one that appends just as the log is written anew loses its line. That is kept rare by
    cutting the log well below its limits.
    """
    with locks.acquire(project.state.data, "use", 30):
        log = rows(project)
        is_purged = _purged(project, {row.session for row in log})
        kept = [row for row in log if not (is_purged(row) or also_drop(row))]
        oldest = time.time() - KEPT_DAYS * DAY
        if len(kept) > MAX_ROWS or any(row.time < oldest for row in kept):
            kept = [row for row in kept[-MAX_ROWS * 9 // 10 :] if row.time > oldest + DAY]
        if kept != log:
            _write(project.state.use_log, kept)
        lifted = [(entry_id, tally.type, tally.lift) for entry_id, tally in tallies(kept).items() if tally.lift]
        if log:
            _write(project.state.lifts, sorted(lifted, key=lambda each: -each[2]))


def _purged(project: Project, sessions: set[str]) -> Callable[[Row], bool]:
    stores = (project.store, project.conversations, project.personal)
    ids = {each for store in stores for each in store.ledger(layout.PURGED)}
    gone = {session for session in sessions if conversation.id_for(session) in ids}
    return lambda row: row.session in gone or row.id in ids or part_id(row.id) in ids


def _write(path: str, lines: Iterable[tuple[object, ...]]) -> None:
    folders.write_atomic(path, "".join("\t".join(map(str, fields)) + "\n" for fields in lines))
