"""The pieces that a reminder is made of."""

from typing import NamedTuple

from dotmem.hook.shown_log import Logged
from dotmem.notes.note import Note
from dotmem.notes.passage import Entry
from dotmem.project import use_log
from dotmem.recall import present
from dotmem.text import tokens


class Item(NamedTuple):
    name: str  # under which a session is told it only once
    entry: Entry
    text: str
    also: tuple[Note, ...] = ()  # the notes that it tells besides

    @property
    def logged(self) -> list[Logged]:
        """What the log of use keeps of it. It is whole if it says about as much as its entry, and needs no opening."""
        action = use_log.TOLD if len(self.text) >= len(self.entry.text) else use_log.TOLD_IN_PART
        besides = [(use_log.TOLD, note.id, note.type, 0) for note in self.also]
        return [*besides, (action, self.entry.id, self.entry.type, tokens(self.text))]


class Reminder(NamedTuple):
    text: str = ""  # empty if there is nothing to tell
    shown: tuple[Entry, ...] = ()


def describe(note: Entry) -> str:
    if not isinstance(note, Note):
        return f"- {present.index_line(note)}"
    if note.type == "rule":
        return f"- Standing rule: {present.rule_line(note).removeprefix('- ')}"
    return "\n".join([f"- {present.index_line(note, width=240)}", *(f"  {fact}" for fact in note.gist)])
