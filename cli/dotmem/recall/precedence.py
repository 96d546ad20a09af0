"""A project's rule wins over a personal one."""

import zlib

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.cache.outline import Outline
from dotmem.notes.note import Note
from dotmem.notes.passage import NoteOrEntry
from dotmem.project.registry import Project


def with_overruled(project: Project, catalog: Catalog, entries: list[NoteOrEntry]) -> list[NoteOrEntry]:
    """Return the entries, with each personal rule that the project repeats or contradicts marked as superseded."""
    rules = [note for note in entries if isinstance(note, Note) and note.type == "rule"]
    personal = [rule for rule in rules if rule.origin and not rule.superseded_by]
    if not personal:
        return entries
    winners = _winners(project, Outline(catalog).rules(), personal)
    overruled = {rule.id: rule._replace(superseded_by=winners[rule.id]) for rule in personal if winners.get(rule.id)}
    return [overruled.get(entry.id, entry) for entry in entries]


def _winners(project: Project, own: list[Note], personal: list[Note]) -> dict[str, str]:
    """Return the project's rule that replaces each personal one. It is cached, as comparing is slow for a hook."""
    if not own:
        return {}
    version = zlib.crc32("\n".join(f"{rule.id} {rule.title}" for rule in own).encode(errors="replace"))
    state = folders.read_state(project.state.overruled)
    known = state.get("winners", {}) if state.get("version") == version else {}
    keys = {rule.id: f"{rule.id} {rule.stamp}" for rule in personal}
    new = [rule for rule in personal if keys[rule.id] not in known]
    if new:
        known |= {keys[rule.id]: _winner(own, rule) for rule in new}
        folders.write_state(project.state.overruled, {"version": version, "winners": known})
    return {rule_id: known[key] for rule_id, key in keys.items()}


def _winner(own: list[Note], personal: Note) -> str:
    from dotmem.recall import stances

    theirs = stances.stance(personal.title)
    for rule in own:
        ours = stances.stance(rule.title)
        if theirs.repeats(ours) or theirs.contradicts(ours):
            return rule.id
    return ""
