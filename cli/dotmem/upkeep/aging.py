"""Decides which notes are due to age, and into which summaries: one for each month, and later for each quarter."""

import calendar
from typing import NamedTuple

from dotmem.cache.catalog import Catalog
from dotmem.cache.outline import Outline
from dotmem.notes import summary
from dotmem.notes.compose import compose
from dotmem.notes.note import Note, derived_id
from dotmem.privacy.redactor import Redactor
from dotmem.store.history import RemovedNotes

WORK = "work"  # Every summary's `subject`. Earlier releases wrote one summary for each of several.
MAX_SOURCES = 10_000


class Group(NamedTuple):
    period: str
    replaced: list[Note]  # what is due
    notes: list[Note]  # the originals that the summary is to tell of
    existing: list[Note]  # The period's summary so far, if it has one. The new one takes it in.

    @property
    def leaving(self) -> list[Note]:
        return [*self.existing, *self.replaced]

    @property
    def is_quarter(self) -> bool:
        return "Q" in self.period

    @property
    def title(self) -> str:
        year, _, part = self.period.partition("-")
        return f"Work in {part if self.is_quarter else calendar.month_name[int(part)]} {year}"


def _may_age(note: Note, removed: RemovedNotes) -> bool:
    """Return False for a person's note, and for one that was removed before, which a person must have restored."""
    return not (note.by_person or note.pinned or note.problem or note.id in removed)


def to_summarize(catalog: Catalog, removed: RemovedNotes, cutoff: str) -> list[Group]:
    """Return the notes last changed before `cutoff`, grouped by month."""
    still_open = {note.id for note in Outline(catalog).open_work()}
    months: dict[str, list[Note]] = {}
    for note in reversed(catalog.due_for_aging(cutoff)):
        if _may_age(note, removed) and note.id not in still_open:
            months.setdefault(note.created[:7], []).append(note)
    return _grouped(catalog, removed, months)


def to_distill(catalog: Catalog, removed: RemovedNotes, cutoff: str) -> list[Group]:
    """Return the monthly summaries from before `cutoff`, grouped by quarter."""
    quarters: dict[str, list[Note]] = {}
    for note in _renewable(catalog, removed):
        if note.created < cutoff and note.period[5:].isdigit():
            quarters.setdefault(f"{note.period[:4]}-Q{(int(note.period[5:]) + 2) // 3}", []).append(note)
    return _grouped(catalog, removed, quarters)


def to_join(catalog: Catalog, removed: RemovedNotes) -> list[Group]:
    """Return the summaries that an earlier release wrote on single subjects, grouped by period."""
    periods: dict[str, list[Note]] = {}
    for note in _renewable(catalog, removed):
        if note.subject != WORK:
            periods.setdefault(note.period, []).append(note)
    return _grouped(catalog, removed, periods)


def _renewable(catalog: Catalog, removed: RemovedNotes) -> list[Note]:
    """Return the summaries that can be written anew. In a shallow clone, a summary is all that is left of its notes."""
    own = [note for note in reversed(catalog.summaries()) if note.period and _may_age(note, removed)]
    held = catalog.ids()
    return [note for note in own if held.issuperset(note.sources)]


def _grouped(catalog: Catalog, removed: RemovedNotes, periods: dict[str, list[Note]]) -> list[Group]:
    with_room = [note for note in catalog.summaries() if _may_age(note, removed) and len(note.sources) < MAX_SOURCES]
    groups = []
    for period, due in periods.items():
        existing = [note for note in with_room if (note.period, note.subject) == (period, WORK)][:1]
        for start in range(0, len(due), MAX_SOURCES):
            replaced = due[start : start + MAX_SOURCES]
            groups.append(Group(period, replaced, _originals(catalog, replaced), [] if start else existing))
    return groups


def _originals(catalog: Catalog, replaced: list[Note]) -> list[Note]:
    sources = filter(None, (catalog.get(source) for note in replaced for source in note.sources))
    notes = [*replaced, *(note for note in sources if note.aged)]
    return sorted((note for note in notes if note.type != "summary"), key=lambda note: (note.created, note.id))


def summary_note(redactor: Redactor, group: Group, sections: summary.Sections) -> Note:
    """Return the note that replaces a group.

    It is always a new file, named for its content. Git can always merge and revert a commit that only adds and deletes
    files.
    """
    sources = list(dict.fromkeys(name for note in group.leaving for name in (*note.sources, note.id)))
    body = summary.render(*(summary.parse(note.body) for note in group.existing), sections)
    return compose(
        redactor,
        id=derived_id("summary", group.period, body, *sorted(sources)),
        type="summary",
        title=group.title,
        created=max(note.created for note in group.leaving),
        period=group.period,
        subject=WORK,
        sources=sources,
        body=body,
    )
