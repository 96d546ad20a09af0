"""Tells English from other languages, which is all that search needs to know of a text's language."""

import math
import re
from itertools import islice

# Common English words that are no words in the other languages that Snowball covers.
_ENGLISH = r"(?i)\b(?:the|and|with|that|this|it|not|are|from|when|which|now|you|should|what|how|why|did|does)\b"
_WORDS_PER_SIGN = 40  # English prose has one of those in about seven words
_MIN_PROSE = 8  # words
_SAMPLE = 2_000  # characters


def is_english(text: str) -> bool:
    """Return True for a text that is plainly English. A short title or a list of commands may show no sign of it."""
    text = text[:_SAMPLE]
    needed = max(1, math.ceil(len(text.split()) / _WORDS_PER_SIGN))
    signs = list(islice(re.finditer(_ENGLISH, text), needed))
    return len(signs) == needed and not _has_other_script(text)


def is_foreign(text: str) -> bool:
    """Return True for a text that is plainly not English. Code does not count."""
    prose = re.sub(r"(?s)```.*?(?:```|$)|`[^`]*`", " ", text[:_SAMPLE])
    words = re.findall(r"(?<!\S)[^\W\d_]{2,}(?![^\s.,:;?!])", prose)
    return _has_other_script(prose) or (len(words) >= _MIN_PROSE and not is_english(prose))


def _has_other_script(text: str) -> bool:
    """Return True if a fifth of the letters are not Latin. Names from the code make up much of the rest."""
    if text.isascii():
        return False
    others = sum(map(str.isalpha, re.findall(r"[^\0-\u036f\u1e00-\u1eff]", text)))
    return others > 0 and 5 * others > sum(map(str.isalpha, text))
