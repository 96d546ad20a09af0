"""Finds the next steps that an answer states, and tells when later work has taken one up."""

import re

from dotmem.cache.index.terms import terms
from dotmem.observe import prose
from dotmem.text import one_line, tokens

_NAME = (
    r"(?:next(?: steps?)?|to-?dos?|remaining(?: work| tasks| items| steps)?|follow[- ]ups?|(?:still|left) to do"
    r"|not (?:yet )?done(?: yet)?|open items|pr[óo]ximos pas+os|prochaines étapes|nächste schritte|下一步|后续步骤"
    r"|次のステップ|次にやること|残作業|残タスク|다음 단계)"
)
_HEADING = re.compile(rf"(?i){_NAME}(?: \([^)]*\))?\s*[:：]?")
_INLINE = re.compile(rf"(?i){_NAME}\s*[:：]\s*|the next step is to |次のステップとして、?")
_OWED = re.compile(
    r"(?i)\b(?:still (?:needs?|has|have) to|still needs?|remains? to be|(?:is|are) not yet (?:implemented|done|written)"
    r"|(?:has|have)(?: not|n't) been \w+ed yet)\b"
)
# What nobody would look for in a list of open work: offers, checks by hand, and the routine of getting a change out.
_NOT_WORK = re.compile(
    r"(?i)\b(?:if you|want me|shall i|let me know|you (?:can|could|may|might)"
    r"|optional\w*|consider|manually|by hand)\b"
    r"|^(?:please |you should )?(?:verify|check|confirm|try|test|review|look|open|visit|restart|reload|refresh|monitor"
    r"|watch|wait|none|nothing|commit|push|merge|(?:re-?)?run (?:the |your )?(?:tests?|app|suite|server))\b"
    r"|\bto (?:verify|confirm|check|see|test)\b|\bgit (?:push|commit|add)\b|\bgh pr\b|pull request"
    r"|(?<![a-z])PR(?![a-z])"
    r"|[?？]|確認|プッシュ|コミット|マージ後|にマージ|できます|されます|はずです|必要であれば|判断"
)
_MAX_STEPS = 5


def _listed(answer: str) -> list[tuple[str, str]]:
    """Return each next step, with the line that it is in."""
    steps = []
    is_listing = False
    for line in prose.unquoted_lines(answer).splitlines():
        bare = prose.plain(line).strip("# ")
        if _HEADING.fullmatch(bare):
            is_listing = True
        elif is_listing and line.startswith(("  ", "\t")):  # It is a detail of the item above.
            continue
        elif is_listing and prose.LIST_ITEM.match(line):
            steps += [(sentence, line) for sentence in prose.sentences(line)[:1]]
        elif bare:
            is_listing = False
            for sentence in prose.sentences(line):
                if label := _INLINE.match(sentence):
                    steps.append((sentence[label.end() :], sentence))
                elif _OWED.search(sentence) and prose.as_title(sentence):
                    steps.append((sentence, sentence))
    return steps


def next_steps(answer: str) -> list[str]:
    """Return the work that an answer says is still to be done."""
    steps = [step.rstrip(".。:： ") for step, _ in _listed(answer) if not _NOT_WORK.search(step)]
    return [prose.capitalized(one_line(step, 200)) for step in steps if tokens(step) > 2][:_MAX_STEPS]


def without_next_steps(answer: str) -> str:
    """Return an answer without what it says is still to be done, which is no fact about the work."""
    for _, text in _listed(answer):
        answer = answer.replace(text, "")
    return answer


def is_same(step: str, other: str) -> bool:
    """Return True if one step only adds a few words to the other."""
    fewer, more = sorted((set(terms(step)), set(terms(other))), key=len)
    return step == other or (len(fewer) >= 2 and fewer <= more and len(more) <= 2 * len(fewer))


def is_taken_up(step: str, done: list[str]) -> bool:
    """Return True if one of the accounts of finished work has nearly every term of a step."""
    wanted = set(terms(step))
    return bool(wanted) and any(4 * len(wanted.intersection(terms(text))) >= 3 * len(wanted) for text in done)
