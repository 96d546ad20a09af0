"""What a model flags in a stretch as not to be kept: turns that the person wanted off the record, and secrets."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from dotmem.events.off_record import switch_of
from dotmem.events.switch_log import ON
from dotmem.notes.turn import Turn

_SECRET_LENGTHS = range(6, 301)


@dataclass
class Flags:
    parts: list[str] = field(default_factory=list)  # Each stands for its whole turn.
    onward: str = ""  # the part from which the person wanted the rest of the session off the record, if they did
    secrets: list[str] = field(default_factory=list)  # raw, so they are never written down

    def add(self, later: "Flags") -> None:
        self.parts += later.parts
        self.onward = self.onward or later.onward
        self.secrets += later.secrets

    def among(self, turns: Iterable[Turn]) -> list[Turn]:
        """Return those of a session's turns that are off the record."""
        found = []
        is_off = False
        for turn in turns:
            ids = {part.id for part in turn.parts}
            goes_on = is_off and not any(switch_of(part.text) == ON for part in turn.own_words)
            is_off = goes_on or self.onward in ids
            if is_off or ids.intersection(self.parts):
                found.append(turn)
        return found


def found_secrets(values: Iterable[str], texts: list[str]) -> list[str]:
    """Return those of a model's secrets that are in the texts which it was shown, the longest first."""
    possible = {
        value.strip() for value in values if len(value.strip()) in _SECRET_LENGTHS and "[redacted]" not in value
    }
    return sorted((value for value in possible if any(value in text for text in texts)), key=len, reverse=True)
