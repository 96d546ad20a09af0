"""Reading what the user and the agent said, without a model. The cue words are English; the rest suits any language."""

import re

from dotmem.text import one_line, tokens

_GUESS = re.compile(
    r"(?i)\b(might|maybe|may be|may have|probably|perhaps|possibly|presumably|likely|seems?|appears? to|could be"
    r"|i (think|guess|suspect|believe|assume)|my guess|not sure|should (now )?(work|fix|be fixed)|hopefully)\b"
    r"|可能|也许|かもしれ"
)
_CHATTER = re.compile(
    r"(?i)(let me|i'?ll |i will|now (i|let)|would you|do you want|want me to|shall i|feel free|here('s| is| are)\b"
    r"|you'?re (absolutely )?(right|welcome)|hello|hi\b|thanks|sorry|i apologi|waiting for|api error"
    r"|i (can't|cannot|couldn't)"
    r"|((all|the) )?(\d+ )?tests? (now |still )?(pass|are passing|are green))"
)
_OPENER = re.compile(r"(?i)^(done|fixed|perfect|great|ok(ay)?|all set|summary|found it|yes|no|sure)\s*[:!,.—–-]+\s*")
_NEXT = re.compile(
    r"(?i)^(next( steps?)?|todo|remaining|follow[- ]ups?|still to do|not done)\b"
    r"|\b(still (needs?|has|have) to|still needs?|remains? to be|left to do|not yet (been )?\w+ed|haven'?t \w+ yet)\b"
)
_DECIDED = re.compile(
    r"(?i)\b((we|i)('ve| have)? (decided|chose|settled on|agreed|went with)|(let's|we'll|we're) (go|going|stick) with"
    r"|from now on|going forward|decision:)"
)
_RULE = re.compile(
    r"(?i)^(please |remember[:,]? (that |to )?|we |in this (project|repo),? )*(always|never)\b(?! mind)"
    r"|^(let's|we('ll| will| should)?) (use|switch|move)\b.* (instead of|rather than|not|to|because) "
)
_REJECTED = re.compile(
    r"(?i)\b(?:instead of|rather than|(?:switch|mov|migrat)\w* (?:away )?from|no longer use|, not) `?([\w.+#-]*[\w+#])"
)
_KINDS = {
    "bugfix": r"fix\w*|bug\w*|broken|fail\w*|crash\w*|regression|errors?",
    "refactor": r"refactor\w*|renam\w*|extract\w*|simplif\w*|clean ?up|restructur\w*",
    "feature": r"feat|add(s|ed)?|implement\w*|creat\w*|support|build|introduc\w*",
}


def sentences(text: str) -> list[str]:
    """Without code blocks, tables, headings and markup."""
    prose = re.sub(r"```.*?(```|\Z)", "\n", text[:20_000], flags=re.DOTALL).replace("**", "")
    lines = (
        re.sub(r"^\s*([-*•>]|\d+[.)])\s+", "", line) for line in prose.splitlines() if not re.match(r"\s*[|#]", line)
    )
    ends = r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)\s+(?![a-z]{2,} )|(?<=[。！？])"
    return [one_line(part, 400) for line in lines for part in re.split(ends, line) if part.strip()]


def statements(text: str) -> list[str]:
    """The sentences that assert something: no guess, question, pleasantry or plan."""
    planned = next_steps(text)
    found = (_OPENER.sub("", sentence) for sentence in sentences(text) if not any(step in sentence for step in planned))
    return [
        sentence
        for sentence in found
        if tokens(sentence) > 5
        and not sentence.endswith(("?", "？", ":"))
        and not (_GUESS.search(sentence) or _CHATTER.match(sentence))
    ]


def next_steps(text: str) -> list[str]:
    steps, listing = [], False
    for line in text[:20_000].splitlines():
        bare = line.replace("**", "").strip("#* ")
        if _NEXT.match(bare) and (bare.endswith(":") or len(bare) < 16):
            listing = True
        elif listing and re.match(r"\s*([-*•]|\d+[.)])\s", line):
            steps += sentences(line)[:1]
        elif bare:
            listing = False
            steps += [sentence for sentence in sentences(line) if _NEXT.search(sentence) and "?" not in sentence]
    return [re.sub(r"(?i)^(next( steps?)?|todo)\s*[:,]\s*", "", step) for step in steps]


def decisions(text: str, *, by_user: bool) -> list[str]:
    """A long prompt is mostly pasted matter, whose "never" is not the user's."""
    rules = by_user and len(text) < 1500
    return [
        sentence for sentence in statements(text) if _DECIDED.search(sentence) or (rules and _RULE.search(sentence))
    ][:3]


def rejected(decision: str) -> str:
    """The option that a decision turns down, if it names one."""
    found = _REJECTED.search(decision)
    return found[1].lower() if found else ""


def is_question(text: str) -> bool:
    return bool(
        re.search(r"(?i)[?？]\s*$|^(why|how|where|what|explain|investigate|find out|figure out)\b", text[:2000].strip())
    )


def kind_of_work(*descriptions: str) -> str:
    """By the earliest cue word in the first description that has one."""
    for text in descriptions:
        cues = [
            (found.start(), kind)
            for kind, cue in _KINDS.items()
            if (found := re.search(rf"(?i)\b({cue})\b", text[:200]))
        ]
        if cues:
            return min(cues)[1]
    return ""


def as_title(sentence: str) -> str:
    title = one_line(re.sub(r"^(I|We)('ve| have)? (?=\w+ed\b)|^[Ll]et['’]s ", "", sentence), 110).rstrip(".。")
    first = title.partition(" ")[0]
    return (
        title[0].upper() + title[1:] if first.isalpha() and first.islower() and title != sentence.rstrip(".") else title
    )
