"""The pieces that a reminder is made of."""

from typing import NamedTuple

from dotmem.hook.shown_log import Logged
from dotmem.notes.passage import Entry
from dotmem.project import use_log
from dotmem.text import tokens


class Item(NamedTuple):
    name: str  # under which a session is told it only once
    entry: Entry
    text: str

    @property
    def logged(self) -> Logged:
        """What the log of use keeps of it. It is whole if it says about as much as its entry, and needs no opening."""
        action = use_log.TOLD if len(self.text) >= len(self.entry.text) else use_log.TOLD_IN_PART
        return action, self.entry.id, self.entry.type, tokens(self.text)


class Reminder(NamedTuple):
    text: str = ""  # empty if there is nothing to tell
    shown: tuple[Entry, ...] = ()
