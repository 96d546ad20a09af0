"""What sets a rule with no model, scored on labelled sets."""

from dotmem.notes.note import Note
from dotmem.notes.turn import PERSON, Part, turn_of
from dotmem.observe import stated_rules
from dotmem.recall.check import close_pairs
from support import labelled
from support.turns import answer, batch, prompt


def rules_of(text, **fields):
    drafts = stated_rules.drafts(batch(prompt(text, **fields), answer("OK.")).turns)
    return "; ".join(f"{draft.scope}: {draft.title}" for draft in drafts)


def test_an_explicit_form_sets_a_rule():
    labelled.check("explicit_rules", rules_of)


def test_nothing_else_does():
    labelled.check("not_rules", rules_of)


def test_a_script_sets_none():
    assert rules_of("From now on answer in JSON.") and not rules_of("From now on answer in JSON.", scripted=True)


def test_a_rule_for_this_branch_needs_a_branch():
    def limits(branch):
        turn = turn_of([Part("p", PERSON, "", "From now on, on this branch skip the linter.", branch=branch)])
        return [draft.limits.on_branch for draft in stated_rules.drafts([turn])]

    assert limits("proto") == ["proto"] and limits("") == []


def test_rules_on_one_subject_are_paired():
    labelled.check(
        "close_pairs", lambda one, other: any(close_pairs([Note("a", "rule", one), Note("b", "rule", other)]))
    )
