"""What a rule or a decision asks for and forbids, and so whether two of them agree or contradict each other.

It goes by their titles' words, in English, so it finds the plain cases only.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from dotmem.cache.index.terms import terms
from dotmem.notes.note import Note

HERE = r"(?:in|for|on) (?:this|our) (?:repo(?:sitory)?|project|code ?base)"
HENCEFORTH = r"(?:from now on|from here on|going forward|in (?:the )?future(?=,| always| never| please| don| use))"
FORBIDS = re.compile(r"(?i)\b(?:never|not|no longer|avoid|stop|instead of|rather than)\b|n['’]t\b")
_CLAUSE = re.compile(r"(?i)[,;.] | but |(?= (?:instead of|rather than|and never|and not|not) )")
_FILLER = re.compile(
    rf"(?i){FORBIDS.pattern}|\b(?:{HERE}|{HENCEFORTH}|always|ever|don|do|use[sd]?|using|prefer|please|here"
    r"|only|instead|chose|choose|decided|moves?|stays?|keep|switch(?:ed|es)?)\b"
)
# A choice comes before its purpose, as in "use X for Y", or after it, as in "indent with tabs".
_CHOICE_FIRST = re.compile(
    r"(?i)(?:we )?(?:always |will |decided to )?(?:use|prefer|chose|choose|keep|switch to) (?P<choice>.+?)"
    r" (?:for|as|to) (?P<purpose>.*)"
)
_CHOICE_LAST = re.compile(r"(?i)(?P<purpose>.+?) (?:with|using|uses?|as|to|on|in) (?P<choice>.*)")
_MAX_CHOICE = 3  # terms; anything longer describes, and does not name


class Stance(NamedTuple):
    """The terms of what a title asks for and forbids, and of the choice that it makes for some purpose."""

    wanted: frozenset[str]
    forbidden: frozenset[str]
    choice: frozenset[str] = frozenset()
    purpose: frozenset[str] = frozenset()

    def repeats(self, other: "Stance") -> bool:
        """Return True if this says nothing that the other does not."""
        says_something = bool(self.wanted or self.forbidden)
        nothing: frozenset[str] = frozenset()
        return (
            says_something and self.wanted in (other.wanted, nothing) and self.forbidden in (other.forbidden, nothing)
        )

    def forbids(self, other: "Stance") -> bool:
        """Return True if this forbids just what the other asks for."""
        return bool(self.forbidden) and self.forbidden == other.wanted

    def has_same_purpose(self, other: "Stance") -> bool:
        return bool(self.purpose) and self.purpose == other.purpose

    def contradicts(self, other: "Stance") -> bool:
        if self._rules_out(other) or other._rules_out(self):
            return True
        if self.has_same_purpose(other) and not (self.choice <= other.choice or other.choice <= self.choice):
            return True
        differing = self.wanted ^ other.wanted
        only_figures = len(differing) == 2 and all(term.isdecimal() for term in differing)
        return only_figures and len(self.wanted) == len(other.wanted) > 2 and self.forbidden == other.forbidden

    def _rules_out(self, other: "Stance") -> bool:
        """Like `forbids`, but the two may also share a purpose, as in "use A for Y, not B" and "use B for Y"."""
        return bool(self.forbidden) and self.forbidden <= other.wanted <= self.forbidden | self.wanted


def stance(title: str) -> Stance:
    wanted: set[str] = set()
    forbidden: set[str] = set()
    title = re.split(r"(?i)\b(?:because|since)\b", title)[0]
    clauses = _CLAUSE.split(re.sub(r"(?i)\b(do|should|must) not\b", "never", title))
    for clause in clauses:
        (forbidden if FORBIDS.search(clause) else wanted).update(_terms(clause))
    asked = "" if FORBIDS.search(clauses[0]) else clauses[0]
    found = _CHOICE_FIRST.match(asked) or _CHOICE_LAST.match(asked)
    if not found or len(_terms(found["choice"])) > _MAX_CHOICE:
        return Stance(frozenset(wanted), frozenset(forbidden))
    return Stance(frozenset(wanted), frozenset(forbidden), _terms(found["choice"]), _terms(found["purpose"]))


def _terms(text: str) -> frozenset[str]:
    ignored_by_search = re.findall(r"\b(?:before|after|\d+)\b", text.lower())
    return frozenset([*terms(_FILLER.sub(" ", text)), *ignored_by_search])


def contradictions(notes: Sequence[Note]) -> Iterator[tuple[Note, Note]]:
    """Yield each pair of rules and decisions that cannot both hold."""
    stances = [(note, stance(note.bare_title)) for note in notes if note.type in ("rule", "decision")]
    for (first, one), (second, other) in combinations(stances, 2):
        if one.contradicts(other):
            yield first, second
