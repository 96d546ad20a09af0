"""Finds the standing rules that a person states unmistakably, and the earlier ones that each repeats or reverses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dotmem.notes import mentions
from dotmem.notes.note import Note
from dotmem.notes.turn import REPLY, Turn
from dotmem.observe import decisions, prose
from dotmem.observe.batch import Draft
from dotmem.recall.stances import FORBIDS, HENCEFORTH, HERE, stance
from dotmem.text import one_line, tokens

_MAX_PROMPT = 400  # tokens. A longer prompt is mostly pasted, and its "never" is not the user's.
_LEAD_IN = re.compile(
    r"(?i)(?:(?:and|also|but|please|oh|ok|okay|no|yes|actually"
    r"|btw|by the way|one more thing)[,:!]? +)*"
)
_MARKER = re.compile(
    rf"(?i){HENCEFORTH}[,:]? (?:please )?|(?:new |standing )?rule: |for future reference[,:] "
    r"|remember(?: this)?(?: for (?:next time|the future|later))?(?:[:,] (?:that )?| that | to (?=always|never))"
)
# An order has a bare verb. "Never seen this" and "Always fails" only report.
_VERB = r"(?!(?:mind|seen|been|had|got|heard|saw|done|thought|knew|an?|the|\w*[^s\W]s|\w\w+[^e\W]ed|\w{3,}ing)\b)\w"
_ORDER = re.compile(
    rf"(?i)^(?:{HERE},? )?(?:(?:we|you) (?:should|must) |make sure (?:to|you) "
    rf"|i want you to )?(?:always|never) {_VERB}"
    rf"|^(?:{HERE},? )?we (?:always|never) (?:use|write|commit|push|deploy|merge|edit|squash|rebase"
    r"|run(?! into| out))\b"
    rf"|^(?:don['’]t|do not) ever |^(?:don['’]t|do not|stop|avoid|(?:we )?(?:only |don['’]t )?use|prefer)\b.* {HERE}\b"
    rf"|^{HERE},? (?:we )?(?:don['’]t|do not|avoid|only|use|prefer)\b"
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
_CHANGES = re.compile(rf"(?i){HENCEFORTH}|\b(?:instead|actually|now|changed? my mind)\b")
# Words that make a rule the user's own. A monorepo has projects too, so "all projects" must end its phrase.
_ONE = r"(?:project|repo|repository|code ?base)"
_MANY = r"(?:projects|repos|repositories|code ?bases)"
_IN = r"\b(?:in|for|on|across|(?<=applies )to)"
_EVERYWHERE = re.compile(
    rf"(?i){_IN} (?:this and )?(?:all|every one|each|any)(?: of)? my (?:other |own |personal )?{_MANY}"
    rf"|{_IN} (?:all {_MANY}|(?:every|any) {_ONE})"
    rf"(?: of mine| I work on|(?=\W*$|[,:]| (?:always|never|use|don|do not|I)\b))"
    rf"|\b(?:whatever|whichever|regardless of|no matter) (?:the |which )?{_ONE}(?: I work on|(?=\W*$|[,:]))"
    r"|^(?:personal|global) rule(?=:)|(?:すべての|全ての|全|どの)プロジェクトでも?"
)
_WIDENS = re.compile(r"(?i)(?:this|that|it|which) (?:goes|applies|holds|is)\b")  # "This goes for all my projects."
_LASTING = re.compile(
    r"(?i)(?:use|prefer|write|keep|avoid|don['’]t|do not|ask|answer|reply|sign|indent|I (?:prefer|like|want|use)) "
    rf"|(?!I\b|we\b|it\b|my\b){_VERB}\w* .*\b(?:before|after|whenever|when) \w+ing\b"
    r"|.*(?:ください|下さい|こと)。?$"
)


def drafts(turns: Sequence[Turn], known: Sequence[Note]) -> list[Draft]:
    """Return a draft of each rule that the person states in these turns and does not take back in them."""
    found: list[Draft] = []
    typed = [part for turn in turns for part in turn.own_words if part.role != REPLY]  # An option is the agent's words.
    for part in typed:
        is_change = bool(_CHANGES.search(part.text[:2000]))
        for draft in _stated(part.text):
            draft.passages = [part.id]
            alike = [earlier for earlier in found if earlier.personal == draft.personal]
            for earlier in alike:
                if _replaces(draft.title, earlier.title, is_change=is_change):
                    found.remove(earlier)
            if not any(stance(draft.title).repeats(stance(earlier.title)) for earlier in alike):
                found.append(related_to(known, draft, is_change=is_change))
    return found


def related_to(known: Sequence[Note], draft: Draft, *, is_change: bool) -> Draft:
    """Return the draft of a rule with the known rule that it repeats, and the notes that it replaces."""
    rivals = [note for note in known if note.type in ("rule", "decision") and not note.superseded_by]
    repeated = [note.id for note in rivals if note.type == "rule" and stance(draft.title).repeats(stance(note.title))]
    replaced = [note.id for note in rivals if _replaces(draft.title, note.title, is_change=is_change)]
    supersedes = list(dict.fromkeys([*replaced, *decisions.reversed_by(draft.title, rivals)]))
    return replace(draft, restates="".join(repeated[:1]), supersedes=supersedes)


def is_for_all_projects(sentence: str) -> bool:
    if re.search(rf"(?i){HERE}\b", sentence) and " my " not in sentence:
        return False
    return bool(_EVERYWHERE.search(_LEAD_IN.sub("", sentence, count=1)))


def states_personal_rule(text: str) -> bool:
    """Return True if a text gives a rule, and says that it holds in all the user's projects."""
    return any(draft.personal for draft in _stated(text))


