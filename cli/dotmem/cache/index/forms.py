"""The other terms of the index that a query's word should find: its inflections, and longer words that hold it.

The index has only English stems, since a note is often too short to tell its language. So a word is stemmed at the
time of the query, in each language that Snowball has for its script, and so are the terms that start alike.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import snowballstemmer

from dotmem.cache.index import languages
from dotmem.cache.index.query import Query
from dotmem.cache.index.snapshot import Snapshot
from dotmem.cache.index.terms import fold, is_gram

WEIGHT = 0.3  # of an occurrence of the term itself
LIMIT = 30  # forms of one term, the shortest first
MAX_QUERY = 16  # terms; a longer query has enough to go by
KEYWORDS = 2  # terms; in a query of no more, even a word that the index has is looked for within others
FEW = 4  # terms; in a query of more, a word in plain letters that the index has is taken as it is
MIN_PART = 4  # letters of a word that is found within another
MAX_ENDING = 3  # letters

_BY_SCRIPT = {
    "ARABIC": ("arabic", "persian"),
    "ARMENIAN": ("armenian",),
    "CYRILLIC": ("russian",),
    "DEVANAGARI": ("hindi", "nepali"),
    "GREEK": ("greek",),
    "HEBREW": ("yiddish",),
    "TAMIL": ("tamil",),
}
_NOT_TRIED = {"english", "porter", "dutch_porter", *(name for names in _BY_SCRIPT.values() for name in names)}


class Form(NamedTuple):
    term: str
    in_english: bool  # whether it also counts in a document that is plainly English


def find(index: Snapshot, query: Query, term: str, *, is_indexed: bool) -> list[Form]:
    """Return a term's other forms, the shortest first."""
    word = query.spelling[term]
    if query.exact or len(query.counts) > MAX_QUERY or is_gram(term) or len(word) < 3 or re.search(r"[\d._]", word):
        return []
    if is_indexed and word.isascii() and len(query.counts) > FEW:
        return []
    is_english = word.isascii() and languages.is_english(query.text)
    is_keyword = len(query.counts) <= KEYWORDS
    found: dict[str, bool] = {}
    if not is_english:
        found |= dict.fromkeys(_cut_compounds(index, word), False)
        found |= dict.fromkeys(_inflections(index, _as_typed(word, query.text), is_indexed), not word.isascii())
    if is_keyword or not (is_english and is_indexed):
        found |= dict.fromkeys(
            _holding(index, term, word, is_indexed), is_keyword or not (is_indexed and word.isascii())
        )
    found.pop(term, None)
    return [Form(each, found[each]) for each in sorted(found, key=lambda each: (len(each), each))]


def _holding(index: Snapshot, term: str, word: str, is_indexed: bool) -> Iterator[str]:
    """Yield the terms that start with the word, or have it as a later part of a compound."""
    if len(word) >= MIN_PART or not is_indexed:
        yield from index.terms_with(word, at_start=True)
    if len(term) >= MIN_PART:
        yield from (other for other in index.terms_with(term) if term in other[3:])
    if not is_indexed:  # What was typed so far may reach past the word's stem, as `configurat` does.
        yield from (word[:length] for length in range(max(len(word) - MAX_ENDING, 6), len(word)))


def _cut_compounds(index: Snapshot, word: str) -> list[str]:
    """Return the compounds that ended in the word until the English stemmer cut them, as it does `Rundungsfehler`."""
    starts = tuple(word[:length] for length in range(max(len(word) - MAX_ENDING, MIN_PART), len(word)))
    found = index.terms_with(starts[0]) if starts else ()
    return [other for other in found if other[3:].endswith(starts)]


def _inflections(index: Snapshot, word: str, is_indexed: bool) -> Iterator[str]:
    """Yield the terms that share a stem with the word in some language, or for want of it compounds of that stem."""
    shortest = max(MIN_PART if word.isascii() else 3, len(word) // 2)
    stemmers_by_root: dict[str, list[Any]] = {}
    for stemmer in _stemmers(unicodedata.name(word[0], "").partition(" ")[0]):
        root = fold(stemmer.stemWord(word))
        if len(root) >= shortest or (len(root) == 3 and len(word) <= 5):
            stemmers_by_root.setdefault(root, []).append(stemmer)
    for root, stemmers in stemmers_by_root.items():
        # Arabic also inflects at a word's start. Elsewhere a stem's last letter may change, as in Dutch `huizen`.
        is_arabic = "\u0600" <= root[0] <= "\u06ff"
        for other in index.terms_with(root if len(root) <= 3 else root[:-1], at_start=not is_arabic):
            # A term has lost its accents, without which a stemmer may miss an ending.
            has_ending = len(root) >= MIN_PART and other.startswith(root) and len(other) <= len(root) + MAX_ENDING
            is_compound = not is_indexed and len(root) >= 2 * MIN_PART and other.startswith(root)
            if has_ending or is_compound or any(fold(stemmer.stemWord(other)) == root for stemmer in stemmers):
                yield other


def _as_typed(word: str, text: str) -> str:
    """Return a word with the accents that it has in the query."""
    typed = re.findall(r"\w+", unicodedata.normalize("NFC", text.lower()))
    return next((each for each in typed if fold(each).casefold() == word), word)


@cache
def _stemmers(script: str) -> list[Any]:
    known = snowballstemmer.algorithms()
    names = set(known) - _NOT_TRIED if script == "LATIN" else _BY_SCRIPT.get(script, ())
    return [snowballstemmer.stemmer(name) for name in sorted(names) if name in known]
