"""Naming to the user, once, each rule that came from elsewhere, since their agent will follow it."""

import zlib
from collections.abc import Iterable, Sequence

from dotmem import folders
from dotmem.notes.note import Note
from dotmem.project.registry import Project
from dotmem.text import count, one_line


def mark_arrived(project: Project, rule: Note, editor: str) -> None:
    """Record that a merge brought a rule, and who last changed it. That need not be the author whose name it bears."""
    folders.append_lines(project.state.named_rules, [f"arrived {_version(rule)}\t{one_line(editor, 60)}"])


def mark_named(project: Project, rules: Iterable[Note]) -> None:
    folders.append_lines(project.state.named_rules, [f"named {_version(rule)}" for rule in rules])


def take(project: Project, rules: Sequence[Note]) -> list[Note]:
    """Return those of the rules that are a teammate's or have arrived, and were not yet named in these words.

    Each has as its `teammate` whoever gave it those words.
    """
    marks = dict(line.partition("\t")[::2] for line in folders.read_lines(project.state.named_rules))
    new = []
    for rule in rules:
        editor = marks.get(f"arrived {_version(rule)}")
        if (rule.teammate or editor is not None) and f"named {_version(rule)}" not in marks:
            new.append(rule._replace(teammate=editor or rule.teammate))
    mark_named(project, new)
    return new


def describe(rules: Sequence[Note]) -> list[str]:
    """Return a sentence that introduces the rules, and one for each."""
    if not rules:
        return []
    arrived = count(len(rules), "rule")
    lines = [f"{arrived} arrived, which your agent will follow (`dotmem forget ID` drops one, for the whole team):"]
    for rule in rules:
        author = f", by {one_line(rule.teammate, 60)}" if rule.teammate else ""
        replaces = f", in place of {', '.join(rule.supersedes[:3])}" if rule.supersedes else ""
        lines.append(f"“{one_line(rule.title, 200)}” ({rule.id}{author}{replaces}).")
    return lines


def _version(rule: Note) -> str:
    return f"{rule.id} {zlib.crc32(' '.join(rule.text.split()).encode(errors='replace')):08x}"
