"""Finds the explicit forms by which a person sets a rule with no model, and the sentences that only might be one.

The forms are a documented syntax. No pattern here is meant to tell what a sentence means: where one raises a doubt,
the sentence is only suggested.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dotmem.notes import mentions, scope
from dotmem.notes.scope import Limits
from dotmem.notes.turn import REPLY, Turn
from dotmem.observe import prose
from dotmem.observe.batch import Draft
from dotmem.text import one_line, tokens

_MAX_PROMPT = 400  # tokens. A longer prompt is mostly pasted.
_LEAD_IN = re.compile(r"(?i)(?:(?:and|also|but|please|oh|ok|okay|no|yes|actually|btw|by the way)[,:!]? +)*")
_OPENING_FORM = re.compile(
    r"(?i)(?:from (?:now|here) on[,:]?|going forward[,:]) (?:please )?"
    r"|(?:(?:new|standing) rule|(?-i:RULE)): *|for future reference[,:] "
    r"|remember(?: this)?(?: for (?:next time|the future|later))?(?:[:,] (?:that )?| that )"
    r"|(?=今後は|从现在开始|从现在起|请记住|记住[,:，：]|.*覚えておいて)"
)
# These also open ordinary sentences, such as "Going forward loses the form's state" and "Rule: 942100 blocks us".
_LOOSE_FORM = re.compile(r"(?i)going forward (?:please )?|rule: *|(?=记住)")
_CLOSING_FORM = re.compile(r"(?i),? from now on(?=\W*$)")
# A monorepo has projects too, so "all projects" must end its phrase.
_ALL_PROJECTS = re.compile(
    r"(?i)\b(?:in|for|on|across|to) (?:(?:this and )?(?:all|each|any)(?: of)? my (?:other |own |personal )?"
    r"(?:projects|repos|repositories)|(?:all (?:projects|repos)|every (?:project|repo))(?=\W*$|[,:]| always| never))"
    r"|^(?:personal|global) rule(?=:)|(?:すべての|全ての)プロジェクトでも?"
)
_THIS_PROJECT = re.compile(r"(?i)\b(?:in|for) (?:this|our) (?:repo(?:sitory)?|project|code ?base)\b,? ?")
_BARE = re.compile(r"(?i)(?:(?:we|you) (?:should |must )?)?(?:always|never(?! mind)|(?:don['’]t|do not) ever) |常に")
_PREFERENCE = re.compile(r"(?i)(?:I )?(?:use|prefer|don['’]t|do not) ")
# What raises a doubt: a subject, which an order lacks; an end, which only a model can date; an object said elsewhere.
_HAS_SUBJECT = re.compile(r"(?i)(?:the|an?|my|our|I(?! prefer)|we|it|they|this|that|there)\b")
_HAS_AN_END = re.compile(
    r"(?i)\b(?:today|tonight|tomorrow|for now|(?:this|next) (?:week|month|sprint|session|task|chat|conversation|pr)"
    r"|(?:until|till) (?:\d\w*|\w+day|I|we|the end|(?-i:[A-Z][a-z]+)))\b|今回|今日|今週"
)
_POINTS_AWAY = re.compile(r"(?i)(?:\S+ ){1,3}(?:that|this|it)(?: again| way)?\W*")
_GOES_ON = re.compile(r"(?i)(?:use|prefer|because|otherwise) |.*\binstead\W*$")
_WIDENS = re.compile(r"(?i)(?:this|that) (?:goes|applies|holds) ")


class Statement(NamedTuple):
    sentence: str  # as it was typed
    rule: str  # without the words that only announce it
    is_explicit: bool  # Otherwise it is only a suggestion.
    is_personal: bool = False
    addition: str = ""  # the next sentence, if that completes it


def drafts(turns: Sequence[Turn]) -> list[Draft]:
    """Return a draft of each rule that the person sets by an explicit form. None is shared, as no model has read it."""
    found = []
    typed = [part for turn in turns for part in turn.own_words if part.role != REPLY]  # An option is the agent's words.
    for part in typed:
        for said in statements(part.text):
            on_this_branch = is_for_this_branch(said.rule)
            if not said.is_explicit or (on_this_branch and not part.branch):  # It would hold on every branch.
                continue
            draft = Draft("rule", said.rule, narrative=said.addition, files=mentions.paths(said.rule))
            draft.passages, draft.quote, draft.set_by = [part.id], said.rule, scope.FORM
            draft.scope = scope.PERSONAL if said.is_personal else scope.PRIVATE
            if on_this_branch:
                draft.limits = Limits(on_branch=part.branch)
            found.append(draft)
    return found


def is_for_this_branch(sentence: str) -> bool:
    return bool(re.search(r"(?i)\bthis branch\b", sentence))


def has_an_end(sentence: str) -> bool:
    return bool(_HAS_AN_END.search(sentence))


def is_for_all_projects(sentence: str) -> bool:
    if not _ALL_PROJECTS.search(_LEAD_IN.sub("", sentence, count=1)):
        return False
    return " my " in sentence or not _THIS_PROJECT.search(sentence)


def statements(typed: str) -> Iterator[Statement]:
    """Yield what is or might be a rule in a person's message, outside its quotations and code.

    What follows a colon, a heading or a ruled line, or stands in a list, may be pasted or be the terms of one task.
    So may a later line of a message, unless it is an order with which the message ends.
    """
    if typed.startswith("/"):
        return
    is_long = is_doubtful = tokens(typed) > _MAX_PROMPT
    lines = list(_with_lists_spelled_out(prose.unquoted(typed).splitlines()))
    follows_other_text = False
    for number, line in enumerate(lines, 1):
        is_set_off = bool(prose.LIST_ITEM.match(line)) or line.startswith(("  ", "\t"))
        is_doubtful = is_doubtful or line.startswith(("#", "---"))
        said = prose.sentences(line)
        has_rule = False
        for sentence, following in zip(said, [*said[1:], ""], strict=False):
            found = _statement(sentence, following)
            if not found:
                is_doubtful = is_doubtful or bool(re.search(r":(?: |$)|：", sentence))
            elif found.is_explicit:
                has_rule = True
                is_parting_order = number == len(lines) and not _HAS_SUBJECT.match(found.rule)
                may_be_pasted = follows_other_text and not (is_parting_order or sentence.startswith("RULE:"))
                in_doubt = is_doubtful or is_set_off or may_be_pasted or has_an_end(sentence)
                yield found._replace(is_explicit=not in_doubt)
            elif not is_long:
                yield found
        follows_other_text = follows_other_text or not has_rule


def _with_lists_spelled_out(lines: list[str]) -> Iterator[str]:
    """Yield the lines. A form on a line of its own, such as "From now on:", goes before each item of its list."""
    form = ""
    for line in filter(str.strip, lines):
        item = prose.LIST_ITEM.match(line)
        if form and item:
            yield f"{form} {line[item.end() :]}"
        elif _OPENING_FORM.fullmatch(f"{line.rstrip()} "):
            form = line.rstrip()
        else:
            yield from filter(None, (form, line))
            form = ""


def _statement(sentence: str, following: str) -> Statement | None:
    if sentence.rstrip("。").endswith(("?", "？", "か", "吗", ":", "：")) or "“…”" in sentence:
        return None
    rule = _LEAD_IN.sub("", sentence, count=1)
    opens_with_scope = False
    is_personal = is_for_all_projects(sentence)
    if is_personal:
        opens_with_scope = bool(_ALL_PROJECTS.match(rule))
        rule = re.sub(r" +(?=[ ,:.])", "", _ALL_PROJECTS.sub("", rule)).lstrip(" ,:、")
        rule = _LEAD_IN.sub("", re.sub(r",(?=,|\W*$)", "", rule), count=1)
    is_personal = is_personal or (bool(_WIDENS.match(following)) and is_for_all_projects(following))
    here = _THIS_PROJECT.match(rule)
    rule = rule[here.end() :] if here else rule
    if form := _OPENING_FORM.match(rule):
        rule, is_explicit = rule[form.end() :], True
    elif form := _LOOSE_FORM.match(rule):
        rule = rule[form.end() :]
        is_explicit = is_personal or bool(_BARE.match(rule) or _PREFERENCE.match(rule))
    elif opens_with_scope or _CLOSING_FORM.search(rule):
        rule = _CLOSING_FORM.sub("", rule)
        is_explicit = bool(_BARE.match(rule)) or not _HAS_SUBJECT.match(rule)
    elif _BARE.match(rule) or (_PREFERENCE.match(rule) and (is_personal or _THIS_PROJECT.search(sentence))):
        is_explicit = is_personal
    else:
        return None
    if (" " not in rule and tokens(rule) < 3) or _POINTS_AWAY.fullmatch(rule):
        return None
    addition = following if _GOES_ON.match(following) and not following.endswith("?") else ""
    return Statement(
        sentence, prose.capitalized(one_line(rule, 280).rstrip(".。!")), is_explicit, is_personal, addition
    )
