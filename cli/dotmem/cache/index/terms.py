"""Text to the words that carry its meaning. Notes and queries both pass through here."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

from dotmem.cache.index.document import Document

TITLE_WEIGHT = 3
NOTE_LIMIT = 50_000  # characters of each part of a note that are indexed
QUERY_LIMIT = 4_000  # characters of a query that are read
WORD_LIMIT = 80

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being but by can could did do does doing
    for from had has have having he her him his how i if in into is it its me might my of on or our she should so some
    such than that the their them then there these they this those to us was we were what when where which while who
    whom why will with would yet you your s t d ll m re ve
    的 了 是 在 和 吗 呢 我 们 这 那 什 么 怎 我们 什么 怎么 如何""".split()  # noqa: SIM905
)

# Scripts that put no spaces between words, or glue particles to them: Thai, kana, Han and Hangul.
_UNSPACED = r"([\u0e00-\u0e7f\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f]+)"
_WORD = r"\w+(?:[.-]\w+)*"
_WORD_WITH_MARKS = _WORD.replace(r"\w", r"[\w\u0900-\u0963\u0966-\u0dff]")  # the vowel signs of Indic scripts
_PART = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[^-_A-Z]+")
_stemmer = Stemmer.Stemmer("english", 0)


def terms(text: str) -> list[str]:
    """Stemmed content words, in order."""
    return stems(words(text))


def stems(content: list[str]) -> list[str]:
    return list(_stemmer.stemWords(content))


def note_terms(note: Document) -> list[str]:
    """What a note is indexed under. Its title counts several times."""
    return terms(note.title[:NOTE_LIMIT]) * TITLE_WEIGHT + terms(f"{note.labels[:NOTE_LIMIT]} {note.body[:NOTE_LIMIT]}")


def words(text: str) -> list[str]:
    """Content words, without case or accents. An identifier gives its parts and then itself."""
    if text.isascii():
        return _spaced(text, _WORD)
    found = []
    for place, run in enumerate(re.split(_UNSPACED, fold(text))):
        found += _unspaced(run) if place % 2 else _spaced(run, _WORD_WITH_MARKS)
    return found


def fold(text: str) -> str:
    """Drop accents, and make full-width letters and ligatures plain."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))


def shorten(query: str) -> str:
    """The start and the end of a long query: a stack trace names its error at one or the other."""
    half = QUERY_LIMIT // 2
    return query if len(query) <= QUERY_LIMIT else f"{query[:half]}\n{query[-half:]}"


def _spaced(text: str, pattern: str) -> list[str]:
    return [part for word in re.findall(pattern, text) for part in _parts(word[:WORD_LIMIT])]


@lru_cache(maxsize=20_000)
def _parts(word: str) -> tuple[str, ...]:
    parts: list[str] = []
    for name in word.split("."):
        pieces = _PART.findall(name)
        parts += [*pieces, "".join(pieces)] if len(pieces) > 1 else pieces  # so get_user, get-user and getUser meet
    if "." in word:
        parts.append(word)
    return tuple(folded for part in parts if (folded := part.casefold()) not in STOP_WORDS)


def _unspaced(run: str) -> list[str]:
    """Characters and their pairs stand in for words. Hiragana by itself is grammar."""
    grams = (run[start:end] for start in range(len(run)) for end in (start + 1, start + 2) if end <= len(run))
    return [gram for gram in grams if gram not in STOP_WORDS and not (len(gram) == 1 and "ぁ" <= gram <= "ゟ")]
