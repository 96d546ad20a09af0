"""The pieces that a reminder is made of."""

from typing import NamedTuple

from dotmem.notes.note import Note
from dotmem.notes.passage import Entry
from dotmem.recall import present


class Item(NamedTuple):
    name: str  # under which a session is told it only once
    entry: Entry
    text: str
    also: tuple[Note, ...] = ()  # the notes that it tells besides


class Reminder(NamedTuple):
    text: str = ""  # empty if there is nothing to tell
    shown: tuple[Entry, ...] = ()


def describe(note: Entry) -> str:
    if not isinstance(note, Note):
        return f"- {present.index_line(note)}"
    if note.type == "rule":
        return f"- Standing rule: {present.rule_line(note).removeprefix('- ')}"
    return "\n".join([f"- {present.index_line(note, width=240)}", *(f"  {fact}" for fact in note.gist)])
