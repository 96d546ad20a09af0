"""Finds the standing rules that a person states unmistakably, and the earlier ones that each repeats or reverses."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dotmem.cache.index.terms import terms
from dotmem.events import event as kinds
from dotmem.events import wrappers
from dotmem.events.event import Event
from dotmem.notes import mentions
from dotmem.notes.note import Note
from dotmem.observe import decisions, prose
from dotmem.observe.batch import Draft
from dotmem.text import one_line, tokens

_MAX_PROMPT = 400  # tokens. A longer prompt is mostly pasted, and its "never" is not the user's.
_HERE = r"(?:in|for|on) (?:this|our) (?:repo(?:sitory)?|project|code ?base)"
_HENCEFORTH = r"(?:from now on|from here on|going forward|in (?:the )?future(?=,| always| never| please| don| use))"
_LEAD_IN = re.compile(
    r"(?i)(?:(?:and|also|but|please|oh|ok|okay|no|yes|actually"
    r"|btw|by the way|one more thing)[,:!]? +)*"
)
_MARKER = re.compile(
    rf"(?i){_HENCEFORTH}[,:]? (?:please )?|(?:new |standing )?rule: |for future reference[,:] "
    r"|remember(?: this)?(?: for (?:next time|the future|later))?(?:[:,] (?:that )?| that | to (?=always|never))"
)
# An order has a bare verb. "Never seen this" and "Always fails" only report.
_VERB = r"(?!(?:mind|seen|been|had|got|heard|saw|done|thought|knew|an?|the|\w*[^s\W]s|\w\w+[^e\W]ed|\w{3,}ing)\b)\w"
_ORDER = re.compile(
    rf"(?i)^(?:{_HERE},? )?(?:(?:we|you) (?:should|must) |make sure (?:to|you) "
    rf"|i want you to )?(?:always|never) {_VERB}"
    rf"|^(?:{_HERE},? )?we (?:always|never) (?:use|write|commit|push|deploy|merge|edit|squash|rebase"
    r"|run(?! into| out))\b"
    rf"|^(?:don['’]t|do not) ever |^(?:don['’]t|do not|stop|avoid|(?:we )?(?:only |don['’]t )?use|prefer)\b.* {_HERE}\b"
    rf"|^{_HERE},? (?:we )?(?:don['’]t|do not|avoid|only|use|prefer)\b"
    r"|^(?:don['’]t|do not|use|prefer|run|write|keep|put|ask|stop)\b.* (?:from now on|going forward)\W*$"
    r"|^(?:今後|これから|以後|以降)は.*(?:ください|下さい|こと|ないで|して)。?$|^常に.*(?:ください"
    r"|こと)。?$|覚えておいて"
    r"|^(?:以后|从现在开始|从现在起|请?记住)"
)
_NOT_LASTING = re.compile(
    r"(?i)\b(?:today|tonight|for now|for the moment|temporar\w+|throwaway|just this once|this time|until (?:i|we)"
    r"|(?:for|in|during) (?:the rest of )?this (?:session|task|chat|conversation|pr|spike|run|change|ticket))\b"
    r"|今回|今日|一時的|とりあえず|^you are (?:an?|the) "
)
# What follows one of these was written by someone else, or is text for the agent to work on.
_PASTE_FOLLOWS = re.compile(
    r"(?im)\b(?:wrote|writes|says?|said|reads|sent|following|below|e-?mail|mail|message|comment|review|readme|docs?"
    r"|page|text|prompt|output|log|error|translate|summari[sz]e|proofread|rewrite)\b[^\n.:]{0,40}:(?:\s|$)"
    r"|^(?:(?:from|subject):|dear |hi (?:team|all)\b)|^(?:-{3,}|#+ )|\b(?:is this|what do you (?:think"
    r"|make) of)\b.*[?:]"
)
_GOES_ON = re.compile(r"(?i)(?:use|prefer) |.*\binstead\W*$|(?:it|they|that|because|otherwise) ")
_CHANGES = re.compile(rf"(?i){_HENCEFORTH}|\b(?:instead|actually|now|changed? my mind)\b")
_CLAUSE = re.compile(r"(?i)[,;.] | but |(?= (?:instead of|rather than|and never|and not|not) )")
_FORBIDS = re.compile(r"(?i)\b(?:never|not|no longer|avoid|stop|instead of|rather than)\b|n['’]t\b")
_FILLER = re.compile(
    rf"(?i){_FORBIDS.pattern}|\b(?:{_HERE}|{_HENCEFORTH}|always|ever|don|do|use|using|prefer|please|here"
    r"|only|instead)\b"
)


class _Stance(NamedTuple):
    """The terms of what a rule asks for, and of what it forbids."""

    wanted: frozenset[str]
    forbidden: frozenset[str]


def drafts(events: Sequence[Event], known: Sequence[Note]) -> list[Draft]:
    """Return a draft of each rule that the person states in these events and does not take back in them."""
    found: list[Draft] = []
    for event in events:
        typed = "" if event.kind == kinds.TOOL else wrappers.typed(event)  # A chosen option is in the agent's words.
        is_change = bool(_CHANGES.search(typed[:2000]))
        for title, reason in _stated(typed):
            found = [draft for draft in found if not _replaces(title, draft.title, is_change=is_change)]
            draft = Draft("rule", title, narrative=reason, files=mentions.paths(title))
            rivals = [note for note in known if note.type in ("rule", "decision") and not note.superseded_by]
            draft.restates = next(
                (note.id for note in rivals if note.type == "rule" and _repeats(title, note.title)), ""
            )
            replaced = [note.id for note in rivals if _replaces(title, note.title, is_change=is_change)]
            draft.supersedes = list(dict.fromkeys([*replaced, *decisions.reversed_by(title, rivals)]))
            if not any(_repeats(title, earlier.title) for earlier in found):
                found.append(draft)
    return found


def _stated(typed: str) -> Iterator[tuple[str, str]]:
    """Yield each rule in a person's message, with the reason that follows it, if any."""
    if tokens(typed) > _MAX_PROMPT or typed.startswith("/"):
        return
    text = prose.unquoted(typed)
    if pasted := _PASTE_FOLLOWS.search(text):
        text = re.sub(r"[^.!?\n]*\Z", "", text[: pasted.start()])
    if _NOT_LASTING.search(text):
        return
    # The items of a list are the terms of one task, and an indented line is pasted.
    lines = [line for line in text.splitlines() if not (prose.LIST_ITEM.match(line) or line.startswith(("  ", "\t")))]
    for said in map(prose.sentences, lines):
        for sentence, following in zip(said, [*said[1:], ""], strict=False):
            if not (rule := _rule_in(sentence)):
                continue
            goes_on = _GOES_ON.match(following) and not following.endswith("?") and not _rule_in(following)
            if goes_on and re.match(r"(?i)use |prefer ", following) and _FORBIDS.search(rule):
                yield f"{rule}. {following.rstrip('.')}", ""
            else:
                yield rule, following if goes_on else ""


