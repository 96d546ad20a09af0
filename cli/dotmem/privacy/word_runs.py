"""Recognises private text when it is said again, by short runs of its words.

Words of up to three letters are passed over, so "the customer has diabetes" repeats "a customer who has diabetes".
Only salted digests of the runs are kept.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple


class Size(NamedTuple):
    """The least that a run must have of both, to count as a repeat."""

    words: int
    letters: int


# The more text there is of a kind, the longer its runs must be, or they would turn up in other text by chance.
SPAN = Size(2, 14)  # a private span
SAID = Size(3, 18)  # the person's other words
ANSWER = Size(5, 30)  # the agent's
_BRIEF = Size(2, 10)  # a whole sentence of the person's that is too short for a run

# In these scripts a word is short or has no space after it, so each character stands for one, of two letters.
_DENSE = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_DENSE}]|(?:(?![{_DENSE}_])[\w\u0900-\u0dff]){{4,}}")  # Indic vowel signs are no `\w`.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


def runs_of(text: str, size: Size) -> set[str]:
    """Return the shortest run of that size from each word of a private text."""
    words = _words(text)
    found = set()
    for start in range(len(words)):
        run = next((run for run in _growing(words, start) if _reaches(run, size)), None)
        if run:
            found.add(" ".join(run))
    for sentence in map(_words, _SENTENCE_END.split(text)):
        if size != ANSWER and _reaches(sentence, _BRIEF) and not _reaches(sentence, size):
            found.add(" ".join(sentence))
    return found


def runs_in(sentence: str) -> set[str]:
    """Return every run of a sentence that could be one of a private text's, whatever its size."""
    words = _words(sentence)
    return {" ".join(run) for start in range(len(words)) for run in _growing(words, start) if len(run) > 1}


def digests(runs: Iterable[str], salt: str) -> set[str]:
    return {blake2b(f"{salt} {run}".encode(errors="replace"), digest_size=6).hexdigest() for run in runs}


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text.replace("[redacted]", " ")).casefold())


def _growing(words: list[str], start: int) -> Iterator[list[str]]:
    """Yield longer and longer runs from one word on, up to the largest size."""
    for end in range(start + 1, len(words) + 1):
        yield words[start:end]
        if _reaches(words[start:end], ANSWER):
            return


def _reaches(run: list[str], size: Size) -> bool:
    return len(run) >= size.words and sum(max(len(word), 2) for word in run) >= size.letters
