"""After a merge or a revert: each aged note in exactly one summary, and none that has since come back or gone."""

from dotmem.cache.catalog import Catalog
from dotmem.notes import format, summary
from dotmem.notes.note import Note
from dotmem.store import layout
from dotmem.store.history import RemovedNotes


def tidy(catalog: Catalog, departed: RemovedNotes) -> dict[str, bytes | None]:
    """Return the summaries' files that must change."""
    store = catalog.store
    summaries = sorted(
        (entry for entry in catalog.summaries() if not entry.problem), key=lambda entry: entry.id.lower()
    )
    summaries.sort(key=lambda entry: (not entry.by_person, "Q" not in entry.period))  # who keeps a shared note
    erased = store.ledger(layout.FORGOTTEN) | (departed.aged & departed.removed)
    earlier = catalog.summary_ids()
    taken = catalog.ids_with_files() - earlier
    erased -= taken
    files: dict[str, bytes | None] = {}
    first_of: dict[tuple[str, str], Note] = {}
    for entry in summaries:
        data = original = store.read(entry.path)
        if data and erased.intersection(entry.sources):
            data = summary.without_erased(data, entry.path, erased, reteller(catalog))
        if data and taken.intersection(entry.sources):
            data = summary.without_restored(data, entry.path, taken.intersection(entry.sources))
        if data != original and data and _is_ours(entry) and earlier.issuperset(format.read(data, entry.path).sources):
            data = None  # it has no note left to tell of
        taken.update(entry.sources)
        first = first_of.setdefault((entry.period, entry.subject), entry) if data and _is_ours(entry) else entry
        if data and first is not entry:
            kept = format.read(files.get(first.path) or store.read(first.path) or b"", first.path)
            files[first.path] = format.render(summary.combined(kept, format.read(data, entry.path))).encode()
            data = None
        if data != original:
            files[entry.path] = data
    return files


def reteller(catalog: Catalog) -> summary.Retell:
    """Return a function that writes a summary's line for one note, by its title."""

    def retell(note_id: str) -> str:
        entry = catalog.get(note_id)
        return f"{entry.title.rstrip('.')} [{entry.id}]" if entry else ""

    return retell


def _is_ours(entry: Note) -> bool:
    return bool(entry.period) and not entry.by_person and not entry.pinned and len(entry.sources) < 10_000
