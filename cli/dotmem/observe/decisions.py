"""Finds the decisions that the user or the agent state in so many words, and the earlier ones that they reverse."""

import re
from collections.abc import Sequence

from dotmem.cache.index.terms import terms
from dotmem.notes.note import Note
from dotmem.observe import prose

_DECIDED = re.compile(
    r"(?i)\b((we|i)('ve| have)? (decided|chose|settled on|agreed|went with)|(let's|we'll|we're) (go|going|stick) with"
    r"|from now on|going forward|decision:)"
)
# An order has a bare verb. "Never seen this" and "Always fails" only report.
_RULE = re.compile(
    r"(?i)^((and|also|but|please|we|oh|ok),? |remember[:,]? (that |to )?|in this (project|repo),? )*(always|never) "
    r"(?!(mind|seen|been|had|got|heard|saw|done|thought|knew|an?|the|\w*[^s\W]s|\w\w+[^e\W]ed|\w{3,}ing)\b)"
    r"|^(let's|we('ll| will| should)?) (use|switch|move)\b.* (instead of|rather than|not|to|because) "
)
_SUPPOSED = re.compile(r"(?i)^(what )?if\b|\b(if|whether|had|suppose) (we|i)\b")
_POINTS_AWAY = re.compile(
    r"(?i)\b(with|on|chose|use) (whatever|option|approach|plan|number|#\d|it\b|(that|this|those)( one)?\W*$|your\b"
    r"|the (first|second|third|last|former|latter))"
)
_REJECTED = re.compile(
    r"(?i)\b(?:instead of|rather than|(?:switch|mov|migrat)\w* (?:away )?from|no longer use|, not) `?([\w.+#-]*[\w+#])"
)
_PURPOSE = re.compile(r"(?i)\b(?:for|in|as) (.*?)(?:,|\b(?:because|since|instead|rather|so)\b|$)")


def stated(text: str, *, by_user: bool) -> list[str]:
    """Return the sentences that state a decision.

    An order counts only in a short prompt. A long one is mostly pasted, and its "never" is not the user's.
    """
    orders_count = by_user and len(text) < 1500
    said = prose.statements(re.sub(r"(?m)^ *>.*", "", text))  # what is quoted is someone else's
    found = (each for each in said if _DECIDED.search(each) or (orders_count and _RULE.search(each)))
    return [each for each in found if not (_SUPPOSED.search(each) or _POINTS_AWAY.search(each))][:3]


def reversed_by(decision: str, known: Sequence[Note]) -> list[str]:
    """Return the ids of the decisions for the option that this one turns down, and for the same purpose."""
    option = _rejected(decision)
    if not option:
        return []
    rivals = {
        entry.id: _purpose(entry.title)
        for entry in known
        if entry.type == "decision"
        and option in re.findall(r"[\w.+#-]*[\w+#]", entry.title.lower())
        and _rejected(entry.title) != option
    }
    purpose = _purpose(decision)
    if not purpose:
        return list(rivals) if len(rivals) == 1 else []
    return [note_id for note_id, theirs in rivals.items() if theirs <= purpose or purpose <= theirs]


def _rejected(decision: str) -> str:
    found = _REJECTED.search(decision)
    return found[1].lower() if found else ""


def _purpose(decision: str) -> set[str]:
    found = _PURPOSE.search(decision)
    return set(terms(found[1])) if found else set()
