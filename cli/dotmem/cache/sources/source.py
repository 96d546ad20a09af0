"""The interface between a catalog and whatever it is made from."""

from collections.abc import Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from dotmem.cache.database import Database
from dotmem.notes.passage import Entry, Passage
from dotmem.project.secrets import Rules
from dotmem.store import layout
from dotmem.store.store import Store

E = TypeVar("E", bound=Entry)

# What a score is multiplied by.
VOUCHED_FOR = 1.25  # a person stands behind it
BACKGROUND = 0.7  # it names much and settles little, as a subagent's report or a month's summary does


class Change(NamedTuple):
    """All that one file or commit holds now, redacted and in order. With no entries, it is gone."""

    path: str
    entries: Sequence[Entry] = ()


class Contest(NamedTuple):
    """What a match is up against, which its weight may depend on."""

    has_passages: bool  # whether any of the matches is a passage
    is_about_person: bool  # whether the query asks what the person wanted


class Cursor:
    """How far a catalog has read its source, as named marks that are saved together with the changes.

    It also says how one refresh is to read. With a `limit`, the reader is a hook, which can wait for only that many
    files and not for git. `after_write` says that only dotmem has written since the last refresh, and `tips` are
    then the commits in whose history aged files are, if that is not the store's own revision. A look that
    `is_hasty` may miss an old file that was overwritten in place. A long history is read in steps: none of it while
    the catalog `is_opening`, its recent part by any refresh, and one more step by each that `goes_further`.
    """

    def __init__(
        self,
        database: Database,
        *,
        limit: int | None = None,
        after_write: bool = False,
        is_hasty: bool = False,
        is_opening: bool = False,
        goes_further: bool = False,
        tips: Sequence[str] = (),
    ) -> None:
        self.database = database
        self.limit = limit
        self.after_write = after_write
        self.is_hasty = is_hasty
        self.is_opening = is_opening
        self.goes_further = goes_further
        self.tips = tips
        self.has_more = False  # set by a source that the limit has stopped

    def get(self, mark: str) -> str:
        return self.database.meta(mark)

    def set(self, mark: str, value: str) -> None:
        self.database.set_meta(mark, value)


class Source(Generic[E]):
    """Something that memory reads where it lies. Each has a catalog, and all of those share one search index.

    Hooks make every source, so a source's module imports what is slow only when it has something to read.
    """

    name: str  # the `origin` of its notes, or the `type` of its passages
    number: int  # sets its keys apart from those of every other source
    may_be_shared = False  # whether teammates have it too. Nothing from any other source may reach them.

    def __init__(self, rules: Rules, store: Store) -> None:
        """`store` is the folder that it reads, and says where its catalog is."""
        self.rules = rules
        self.store = store

    def changes(self, cursor: Cursor) -> Iterator[Change] | None:
        """Return what has changed since the cursor, or None if nothing has.

        Every read asks this, so it must be quick and write nothing. The iterator does the reading and moves the
        cursor. It is run in a transaction, and each change is in the catalog before the next is asked for.
        """
        raise NotImplementedError

    def as_now(self, entry: E) -> E | None:
        """Return an entry as the source has it now, or None if it no longer exists. A hook's catalog may be behind."""
        raise NotImplementedError

    def weight(self, entry: E, contest: Contest) -> dict[str, float]:
        """Return what to multiply an entry's score by, under the name that `--explain` gives the reason."""
        return {}


class ProjectSource(Source[Passage]):
    """Records that are the project's own. dotmem never changes them, so `forget` only hides one."""

    may_be_shared = True

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules, Store(rules.project.here, rules.project.state.of_borrowed(self.name), self.name))

    def hidden(self) -> set[str]:
        return self.rules.project.store.ledger(layout.FORGOTTEN)

    def hidden_stamp(self) -> int:
        """Return a number that changes whenever `hidden` does."""
        return layout.stamp(self.rules.project.store.file(layout.FORGOTTEN))
