"""Putting notes into the catalog: from their files, and from git history for those that aging replaced."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from dotmem import folders
from dotmem.cache.catalog import Catalog, Entry
from dotmem.hook.reminder_files import guarded_list
from dotmem.notes import dates, failures, format, mentions, session
from dotmem.notes.note import FIELDS, MAX_BYTES, Note, derived_id
from dotmem.privacy.redactor import Redactor
from dotmem.project import secrets
from dotmem.project.checkout import Checkout
from dotmem.project.registry import STORE
from dotmem.store import history, layout
from dotmem.store.eraser import Eraser
from dotmem.store.git import Git, GitError
from dotmem.text import one_line, tokens

HOOK_SHARE = 500  # aged notes that a hook will wait for
MISDATED = "misdated"  # a frontmatter key; each item is "DATE after DATE"


def parse_redacted(redactor: Redactor, data: bytes, path: str) -> Note:
    """The note in a file, as it may be indexed and recalled."""
    text, findings = redactor.redact_and_report(format.to_text(data), stored=True)
    note = format.parse(text, path)
    if findings:
        return replace(note, problem=f"line {findings[0].line}: holds a secret ({findings[0].kind})")
    if len(data) > MAX_BYTES:
        return replace(note, problem=f"line 1: longer than {MAX_BYTES:,} bytes; only that much is searched")
    return note


def record(note: Note) -> dict[str, Any]:
    values = {name: value for name in (*FIELDS, "extra") if (value := getattr(note, name))}
    values |= {"by_person": note.by_person, "tokens": tokens(note.title + note.body) + 30, "gist": _gist(note)}
    if note.files and not note.session and not note.symbols:
        values["named"] = mentions.identifiers(f"{note.title}\n{note.body[:5000]}")[:10]
    return values


def to_note(catalog: Catalog, entry: Entry) -> Note:
    values = {name: getattr(entry, name) for name in FIELDS}
    values = {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}
    return Note(**values, body=catalog.body(entry), extra=entry.extra, path=entry.path, problem=entry.problem)


def _gist(note: Note) -> list[str]:
    if note.type == "session":
        return [one_line(step, 200) for step in session.parse(note.body).next_steps[:5]]
    pieces = re.split(r"\n\s*\n|\n(?=\s*[-*] )", re.sub(r"(?m)^#+ .*$", "", note.body[:3000]))
    lines = (one_line(piece.strip().removeprefix("- "), 240) for piece in pieces)
    return [line for line in lines if line.rstrip(".") and line.rstrip(".") not in note.title][:3]


def _order(note: Note, stamp: str) -> str:
    """Return the text by which one of a note's dates sorts. A date marked as wrong goes just after a sound one."""
    marks = note.extra.get(MISDATED)
    for mark in marks if isinstance(marks, list) else ():
        wrong, _, sound = str(mark).partition(" after ")
        if wrong == stamp and sound:
            return f"{sound} {stamp}"
    return stamp


def _tags(note: Note, aged: bool) -> Iterator[tuple[str, str]]:
    lists = {"concept": note.concepts, "file": note.files, "alias": note.aliases}
    lists |= {"supersedes": note.supersedes, "disputes": note.disputes}
    text = f"{note.title}\n{note.body[:20_000]}"
    if note.type == "summary":
        lists["source"] = () if aged else note.sources
    elif note.type != "session":
        lists["error"] = tuple(failures.remembered(text))
    if note.type in ("lesson", "decision") or note.pinned:
        lists["file"] += tuple(mentions.paths(text))
        lists["guards"] = lists["file"]
    return ((kind, value.rstrip("/")) for kind, values in lists.items() for value in values)


