"""The catalog: every note of one store, parsed and redacted, and the named queries on them.

It is only a cache, which the files and their history can make again. Each query answers as of the last refresh, and
repairs a damaged catalog by itself. Lists are newest first, unless a method says otherwise.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from dotmem import quickjson
from dotmem.cache import scan
from dotmem.cache.connection import Connection
from dotmem.cache.database import CacheError, DamagedError, Database, OutdatedError
from dotmem.cache.filters import Filters, to_sql
from dotmem.cache.rows import CURRENT, NEWEST, OF_SESSION, OLDEST, SEARCHABLE
from dotmem.errors import AmbiguousError, NotFoundError
from dotmem.notes.note import CONVERSATION, Note
from dotmem.project import authors
from dotmem.text import printable

_BY_TAG = {"source": "tags tag CROSS JOIN notes n ON n.key = tag.key", "order": "tag.created DESC, n.id DESC"}


class Heading(NamedTuple):
    """As much of a note as it takes to order a long list of them."""

    key: int
    id: str
    type: str
    created: str
    title: str


class ConversationInfo(NamedTuple):
    id: str
    session: str
    path: str
    last_said: str
    aged: bool


class Catalog(Connection):
    # One note

    def get(self, note_id: str) -> Note | None:
        return _first(self._select("n.id = ?", note_id))

    def at_path(self, path: str) -> Note | None:
        """Return the note whose file this is now."""
        return _first(self._select("n.path = ? AND NOT n.aged", path.encode(errors="replace").decode()))

    def resolve(self, name: str) -> Note:
        """Return the note that an id, a unique start of one, an imported citation such as `#123`, or a path names."""
        name = name.strip().strip("[]").encode(errors="replace").decode()
        found = self._named(name)
        if not found:
            raise NotFoundError(f"No note has the id `{name[:80]}`. Search to find its id.")
        if len(found) > 1:
            raise AmbiguousError(f"`{name}` could be any of {', '.join(note.id for note in found)}. Give more of it.")
        return found[0]

    def _named(self, name: str) -> list[Note]:
        bare = name.removeprefix("#")
        if not bare:
            return []
        return (
            self._select("n.id = ?", bare)
            or self._tagged("alias", bare, limit=6)
            or self._tagged("alias", f"#{bare}", limit=6)
            or self._select("n.path = ? AND NOT n.aged", name.replace("\\", "/").rpartition(".memory/")[2])
            or self._select("n.id > ? AND n.id < ?", bare, bare + "\x7f", limit=6)
        )

    # Lists of notes

    def everything(self) -> list[Note]:
        return self._select("1")

    def current(self) -> list[Note]:
        """Return the notes that no other supersedes."""
        return self._select(CURRENT)

    def matching(self, filters: Filters, limit: int = -1, offset: int = 0, *, oldest: bool = False) -> list[Note]:
        """Return one page of notes by date. Only that page is read, so the last costs about as much as the first."""
        where, parameters = self._passing(filters)
        order = OLDEST if oldest else NEWEST
        page = f"n.key IN (SELECT key FROM notes n WHERE {where} AND {SEARCHABLE} ORDER BY {order} LIMIT ? OFFSET ?)"
        return self._select(page, *parameters, min(limit, 1 << 40), min(offset, 1 << 40), order=order)

    def last_worked_on(self, limit: int) -> list[Note]:
        """Return the sessions' own notes, the session that was last at work first."""
        order = "n.updated DESC, n.id DESC"
        page = f"n.key IN (SELECT key FROM notes n WHERE type = 'session' ORDER BY {order} LIMIT ?)"
        return self._select(page, limit, order=order)

    def reviewable(self) -> list[Heading]:
        """Return each current note with a file, but sessions and summaries."""
        query = f"""SELECT n.key, n.id, n.type, n.created, json_extract(n.record, '$.title') FROM notes n
            WHERE n.aged = 0 AND +n.type NOT IN ('session', 'summary') AND {CURRENT} ORDER BY {NEWEST}"""
        return [Heading(*row) for row in self._rows(query)]

    def of_type(self, note_type: str) -> list[Note]:
        return self._select("n.type = ?", note_type)

    def of_session(self, session: str) -> list[Note]:
        return self._select(OF_SESSION, session)

    def touched_between(self, since: str, until: str, filters: Filters) -> list[Note]:
        """Return the current notes that were written or last changed in a span of time, oldest first."""
        where, parameters = self._passing(filters)
        in_span = "(n.created BETWEEN ? AND ? OR n.updated BETWEEN ? AND ?)"
        condition = f"{in_span} AND {where} AND {CURRENT} AND n.type != 'summary'"
        return self._select(condition, since, until, since, until, *parameters, order=OLDEST)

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

    def with_problems(self) -> list[Note]:
        """Return the notes whose files could not be fully understood, by path."""
        return self._select("n.problem != '' AND NOT +n.aged", order="n.path")

    def containing(self, text: str) -> list[Note]:
        return self._select("n.key IN (SELECT key FROM bodies WHERE instr(body, ?))", text)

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

    # Passages, in the catalog of conversations. These lists are in the order of the file.

    def of_part(self, part_id: str) -> list[Note]:
        where = "n.id = ? OR (n.id > ? AND n.id < ?)"
        return self._select(where, part_id, f"{part_id}-", f"{part_id}.", order="n.created_order")

    def of_conversation(self, conversation_id: str) -> list[Note]:
        return self._select("n.declared = ?", conversation_id, order="n.created_order")

    def of_same_file(self, passage: Note) -> list[Note]:
        return self._select("n.path = ?", passage.path, order="n.created_order")

    def following(self, passage: Note, limit: int = 200) -> list[Note]:
        """Return the next passages in the same file."""
        where = "n.path = ? AND n.created_order > (SELECT created_order FROM notes WHERE key = ?)"
        return self._select(where, passage.path, passage.key, order="n.created_order", limit=limit)

    def corrections_in(self, session: str) -> list[Note]:
        """Return a session's latest passages that take back or amend something, newest first."""
        return self._tagged("correction", session, limit=20)

    def last_of_session(self, session: str, limit: int) -> list[Note]:
        return self._select(OF_SESSION, session, order="n.created_order DESC", limit=limit)[::-1]

    def first_of_session(self, session: str) -> list[Note]:
        return self._select(OF_SESSION, session, order="n.created_order", limit=1)

    def last_actions(self, branch: str, since: str) -> list[Note]:
        """Return the newest passages after a moment in which the agent did something on a branch, newest first."""
        where = "n.created > ? AND +n.branch = ? AND json_extract(n.record, '$.speaker') LIKE '%(actions)'"
        return self._select(where, since, branch, limit=10)

    def conversations(self) -> list[ConversationInfo]:
        query = "SELECT declared, session, path, max(created), aged FROM notes GROUP BY path ORDER BY 4"
        return [ConversationInfo(*row) for row in self._rows(query)]

    def known_parts(self, part_ids: Iterable[str]) -> set[str]:
        """Return those of the parts that have a passage in the catalog."""
        query = """SELECT value FROM json_each(?) WHERE EXISTS
            (SELECT 1 FROM notes n WHERE n.id >= value AND n.id < value || '.')"""
        return set(self._column(query, quickjson.dumps(list(part_ids))))

    # Reminders

    def with_error(self, signature: str, limit: int) -> list[Note]:
        """Return the current notes that name an error: lessons first, and then fixes."""
        where = f"n.key IN (SELECT key FROM tags WHERE kind = 'error' AND instr(value, ?)) AND {CURRENT}"
        order = "n.type = 'lesson' DESC, n.type = 'bugfix' DESC, n.created DESC"
        return self._select(where, signature, order=order, limit=limit)

    def reminders_for(self, path: str, limit: int) -> list[Note]:
        """Return the current lessons, decisions and pinned notes about a file."""
        return self._tagged("reminder_file", path, CURRENT, limit=limit)

    def reminder_files(self) -> list[str]:
        return self._column("SELECT DISTINCT value FROM tags WHERE kind = 'reminder_file'")

    # Aging

    def due_for_aging(self, cutoff: str) -> list[Note]:
        return self._select("n.aged = 0 AND n.type NOT IN ('rule', 'lesson', 'summary') AND n.updated < ?", cutoff)

    def of_month(self, month: str) -> list[Note]:
        """Return the notes of a month, such as `2026-03`, that are of a type that ages."""
        where = "n.created BETWEEN ? AND ? AND +n.type NOT IN ('lesson', 'summary')"
        return self._select(where, f"{month}-01", f"{month}-32")

    def summaries(self) -> list[Note]:
        """Return the summaries that have a file."""
        return self._select("n.type = 'summary' AND NOT +n.aged")

    def summaries_of(self, note_id: str) -> list[Note]:
        """Return the summaries that list a note among their sources."""
        return self._tagged("source", note_id)

    # Ids and counts

    def ids(self) -> set[str]:
        return set(self._column("SELECT id FROM notes"))

    def sessions_starting(self, start: str) -> set[str]:
        query = "SELECT DISTINCT session FROM notes WHERE session >= ? AND session < ? AND session != ''"
        return set(self._column(query, start, start + "\U0010ffff"))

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

    def count(self, *, aged: bool) -> int:
        return int(self._column("SELECT count(*) FROM notes WHERE aged = ?", aged)[0])

    def count_matching(self, filters: Filters) -> int:
        where, parameters = self._passing(filters)
        return int(self._column(f"SELECT count(*) FROM notes n WHERE {where} AND {SEARCHABLE}", *parameters)[0])

    def has_several_authors(self) -> bool:
        return len(self._column("SELECT DISTINCT author FROM notes WHERE author != '' AND aged = 0 LIMIT 2")) > 1

    def type_counts(self) -> dict[str, int]:
        return dict(self._rows(f"SELECT type, count(*) FROM notes n WHERE {SEARCHABLE} GROUP BY +type"))

    def files_with(self, text: str) -> list[str]:
        """Return the paths that notes name which hold some text."""
        query = "SELECT DISTINCT value FROM tags WHERE kind = 'file' AND instr(lower(value), lower(?)) LIMIT 200"
        return self._column(query, printable(text))

    def concept_counts(self) -> dict[str, int]:
        """Return how many notes each concept has, the commonest first."""
        query = """SELECT value, count(*) FROM tags WHERE kind = 'concept'
            AND key NOT IN (SELECT key FROM notes WHERE type = 'summary' AND +aged) GROUP BY value"""
        return dict(sorted(self._rows(query), key=lambda row: (-row[1], row[0])))

    def daily_counts(self) -> list[tuple[str, str, int, int]]:
        """Return rows of a day of the user's, a type, how many times those notes have aged, and how many they are."""
        distilled = """SELECT value FROM tags WHERE kind = 'source' AND key IN (
            SELECT key FROM notes WHERE type = 'summary' AND json_extract(record, '$.period') LIKE '%Q%')"""
        query = f"""SELECT
            CASE WHEN created LIKE '%T00:00:00Z' THEN date(created) ELSE date(created, 'localtime') END, type,
            CASE WHEN NOT aged THEN 0 WHEN id IN ({distilled}) THEN 2 ELSE 1 END, count(*)
            FROM notes WHERE aged IN (0, 1) AND +type != 'summary' GROUP BY 1, 2, 3"""
        return self._rows(query)

    # For the search index

    def keys(self, filters: Filters) -> list[int]:
        """Return the keys of the searchable notes that pass the filters."""
        if not self.store.holds_notes and not filters.allows(CONVERSATION):
            return []
        where, parameters = self._passing(filters)
        return self._column(f"SELECT key FROM notes n WHERE {where} AND {SEARCHABLE}", *parameters)

    def passes(self, note: Note, filters: Filters) -> bool:
        where, parameters = self._passing(filters)
        return bool(self._column(f"SELECT 1 FROM notes n WHERE n.key = ? AND {where}", note.key, *parameters))

    def by_keys(self, keys: Collection[int]) -> dict[int, Note]:
        return {note.key: note for note in self._select(f"n.key IN ({', '.join(map(str, keys))})")}

    def last_key(self) -> int:
        return int(self._column("SELECT ifnull(max(key), 0) FROM notes")[0])

    def added_after(self, key: int) -> list[Note]:
        """Return the notes whose files were written after the one with this key."""
        return self._select("n.key > ? AND NOT +n.aged", key, order="n.key")

    def epoch(self) -> str:
        """Return a name for this build of the catalog. A key means nothing in another."""
        return self._meta("epoch")

    # The catalog's own state

    def generation(self) -> str:
        """Return a name that changes whenever any note does."""
        return self._meta("generation")

    def needs_history(self) -> bool:
        """Return True if a refresh with `max_files` left a few notes open that only git's history can settle."""
        return bool(self._meta("needs_history"))

    def pages_changed(self) -> bool:
        """Return True if a generated page has changed since the last call of `set_pending`."""
        return self._meta("pages") != scan.page_stamps(self.store)

    def has_pending(self) -> bool:
        return bool(self._column("SELECT 1 FROM pending UNION ALL SELECT 1 FROM unlisted WHERE pending LIMIT 1"))

    def set_pending(self, notes: Sequence[Note], unlisted: Iterable[str], page_stamps: str) -> None:
        """Replace the notes and pruned lines that so far exist only as edits to the generated pages."""
        self._repairing(
            lambda database: scan.set_pending(database, self.store, self._rules, notes, unlisted, page_stamps)
        )

    def check(self) -> int | None:
        """Read all of a `read_only` catalog. Return how many notes it has, or None if it has yet to be built."""

        def check_integrity(database: Database) -> None:
            verdict = database.column("PRAGMA integrity_check(1)")[0]
            if verdict != "ok":
                raise DamagedError(verdict)

        try:
            self._repairing(check_integrity)
            return len(self.everything())
        except CacheError as error:
            if isinstance(error.__cause__, OutdatedError):
                return None
            raise

    def _passing(self, filters: Filters) -> tuple[str, list[str]]:
        where, parameters = to_sql(filters)
        name = authors.key(printable(filters.author))
        if not name:
            return where, parameters
        conditions, values = ([], []) if name == authors.ME else (["instr(n.author, ?)"], [name])
        if name == authors.ME or any(name in own for own in self._own_names()):
            is_mine, own_names = self._is_mine()
            conditions.append(f"({is_mine} AND +n.type != 'summary')")
            values += own_names
        return f"{where} AND ({' OR '.join(conditions)})", [*parameters, *values]

    def _tagged(self, kind: str, value: str, where: str = "1", *parameters: object, limit: int = -1) -> list[Note]:
        condition = f"tag.kind = ? AND tag.value = ? AND {where}"
        return self._select(condition, kind, value, *parameters, limit=limit, **_BY_TAG)


def _first(notes: list[Note]) -> Note | None:
    return notes[0] if notes else None
