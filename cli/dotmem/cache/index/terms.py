"""Splits text into the words that carry its meaning, and stems them. Documents and queries both pass through here."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import snowballstemmer

from dotmem.cache.index.document import Document

TITLE_WEIGHT = 3  # how many times a term in the title counts
QUERY_LIMIT = 4_000  # characters of a query that are read
WORD_LIMIT = 80  # characters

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
_stemmer = snowballstemmer.stemmer("english")
_stemmer.maxCacheSize = 0  # its own cache costs more than it saves
_stem = lru_cache(maxsize=50_000)(_stemmer.stemWord)


class DocumentWords(NamedTuple):
    """The content words of a document, in order."""

    title: list[str]
    rest: list[str]

    def terms(self) -> list[str]:
        """Return the terms that the document is indexed under, each as often as it counts."""
        return stems(self.title) * TITLE_WEIGHT + stems(self.rest)


def analyse(document: Document) -> DocumentWords:
    rest = f"{document.labels} {document.body}"
    return DocumentWords(words(document.title), words(rest))


def terms(text: str) -> list[str]:
    """Return the stemmed content words of the text, in order."""
    return stems(words(text))


def stems(content: list[str]) -> list[str]:
    return list(map(_stem, content))


def words(text: str) -> list[str]:
    """Return the content words of the text, without case or accents. An identifier gives its parts and then itself."""
    text = fold(text)
    if text.isascii() or not any(map(str.isalpha, re.findall(r"[^\0-\x7f]", text))):  # A dash needs no more.
        return _spaced(text, _WORD)
    found = []
    for place, run in enumerate(re.split(_UNSPACED, text)):
        if place % 2:  # `split` puts what matched at the odd places
            found += _unspaced(run)
        else:
            found += _spaced(run, _WORD_WITH_MARKS)
    return found


def without_grammar(content: list[str]) -> list[str]:
    """Return a query's words less the pairs that start with a hiragana, which are mostly particles and endings."""
    return [word for word in content if not "ぁ" <= word[0] <= "ゟ"] or content


def is_gram(term: str) -> bool:
    """Return True for a term from a script without spaces, which is a character or a pair, and not a word."""
    return not term.isascii() and re.match(_UNSPACED, term) is not None


def fold(text: str) -> str:
    """Return the text without accents, and with full-width letters and ligatures made plain."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))


def shorten(query: str, limit: int = QUERY_LIMIT) -> str:
    """Return the start and the end of a long query, because a stack trace names its error at one or the other."""
    if len(query) <= limit:
        return query
    half = limit // 2
    return f"{query[:half]}\n{query[-half:]}"


def _spaced(text: str, pattern: str) -> list[str]:
    """Return the content words of text in a script that puts spaces between words."""
    return list(chain.from_iterable(map(_parts, re.findall(pattern, text))))


@lru_cache(maxsize=50_000)
def _parts(word: str) -> tuple[str, ...]:
    """Return the parts of an identifier or a dotted name, and then the whole, less any stop words."""
    word = word[:WORD_LIMIT]
    if word.isascii() and word.isalpha() and word.islower():  # as most are
        return () if word in STOP_WORDS else (word,)
    parts: list[str] = []
    for name in word.split("."):
        pieces = _PART.findall(name)
        parts += pieces
        if len(pieces) > 1:
            parts.append("".join(pieces))  # so that get_user, get-user and getUser share a term
    if "." in word:
        parts.append(word)
    folded = [part.casefold() for part in parts]
    return tuple(part for part in folded if part not in STOP_WORDS)


def _unspaced(run: str) -> list[str]:
    """Return the characters of a run and each pair of them, which stand in for its words."""
    grams = []
    for place, character in enumerate(run):
        if not "ぁ" <= character <= "ー":  # a kana by itself is only a sound
            grams.append(character)
        if place + 1 < len(run):
            grams.append(run[place : place + 2])
    return [gram for gram in grams if gram not in STOP_WORDS]
