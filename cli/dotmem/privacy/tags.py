"""Finds the spans of text between a pair of tags."""

import re
from collections.abc import Iterator

# As typed, as HTML escapes them, and as JSON does.
_OPEN, _CLOSE = r"(?:<|&lt;|\\u003c)", r"(?:>|&gt;|\\u003e)"
# As in "the log prints <private> in its place" and "use the `<private>` tag".
_BEFORE_MENTION = r"(?i)\b(?:(?:print|show|display|log|output|say|write)(?:s|ed)?|as|the|an?|unclosed) [`'\"]?$"
_AFTER_MENTION = (
    r"[`'\"]? (?:tags?|markers?|spans?|elements?|placeholders?|in place|instead|unless|for (?:all|every))\b"
)


def is_mention(text: str, start: int, end: int) -> bool:
    """Return whether a span only speaks of the tag: it has one opening tag, which the sentence uses as a noun."""
    tags = list(re.finditer(rf"(?i){_OPEN}[\s\\/]{{0,9}}private[^<>&]{{0,300}}{_CLOSE}", text[start:end]))
    if len(tags) != 1 or end < len(text):
        return False
    before, after = text[max(start - 20, 0) : start], text[start + tags[0].end() :]
    return bool(re.search(_BEFORE_MENTION, before) and re.match(_AFTER_MENTION, after))


def spans(text: str, name: str) -> Iterator[tuple[int, int]]:
    """Yield each outermost span, with its tags.

    An unclosed one runs to the end, and a stray closing tag is one by itself.
    Backticks do not disarm a tag: people put them around text that they mean to hide, too.
    """
    tag = rf"(?i){_OPEN}\s{{0,8}}+(?P<closing>\\?/\s{{0,8}}+)?{name}(?:\s[^<>]{{0,300}}?)??{_CLOSE}"
    depth = start = 0
    for match in re.finditer(tag, text):
        if depth == 0:
            start = match.start()
        depth = max(depth - 1, 0) if match["closing"] else depth + 1
        if depth == 0:
            yield start, match.end()
    if depth:
        yield start, len(text)
