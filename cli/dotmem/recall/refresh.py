"""Noticing which files changed, at the price of one `stat` each, and bringing the catalog up to date."""

import marshal
import os
import sqlite3
import stat

from dotmem.recall.catalog import Catalog
from dotmem.store import layout

Listing = tuple[int, list[str], list[str], list[int]]  # the folder's stamp, its folders, its notes and their stamps


def stamp(path: str) -> int:
    """Differs after any write. Zero for what is not there."""
    try:
        status = os.lstat(path)
    except OSError:
        return 0
    return status.st_mtime_ns // 2 + status.st_ctime_ns + status.st_size


def _stamps(folder: str, names: list[str]) -> list[int]:
    if os.stat not in os.supports_dir_fd:
        return [stamp(os.path.join(folder, name)) for name in names]
    handle, lstat = os.open(folder, os.O_RDONLY), os.lstat
    try:  # the same as `stamp`, in line: this loop is most of a session's start
        return [(s := lstat(name, dir_fd=handle)).st_mtime_ns // 2 + s.st_ctime_ns + s.st_size for name in names]
    except FileNotFoundError:
        return [stamp(os.path.join(folder, name)) for name in names]
    finally:
        os.close(handle)


def _list(store: str, folder: str, known: Listing | None) -> Listing:
    full = os.path.join(store, folder)
    current = stamp(full)
    if known and known[0] == current:  # nothing was added, removed or renamed here
        return current, known[1], known[2], _stamps(full, known[2])
    subfolders, names = [], []
    for entry in os.scandir(full):
        if entry.name.startswith(".") or entry.name.encode(errors="ignore").decode() != entry.name:
            continue
        if entry.is_dir(follow_symlinks=False):
            subfolders.append(entry.name)
        elif entry.is_file(follow_symlinks=False) and layout.is_note_name(entry.name):
            names.append(entry.name)
    names.sort()
    return current, sorted(subfolders), names, _stamps(full, names)


def _known(catalog: Catalog) -> dict[str, Listing]:
    try:
        return {folder: marshal.loads(listing) for folder, listing in catalog.db.execute("SELECT * FROM folders")}
    except (EOFError, ValueError, TypeError):
        raise sqlite3.DatabaseError("damaged listing") from None


def _survey(store: str, known: dict[str, Listing], quick: bool) -> dict[str, Listing]:
    found, pending = {}, [""]
    while pending:
        folder = pending.pop()
        try:
            if quick and folder in known and known[folder][0] == stamp(os.path.join(store, folder)):
                found[folder] = known[folder]
            elif not folder or stat.S_ISDIR(os.lstat(os.path.join(store, folder.rstrip("/"))).st_mode):
                found[folder] = _list(store, folder, known.get(folder))
            else:
                continue
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue
        pending += [f"{folder}{name}/" for name in found[folder][1]]
    return found


def _files(folder: str, listing: Listing | None) -> dict[str, int]:
    return {folder + name: at for name, at in zip(listing[2], listing[3], strict=True) if at} if listing else {}


def _ledger_stamps(store: str) -> str:
    return str([stamp(os.path.join(store, ledger)) for ledger in layout.LEDGERS])


def page_stamps(store: str, pages: list[str]) -> str:
    return "\0".join(f"{stamp(os.path.join(store, page))} {page}" for page in (layout.INDEX_PAGE, *pages))


def pages_touched(catalog: Catalog) -> bool:
    """Whether a generated page has changed since dotmem last looked at them all."""
    seen = catalog.meta("pages")
    return seen != page_stamps(catalog.project.store, [item.partition(" ")[2] for item in seen.split("\0")[1:]])


def refresh(catalog: Catalog, *, most: int | None = None, quick: bool = False, revision: str = "HEAD") -> bool:
    """Returns whether the catalog is now complete: not so if more than `most` files had changed.

    `quick` looks only in folders that gained or lost a name, which is enough after dotmem's own writes.
    """
    store = catalog.project.store
    layout.check_format(store)
    known = _known(catalog)
    found, ledgers = _survey(store, known, quick), _ledger_stamps(store)
    if found == known and ledgers == catalog.meta("ledgers") and not catalog.meta("unresolved"):
        return True
    with catalog.db:
        catalog.db.execute("BEGIN IMMEDIATE")
        if (latest := _known(catalog)) != known:  # another process was here first, and may have seen later files
            known, found = latest, _survey(store, latest, quick)
        differing = [folder for folder in {*found, *known} if found.get(folder) != known.get(folder)]
        before = {path: at for folder in differing for path, at in _files(folder, known.get(folder)).items()}
        after = {path: at for folder in differing for path, at in _files(folder, found.get(folder)).items()}
        changed = [path for path in after if after[path] != before.get(path) and layout.is_note_path(path)]
        changed.sort(key=lambda path: (not path.startswith(("observations/", "sessions/")), path.split("/")[1:]))
        postponed = set(changed[:-most] if most else ())
        gone = [path for path in before if path not in after]
        if changed or gone or ledgers != catalog.meta("ledgers") or catalog.meta("unresolved"):
            from dotmem.recall.ingest import Ingest

            stamps = {path: after[path] for path in changed if path not in postponed}
            Ingest(catalog, revision).run(stamps, gone, ledgers != catalog.meta("ledgers"), thorough=not most)
            catalog.set_meta("ledgers", ledgers)
        for folder in differing:
            catalog.db.execute("DELETE FROM folders WHERE folder = ?", (folder,))
            if folder in found:
                at, subfolders, names, times = found[folder]
                times = [-1 if folder + name in postponed else time for name, time in zip(names, times, strict=True)]
                catalog.db.execute(
                    "INSERT INTO folders VALUES (?, ?)", (folder, marshal.dumps((at, subfolders, names, times)))
                )
    return not postponed
