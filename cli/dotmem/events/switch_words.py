"""The words that take a session off the record, and those that put it back.

`dotmem:off` and `dotmem:on` do so in any language. The English requests are those that the manual promises, and
their pattern is not to grow: other words are for the agent and the observer to understand.
"""

import re
import unicodedata

from dotmem.events import event as kinds
from dotmem.events import wrappers
from dotmem.events.switch_log import OFF, ON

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
_QUOTED = (
    r"(?ms:^ *(```|~~~).*?(?:^ *\1|\Z))"
    r"|(?m:^(?: *>|    |\t).*)"
    r"|`[^`\n]*`|\"[^\"]{0,2000}\"|“[^”]{0,2000}”|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){0,300}'(?!\w)"
)
_PASTED = r":[ \t]*\n\s*(?:.+\n?)+"  # The paragraph after a line such as "Here is the mail:".


def read(message: str) -> str:
    """Return OFF or ON if a message asks for that in the person's own words, and else nothing.

    A doubt goes to OFF. It wins over ON, and its switch counts even where it is quoted or pasted.
    """
    pieces = wrappers.split(unicodedata.normalize("NFKC", message))
    typed = [piece.text for piece in pieces if (piece.speaker, piece.role) == (kinds.PERSON, "")]
    pasted = [piece.text for piece in pieces if piece.role == kinds.PASTED]
    text = "\n".join(typed).lower().replace("’", "'").replace("‘", "'")
    if OFF in _SWITCH.findall("\n".join([text, *pasted]).lower()):
        return OFF
    unquoted = re.sub(_PASTED, ":\n", re.sub(_QUOTED, " quoted ", text))
    if re.search(_REQUEST, re.sub(r"[ \t]+", " ", unquoted)):
        return OFF
    return ON if _SWITCH.search(unquoted) or _SWITCH.fullmatch(text.strip("`'\" ")) else ""
