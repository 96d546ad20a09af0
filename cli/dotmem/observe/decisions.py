"""Finds the decisions that the agent states with a reason."""

import re
from collections.abc import Sequence

from dotmem.cache.index.terms import terms
from dotmem.notes import mentions
from dotmem.notes.note import Note
from dotmem.notes.turn import Turn
from dotmem.observe import prose
from dotmem.observe.batch import Draft, gist

_DECIDED = re.compile(r"(?i)(?:we|i)(?:'ve| have)? (?=decided|chose|settled on|went with|opted)|decision: ")
_REASON = re.compile(r"(?i)\b(?:because|since|instead of|rather than|over|so that|to avoid)\b")
_SUPPOSED = re.compile(r"(?i)^(what )?if\b|\b(if|whether|had|suppose) (we|i)\b")
_POINTS_AWAY = re.compile(
    r"(?i)\b(with|on|chose|use) (whatever|option|approach|plan|number|#\d|it\b|(that|this|those)( one)?\W*$|your\b"
    r"|the (first|second|third|last|former|latter))"
)
_REJECTED = re.compile(
    r"(?i)\b(?:instead of|rather than|(?:switch|mov|migrat)\w* (?:away )?from|no longer use|, not) `?([\w.+#-]*[\w+#])"
)


def drafts(turns: Sequence[Turn], known: Sequence[Note]) -> list[Draft]:
    """Return a draft of each decision in the agent's answers."""
    found = []
    for turn in turns:
        if not turn.answer or prose.retells(turn.answer.text):
            continue
        for sentence in filter(is_decision, prose.statements(prose.unquoted(turn.answer.text))):
            title = prose.as_title(_DECIDED.sub("", sentence, count=1))
            if not title or is_retold(title, known):
                continue
            narrative = "" if sentence.rstrip(".").endswith(title[1:]) else sentence
            draft = Draft("decision", title, narrative=narrative, files=mentions.paths(sentence), passages=gist(turn))
            found.append(draft)
    return found[:3]


def is_decision(sentence: str) -> bool:
    is_vague = _SUPPOSED.search(sentence) or _POINTS_AWAY.search(sentence) or "“…”" in sentence
    return bool(_DECIDED.match(sentence) and _REASON.search(sentence) and not is_vague)


def is_retold(claim: str, known: Sequence[Note]) -> bool:
    """Return True if a note has every term of a claim but for its cue words, and turns down the same option."""
    wanted = set(terms(re.sub(r"(?i)\b(?:decided|chose|settled|went|opted|caused|because|since)\b", "", claim)))
    return any(wanted <= set(terms(note.text)) and _rejected(claim) in ("", _rejected(note.text)) for note in known)


def _rejected(decision: str) -> str:
    found = _REJECTED.search(decision)
    return found[1].lower() if found else ""
