"""Reads what the user and the agent said, without a model. Only the cue words are particular to English."""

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
    r"|i (can't|cannot|couldn't)|committed\b|(the )?working tree is clean|pushed to\b"
    r"|i('ve| have)? (looked (at|through)|read|reviewed|checked) [^,:;]{0,40}$|我(查看|检查|看)了[^，]{0,12}$"
    r"|((all|the) )?(\d+ )?tests? (now |still )?(pass|are passing|are green))"
)
_OPENER = re.compile(r"(?i)^(done|fixed|perfect|great|ok(ay)?|all set|summary|found it|yes|no|sure)\s*[:!,.—–-]+\s*")
_NEXT = re.compile(
    r"(?i)^(next( steps?)?|todo|remaining|follow[- ]ups?|still to do|not done)\b"
    r"|^(pr[óo]ximos pas+os|prochaines étapes|nächste schritte|下一步|后续步骤|次のステップ|다음 단계)"
    r"|\b(still (needs?|has|have) to|still needs?|remains? to be|left to do|not yet (been )?\w+ed|haven'?t \w+ yet)\b"
)
_GAVE_UP = re.compile(
    r"(?i)\bi( (wasn't|was not|am not|haven't been) able to|('m| am| was) unable to| (couldn't|could not|can't|cannot))"
    r" (fix|get|solve|resolve|reproduce|find the cause)|\b(did not|didn't) (help|fix it)\W*(?:[.,;:—]|$|and\b|so\b)"
)
_KINDS = {
    "bugfix": r"fix\w*|bug\w*|broken|fail\w*|crash\w*|regression|errors?",
    "refactor": r"refactor\w*|renam\w*|extract\w*|simplif\w*|clean ?up|restructur\w*",
    "feature": r"feat|add(s|ed)?|implement\w*|creat\w*|support|^build|introduc\w*",
}


def sentences(text: str) -> list[str]:
    """Return the sentences of a text, without its code blocks, tables, headings and markup."""
    prose = re.sub(r"```.*?(```|\Z)", "\n", text[:20_000], flags=re.DOTALL).replace("**", "")
    lines = (
        re.sub(r"^\s*([-*•>]|\d+[.)])\s+", "", line) for line in prose.splitlines() if not re.match(r"\s*[|#]", line)
    )
    ends = r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)\s+(?![a-z]{2,} )|(?<=[。！？])"
    return [one_line(part, 400) for line in lines for part in re.split(ends, line) if part.strip()]


def statements(text: str) -> list[str]:
    """Return the sentences that assert something, and are no guess, question, pleasantry or plan."""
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
    """Return what a text says is still to be done."""
    steps, listing = [], False
    for line in text[:20_000].splitlines():
        bare = line.replace("**", "").strip("#* ")
        if _NEXT.match(bare) and (bare.endswith((":", "：")) or len(bare) < 18):
            listing = True
        elif listing and re.match(r"\s*([-*•]|\d+[.)])\s", line):
            steps += sentences(line)[:1]
        elif bare:
            listing = False
            steps += [sentence for sentence in sentences(line) if _NEXT.search(sentence) and "?" not in sentence]
    return [re.sub(r"(?i)^(next( steps?)?|todo)\s*[:,]\s*", "", step) for step in steps]


def gave_up(answer: str) -> bool:
    """Return True if an answer opens by admitting failure. One that succeeded may tell of failed attempts later on."""
    return bool(_GAVE_UP.search(" ".join(sentences(answer)[:2])))


def corrects(answer: str) -> bool:
    """Return True if an answer says that something earlier was wrong."""
    return bool(re.search(r"(?i)^no\b|\b(is|was|were) (wrong|mistaken|incorrect|not the cause)\b", answer[:5000]))


def names_cause(text: str) -> bool:
    return bool(re.search(r"(?i)\b(because|cause[ds]?|due to|the (bug|problem|issue) (is|was))\b|因为|原因|ため", text))


def is_assent(prompt: str) -> bool:
    """Return True for a prompt such as "yes, go ahead"."""
    words = r"yes|yeah|yep|ok|okay|sure|please|go|on|ahead|continue|proceed|do|it|that|them|those|all|both|and"
    return bool(re.fullmatch(rf"(?i)\W*(?:(?:{words})\b\W*)+", prompt[:100]))


def is_question(text: str) -> bool:
    asking = r"[?？](\s|$)|(^|[.,!] )(why|how|where|what)\b|\b(explain|investigate|find out|figure out)\b"
    return bool(re.search(asking, text[:2000].strip(), re.IGNORECASE))


def kind_of_work(*descriptions: str) -> str:
    """Return the type of note that the earliest cue word suggests, in the first description that has one."""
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
    """Return a sentence as a title: short, and without an opening such as "I have" or a full stop."""
    bare = re.sub(r"^(I|We)('ve| have)? (?=\w+ed\b)|^([Ll]et['’]s|And|Also,?) ", "", sentence)
    title = one_line(bare, 110).rstrip(".。")
    first = title.partition(" ")[0]
    lost_its_start = first.isalpha() and first.islower() and title != sentence.rstrip(".")
    return title[0].upper() + title[1:] if lost_its_start else title
