"""Reading notes and passages from a catalog's tables. In every query, `n` is the row of the entry.

A `+` before a column keeps SQLite from using that column's index, where another one narrows the rows far more.
"""

from typing import Any, TypeVar

from dotmem import quickjson
from dotmem.cache.database import DamagedError, Database
from dotmem.notes.note import Note
from dotmem.notes.passage import Passage

T = TypeVar("T", Note, Passage)
NEWEST = "n.created DESC, n.id DESC"
OLDEST = "n.created, n.id"
IN_ORDER = "n.created_order"  # for passages, their place in the file
OF_SESSION = "n.session = ? AND n.session != ''"  # the second half lets SQLite use the partial index


def _linking_note(column: str, kind: str) -> str:
    """Return SQL for a column of the newest note that has this note's id as a tag of some kind."""
    return f"""(SELECT other.{column} FROM tags t JOIN notes other ON other.key = t.key
        WHERE t.kind = '{kind}' AND t.value = n.id AND other.key != n.key ORDER BY t.created DESC, other.id DESC)"""


CURRENT = f"{_linking_note('id', 'supersedes')} IS NULL"
# The fields that are not in an entry's `record`, since they change without its text changing.
PASSAGE_COLUMNS = {
    "key": "n.key",
    "path": "n.path",
    "aged": "n.aged",
    "body": "(SELECT body FROM bodies WHERE key = n.key)",
    "superseded_by": _linking_note("id", "supersedes"),
}
_NOTE_COLUMNS = {
    **PASSAGE_COLUMNS,
    "id": "n.id",
    "stamp": "n.stamp",
    "problem": "n.problem",
    "disputed_by": _linking_note("id", "disputes"),
    "summary": f"CASE WHEN n.aged THEN {_linking_note('id', 'source')} END",
    "summary_path": f"CASE WHEN n.aged THEN {_linking_note('path', 'source')} END",
}
_MAX_LIMIT = 1 << 40


def notes(database: Database, where: str, *parameters: object, **options: Any) -> list[Note]:
    return _select(Note, _NOTE_COLUMNS, database, where, *parameters, **options)


def passages(database: Database, where: str, *parameters: object, **options: Any) -> list[Passage]:
    return _select(Passage, PASSAGE_COLUMNS, database, where, *parameters, **options)


def _select(
    kind: type[T],
    columns: dict[str, str],
    database: Database,
    where: str,
    *parameters: object,
    order: str = NEWEST,
    limit: int = -1,
    source: str = "notes n",
) -> list[T]:
    query = f"SELECT n.record, {', '.join(columns.values())} FROM {source} WHERE {where} ORDER BY {order} LIMIT ?"
    found = database.rows(query, *parameters, min(limit, _MAX_LIMIT))
    try:
        return [kind(**_fields(record, dict(zip(columns, row, strict=True)))) for record, *row in found]
    except (ValueError, TypeError, AttributeError):
        raise DamagedError("damaged record") from None


def _fields(record: str, columns: dict[str, object]) -> dict[str, Any]:
    values: dict[str, Any] = quickjson.loads(record)
    for name, value in values.items():
        if isinstance(value, list):
            values[name] = tuple(value)
    for name, value in columns.items():
        if value:
            values[name] = value
    values["aged"] = "aged" in values
    return values
