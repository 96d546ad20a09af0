"""Shortens what was said by leaving sentences out. Its paragraphs and lists keep their shape."""

import re
from collections.abc import Callable

from dotmem.observe import prose
from dotmem.text import tokens

# The small steps of an edit, which the diff shows better.
_BOOKKEEPING = re.compile(
    r"(?i)\b(?:added|removed|updated|unused) (?:\S+ ){0,4}imports?\b|^imports?\b|\b\d+ (?:\w+ ){0,2}tests?\b"
    r"|^(?:new|modified|changed|updated)?\s*(?:files?\b[^:]{0,12})?:"
    r"|^`[^`]*(?:[._](?:test|spec)\.|test_)[^`]*`"
)


def reasons(text: str, limit: int) -> str:
    """Return the opening of a plan's reasons, in about `limit` characters."""
    return _abridged(prose.unwrapped(text), limit, lambda sentence: not re.match(r"(?i)files?: ", sentence))


def outcome(answer: str, limit: int, *, besides: str = "") -> str:
    """Return what an answer says was done, in about `limit` characters, without the sentences in `besides`."""

    def is_wanted(sentence: str) -> bool:
        words = re.sub(r"`[^`]*`|\([^()]*\)", "", sentence)
        if tokens(words) <= 3 or _BOOKKEEPING.search(sentence) or _is_in(sentence, besides):
            return False
        return prose.is_statement(sentence)

    return _abridged(prose.without_details(answer), limit, is_wanted)


def without(text: str, told: str) -> str:
    """Return a text that has been shortened here, less the sentences that are in `told`."""
    return _abridged(text, len(text), lambda sentence: not _is_in(sentence, told))


def _is_in(sentence: str, text: str) -> bool:
    """Return True if a text has a sentence, perhaps with no label such as "Root cause:", or with a capital."""
    return re.sub(r"^(?:\w+ ){0,2}\w+: (?=.)", "", sentence).rstrip(".。")[1:] in text


def _abridged(text: str, limit: int, is_wanted: Callable[[str], bool]) -> str:
    lines: list[str] = []
    for line in prose.without_code_blocks(text).splitlines():
        said = [prose.without_opener(sentence) for sentence in prose.sentences(line)]
        is_item = bool(prose.LIST_ITEM.match(line))
        if not said or (not is_item and _goes_on(said[0])):
            continue
        if not is_item:
            lines = _without_lead_in(lines)
        kept = []
        for sentence in filter(is_wanted, said):
            limit -= len(sentence)
            if limit >= 0:
                kept.append(sentence)
        if kept:
            lines.append(("- " if is_item else "") + " ".join(kept).replace("。 ", "。"))
        if limit < 0:
            break
    joined = "\n\n".join(_without_lead_in(lines))
    return re.sub(r"(?m)^(- .*)\n(?=\n- )", r"\1", joined)


def _goes_on(sentence: str) -> bool:
    """Return True for the rest of a sentence that a block of code has cut in two."""
    return bool(re.match(r"(?:and|but|or|so|which|with|where|to|instead|then) ", sentence))


def _without_lead_in(lines: list[str]) -> list[str]:
    """Drop a last sentence that leads in to something which is not kept, such as a block of code."""
    if not lines or not lines[-1].endswith((":", "：")):
        return lines
    *earlier, last = prose.sentences(lines[-1])
    if tokens(last) > 15:  # It says something by itself.
        return [*lines[:-1], lines[-1][:-1] + "."]
    return [*lines[:-1], " ".join(earlier)] if earlier else lines[:-1]
