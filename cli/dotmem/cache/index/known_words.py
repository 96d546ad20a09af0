"""The model's tokens for the words that it has split before, in a SQLite file.

Loading a tokenizer takes longer than all the rest of a search, and a multilingual one takes seconds. So a prepared
model lists the words of its own vocabulary, an index lists those of its documents, and most queries need no more.
"""

from pathlib import Path

from dotmem import quickjson
from dotmem.cache.index import sqlite_files
from dotmem.cache.index.terms import stems

FILE = "words.sqlite"


def create(folder: Path) -> None:
    sqlite_files.create(folder / FILE, "CREATE TABLE words (word TEXT PRIMARY KEY, tokens TEXT) WITHOUT ROWID")


def add(folder: Path, tokens: dict[str, list[int]]) -> None:
    """Add words to a folder's list."""
    with sqlite_files.transaction(folder / FILE) as sql:
        rows = [(word, str(tokens[word])) for word in sorted(tokens)]  # A list of numbers prints as JSON.
        sql.executemany("INSERT OR IGNORE INTO words VALUES (?, ?)", rows)


def keep_only(folder: Path, terms: set[str]) -> None:
    """Erase the words whose stems are not among an index's terms, and so are in none of its documents."""
    with sqlite_files.transaction(folder / FILE) as sql:
        words = [word for (word,) in sql.execute("SELECT word FROM words")]
        unused = [(word,) for word, stem in zip(words, stems(words), strict=True) if stem not in terms]
        sql.executemany("DELETE FROM words WHERE word = ?", unused)
    sqlite_files.compact(folder / FILE)


def look_up(folder: Path, words: list[str]) -> dict[str, list[int]]:
    """Return the tokens of those of the words that a folder's list has."""
    query = "SELECT word, tokens FROM words WHERE word IN (SELECT value FROM json_each(?))"
    with sqlite_files.transaction(folder / FILE) as sql:
        return {word: quickjson.loads(ids) for word, ids in sql.execute(query, [quickjson.dumps(words)])}