def _stated(typed: str) -> Iterator[Draft]:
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
            is_widened = bool(_WIDENS.match(following)) and is_for_all_projects(following)
            goes_on = _GOES_ON.match(following) and not (is_widened or following.endswith("?") or _rule_in(following))
            if goes_on and re.match(r"(?i)use |prefer ", following) and FORBIDS.search(rule):
                rule, goes_on = f"{rule}. {following.rstrip('.')}", False
            draft = Draft("rule", rule, narrative=following if goes_on else "", files=mentions.paths(rule))
            yield replace(draft, personal=is_widened or is_for_all_projects(sentence))


def _rule_in(sentence: str) -> str:
    """Return the rule that a sentence states, without the words that only announce it."""
    if sentence.endswith(("?", "？", ":", "：")) or "“…”" in sentence:
        return ""
    rule = _LEAD_IN.sub("", sentence, count=1)
    is_personal = is_for_all_projects(sentence)
    if is_personal:
        rule = re.sub(r" +(?=[ ,:.])", "", _EVERYWHERE.sub("", rule)).lstrip(" ,:、")
        rule = re.sub(r",(?=,|\W*$)", "", rule)
        rule = _LEAD_IN.sub("", rule, count=1)
    if marker := _MARKER.match(rule):
        rule = rule[marker.end() :]
    elif not (_ORDER.search(rule) or (is_personal and _LASTING.match(rule))):
        return ""
    points_away = re.fullmatch(r"(?i)(?:\S+ ){1,3}(?:that|this|it)(?: again| way)?\W*", rule)
    if points_away or tokens(rule) < 3:
        return ""
    return prose.capitalized(one_line(rule, 280).rstrip(".。!"))


def _replaces(rule: str, earlier: str, *, is_change: bool) -> bool:
    """Return True if a rule reverses an earlier one, or says all of it and more."""
    new, old = stance(rule), stance(earlier)
    if new.repeats(old):
        return False
    # Two things can serve one purpose, so another choice is a reversal only if it is announced as a change.
    return new.forbids(old) or old.forbids(new) or old.repeats(new) or (is_change and new.has_same_purpose(old))
