"""Tells what takes a session off the record, and what puts it back.

`dotmem:off` and `dotmem:on` do so in any language. The English requests are those that the manual promises, and
their pattern is not to grow: other words are for the agent and the observer to understand.
"""

import re
import unicodedata
from collections.abc import Sequence

from dotmem.events import event as kinds
from dotmem.events import wrappers
from dotmem.events.event import Event
from dotmem.events.switch_log import OFF, ON

TOOL_NAME = "off_the_record"  # of the MCP tool, which each agent gives a prefix of its own
# Only Latin letters continue a word, since some scripts have no spaces.
_SWITCH = re.compile(rf"(?<![a-z0-9/])dotmem:({OFF}|{ON})(?![a-z0-9_])")
_THIS = (
    r"(?:(?:any|anything) (?:of|from|about) )?(?:this|that|it)"
    r"(?: (?:one|turn|message|prompt|question|request|exchange|conversation|chat|part|bit))?"
    r"|the following|what follows|what i(?:'m| am) about to (?:say|tell you)"
)
_MEMORY = r"(?:(?:your|the|project) )?(?:memory|memories|notes|dotmem)"
_DO_NOT = r"(?:don'?t|do not|never|no need to)"
_ENDS = r"(?= ?(?:$|[^\w\s/'-]|- )| (?:please|though|but|and|because|thanks|ok|okay)\b)"
# A request starts a clause, which "I don't remember this" does not, and ends it, which "don't save this file" does not.
_REQUEST = (
    r"(?m)(?:^|[.!?;:,(\[—–]| - |\b(?:please|but|and|also|so|just|btw|ps|ok|okay)\b)[ *_-]{0,8}"
    r"(?:"
    rf"{_DO_NOT} (?:remember|memori[sz]e|(?:save|record|store|keep|log)(?! it\b))"
    rf" (?:{_THIS})(?: anywhere)?{_ENDS}"
    rf"|{_DO_NOT} (?:remember|save|record|store|keep|log|put|add|write) (?:{_THIS}) (?:in|to|into) {_MEMORY}{_ENDS}"
    rf"|(?:keep|leave) (?:{_THIS}) out of {_MEMORY}{_ENDS}"
    rf"|(?:(?:keep|let's keep) (?:{_THIS}) |(?:{_THIS})(?:(?: \w+){{0,3}} is|'s| stays) )?"
    r"(?:strictly )?off[ -]the[ -]record"
    r"(?! (?:button|mode|flag|feature|messaging|protocol|type|is|was)\b)"
    r")"
)
# Every request has one of these. Most prompts have none, and their hook is spared compiling the patterns.
_IN_ANY_REQUEST = ("don't", "dont", "do not", "never", "no need", "out of", "record", "dotmem:")
_QUOTED = (
    r"(?ms:^ *(```|~~~).*?(?:^ *\1|\Z))"
    r"|(?m:^(?: *>|    |\t).*)"
    r"|`[^`\n]*`|\"[^\"]{0,2000}\"|“[^”]{0,2000}”|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){0,300}'(?!\w)"
)
_PASTED = r":[ \t]*\n\s*(?:.+\n?)+"  # The paragraph after a line such as "Here is the mail:".


def switch_of(message: str) -> str:
    """Return OFF or ON if a message asks for that in the person's own words, and else nothing.

    A doubt goes to OFF. It wins over ON, and its switch counts even where it is quoted or pasted.
    """
    pieces = wrappers.split(unicodedata.normalize("NFKC", message))
    typed = [piece.text for piece in pieces if (piece.speaker, piece.role) == (kinds.PERSON, "")]
    pasted = [piece.text for piece in pieces if piece.role == kinds.PASTED]
    text = "\n".join(typed).lower().replace("’", "'").replace("‘", "'")
    if OFF in _SWITCH.findall("\n".join([text, *pasted]).lower()):
        return OFF
    spaced = " ".join(text.split())
    if not any(words in spaced for words in _IN_ANY_REQUEST):
        return ""
    unquoted = re.sub(_PASTED, ":\n", re.sub(_QUOTED, " quoted ", text))
    if re.search(_REQUEST, re.sub(r"[ \t]+", " ", unquoted)):
        return OFF
    return ON if _SWITCH.search(unquoted) or _SWITCH.fullmatch(text.strip("`'\" ")) else ""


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
