"""The catalog of a store of notes, and the named queries on it. Lists are newest first, unless a method says not."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from dotmem import quickjson
from dotmem.cache import rows
from dotmem.cache.base_catalog import BaseCatalog
from dotmem.cache.database import Database
from dotmem.cache.filters import END, LAYER, Filters
from dotmem.cache.rows import CURRENT, NEWEST, OF_SESSION, OLDEST
from dotmem.cache.sources.notes import Notes
from dotmem.cache.sources.source import Cursor
from dotmem.notes.note import Note
from dotmem.paths import PRIVATE
from dotmem.store import layout
from dotmem.text import printable


class Heading(NamedTuple):
    """As much of a note as it takes to order a long list of them."""

    key: int
    id: str
    type: str
    created: str
    title: str


class Catalog(BaseCatalog[Note]):
    source: Notes
    _searchable = "NOT (n.aged AND n.type = 'summary')"  # a replaced summary adds nothing to its sources

    def _select(self, where: str, *parameters: object, **options: Any) -> list[Note]:
        """Return notes, each marked with whose it is, if that is not the user's in this project."""
        notes = self._repairing(lambda database: rows.notes(database, where, *parameters, **options))
        if not self.source.may_be_shared:
            return [note._replace(origin=self.source.name) for note in notes]
        if not any(note.author for note in notes):
            return notes
        user = self._user()
        return [
            note if user.is_author(note.author, note.author_id) else note._replace(teammate=note.author)
            for note in notes
        ]

    def at_path(self, path: str) -> Note | None:
        """Return the note whose file this is now."""
        found = self._select("n.path = ? AND NOT n.aged", path.encode(errors="replace").decode())
        return found[0] if found else None

    # Lists of notes

    def current(self) -> list[Note]:
        """Return the notes that no other supersedes."""
        return self._select(CURRENT)

    def last_worked_on(self, limit: int, since: str = "", until: str = END) -> list[Note]:
        """Return the own notes of the sessions that were under way in a span, the one that was last at work first."""
        order = "n.updated DESC, n.id DESC"
        wanted = "type = 'session' AND +updated >= ? AND +created <= ?"
        page = f"n.key IN (SELECT key FROM notes n WHERE {wanted} ORDER BY {order} LIMIT ?)"
        return self._select(page, since, until, limit, order=order)

    def reviewable(self) -> list[Heading]:
        """Return each current note with a file, but sessions and summaries."""
        query = f"""SELECT n.key, n.id, n.type, n.created, json_extract(n.record, '$.title') FROM notes n
            WHERE n.aged = 0 AND +n.type NOT IN ('session', 'summary') AND {CURRENT} ORDER BY {NEWEST}"""
        return [Heading(*row) for row in self._rows(query)]

    def of_type(self, note_type: str) -> list[Note]:
        return self._select("n.type = ?", note_type)

    def of_session(self, session: str) -> list[Note]:
        return self._select(OF_SESSION, session)

    def touched_between(self, since: str, until: str, filters: Filters, sessions: list[str]) -> list[Note]:
        """Return the current notes that were written or last changed in a span of time, oldest first.

        The own notes of `sessions` are among them, whatever their dates.
        """
        where, parameters = self._passing(filters)
        in_span = """(n.created BETWEEN ? AND ? OR n.updated BETWEEN ? AND ?
            OR (n.type = 'session' AND n.session IN (SELECT value FROM json_each(?))))"""
        condition = f"{in_span} AND {where} AND {CURRENT} AND n.type != 'summary'"
        return self._select(condition, since, until, since, until, quickjson.dumps(sessions), *parameters, order=OLDEST)

    def before(self, created: str, note_id: str, limit: int) -> list[Note]:
        """Return the notes just before a place in time, without summaries."""
        return self._select("(n.created, n.id) < (?, ?) AND n.type != 'summary'", created, note_id, limit=limit)

    def after(self, created: str, note_id: str, limit: int) -> list[Note]:
        """Return the notes just after a place in time, oldest first and without summaries."""
        where = "(n.created, n.id) > (?, ?) AND n.type != 'summary'"
        return self._select(where, created, note_id, order=OLDEST, limit=limit)

    def successors(self, note: Note) -> list[Note]:
        """Return the note that supersedes this one, the note that supersedes that, and so on."""
        chain = {note.id: note}
        while note.superseded_by and note.superseded_by not in chain:
            newer = self.get(note.superseded_by)
            if not newer:
                break
            chain[note.superseded_by] = newer
            note = newer
        return list(chain.values())[1:]

    def successor_ids(self) -> dict[str, str]:
        """Return, for each id that a note here supersedes, the id of the newest such note."""
        query = """SELECT t.value, n.id FROM tags t JOIN notes n ON n.key = t.key
            WHERE t.kind = 'supersedes' AND t.value != n.id ORDER BY t.created"""
        return dict(self._rows(query))

    def private_paths(self) -> list[str]:
        return self._column("SELECT path FROM notes WHERE path GLOB ?", f"{PRIVATE}*")

    def with_problems(self) -> list[Note]:
        """Return the notes whose files could not be fully understood, by path."""
        return self._select("n.problem != '' AND NOT +n.aged", order="n.path")

    def unload(self, aged: list[Note]) -> None:
        """Drop aged notes, so that the next refresh reads them from history again."""
        from dotmem.cache.sources import note_reader

        if aged:
            self._repairing(lambda database: note_reader.unload(database, aged))

    def copies_of(self, note: Note) -> list[Note]:
        """Return the notes whose files repeat this note's id."""
        return self._select("n.declared = ? AND n.key != ? AND NOT +n.aged", note.id, note.key)

    def dated_after(self, moment: str, limit: int) -> list[Note]:
        """Return the notes with a sound file that sort after a moment."""
        where = "n.aged = 0 AND n.problem = '' AND (n.created_order > ? OR n.updated_order > ?)"
        return self._select(where, moment, moment, limit=limit)

    def resting_on(self, part_id: str) -> list[Note]:
        """Return the notes that cite a part of a conversation."""
        return self._tagged("passage", part_id)

    # Reminders

    def with_error(self, signature: str, limit: int) -> list[Note]:
        """Return the current notes that name an error: lessons first, and then fixes."""
        where = f"n.key IN (SELECT key FROM tags WHERE kind = 'error' AND instr(value, ?)) AND {CURRENT}"
        order = "n.type = 'lesson' DESC, n.type = 'bugfix' DESC, n.created DESC"
        return self._select(where, signature, order=order, limit=limit)

    def reminders_for(self, path: str, limit: int) -> list[Note]:
        """Return the current lessons, decisions and pinned notes about a file."""
        return self._tagged("reminder_file", path, CURRENT, limit=limit)

    def ids_naming(self, path: str) -> list[str]:
        return self._column("SELECT id FROM tags JOIN notes USING (key) WHERE kind = 'file' AND value = ?", path)

    def files_of(self, ids: Iterable[str]) -> list[str]:
        query = """SELECT DISTINCT value FROM tags WHERE +kind = 'file'
            AND key IN (SELECT key FROM notes WHERE id IN (SELECT value FROM json_each(?)))"""
        return self._column(query, quickjson.dumps(list(ids)))

    def reminder_files(self) -> list[str]:
        return self._column("SELECT DISTINCT value FROM tags WHERE kind = 'reminder_file'")

    # Aging

    def due_for_aging(self, cutoff: str) -> list[Note]:
        return self._select("n.aged = 0 AND n.type NOT IN ('rule', 'lesson', 'summary') AND n.updated < ?", cutoff)

    def summaries(self) -> list[Note]:
        """Return the summaries that have a file."""
        return self._select("n.type = 'summary' AND NOT +n.aged")

    def summaries_of(self, note_id: str) -> list[Note]:
        """Return the summaries that list a note among their sources."""
        return self._tagged("source", note_id)

    # Ids and counts

    def ids(self) -> set[str]:
        return set(self._column("SELECT id FROM notes"))

    def ids_with_files(self) -> set[str]:
        return set(self._column("SELECT id FROM notes WHERE NOT aged"))

    def sessions_with_own_note(self) -> set[str]:
        return set(self._column("SELECT session FROM notes WHERE type = 'session'"))

    def summary_ids(self) -> set[str]:
        """Return the ids of all summaries, also those that later summaries have replaced."""
        return set(self._column("SELECT id FROM notes WHERE type = 'summary'"))

    def summarized_ids(self) -> set[str]:
        """Return the ids that summaries list, whether or not history still has those notes."""
        return set(self._column("SELECT value FROM tags WHERE kind = 'source'"))

    def has_summaries(self) -> bool:
        return bool(self._column("SELECT 1 FROM tags WHERE kind = 'source' LIMIT 1"))

    def has_several_authors(self) -> bool:
        return len(self._column("SELECT DISTINCT author FROM notes WHERE author != '' AND aged = 0 LIMIT 2")) > 1

    def type_counts(self) -> dict[str, int]:
        return dict(self._rows(f"SELECT type, count(*) FROM notes n WHERE {self._searchable} GROUP BY +type"))

    def files_with(self, text: str) -> list[str]:
        """Return the paths that notes name which hold some text."""
        query = "SELECT DISTINCT value FROM tags WHERE kind = 'file' AND instr(lower(value), lower(?)) LIMIT 200"
        return self._column(query, printable(text))

    def concept_counts(self) -> dict[str, int]:
        """Return how many notes each concept has, the commonest first."""
        query = """SELECT value, count(*) FROM tags WHERE kind = 'concept'
            AND key NOT IN (SELECT key FROM notes WHERE type = 'summary' AND +aged) GROUP BY value"""
        return dict(sorted(self._rows(query), key=lambda row: (-row[1], row[0])))

    def daily_counts(self) -> list[tuple[str, str, str, int]]:
        """Return rows of a day of the user's, a type, how far those notes have aged, and how many they are."""
        query = f"""SELECT
            CASE WHEN created LIKE '%T00:00:00Z' THEN date(created) ELSE date(created, 'localtime') END, type,
            {LAYER}, count(*) FROM notes n WHERE aged IN (0, 1) AND +type != 'summary' GROUP BY 1, 2, 3"""
        return self._rows(query)

    def last_key(self) -> int:
        return int(self._column("SELECT ifnull(max(key), 0) FROM notes")[0])

    def added_after(self, key: int) -> list[Note]:
        """Return the notes whose files were written after the one with this key."""
        return self._select("n.key > ? AND NOT +n.aged", key, order="n.key")

    # The catalog's own state

    def needs_history(self) -> bool:
        """Return True if a refresh with `max_files` left a few notes open that only git's history can settle."""
        return bool(self._meta("needs_history"))

    def page_stamp(self) -> str:
        return str(layout.stamp(self.store.file(layout.INDEX_PAGE)))

    def page_changed(self) -> bool:
        """Return True if MEMORY.md has changed since the last call of `set_pending`."""
        return self._meta("pages") != self.page_stamp()

    def has_pending(self) -> bool:
        return bool(self._column("SELECT 1 FROM pending UNION ALL SELECT 1 FROM unlisted WHERE pending LIMIT 1"))

    def set_pending(self, notes: Sequence[Note], unlisted: Iterable[str], stamp: str) -> None:
        """Replace the notes and pruned lines that so far exist only as edits to MEMORY.md."""
        from dotmem.cache.sources.note_reader import NoteReader

        def replace(database: Database) -> None:
            with database.sql:
                database.sql.execute("BEGIN IMMEDIATE")
                NoteReader(self.source, Cursor(database)).replace_pending(notes, unlisted)
                database.set_meta("pages", stamp)

        self._repairing(replace)
