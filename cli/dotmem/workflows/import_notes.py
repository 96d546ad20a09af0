"""Importing: read and check everything first, then make one commit of what is new."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from dotmem.errors import InputError
from dotmem.importers.known import importer_for
from dotmem.importers.source import Job, Record
from dotmem.notes.compose import compose
from dotmem.notes.note import Note, derived_id, is_id
from dotmem.recall.memory import Memory
from dotmem.store import layout
from dotmem.store.change import Change
from dotmem.text import count, one_line
from dotmem.workflows.writer import Writer, writing


@dataclass
class Report:
    notes: list[Note]
    left_out: Counter[str]


def import_notes(memory: Memory, path: Path, job: Job, *, dry_run: bool = False) -> Report:
    importer = importer_for(path)
    try:
        candidates = _composed(memory, list(importer.read(path, job)), job)
    except InputError as error:
        raise InputError(f"{path}: {str(error).rstrip('.')}. Nothing was imported.") from None
    with writing(memory, index=not dry_run, take_in=not dry_run) as writer:
        memory.refresh()
        notes = _new(writer, candidates, job)
        if notes and not dry_run:
            change = Change("import", f"Import {count(len(notes), 'note')} from {job.gate.redact(path.name)}")
            for note in notes:
                change.put(note)
            change.list_notes(notes)
            writer.commit(change)
    return Report(notes, job.left_out)


def _composed(memory: Memory, records: list[Record], job: Job) -> list[tuple[Note, Record]]:
    composed = []
    for done, record in enumerate(records, 1):
        values = {"type": "discovery", **record.values}
        values.setdefault(
            "title", one_line(job.gate.redact(values.get("body", "")).strip().partition("\n")[0].lstrip("#- "), 120)
        )
        given = str(values.get("id", "")).strip()
        if not is_id(given) or job.gate.find(given):
            values |= {"id": derived_id(*record.identity), "aliases": _aliases(values.get("aliases", ()), given)}
        try:
            composed.append((compose(job.gate, **values), record))
        except InputError as error:
            raise InputError(f"{record.origin}: {error}") from None
        if memory.progress:
            memory.progress(done, len(records))
    return composed


def _aliases(present: Iterable[str] | str, given: str) -> list[str]:
    return [*([present] if isinstance(present, str) else present), given]


def _new(writer: Writer, candidates: list[tuple[Note, Record]], job: Job) -> list[Note]:
    """What was imported before stays as it is now, be that edited, aged or deleted."""
    departed = writer.departures()
    gone = departed.aged | departed.removed | layout.read_ledger(writer.project.store, layout.FORGOTTEN)
    incoming = {note.id for note, _ in candidates}
    new: dict[str, Note] = {}
    for note, record in candidates:
        holder = writer.catalog.get(note.id)
        twin = new.get(note.id.lower())
        other = (
            holder and holder.title != note.title and not holder.by_person and note.id != derived_id(*record.identity)
        )
        if other or (twin and (twin.title, twin.body) != (note.title, note.body)):  # another note has its id
            note = replace(note, id=derived_id(*record.identity), aliases=(*note.aliases, note.id), path="").placed()
            note = note if record.values.get("by_person") else note.signed()
            holder, twin = writer.catalog.get(note.id), new.get(note.id)
        if holder or twin:
            job.left_out["already in memory"] += 1
        elif note.id in gone:
            job.left_out["deleted from memory before"] += 1
        elif note.type == "summary" and incoming.intersection(note.sources) and not note.by_person:
            job.left_out["summaries of notes that came whole"] += 1
        else:
            new[note.id.lower()] = note
    return list(new.values())
