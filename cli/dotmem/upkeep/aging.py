"""Decides which notes are due to age, and into which summaries: by month and subject, and later by quarter."""

import calendar
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from dotmem.cache.catalog import Catalog
from dotmem.cache.outline import Outline
from dotmem.notes import summary
from dotmem.notes.compose import compose
from dotmem.notes.note import Note, derived_id
from dotmem.privacy.redactor import Redactor
from dotmem.store.history import RemovedNotes

OTHER = "other work"
MIN_SUBJECT_NOTES = 5  # a subject with fewer in a period goes under OTHER
MAX_SUBJECTS = 6  # in a period
MAX_SOURCES = 10_000


@dataclass
class Group:
    period: str
    subject: str
    replaced: list[Note] = field(default_factory=list)  # what is due
    notes: list[Note] = field(default_factory=list)  # the originals that the summary is to tell of
    existing: Note | None = None  # an earlier summary of the same subject and period, which the new one takes in

    @property
    def leaving(self) -> list[Note]:
        return [self.existing, *self.replaced] if self.existing else self.replaced

    @property
    def title(self) -> str:
        year, _, part = self.period.partition("-")
        when = part if part.startswith("Q") else calendar.month_name[int(part)]
        return f"{self.subject[:1].upper()}{self.subject[1:]}, {when} {year}"


def _may_age(note: Note, removed: RemovedNotes) -> bool:
    """Return False for a person's note, and for one that was removed before, which a person must have restored."""
    return not (note.by_person or note.pinned or note.problem or note.id in removed)


def to_summarize(catalog: Catalog, removed: RemovedNotes, cutoff: str) -> list[Group]:
    """Return the notes last changed before `cutoff`, grouped by month and subject."""
    due = catalog.due_for_aging(cutoff)
    still_open = {note.id for note in Outline(catalog).open_work()}
    months: dict[str, list[Note]] = {}
    for note in reversed(due):
        if _may_age(note, removed) and note.id not in still_open:
            months.setdefault(note.created[:7], []).append(note)
    groups = []
    for month, notes in months.items():
        existing = _open_summaries(catalog, removed, month)
        chosen = _subjects_of_month(catalog, month, existing)
        by_subject: dict[str, list[Note]] = {}
        for note in notes:
            by_subject.setdefault(_first_subject(note, chosen), []).append(note)
        groups += _grouped(month, by_subject, existing)
    for group in groups:
        group.notes = group.replaced
    return groups


def _subjects_of_month(catalog: Catalog, month: str, existing: Collection[str]) -> set[str]:
    """Return the subjects that get a summary. All of the month's notes count, as only a few come due each day."""
    of_month = catalog.of_month(month)
    popularity = Counter(name for note in of_month for name in _subjects(note))
    tops = {name for note in of_month for name in _top_folder(note)}
    if len(tops) == 1:
        popularity.subtract(dict.fromkeys(tops, len(of_month)))  # the folder that holds everything tells nothing
    leading = [name for name, notes in popularity.most_common() if notes >= MIN_SUBJECT_NOTES]
    choices = list(dict.fromkeys([*(name for name in existing if name != OTHER), *leading]))[:MAX_SUBJECTS]
    sizes = Counter(_first_subject(note, choices) for note in of_month)
    return {*existing, *(name for name in choices if sizes[name] >= MIN_SUBJECT_NOTES)}


def to_distill(catalog: Catalog, removed: RemovedNotes, cutoff: str) -> list[Group]:
    """Return the monthly summaries from before `cutoff`, grouped by quarter and subject."""
    quarters: dict[str, dict[str, list[Note]]] = {}
    for note in reversed(catalog.summaries()):
        if note.created < cutoff and _may_age(note, removed) and note.period[5:].isdigit():
            quarter = f"{note.period[:4]}-Q{(int(note.period[5:]) + 2) // 3}"
            quarters.setdefault(quarter, {}).setdefault(note.subject, []).append(note)
    groups = [
        group
        for quarter, subjects in quarters.items()
        for group in _grouped(quarter, subjects, _open_summaries(catalog, removed, quarter))
    ]
    whole = []
    for group in groups:
        found = [catalog.get(source) for note in group.replaced for source in note.sources]
        originals = (note for note in found if note and note.aged and note.type != "summary")
        group.notes = sorted(originals, key=lambda note: (note.created, note.id))
        # With some originals missing, as in a shallow clone, the summary is all that is left of them.
        if all(found):
            whole.append(group)
    return whole


def _top_folder(note: Note) -> list[str]:
    return [path.partition("/")[0].lower() for path in note.files if "/" in path][:1]


def _subjects(note: Note) -> list[str]:
    return list(dict.fromkeys([*note.concepts, *_top_folder(note)]))


def _first_subject(note: Note, choices: Collection[str]) -> str:
    return next((name for name in _subjects(note) if name in choices), OTHER)


def _open_summaries(catalog: Catalog, removed: RemovedNotes, period: str) -> dict[str, Note]:
    notes = [note for note in catalog.summaries() if note.period == period]
    return {note.subject: note for note in notes if _may_age(note, removed) and len(note.sources) < MAX_SOURCES}


def _grouped(period: str, by_subject: dict[str, list[Note]], existing: dict[str, Note]) -> list[Group]:
    groups: dict[str, list[Group]] = {}
    for subject, notes in by_subject.items():
        parts = groups.setdefault(subject, [Group(period, subject, existing=existing.get(subject))])
        for note in notes:
            if len(parts[-1].replaced) >= MAX_SOURCES:
                parts.append(Group(period, subject))
            parts[-1].replaced.append(note)
    return [group for parts in groups.values() for group in parts]


def summary_note(redactor: Redactor, group: Group, sections: summary.Sections) -> Note:
    """Return the note that replaces a group.

    It is always a new file, named for its content. Git can always merge and revert a commit that only adds and deletes
    files.
    """
    sources = list(dict.fromkeys(name for note in group.leaving for name in (*note.sources, note.id)))
    body = summary.render(summary.parse(group.existing.body if group.existing else ""), sections)
    return compose(
        redactor,
        id=derived_id("summary", group.period, body, *sorted(sources)),
        type="summary",
        title=group.title,
        created=max(note.created for note in group.leaving),
        period=group.period,
        subject=group.subject,
        sources=sources,
        body=body,
    )
