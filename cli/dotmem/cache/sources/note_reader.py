"""Reading notes: from their files, and from git history for those that aging replaced."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from dotmem import folders
from dotmem.cache import ingest, rows
from dotmem.cache.database import Database
from dotmem.cache.records import parse_redacted
from dotmem.cache.sources.files import READ_AGAIN, Files
from dotmem.cache.sources.source import Change, Cursor
from dotmem.notes import dates, format
from dotmem.notes.author import Author, id_for
from dotmem.notes.note import MAX_BYTES, Note, derived_id
from dotmem.privacy.redactor import Redactor
from dotmem.project.checkout import Checkout
from dotmem.store import history, layout
from dotmem.store.eraser import Eraser
from dotmem.store.git import Commit, Git, GitError
from dotmem.store.repo import MACHINE, Repo

HOOK_SHARE = 500  # aged notes that a hook will wait for


def unload(database: Database, aged: Sequence[Note]) -> None:
    """Drop aged notes, and list them among those that have yet to be found in history."""
    with database.sql:
        database.sql.execute("BEGIN IMMEDIATE")
        for note in aged:
            ingest.delete(database, note.key)
        earlier = json.loads(database.meta("unresolved") or "{}").get("ids", [])
        database.set_meta("unresolved", json.dumps({"ids": [*earlier, *(note.id for note in aged)], "head": ""}))
        ingest.start_generation(database)


class NoteReader:
    """One refresh, inside the catalog's transaction.

    A hook does not ask git. What only history can tell is then left open, and `needs_history` is set in the catalog
    if that is little enough for a hook to wait for.
    """

    def __init__(self, source: Files[Note], cursor: Cursor) -> None:
        self.source = source
        self.store = source.store
        self.rules = source.rules
        self.database = cursor.database
        self.db = cursor.database.sql
        self.tips = cursor.tips or (self.store.revision,)
        self.use_git = not cursor.limit
        self.git = Git.of(self.store.repository)
        self.provisional: set[str] = set()  # paths whose date or author is a guess, and which must be read again
        self.needs_history = False
        self.touched: set[str] = set()  # ids whose standing may have changed

    @cached_property
    def redactor(self) -> Redactor:
        return self.rules.redactor()

    def read(self, changed: dict[str, int], gone: list[str]) -> Iterator[Change]:
        """Yield the notes of the files, and then settle what depends on all notes: ids, and which have aged."""
        before = self.db.total_changes
        ledgers_changed = self.source.ledger_stamps() != self.database.meta("ledgers")
        forgotten_since = self._forgotten_since() if ledgers_changed else set()
        self._unload_aged_beside(forgotten_since)
        notes = self._completed([note for note in map(self._read, changed) if note])
        for path in gone:
            self._retire(path)
        for path in changed.keys() - {note.path for note in notes}:
            self._touch(path)
            yield Change(path)
        for note in notes:
            self._touch(note.path)
            self.touched.update((note.id, *note.sources))
            yield Change(note.path, [note._replace(stamp=changed[note.path])])
        changed.update(dict.fromkeys(self.provisional, READ_AGAIN))
        self._unload_aged_beside(forgotten_since.intersection(note.id for note in notes))
        for note_id in list(self.touched):
            self._settle_duplicates(note_id)
        if ledgers_changed:
            self._replace_unlisted(self.store.ledger(layout.UNLISTED), pending=False)
            self.touched.update(self.database.column("SELECT value FROM tags WHERE kind = 'source'"))
        self._reconcile_aged()
        if self.db.total_changes != before:
            self._start_generation()
        self.database.set_meta("needs_history", "yes" if self.needs_history else "")

    def replace_pending(self, notes: Sequence[Note], unlisted: Iterable[str]) -> None:
        """Replace the notes and pruned lines that so far exist only as edits to MEMORY.md."""
        before = self.db.total_changes
        for key in self.database.column("SELECT key FROM pending"):
            ingest.delete(self.database, key)
        today = f"{dates.iso()[:10]}{dates.NO_TIME}"
        for note in notes:
            redacted = parse_redacted(self.redactor, format.render(note).encode(), note.path)
            key = ingest.insert(self.database, redacted._replace(created=today))
            self.db.execute("INSERT INTO pending VALUES (?)", (key,))
        self._replace_unlisted(unlisted, pending=True)
        if self.db.total_changes != before:
            self._start_generation()

    def _replace_unlisted(self, ids: Iterable[str], *, pending: bool) -> None:
        self.db.execute("DELETE FROM unlisted WHERE pending = ?", (pending,))
        self.db.executemany("INSERT INTO unlisted VALUES (?, ?)", [(note_id, pending) for note_id in ids])

    def _start_generation(self) -> None:
        """Record that notes have changed, and list the files for which the tool hook has to open the catalog."""
        ingest.start_generation(self.database)
        paths = self.database.column("SELECT DISTINCT value FROM tags WHERE kind = 'reminder_file'")
        folders.write_atomic(self.store.state.reminder_files, "\n".join(["", *paths, ""]))

    def _forgotten_since(self) -> set[str]:
        """Return the ids that have joined or left the ledger of forgotten notes since it was last read."""
        forgotten = self.store.ledger(layout.FORGOTTEN)
        known = set(self.database.meta("forgotten").split())
        self.database.set_meta("forgotten", " ".join(forgotten))
        return forgotten ^ known

    def _unload_aged_beside(self, ids: set[str]) -> None:
        """Drop the aged notes of these notes' sessions, which may quote them, so that they are read again."""
        sessions = {note.session for note_id in ids for note in rows.notes(self.database, "n.id = ?", note_id)}
        for session in sessions:
            for key in self.database.column(f"SELECT key FROM notes n WHERE {rows.OF_SESSION} AND aged", session):
                ingest.delete(self.database, key)

    def _read(self, path: str) -> Note | None:
        try:
            data = self.store.read(path, MAX_BYTES + 1)
        except OSError as error:
            return format.parse("", path)._replace(problem=f"line 1: {error.strerror}")
        if data is None or layout.is_page(path, data) or not data.strip() or self.redactor.find(path):
            return None
        if layout.is_chapter(path, data):
            return None
        return parse_redacted(self.redactor, data, path)

    def _completed(self, notes: list[Note]) -> list[Note]:
        """Return the notes with the date and the author that their files leave out, from their first commits.

        That is the one answer that all clones share. A date is taken only to the day.
        """
        lacking = [note for note in notes if not note.created or self._lacks_author(note)]
        paths = {note.path for note in lacking}
        first: dict[str, Commit] = {}
        if paths and self.use_git:
            try:
                first = history.first_commits(self.git, paths, self.tips)
            except GitError:
                self.provisional = paths
        elif paths:
            self.provisional = paths
            self.needs_history = any(not note.created or note.type == "rule" for note in lacking)
        return [self._with_history(note, first.get(note.path)) for note in notes]

    def _lacks_author(self, note: Note) -> bool:
        return self.source.may_be_shared and not note.author and note.type != "summary"

    def _with_history(self, note: Note, first: Commit | None) -> Note:
        if not note.created:
            note = note._replace(created=f"{dates.parse(first.date if first else dates.iso())[:10]}{dates.NO_TIME}")
        if self._lacks_author(note) and note.path not in self.provisional:
            name, author_id = self._author(first)
            note = note._replace(author=self.redactor.redact(format.normalize("author", name)), author_id=author_id)
        return note

    def _author(self, first: Commit | None) -> Author:
        """Return whose a first commit is. A file that has none yet will be committed as the user's."""
        if not first:
            return self._user
        if first.author == MACHINE[0]:  # an earlier release wrote it, and knew people by their names
            return Author(first.committer)
        return Author(first.author, id_for(first.author_email))

    @cached_property
    def _user(self) -> Author:
        return Repo(self.store, self.rules.project.checkout().git).author

    def _touch(self, path: str) -> None:
        """Mark the notes whose standing may rest on what a file held until now."""
        query = "SELECT declared, json_extract(record, '$.sources') FROM notes WHERE path = ?"
        for declared, sources in self.database.rows(query, path):
            self.touched.update((declared, *json.loads(sources or "[]")))

    def _retire(self, path: str) -> None:
        """Drop the note of a file that has gone.

        One that aging may have replaced keeps its row, so that it need not be indexed again. If not, it goes later.
        """
        self._touch(path)
        query = "SELECT key, json_extract(record, '$.by_person') FROM notes WHERE path = ? AND NOT aged"
        for key, by_person in self.database.rows(query, path):
            if by_person:
                ingest.delete(self.database, key)
            else:
                self.db.execute("UPDATE notes SET aged = 1, stamp = 0, id = declared WHERE key = ?", (key,))
                self.db.execute("DELETE FROM tags WHERE key = ? AND +kind = 'source'", (key,))

    def _settle_duplicates(self, note_id: str) -> None:
        """Give each file that has this id one of its own.

        A copied file repeats an id. The file named for it keeps it, and the copy gets one from its path.
        """
        found = self.db.execute(
            "SELECT key, id, path FROM notes WHERE declared = ? AND NOT aged", (note_id,)
        ).fetchall()
        named = {path for _, _, path in found if path.endswith(f"{note_id}.md") or derived_id(path) == note_id}
        found.sort(key=lambda row: (row[2] not in named, len(row[2]), row[2]))
        for place, (key, current, path) in enumerate(found):
            if (wanted := derived_id(path) if place else note_id).lower() != current.lower():
                self.db.execute("UPDATE notes SET id = ? WHERE key = ?", (wanted, key))

    def _reconcile_aged(self) -> None:
        """Load and drop aged notes.

        An aged note is in memory exactly while a summary lists it, it has no file, and it is not forgotten.
        """
        forgotten = self.store.ledger(layout.FORGOTTEN)
        unresolved = json.loads(self.database.meta("unresolved") or '{"ids": [], "head": ""}')
        missing = set()
        for note_id in self.touched.union(unresolved["ids"]):
            found = self.db.execute("SELECT aged, key FROM notes WHERE id = ? ORDER BY aged, key DESC", (note_id,))
            listed = self.database.column("SELECT 1 FROM tags WHERE kind = 'source' AND value = ?", note_id)
            wanted = bool(listed) and note_id not in forgotten
            for aged, key in found.fetchall():
                if aged and not wanted:
                    ingest.delete(self.database, key)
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
        if state != self.database.meta("unresolved"):
            self.database.set_meta("unresolved", state)

    def _history_tip(self) -> str:
        if self.use_git:
            return " ".join(map(self.git.resolve, self.tips)).strip()
        return Checkout(self.store.repository).head(seconds=0.5)[1]

    def _recover(self, missing: set[str]) -> None:
        """Read aged notes from history, without what they say of notes that have been forgotten since."""
        forgotten = self.store.ledger(layout.FORGOTTEN) - self.store.ledger(layout.PURGED)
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
                ingest.insert(self.database, told._replace(created=note.created or dates.iso(0), aged=True))
