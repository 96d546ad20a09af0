"""Finds the decisions that the agent states with a reason, and the earlier ones that a choice reverses."""

import re
from collections.abc import Sequence

from dotmem.cache.index.terms import terms
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.notes import mentions
from dotmem.notes.note import Note
from dotmem.observe import prose
from dotmem.observe.batch import Draft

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
# Work that settles how the project does something from now on.
_SETTLES = re.compile(
    r"(?i)(?:\w+(?:\(.*?\))?!?: )?(?:replace .+ with|(?:switch|migrate) .*\bto|adopt|standardi[sz]e"
    r"|(?:change|make|set) .*\bdefault)\b|.*の(?:導入|採用|統一|移行)"
)
_CONTRASTS = re.compile(r"(?i), not |\b(?:instead of|rather than|in favou?r of)\b")
_PURPOSE = re.compile(r"(?i)\b(?:for|in|as) (.*?)(?:,|\b(?:because|since|instead|rather|so)\b|$)")


def drafts(events: Sequence[Event], known: Sequence[Note], others: list[Draft]) -> list[Draft]:
    """Return a draft of each decision in the agent's answers. One of `others` with its title becomes it instead."""
    found = []
    for event in events:
        if event.kind != kinds.ANSWER or prose.retells(event.text):
            continue
        for sentence in filter(_is_decision, prose.statements(prose.unquoted(event.text))):
            title = prose.as_title(_DECIDED.sub("", sentence, count=1))
            if not title or is_retold(title, known):
                continue
            files = mentions.paths(sentence)
            draft = next((other for other in others if other.title in (title, prose.as_title(sentence))), None)
            if not draft:
                is_whole = sentence.rstrip(".").endswith(title[1:])
                draft = Draft("decision", title, narrative="" if is_whole else sentence, files=files)
                found.append(draft)
            draft.type = "decision"
            draft.supersedes = reversed_by(sentence, [note for note in known if note.type == "decision"])
    return found[:3]


def is_choice(title: str, commit_body: str) -> bool:
    """Return True if the title of some work, or the opening of its commit, says that one way replaced another."""
    opening = "".join(prose.sentences(prose.unwrapped(commit_body))[:1])
    return bool(_SETTLES.match(title) or _SETTLES.match(opening) or _CONTRASTS.search(title))


def _is_decision(sentence: str) -> bool:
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
