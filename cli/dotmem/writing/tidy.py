"""After a merge or a revert: each aged note in exactly one summary, and none that has since come back or gone."""

from dotmem.cache.catalog import Catalog
from dotmem.notes import format, summary
from dotmem.notes.note import Note
from dotmem.store import layout
from dotmem.store.history import RemovedNotes


def tidy(catalog: Catalog, removed: RemovedNotes) -> dict[str, bytes | None]:
    """Return the summaries' files that must change."""
    store = catalog.store
    summaries = sorted((note for note in catalog.summaries() if not note.problem), key=lambda note: note.id.lower())
    summaries.sort(key=lambda note: (not note.by_person, "Q" not in note.period))  # who keeps a shared note
    erased = store.ledger(layout.FORGOTTEN) | (removed.aged & removed.removed)
    earlier = catalog.summary_ids()
    taken = catalog.ids_with_files() - earlier
    erased -= taken
    files: dict[str, bytes | None] = {}
    first_of: dict[tuple[str, str], Note] = {}
    for note in summaries:
        data = original = store.read(note.path)
        if data and erased.intersection(note.sources):
            data = summary.without_erased(data, note.path, erased, reteller(catalog))
        if data and taken.intersection(note.sources):
            data = summary.without_restored(data, note.path, taken.intersection(note.sources))
        if data != original and data and _is_ours(note) and earlier.issuperset(format.read(data, note.path).sources):
            data = None  # it has no note left to tell of
        taken.update(note.sources)
        first = first_of.setdefault((note.period, note.subject), note) if data and _is_ours(note) else note
        if data and first is not note:
            kept = format.read(files.get(first.path) or store.read(first.path) or b"", first.path)
            files[first.path] = format.render(summary.combined(kept, format.read(data, note.path))).encode()
            data = None
        if data != original:
            files[note.path] = data
    return files


def reteller(catalog: Catalog) -> summary.Retell:
    """Return a function that writes a summary's line for one note, by its title."""

    def retell(note_id: str) -> str:
        note = catalog.get(note_id)
        return f"{note.title.rstrip('.')} [{note.id}]" if note else ""

    return retell


def _is_ours(note: Note) -> bool:
    return bool(note.period) and not note.by_person and not note.pinned and len(note.sources) < 10_000