class Ingest:
    """Runs inside the caller's transaction.

    A hook passes `use_git=False`. What only history can tell is then left open, and `needs_history` is set in the
    catalog if that is little enough for a hook to wait for.
    """

    def __init__(self, catalog: Catalog, tips: Sequence[str], *, use_git: bool) -> None:
        self.use_git = use_git
        self.provisional: set[str] = set()  # paths whose date is a guess, and which must be read again
        self.needs_history = False
        self.catalog = catalog
        self.db = catalog.db
        self.store = catalog.project.store
        self.tips = tips
        self.git = Git.of(os.path.join(catalog.project.root, STORE))
        self.touched: set[str] = set()  # ids whose standing may have changed

    @cached_property
    def redactor(self) -> Redactor:
        return secrets.redactor_for(self.catalog.project, self.catalog.settings)

    def run(self, changed: dict[str, int], gone: list[str], ledgers_changed: bool) -> None:
        before = self.db.total_changes
        forgotten_since = self._forgotten_since() if ledgers_changed else set()
        self._unload_aged_beside(forgotten_since)
        notes = self._dated(note for path in changed if (note := self._read(path)))
        for path in (*gone, *changed):
            self._retire(path, may_be_aged=path not in changed)
        for note in notes:
            self._insert(note, changed[note.path], aged=False)
        self._unload_aged_beside(forgotten_since.intersection(note.id for note in notes))
        for note_id in list(self.touched):
            self._settle_duplicates(note_id)
        if ledgers_changed:
            self.db.execute("DELETE FROM unlisted")
            unlisted = layout.read_ledger(self.store, layout.UNLISTED)
            self.db.executemany("INSERT INTO unlisted VALUES (?)", [(note_id,) for note_id in unlisted])
            self.touched.update(self.catalog.column("SELECT value FROM tags WHERE kind = 'source'"))
        self._reconcile_aged()
        if self.db.total_changes != before:
            self.catalog.set_meta("generation", os.urandom(8).hex())
            guarded = self.catalog.column("SELECT DISTINCT value FROM tags WHERE kind = 'guards'")
            folders.write_atomic(guarded_list(self.catalog.project), "\n".join(["", *guarded, ""]))
        self.catalog.set_meta("needs_history", "yes" if self.needs_history else "")

    def _forgotten_since(self) -> set[str]:
        """Return the ids that have joined or left the ledger of forgotten notes since it was last read."""
        forgotten = layout.read_ledger(self.store, layout.FORGOTTEN)
        known = set(self.catalog.meta("forgotten").split())
        self.catalog.set_meta("forgotten", " ".join(forgotten))
        return forgotten ^ known

    def _unload_aged_beside(self, ids: set[str]) -> None:
        """Drop the aged notes of these notes' sessions, which may quote them, so that they are read again."""
        sessions = {entry.session for entry in map(self.catalog.get, ids) if entry and entry.session}
        query = "SELECT key FROM notes WHERE session = ? AND session != '' AND aged"
        for session_id in sessions:
            for key in self.catalog.column(query, session_id):
                self._delete(key)

    def _read(self, path: str) -> Note | None:
        try:
            data = layout.read(self.store, path, MAX_BYTES + 1)
        except OSError as error:
            return replace(format.parse("", path), problem=f"line 1: {error.strerror}")
        if data is None or layout.is_page(path, data) or not data.strip() or self.redactor.find(path):
            return None
        return parse_redacted(self.redactor, data, path)

    def _dated(self, notes: Iterable[Note]) -> list[Note]:
        """A note without a date is as old as its first commit, to the day: the one answer that all clones share."""
        found = list(notes)
        undated = {note.path for note in found if not note.created}
        first: dict[str, str] = {}
        if undated and self.use_git:
            try:
                first = history.first_dates(self.git, undated, self.tips)
            except GitError:
                self.provisional = undated
        elif undated:
            self.provisional = undated
            self.needs_history = True
        days = {path: dates.parse(first.get(path) or dates.iso())[:10] for path in undated}
        return [note if note.created else replace(note, created=f"{days[note.path]}T00:00:00Z") for note in found]

    def _insert(self, note: Note, stamp: int, *, aged: bool) -> None:
        row = (note.id, note.id, note.path, aged, stamp, note.type, note.created, note.updated or note.created)
        rest = (note.session, note.branch, note.pinned, note.problem, json.dumps(record(note)))
        order = (_order(note, note.created), _order(note, note.updated or note.created))
        key = self.db.execute(f"INSERT INTO notes VALUES (NULL{', ?' * 15})", row + rest + order).lastrowid
        self.db.execute("INSERT INTO bodies VALUES (?, ?)", (key, note.body))
        tags = [(kind, value, order[0], key) for kind, value in _tags(note, aged)]
        self.db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?, ?, ?)", tags)
        if not aged:
            self.touched.update((note.id, *note.sources))

    def _retire(self, path: str, *, may_be_aged: bool) -> None:
        """A note that aging replaced keeps its row, so that it need not be indexed again. The rest go later."""
        rows = self.db.execute("SELECT key, declared, record FROM notes WHERE path = ? AND NOT aged", (path,))
        for key, declared, values in rows.fetchall():
            self.touched.update((declared, *json.loads(values).get("sources", ())))
            if may_be_aged and not json.loads(values)["by_person"]:
                self.db.execute("UPDATE notes SET aged = 1, stamp = 0, id = declared WHERE key = ?", (key,))
                self.db.execute("DELETE FROM tags WHERE key = ? AND +kind = 'source'", (key,))
            else:
                self._delete(key)

    def _delete(self, key: int) -> None:
        for table in ("notes", "bodies", "tags"):
            self.db.execute(f"DELETE FROM {table} WHERE key = ?", (key,))

    def _settle_duplicates(self, note_id: str) -> None:
        """A copied file repeats an id. The file named for it keeps it, and the copy gets one from its path."""
        rows = self.db.execute("SELECT key, id, path FROM notes WHERE declared = ? AND NOT aged", (note_id,)).fetchall()
        named = {path for _, _, path in rows if path.endswith(f"{note_id}.md") or derived_id(path) == note_id}
        rows.sort(key=lambda row: (row[2] not in named, len(row[2]), row[2]))
        for place, (key, current, path) in enumerate(rows):
            if (wanted := derived_id(path) if place else note_id).lower() != current.lower():
                self.db.execute("UPDATE notes SET id = ? WHERE key = ?", (wanted, key))

    def _reconcile_aged(self) -> None:
        """An aged note is in memory exactly while a summary lists it, it has no file, and it is not forgotten."""
        forgotten = layout.read_ledger(self.store, layout.FORGOTTEN)
        unresolved = json.loads(self.catalog.meta("unresolved") or '{"ids": [], "head": ""}')
        missing = set()
        for note_id in self.touched.union(unresolved["ids"]):
            rows = self.db.execute("SELECT aged, key FROM notes WHERE id = ? ORDER BY aged, key DESC", (note_id,))
            listed = self.catalog.column("SELECT 1 FROM tags WHERE kind = 'source' AND value = ?", note_id)
            wanted = bool(listed) and note_id not in forgotten
            for aged, key in rows.fetchall():
                if aged and not wanted:
                    self._delete(key)
                wanted = False
            if wanted:
                missing.add(note_id)
        head = self._history_tip() if missing else ""
        if missing and (head != unresolved["head"] or not missing.issubset(unresolved["ids"])):
            if not self.use_git:
                self.needs_history |= len(missing) < HOOK_SHARE
                head = ""
            elif head:
                self._recover(missing)
        # History may lag behind the files, as in the middle of a pull, so what is not found is looked for again.
        state = json.dumps({"ids": sorted(missing), "head": head}) if missing else ""
        if state != self.catalog.meta("unresolved"):
            self.catalog.set_meta("unresolved", state)

    def _history_tip(self) -> str:
        if self.use_git:
            return " ".join(map(self.git.resolve, self.tips)).strip()
        return Checkout(self.store).head(seconds=0.5)[1]

    def _recover(self, missing: set[str]) -> None:
        """Read aged notes from history, without what they say of notes that have been forgotten since."""
        forgotten = layout.read_ledger(self.store, layout.FORGOTTEN) - layout.read_ledger(self.store, layout.PURGED)
        wanted = missing | forgotten
        found: dict[str, Note] = {}
        for path, data in history.removed_versions(self.git, self.tips):
            note_id = format.id_of(data, path)
            if note_id in wanted and note_id not in found:
                found[note_id] = parse_redacted(self.redactor, data, path)
            if len(found) == len(wanted):
                break
        erasers: dict[str, Eraser] = {}
        for note in (found[note_id] for note_id in forgotten & found.keys()):
            if note.session and note.type != "session":
                erasers.setdefault(note.session, Eraser(forgotten)).add(note)
        for note in found.values():
            if note.id in missing and note.session in erasers and note.type != "session":
                erasers[note.session].spare([note.title])
        for note in found.values():
            if note.id in missing:
                missing.remove(note.id)
                told = erasers[note.session].clean_note(note) if note.session in erasers else note
                self._insert(replace(told, created=note.created or dates.iso(0)), 0, aged=True)
