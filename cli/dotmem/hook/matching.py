"""Matching for hooks: the same index as any search, read as it is, with a much higher bar for notes.

Importing this module takes a tenth of a second, so a hook first makes sure that it has to.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from dotmem.cache.index import groups, hook_copy, model_files, ranking, snapshot
from dotmem.cache.index.document import Fetch, GroupMatch, Match
from dotmem.cache.index.embedding import Embedder
from dotmem.cache.index.snapshot import Snapshot
from dotmem.cache.index.terms import shorten
from dotmem.hook.chatter import without_chatter

# A search lists whatever may help someone who asked. Nobody has asked here, so the bar is much higher. It is set so
# that fewer than 5% of unrelated prompts reach it, in stores of ten notes and of thousands.
MIN_CONFIDENCE = 3.6
CANDIDATES = 30
# Each term costs a look-up in every segment of the index, and each that counts costs reading its postings too.
TERM_LIMIT = 24  # the rarest terms that count
PROMPT_LIMIT = 2_000  # characters that are read, half from each end
ACTION_LIMIT = 600


class Cue(NamedTuple):
    """The words that show what a turn is about: its prompt, and what the agent has said and opened since."""

    prompt: str
    said: str = ""  # by the agent, with the plan or the edit that it is about to go on with
    looked_at: str = ""  # the names of files, and what it searched for
    opened: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return without_chatter("\n".join([shorten(self.prompt, PROMPT_LIMIT), self.said, self.looked_at]))

    @property
    def words(self) -> str:
        """The text without the names of files, which every commit to one of them would match."""
        return self._replace(looked_at="").text

    @property
    def latest(self) -> str:
        """The few words that notes are matched by, since a note is too short to cover more."""
        return without_chatter(self.said[-ACTION_LIMIT:] or shorten(self.prompt, PROMPT_LIMIT // 2) or self.looked_at)


class Matcher:
    def __init__(self, index: Snapshot, embedder: Embedder | None, fetch: Fetch) -> None:
        self._index = index
        self._embedder = embedder
        self._fetch = fetch

    def notes(self, text: str) -> list[Match]:
        """Return the notes that plainly bear on a text, best first."""
        index = self._index
        keys = index.keys[index.live & (index.groups == 0)].tolist()
        if not keys:
            return []
        return ranking.rank(
            index,
            self._embedder,
            text,
            self._fetch,
            allowed=keys,
            limit=CANDIDATES,
            term_limit=TERM_LIMIT,
            other_forms=False,
            min_confidence=MIN_CONFIDENCE,
        )

    def groups(self, keys: range, text: str) -> list[GroupMatch]:
        """Return the episodes, or the records, of the catalog that has some keys."""
        return groups.rank(self._index, self._embedder, keys, text, CANDIDATES)


@contextmanager
def opened(index_folder: str, model_name: str, fetch: Fetch) -> Iterator[Matcher]:
    """Yield a matcher. Raise IndexDamagedError while the index is missing, damaged or built with another model."""
    model = model_files.locate(model_name)
    folder = snapshot.home(Path(index_folder), model)
    embedder = Embedder(model, folder, known_words_only=True) if model else None
    with hook_copy.read(folder) as index:
        yield Matcher(index, embedder, fetch)
