"""Whether two short texts are about the same thing, by the terms that they share. Their meaning is not read."""

from difflib import SequenceMatcher

from dotmem.cache.index.terms import terms

# Most orders have some of these, whatever their subject.
_IN_ANY_ORDER = frozenset(terms("always never not no don only must use prefer instead please"))


def share_half(ours: set[str], theirs: set[str]) -> bool:
    shared = len(ours & theirs)
    return shared > 0 and 4 * shared >= len(ours) + len(theirs)


def have_one_subject(rule: str, instruction: str) -> bool:
    """Return True if two orders share half their terms, or the instruction has most of the rule's."""
    ours, theirs = (set(terms(text)) - _IN_ANY_ORDER for text in (rule, instruction))
    return share_half(ours, theirs) or 3 * len(ours & theirs) > 2 * len(ours)


def names_work(message: list[str], work: list[str]) -> bool:
    """Return True if a line of a commit's message has most of the terms of some open work, and swaps none.

    "Add logging to the orders page" is other work than "Add paging to the orders page". The first word may differ,
    since one task has many verbs.
    """
    if not work or 3 * len(set(work).intersection(message)) < 2 * len(set(work)):
        return False
    for kind, start, end, _, _ in SequenceMatcher(None, work, message, autojunk=False).get_opcodes():
        if kind == "replace" and not set(work[max(start, 1) : end]).issubset(message):
            return False
    return True
