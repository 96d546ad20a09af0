"""Writing MEMORY.md to disk, without losing what a person has just typed into it.

Earlier releases also generate pages in `topics`. Those are read for what was typed into them, and then deleted.
"""

from collections.abc import Iterable, Mapping

from dotmem import folders
from dotmem.cache.catalog import Catalog
from dotmem.notes import format
from dotmem.store import layout
from dotmem.store.change import write_file
from dotmem.store.git import Git
from dotmem.store.store import Store


def on_disk(store: Store) -> dict[str, bytes]:
    """Return the content of each generated page, by its path."""
    topics = [f"{layout.TOPICS}/{name}" for name in folders.list_dir(store.file(layout.TOPICS))]
    paths = [layout.INDEX_PAGE, *filter(layout.is_note_path, topics)]
    return _pages(paths, map(store.read, paths))


def of_earlier_release(git: Git, commit: str) -> dict[str, bytes]:
    """Return the pages of a commit that an earlier release made, or nothing for any other commit."""
    topics = git.text("ls-tree", "-z", "--name-only", commit, f"{layout.TOPICS}/").split("\0")
    paths = [layout.INDEX_PAGE, *filter(layout.is_note_path, topics)]
    pages = _pages(paths, git.blobs([f"{commit}:{path}" for path in paths]))
    has_topic_pages = layout.INDEX_PAGE in pages and len(pages) > 1
    return pages if has_topic_pages and git.log("-1", commit)[0].action else {}


def _pages(paths: list[str], contents: Iterable[bytes | None]) -> dict[str, bytes]:
    files = zip(paths, contents, strict=True)
    return {path: data for path, data in files if data is not None and layout.is_page(path, data)}


def last_written(store: Store) -> dict[str, bytes]:
    """Return MEMORY.md as this release last wrote it. After a crash it is in no commit, and yet nobody's typing."""
    text = folders.read_state(store.state.pages).get("text")
    return {layout.INDEX_PAGE: text.encode()} if text else {}


def write(catalog: Catalog, fresh: Mapping[str, bytes], read: Mapping[str, bytes]) -> dict[str, bytes | None]:
    """Write the `fresh` pages in place of all others, and return those to commit. None stands for a deleted one.

    `read` are the pages as they were when their edits were kept. One that has been saved since is left for next time.
    """
    store = catalog.store
    found, before = on_disk(store), last_written(store)
    folders.write_state(store.state.pages, {"text": format.to_text(fresh[layout.INDEX_PAGE])})
    written = {}
    for path in sorted({*found, *fresh}):
        data, current = fresh.get(path), store.read(path)
        # This also spares a person's own file that has the name of a page.
        is_ours = current in (None, data, before.get(path), read.get(path))
        if is_ours and layout.is_plain_path(store.path, path):
            if current != data:
                write_file(store.path, path, data)
            written[path] = data
    stamp = catalog.page_stamp()
    if store.read(layout.INDEX_PAGE) == fresh[layout.INDEX_PAGE]:
        catalog.set_pending([], [], stamp)
    return written
