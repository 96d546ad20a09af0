"""Rules that a model or the agent sets or withdraws by quoting the person, and the check that the words are theirs."""

import re
from collections.abc import Sequence
from dataclasses import replace

from dotmem.notes import scope
from dotmem.notes.note import Note
from dotmem.notes.scope import Limits
from dotmem.notes.turn import Part
from dotmem.observe import prose, stated_rules
from dotmem.observe.batch import Draft
from dotmem.text import letters, one_line

_MIN_QUOTE = 6  # Bytes of letters. Anything shorter is found in most messages.
_QUOTED = re.compile(r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)|^[ \t]*>[^\n]*")


def is_said_in(part: Part, quotation: str) -> bool:
    """Return True if a part is a person's own, and holds the quotation outside any block that it quotes."""
    quote = letters(quotation)
    words = letters(_QUOTED.sub("", part.text))
    is_telling = len(quote.encode()) >= _MIN_QUOTE or quote == words
    return part.is_own_words and bool(quote) and is_telling and quote in words


def overlap(quote: str, other: str) -> bool:
    """Return True if one of two quotations holds the other."""
    ours, theirs = letters(quote), letters(other)
    return bool(ours and theirs) and (ours in theirs or theirs in ours)


def quote_of(rule: Note) -> str:
    """Return the person's words that set a rule. One that a model set for the team does not keep them."""
    return rule.title if rule.extra.get(scope.SET_BY) == scope.FORM else rule.body


def draft(part: Part, quote: str, rule: str, whose: str, limits: Limits, *, set_by: str) -> Draft:
    """Return the draft of a rule. Any doubt about `whose` it is means private, and the person's own say comes first."""
    if any(stated_rules.is_for_all_projects(each) for each in prose.sentences(part.text) if overlap(quote, each)):
        whose = scope.PERSONAL
    return Draft(
        "rule",
        one_line(rule, 200).rstrip(".。"),
        narrative=f"“{one_line(quote, 300)}”",
        passages=[part.id],
        scope=whose if whose in (scope.PROJECT, scope.PERSONAL) else scope.PRIVATE,
        limits=limits,
        quote=quote,
        set_by=set_by,
    )


def reconciled(by_form: Sequence[Draft], by_model: Sequence[Draft], known: Sequence[Note] | None) -> list[Draft]:
    """Return the drafts to commit, with one rule for words that both an explicit form and the model have taken.

    `known` is given if the forms' rules were committed earlier. The model's rule then takes the place of one, if it
    says more of whose that is, where it holds or what it reverses. If the user has dropped or changed it, that stands.
    """
    drafts = list(by_model)
    for form in by_form:
        twins = [each for each in drafts if each.set_by == scope.MODEL and overlap(each.quote, form.quote)]
        drafts = [each for each in drafts if each not in twins]
        held = [note.id for note in known or () if note.title == form.title and _is_as_a_form_set_it(note)]
        twins = [_in_place_of(form, twin, "".join(held[:1])) for twin in twins]
        fuller = [twin for twin in twins if twin.supersedes or (twin.scope, twin.limits) != (form.scope, form.limits)]
        if known is None:
            drafts += twins if fuller else [form]
        elif held and fuller:
            drafts += twins
    return drafts


def _is_as_a_form_set_it(note: Note) -> bool:
    return note.extra.get(scope.SET_BY) == scope.FORM and not (note.by_person or note.pinned)


def _in_place_of(form: Draft, twin: Draft, held: str) -> Draft:
    return replace(
        twin,
        scope=form.scope if form.scope == scope.PERSONAL else twin.scope,
        supersedes=[name for name in twin.supersedes if name != held],
        restates="" if twin.restates == held else twin.restates,
        instead_of=held,
    )
