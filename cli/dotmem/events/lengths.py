"""Bounds the texts of an event, before they are redacted."""

from dotmem.privacy import tags

MAX_TEXT = 200_000  # characters that are kept of any one text, half from each end
_CUT = "\n[…]\n"


def bounded(text: str) -> str:
    """Return both ends of a very long text, since a request usually follows what was pasted.

    Each end is twice as long as what will be kept of it. The rest is there for the redactor, which must see where a
    key starts. A private span may be longer still, so one that is cut into is closed or dropped here.
    """
    if len(text) <= 2 * MAX_TEXT + 100:
        return text
    head_end, tail_start = MAX_TEXT, len(text) - MAX_TEXT
    closing = ""
    for start, end in tags.spans(text, "private"):
        if start < head_end < end:
            closing = "</private>"
        if start < tail_start < end:
            tail_start = end
    return text[:head_end] + closing + _CUT + text[tail_start:]