def _rule_in(sentence: str) -> str:
    """Return the rule that a sentence states, without the words that only announce it."""
    if sentence.endswith(("?", "？", ":", "：")) or "“…”" in sentence:
        return ""
    rule = _LEAD_IN.sub("", sentence, count=1)
    if marker := _MARKER.match(rule):
        rule = rule[marker.end() :]
    elif not _ORDER.search(rule):
        return ""
    points_away = re.fullmatch(r"(?i)(?:\S+ ){1,3}(?:that|this|it)(?: again| way)?\W*", rule)
    if points_away or tokens(rule) < 3:
        return ""
    return prose.capitalized(one_line(rule, 280).rstrip(".。!"))


def _stance(rule: str) -> _Stance:
    wanted: set[str] = set()
    forbidden: set[str] = set()
    rule = re.split(r"(?i)\b(?:because|since)\b", rule)[0]
    for clause in _CLAUSE.split(re.sub(r"(?i)\b(do|should|must) not\b", "never", rule)):
        side = forbidden if _FORBIDS.search(clause) else wanted
        side.update(terms(_FILLER.sub(" ", clause)))
        side.update(re.findall(r"\b(?:before|after|\d+)\b", clause.lower()))  # Search ignores these.
    return _Stance(frozenset(wanted), frozenset(forbidden))


def _repeats(rule: str, earlier: str) -> bool:
    new, old = _stance(rule), _stance(earlier)
    return any(new) and new.wanted in (old.wanted, frozenset()) and new.forbidden in (old.forbidden, frozenset())


def _replaces(rule: str, earlier: str, *, is_change: bool) -> bool:
    """Return True if a rule reverses an earlier one, or says all of it and more."""
    new, old = _stance(rule), _stance(earlier)
    if not any(old) or _repeats(rule, earlier):
        return False
    if (new.forbidden and new.forbidden == old.wanted) or (new.wanted and new.wanted == old.forbidden):
        return True
    if _repeats(earlier, rule):
        return True
    # Two things can serve one purpose, so another choice is a reversal only if it is announced as a change.
    purpose = _purpose_of_choice(rule)
    return is_change and bool(purpose) and purpose == _purpose_of_choice(earlier)


def _purpose_of_choice(rule: str) -> frozenset[str]:
    found = re.match(r"(?i)(?:we )?(?:always )?(?:use|prefer) .+? (?:for|as|to) (.*)", rule)
    return _stance(found[1]).wanted if found else frozenset()
