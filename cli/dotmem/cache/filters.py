"""The filters of a search or a listing, and the SQL for them."""

from typing import NamedTuple

from dotmem.errors import InputError
from dotmem.notes import dates
from dotmem.text import printable

MAX_VALUES = 5000  # of one filter; SQLite takes 32,766 parameters in a statement
_TAGGED = "n.key IN (SELECT key FROM tags WHERE kind = '{}' AND {})"
# A path matches a file, a folder, or the end of a path.
_WITHIN = "EXISTS (SELECT 1 FROM (VALUES {}) WHERE instr('/' || lower(value) || '/', '/' || lower(column1) || '/'))"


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

    def span(self) -> tuple[str, str]:
        """Return the first and last moment, in UTC. Either is empty if it was not given."""
        try:
            first = dates.bound(self.since) if self.since else ""
            last = dates.bound(self.until, end=True) if self.until else ""
        except ValueError as error:
            raise InputError(f"{error}, or as an age such as 7d.") from None
        return first, last

    def allows(self, note_type: str) -> bool:
        wanted = [name.strip().lower() for name in self.types]
        return note_type not in self.except_types and (not wanted or note_type in wanted)

    def paths(self) -> list[str]:
        return [path.replace("\\", "/").removeprefix("./").strip("/") for path in self.files]


def to_sql(filters: Filters) -> tuple[str, list[str]]:
    """Return a condition and its parameters, for all but `author`, which takes knowing who the user is."""
    since, until = filters.span()
    conditions = {
        "n.type IN ({})": filters.types,
        "n.type NOT IN ({})": filters.except_types,
        _TAGGED.format("concept", "value IN ({})"): [concept.lower() for concept in filters.concepts],
        _TAGGED.format("file", _WITHIN): filters.paths(),
        "n.created >= {}": [since],
        "n.created <= {}": [until],
        "instr(n.session, {}) = 1": [filters.session],
        "n.branch = {}": [filters.branch],
    }
    clauses, parameters = ["1"], []
    for condition, given in conditions.items():
        values = [printable(value).strip() for value in given if value]
        if len(values) > MAX_VALUES:
            raise InputError(f"A filter may have {MAX_VALUES:,} values, and one has {len(values):,}.")
        if values:
            clauses.append(condition.format(", ".join(["(?)"] * len(values))))
            parameters += values
    return " AND ".join(clauses), parameters
