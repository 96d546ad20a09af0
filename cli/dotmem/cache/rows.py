"""Reading notes from the catalog's tables. In every query, `n` is the row of the note.

A `+` before a column keeps SQLite from using that column's index, where another one narrows the rows far more.
"""

from dotmem import quickjson
from dotmem.cache.database import DamagedError, Database
from dotmem.notes.note import Note

NEWEST = "n.created DESC, n.id DESC"
OLDEST = "n.created, n.id"
OF_SESSION = "n.session = ? AND n.session != ''"  # the second half lets SQLite use the partial index
SEARCHABLE = "NOT (n.aged AND n.type = 'summary')"  # a replaced summary adds nothing to its sources


def _linking_note(column: str, kind: str) -> str:
    """Return SQL for a column of the newest note that has this note's id as a tag of some kind."""
    return f"""(SELECT other.{column} FROM tags t JOIN notes other ON other.key = t.key
        WHERE t.kind = '{kind}' AND t.value = n.id AND other.key != n.key ORDER BY t.created DESC, other.id DESC)"""


CURRENT = f"{_linking_note('id', 'supersedes')} IS NULL"
# The fields of a note that are not in its `record`, since they change without its file changing.
_COLUMNS = {
    "key": "n.key",
    "id": "n.id",
    "path": "n.path",
    "aged": "n.aged",
    "stamp": "n.stamp",
    "problem": "n.problem",
    "body": "(SELECT body FROM bodies WHERE key = n.key)",
    "superseded_by": _linking_note("id", "supersedes"),
    "disputed_by": _linking_note("id", "disputes"),
    "summary": f"CASE WHEN n.aged THEN {_linking_note('id', 'source')} END",
    "summary_path": f"CASE WHEN n.aged THEN {_linking_note('path', 'source')} END",
}
_SELECT = f"SELECT n.record, {', '.join(_COLUMNS.values())}"
_MAX_LIMIT = 1 << 40


def select(
    database: Database, where: str, *parameters: object, order: str = NEWEST, limit: int = -1, source: str = "notes n"
) -> list[Note]:
    query = f"{_SELECT} FROM {source} WHERE {where} ORDER BY {order} LIMIT ?"
    return [_note(record, row) for record, *row in database.rows(query, *parameters, min(limit, _MAX_LIMIT))]


def _note(record: str, row: list[object]) -> Note:
    try:
        values = quickjson.loads(record)
        for name, value in values.items():
            if isinstance(value, list):
                values[name] = tuple(value)
        for name, value in zip(_COLUMNS, row, strict=True):
            if value:
                values[name] = value
        values["aged"] = "aged" in values
        return Note(**values)
    except (ValueError, TypeError, AttributeError):
        raise DamagedError("damaged record") from None
