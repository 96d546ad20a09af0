"""Just-in-time recall: a few lines at a prompt, at a familiar error, or on first touching a file.

It reads the last index and never rebuilds one. Only the notes about to be shown are checked against their files.
"""

import os

from dotmem.cache.catalog import Catalog, Entry
from dotmem.cache.outline import CURRENT
from dotmem.events.event import Event
from dotmem.hook.shown_log import ShownLog
from dotmem.recall import present
from dotmem.recall.staleness import mark_stale
from dotmem.store import layout
from dotmem.text import one_line, tokens

MOST = 3


def at_prompt(catalog: Catalog, event: Event, told: ShownLog) -> str:
    from dotmem.cache.documents import documents
    from dotmem.hook.prompt_recall import match_prompt

    model = catalog.settings.embedding_model
    matches = match_prompt(catalog.engine_folder(), model, event.text, lambda keys: documents(catalog, keys))
    found = catalog.by_keys([match.key for match in matches])
    entries = [_current(catalog, found[match.key]) for match in matches if match.key in found]
    notes = [entry for entry in entries if entry.type not in ("session", "summary")]
    return _remind(catalog, told, "These may bear on the request:", _from_elsewhere(notes, event, told))


def at_failure(catalog: Catalog, event: Event, told: ShownLog) -> str:
    from dotmem.notes.failures import signatures

    seen = "n.key IN (SELECT key FROM tags WHERE kind = 'error' AND instr(value, ?))"
    where, order = f"{seen} AND {CURRENT}", "n.type = 'lesson' DESC, n.type = 'bugfix' DESC, n.created DESC"
    entries = [
        entry for text in signatures(event.output) for entry in catalog.select(where, text, order=order, limit=2)
    ]
    return _remind(catalog, told, "This error has been seen before:", entries[:2])


def at_files(catalog: Catalog, event: Event, told: ShownLog, names: list[str]) -> str:
    entries = [entry for name in names for entry in catalog.tagged("guards", name, CURRENT, limit=20)]
    entries.sort(key=lambda entry: (not entry.pinned, entry.type != "lesson"))
    text = _remind(catalog, told, f"About {one_line(names[0], 120)}:", _from_elsewhere(entries, event, told))
    told.add("touched", dict.fromkeys(names, 0))  # last, so that a hook that fails leaves the file for the next
    return text


def _current(catalog: Catalog, entry: Entry) -> Entry:
    """The note that now stands in this one's place."""
    for _ in range(10):
        if not (entry.superseded_by and (newer := catalog.get(entry.superseded_by))):
            break
        entry = newer
    return entry


def _from_elsewhere(entries: list[Entry], event: Event, told: ShownLog) -> list[Entry]:
    """Until it is compacted, a session still has its own work in view."""
    return [entry for entry in entries if told.compacted or event.subagent or entry.session != event.session]


def _rechecked(catalog: Catalog, entry: Entry) -> Entry | None:
    store = catalog.project.store
    if entry.aged:
        return entry if entry.id.encode() in (layout.read(store, entry.summary_path) or b"") else None
    if layout.stamp(os.path.join(store, entry.path)) == entry.stamp:
        return entry
    if not (data := layout.read(store, entry.path)):
        return None
    from dotmem.cache.ingest import parse_redacted, record
    from dotmem.project.secrets import redactor_for

    note = parse_redacted(redactor_for(catalog.project, catalog.settings), data, entry.path)
    return Entry({"created": entry.created, **record(note), "id": entry.id})


def _remind(catalog: Catalog, told: ShownLog, heading: str, candidates: list[Entry]) -> str:
    unique = {entry.id: entry for entry in candidates if entry.id not in told.reminded and not entry.superseded_by}
    entries = [fresh for entry in list(unique.values())[:MOST] if (fresh := _rechecked(catalog, entry))]
    texts = {
        entry.id: "\n".join([f"- {present.index_line(entry, width=240)}", *(f"  {fact}" for fact in entry.gist)])
        for entry in mark_stale(catalog.project, entries, seconds=0.2)
    }
    # Each is charged for the frame, since any one of them may be the only one that fits.
    granted = told.claim({note_id: tokens(present.framed(f"{heading}\n{text}")) for note_id, text in texts.items()})
    return present.framed("\n".join([heading, *(texts[note_id] for note_id in granted)])) if granted else ""
