"""Tells which events take a session off the record, and which put it back."""

from __future__ import annotations

import unicodedata

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.switch_log import OFF, ON

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

TOOL_NAME = "off_the_record"  # of the MCP tool, which each agent gives a prefix of its own
# All that `switch_words` reads has one of these. Most prompts have none, which spares their hook importing `re`.
_IN_ANY_SWITCH = ("dotmem:", "don't", "don’t", "don‘t", "dont", "do not", "never", "no need", "out of", "record")


def switch_of(message: str) -> str:
    """Return OFF or ON if a message asks for that in the person's own words, and else nothing."""
    text = " ".join(unicodedata.normalize("NFKC", message).lower().split())
    if not any(words in text for words in _IN_ANY_SWITCH):
        return ""
    from dotmem.events import switch_words

    return switch_words.read(message)


def switch_in(event: Event) -> str:
    """Return OFF or ON if an event switches its session, and else nothing."""
    if event.kind == kinds.TOOL:
        if event.failed:
            return ""
        if event.tool.endswith(TOOL_NAME):
            return OFF
        return switch_of(event.output) if event.role == kinds.REPLY else ""
    if not event.is_by_person or event.role == kinds.APPROVED_PLAN:
        return ""
    return OFF if event.off_record else switch_of(event.text)


class Record:
    """Follows a session's turns, in order, off the record and back."""

    def __init__(self, *, is_off: bool = False) -> None:
        self.is_off = is_off
        self.switches: list[str] = []  # those in the latest turn

    def leaves_out(self, turn: Sequence[Event]) -> bool:
        """Take the next turn, and return True if any of it is off the record."""
        self.switches = list(filter(None, map(switch_in, turn)))
        opening = [event for event in turn if event.kind == kinds.PROMPT and event.role != kinds.MEANWHILE][:1]
        starts_off = self.is_off and ON not in map(switch_in, opening)
        if self.switches:
            self.is_off = self.switches[-1] == OFF
        return starts_off or OFF in self.switches
