"""Naming to the user, once, each rule that came from elsewhere, since their agent will follow it."""

import zlib
from collections.abc import Iterable, Sequence

from dotmem import folders
from dotmem.notes.note import Note
from dotmem.project.registry import Project
from dotmem.text import count, one_line


def mark_arrived(project: Project, rules: Iterable[Note]) -> None:
    """Record that a merge brought these rules. A teammate may have reworded one that still bears the user's name."""
    folders.append_lines(project.state.named_rules, [f"arrived {_version(rule)}" for rule in rules])


def take(project: Project, rules: Sequence[Note]) -> list[Note]:
    """Return those of the rules that are a teammate's or have arrived, and were not yet named in these words."""
    lines = set(folders.read_lines(project.state.named_rules))
    foreign = [rule for rule in rules if rule.teammate or f"arrived {_version(rule)}" in lines]
    new = [rule for rule in foreign if f"named {_version(rule)}" not in lines]
    folders.append_lines(project.state.named_rules, [f"named {_version(rule)}" for rule in new])
    return new


def describe(rules: Sequence[Note]) -> list[str]:
    """Return a sentence that introduces the rules, and one for each."""
    if not rules:
        return []
    lines = [f"{count(len(rules), 'rule')} arrived, which your agent will follow (`dotmem forget ID` drops one):"]
    for rule in rules:
        author = f", by {one_line(rule.teammate, 60)}" if rule.teammate else ""
        lines.append(f"“{one_line(rule.title, 200)}” ({rule.id}{author}).")
    return lines


def _version(rule: Note) -> str:
    return f"{rule.id} {zlib.crc32(' '.join(rule.text.split()).encode(errors='replace')):08x}"
