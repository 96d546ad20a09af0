"""Which rules hold. A rule gives way only to a note that names it, and never to another's wording."""

from collections.abc import Sequence
from contextlib import suppress

from dotmem.cache.catalog import Catalog
from dotmem.cache.database import CacheError
from dotmem.cache.outline import Outline
from dotmem.notes.note import Note
from dotmem.notes.passage import NoteOrEntry
from dotmem.notes.scope import Limits


def with_overruled(catalogs: Sequence[Catalog], entries: list[NoteOrEntry]) -> list[NoteOrEntry]:
    """Return the entries, with each note marked that one in another store supersedes, as a private rule may."""
    successors: dict[str, str] = {}
    for catalog in catalogs:
        with suppress(CacheError):  # A hook may find that the worker has yet to build it.
            successors |= catalog.successor_ids()
    marked = list(entries)
    for place, entry in enumerate(entries):
        if isinstance(entry, Note) and not entry.superseded_by and entry.id in successors:
            marked[place] = entry._replace(superseded_by=successors[entry.id])
    return marked


def standing_rules(catalogs: Sequence[Catalog]) -> list[Note]:
    """Return the rules that are neither superseded nor past their last day, the one that was stated last first."""
    rules = with_overruled(catalogs, [rule for catalog in catalogs for rule in Outline(catalog).rules()])
    standing = [rule for rule in rules if not (rule.superseded_by or Limits.of(rule).has_ended())]
    return sorted(standing, key=lambda rule: rule.last_changed, reverse=True)


def to_tell(catalogs: Sequence[Catalog], branch: str, *, with_paths: bool) -> list[Note]:
    """Return the standing rules for a branch. Of those with the very same words and limits, only the newest."""
    rules: dict[object, Note] = {}
    for rule in standing_rules(catalogs):
        limits = Limits.of(rule)
        if limits.hold_on(branch) and (with_paths or not limits.paths):
            rules.setdefault((rule.text.casefold(), limits), rule)
    return list(rules.values())
