"""Spans of text between a pair of tags."""

import re
from collections.abc import Iterator

# As typed, as HTML escapes them, and as JSON does.
_OPEN, _CLOSE = r"(?:<|&lt;|\\u003c)", r"(?:>|&gt;|\\u003e)"


def spans(text: str, name: str) -> Iterator[tuple[int, int]]:
    """Each outermost span with its tags. An unclosed one runs to the end, and a stray closing tag is one by itself.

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
