"""Finds the decisions that the agent states with a reason, and the earlier ones that a choice reverses."""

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
_PURPOSE = re.compile(r"(?i)\b(?:for|in|as) (.*?)(?:,|\b(?:because|since|instead|rather|so)\b|$)")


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
            draft.supersedes = reversed_by(sentence, [note for note in known if note.type == "decision"])
            found.append(draft)
    return found[:3]


def is_decision(sentence: str) -> bool:
    is_vague = _SUPPOSED.search(sentence) or _POINTS_AWAY.search(sentence) or "“…”" in sentence
    return bool(_DECIDED.match(sentence) and _REASON.search(sentence) and not is_vague)


def is_retold(claim: str, known: Sequence[Note]) -> bool:
    """Return True if a note has every term of a claim but for its cue words, and turns down the same option."""
    wanted = set(terms(re.sub(r"(?i)\b(?:decided|chose|settled|went|opted|caused|because|since)\b", "", claim)))
    return any(wanted <= set(terms(note.text)) and _rejected(claim) in ("", _rejected(note.text)) for note in known)


def reversed_by(decision: str, known: Sequence[Note]) -> list[str]:
    """Return the ids of the decisions and rules for the option that this one turns down, and for the same purpose."""
    option = _rejected(decision)
    if not option:
        return []
    rivals = {
        entry.id: _purpose(entry.title)
        for entry in known
        if entry.type in ("decision", "rule")
        and not re.match(r"(?i)never|don.t|do not|avoid", entry.title)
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
