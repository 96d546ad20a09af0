"""Tells when a person asks that a turn be left out of memory, as with "don't remember this"."""

import re
from collections.abc import Sequence

from dotmem.events import event as kinds
from dotmem.events import wrappers
from dotmem.events.event import Event

_THIS = (
    r"(?:(?:any|anything) (?:of|from|about) )?(?:this|that|it)"
    r"(?: (?:one|turn|message|prompt|question|request|exchange|conversation|chat|part|bit))?"
    r"|the following|what follows|what i(?:'m| am) about to (?:say|tell you)"
)
_MEMORY = r"(?:(?:your|the|project) )?(?:memory|memories|notes|dotmem)"
_DO_NOT = r"(?:don'?t|do not|never|no need to)"
_ENDS = r"(?= ?(?:$|[^\w\s/'-]|- )| (?:please|though|but|and|because|thanks|ok|okay)\b)"
# A request starts a clause, which "I don't remember this" does not, and ends it, which "don't save this file" does not.
_REQUEST = re.compile(
    r"(?:^|[.!?;:,(\[—–]| - |\b(?:please|but|and|also|so|just|btw|ps|ok|okay)\b)[ *_-]{0,8}"
    r"(?:"
    rf"{_DO_NOT} (?:remember|memori[sz]e|(?:save|record|store|keep|log)(?! it\b))"
    rf" (?:{_THIS})(?: anywhere)?{_ENDS}"
    rf"|{_DO_NOT} (?:remember|save|record|store|keep|log|put|add|write) (?:{_THIS}) (?:in|to|into) {_MEMORY}{_ENDS}"
    rf"|(?:keep|leave) (?:{_THIS}) out of {_MEMORY}{_ENDS}"
    rf"|(?:(?:keep|let's keep) (?:{_THIS}) |(?:{_THIS})(?: is|'s| stays) )?(?:strictly )?off[ -]the[ -]record"
    r"(?! (?:button|mode|flag|feature|messaging|protocol|type|is|was)\b)"
    r")",
    re.MULTILINE,
)
_QUOTED = re.compile(
    r"(?ms:^ *(```|~~~).*?(?:^ *\1|\Z))"
    r"|(?m:^(?: *>|    |\t).*)"
    r"|`[^`\n]*`|\"[^\"]{0,2000}\"|“[^”]{0,2000}”|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){0,300}'(?!\w)"
)
_PASTED = re.compile(r":[ \t]*\n\s*(?:.+\n?)+")  # The paragraph after a line such as "Here is the mail:".


def is_requested(message: str) -> bool:
    """Return True if a message asks, in the person's own words, not to be remembered."""
    typed = [piece.text for piece in wrappers.split(message) if (piece.speaker, piece.role) == (kinds.PERSON, "")]
    text = "\n".join(typed).lower().replace("’", "'").replace("‘", "'")
    text = _PASTED.sub(":\n", _QUOTED.sub(" quoted ", text))
    return bool(_REQUEST.search(re.sub(r"[ \t]+", " ", text)))


def applies(turn: Sequence[Event], *, before: bool = False) -> bool:
    """Return True if a turn is off the record.

    One that no person started, such as the agent's reply to a background task, is so if the turn `before` it was.
    """
    words = [event for event in turn if event.is_by_person and event.role != kinds.APPROVED_PLAN]
    if any(is_requested(event.text) for event in words):
        return True
    return before and not any(event.kind == kinds.PROMPT for event in turn)
