"""Writing the generated pages to disk, without losing what a person has just typed into one."""

from collections.abc import Collection, Mapping

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.cache.sources.files import page_stamps
from dotmem.store import layout
from dotmem.store.change import write_file
from dotmem.store.store import Store
from dotmem.writing import pages


def on_disk(store: Store) -> dict[str, bytes]:
    """Return the content of each generated page, by its path."""
    topics = [f"{layout.TOPICS}/{name}" for name in folders.list_dir(store.file(layout.TOPICS))]
    found = {}
    for path in (layout.INDEX_PAGE, *filter(layout.is_note_path, topics)):
        data = store.read(path)
        if data is not None and layout.is_page(path, data):
            found[path] = data
    return found


def last_written(store: Store) -> dict[str, bytes]:
    """Return the pages as dotmem last wrote them. After a crash they are in no commit, and yet nobody's typing."""
    return {path: text.encode() for path, text in folders.read_state(store.state.pages).items()}


def regenerate(catalog: Catalog, hidden: Collection[str], read: Mapping[str, bytes]) -> dict[str, bytes | None]:
    """Write the pages that follow from the catalog, and return those to commit. None stands for a deleted one.

    `read` are the pages as they were when their edits were kept. One that has been saved since is left for next time.
    """
    store = catalog.store
    found, before = on_disk(store), last_written(store)
    fresh = pages.render(catalog, found, tuple(hidden))
    folders.write_state(store.state.pages, fresh)
    written = {}
    for path in sorted({*found, *fresh}):
        data = fresh[path].encode() if path in fresh else None
        current = store.read(path)
        # This also spares a person's own file that has the name of a page.
        is_ours = current in (None, data, before.get(path), read.get(path))
        if is_ours and layout.is_plain_path(store.path, path):
            if current != data:
                write_file(store.path, path, data)
            written[path] = data
    stamps = page_stamps(store)
    if all(written.get(path) == data for path, data in on_disk(store).items()):
        catalog.set_pending([], [], stamps)
    return written
