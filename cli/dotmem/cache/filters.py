"""The filters of a search or a listing, and the SQL for them."""

from typing import NamedTuple

from dotmem.errors import InputError
from dotmem.notes import dates
from dotmem.text import printable

MAX_VALUES = 5000  # of one filter; SQLite takes 32,766 parameters in a statement
END = "9999-12-31T23:59:59Z"
_DISTILLED = """SELECT value FROM tags WHERE kind = 'source' AND key IN (
    SELECT key FROM notes WHERE type = 'summary' AND json_extract(record, '$.period') LIKE '%Q%')"""
LAYER = f"CASE WHEN NOT n.aged THEN 'detailed' WHEN n.id IN ({_DISTILLED}) THEN 'distilled' ELSE 'summarized' END"
_TAGGED = "n.key IN (SELECT key FROM tags WHERE kind = '{}' AND {})"
# A path matches a file, a folder, or the end of a path.
_WITHIN = "EXISTS (SELECT 1 FROM (VALUES {}) WHERE instr('/' || lower(value) || '/', '/' || lower(column1) || '/'))"
# A date with no time is compared with the span's days, as it is the same day in every zone.
_IN_SPAN = "(CASE WHEN {0} LIKE '%T00:00:00Z' THEN {0} BETWEEN ? AND ? ELSE {0} BETWEEN ? AND ? END)"


class Filters(NamedTuple):
    """Several values of one filter are alternatives. Dates are as people type them."""

    types: tuple[str, ...] = ()
    concepts: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    since: str = ""
    until: str = ""
    session: str = ""  # the start of its id is enough
    branch: str = ""
    except_types: tuple[str, ...] = ()
    author: str = ""  # a part of the name is enough, and `me` is the user
    first_written: bool = False  # whether the dates are only for when a note was written; that leaves out summaries
    except_ids: tuple[str, ...] = ()
    layer: str = ""  # how far aging has taken a note

    def span(self) -> tuple[str, str]:
        """Return the first and last moment, in UTC. Either is empty if it was not given."""
        from dotmem.notes import spans

        try:
            first = spans.read(self.since).first if self.since else ""
            last = spans.read(self.until).last if self.until else ""
        except ValueError as error:
            raise InputError(f"{error}, or as yesterday, last week, March or an age such as 7d.") from None
        return first, last

    def checked(self) -> "Filters":
        """Return the filters, or raise InputError if the dates that a person gave are in the wrong order."""
        first, last = self.span() if self.since and self.until else ("", "")
        if first > last:
            raise InputError(f"The start, {self.since}, is after the end, {self.until}. Swap them.")
        return self

    def allows(self, note_type: str) -> bool:
        wanted = [name.strip().lower() for name in self.types]
        return note_type not in self.except_types and (not wanted or note_type in wanted)

    def paths(self) -> list[str]:
        return [path.replace("\\", "/").removeprefix("./").strip("/") for path in self.files]


def to_sql(filters: Filters) -> tuple[str, list[str]]:
    """Return a condition and its parameters, for all but `author`, which takes knowing who the user is."""
    conditions = {
        "n.type IN ({})": filters.types,
        "n.type NOT IN ({})": filters.except_types,
        "n.id NOT IN ({})": filters.except_ids,
        _TAGGED.format("concept", "value IN ({})"): [concept.lower() for concept in filters.concepts],
        _TAGGED.format("file", _WITHIN): filters.paths(),
        "instr(n.session, {}) = 1": [filters.session],
        "n.branch = {}": [filters.branch],
        LAYER + " = {}": [filters.layer],
    }
    clauses, parameters = _on_dates(filters)
    for condition, given in conditions.items():
        values = [printable(value).strip() for value in given if value]
        if len(values) > MAX_VALUES:
            raise InputError(f"A filter may have {MAX_VALUES:,} values, and one has {len(values):,}.")
        if values:
            clauses.append(condition.format(", ".join(["(?)"] * len(values))))
            parameters += values
    return " AND ".join(clauses), parameters


def _on_dates(filters: Filters) -> tuple[list[str], list[str]]:
    """Return the conditions on dates, and their parameters. A resumed session also belongs to its last day."""
    since, until = filters.span()
    clauses = ["+n.type != 'summary'" if filters.first_written else "1"]
    if not (since or until):
        return clauses, []
    from dotmem.notes import spans

    moments = [since, until or END]
    days = [spans.day_of(since), spans.day_of(moments[1]) + dates.NO_TIME]
    if filters.first_written:
        return [*clauses, _IN_SPAN.format("n.created")], [*days, *moments]
    either = f"({_IN_SPAN.format('n.created')} OR (+n.type = 'session' AND {_IN_SPAN.format('n.updated')}))"
    return [*clauses, either], [*days, *moments] * 2
