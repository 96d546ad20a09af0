"""Recall at a prompt: the same ranking as any search, and a rule for when a match is worth an interruption.

Importing this module takes a tenth of a second, so the hook first asks `chatter` whether it has to.
"""

from pathlib import Path

from dotmem.cache.index import hook_copy, model_files, ranking, snapshot
from dotmem.cache.index.document import Fetch, IndexDamagedError, Match
from dotmem.cache.index.embedding import Embedder
from dotmem.cache.index.terms import shorten
from dotmem.hook.chatter import without_chatter

# A search lists whatever may help someone who asked. Nobody has asked here, so the bar is much higher. It is set so
# that fewer than 5% of unrelated prompts reach it, in stores of ten notes and of thousands.
MIN_CONFIDENCE = 3.6
MIN_PASSAGE_CONFIDENCE = 2.0  # a passage has no title to count thrice, and must pass the tests of `said_before` too
CANDIDATES = 30
# Each term costs a look-up in every segment of the index, and each that counts costs reading its postings too.
PROMPT_LIMIT = 1_000  # characters that are read
TERM_LIMIT = 24  # the rarest terms that count


def match_prompt(index_folder: str, model_name: str, prompt: str, fetch: Fetch) -> list[Match]:
    """Return the best matches for a prompt, best first, if any may be clear. The others may correct those.

    It reads the index as it is. There are no matches while it is missing, damaged or built with another model.
    """
    query = without_chatter(shorten(prompt, PROMPT_LIMIT))
    model = model_files.locate(model_name)
    folder = snapshot.home(Path(index_folder), model)
    embedder = Embedder(model, folder, known_words_only=True) if model else None
    try:
        with hook_copy.read(folder) as index:
            matches = ranking.rank(
                index, embedder, query, fetch, limit=CANDIDATES, term_limit=TERM_LIMIT, other_forms=False
            )
    except IndexDamagedError:
        return []  # the worker or the next search builds it again
    return matches if any(is_clear(match, is_passage=True) for match in matches) else []


def is_clear(match: Match, *, is_passage: bool = False) -> bool:
    """Return True if a match is worth an interruption."""
    return match.confidence >= (MIN_PASSAGE_CONFIDENCE if is_passage else MIN_CONFIDENCE)
