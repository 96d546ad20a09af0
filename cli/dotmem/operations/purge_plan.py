"""Writing down what a purge is to erase, before it begins.

One purge may reach the conversations, the project's notes and personal memory, one after another. Each store keeps its
own list until the whole purge has ended, so the next run can finish what a killed one had not even begun.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from dotmem import folders
from dotmem.errors import BusyError
from dotmem.store import locks, rewrite
from dotmem.store.git import Git
from dotmem.store.store import Store


@contextmanager
def planned(work: Sequence[tuple[Store, Collection[str]]]) -> Iterator[None]:
    """Keep a list of ids for each store, until the block has ended without an error."""
    work = [(store, ids) for store, ids in work if ids]
    with ExitStack() as held:
        for store, _ in work:
            if store.exists():
                rewrite.check_rewritable(Git.of(store.path))
            held.enter_context(locks.acquire(store.state.data, "purge", 600))
        earlier = [folders.read_lines(store.state.to_purge) for store, _ in work]
        for (store, ids), listed in zip(work, earlier, strict=True):
            _write(store, [*listed, *ids])
        yield
        for (store, _), listed in zip(work, earlier, strict=True):
            _write(store, listed)


@contextmanager
def abandoned(store: Store) -> Iterator[set[str]]:
    """Yield the ids that a purge which is no longer running has left, and drop the list once they are dealt with."""
    with ExitStack() as held:
        is_abandoned = os.path.exists(store.state.to_purge)
        try:
            if is_abandoned:
                held.enter_context(locks.acquire(store.state.data, "purge", 0))
        except BusyError:
            is_abandoned = False
        yield set(folders.read_lines(store.state.to_purge)) if is_abandoned else set()
        if is_abandoned:
            _write(store, [])


def _write(store: Store, ids: list[str]) -> None:
    if ids:
        folders.write_atomic(store.state.to_purge, "".join(f"{each}\n" for each in ids))
    else:
        folders.remove(store.state.to_purge)
