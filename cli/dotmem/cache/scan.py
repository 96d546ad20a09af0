"""Noticing which files changed, at the price of one `stat` each, and bringing the catalog up to date."""

import marshal
import os
import stat

from dotmem.cache import witness
from dotmem.cache.catalog import Catalog, DamagedError
from dotmem.store import layout
from dotmem.store.layout import stamp

WORTH_SEALING = 3000  # files; fewer take less time to look at than git takes to start
# The folder's stamp, its folders, and its notes with their stamps: packed, as most are only ever compared.
Listing = tuple[int, list[str], bytes]


def _pack(files: dict[str, int]) -> bytes:
    return marshal.dumps(files, 2)  # later versions depend on reference counts, so equal dicts could differ


def _unpack(listing: Listing) -> dict[str, int]:
    try:
        return dict(marshal.loads(listing[2]))
    except (EOFError, ValueError, TypeError):
        raise DamagedError("damaged listing") from None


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
        subfolders, names = known[1], list(_unpack(known))
    else:
        subfolders, names = _scan(full)
    return current, subfolders, _pack(dict(zip(names, _stamps(full, names), strict=True)))


def _scan(full: str) -> tuple[list[str], list[str]]:
    subfolders, names = [], []
    for entry in os.scandir(full):
        if entry.name.startswith(".") or entry.name.encode(errors="ignore").decode() != entry.name:
            continue
        if entry.is_dir(follow_symlinks=False):
            subfolders.append(entry.name)
        elif entry.is_file(follow_symlinks=False) and layout.is_note_name(entry.name):
            names.append(entry.name)
    return sorted(subfolders), sorted(names)


def _known(catalog: Catalog) -> dict[str, Listing]:
    try:
        return {folder: marshal.loads(listing) for folder, listing in catalog.db.execute("SELECT * FROM folders")}
    except (EOFError, ValueError, TypeError):
        raise DamagedError("damaged listing") from None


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
    return {folder + name: at for name, at in _unpack(listing).items() if at} if listing else {}


def _ledger_stamps(store: str) -> str:
    return str([stamp(os.path.join(store, ledger)) for ledger in layout.LEDGERS])


def page_stamps(store: str, pages: list[str]) -> str:
    return "\0".join(f"{stamp(os.path.join(store, page))} {page}" for page in (layout.INDEX_PAGE, *pages))


def pages_touched(catalog: Catalog) -> bool:
    """Whether a generated page has changed since dotmem last looked at them all."""
    seen = catalog.meta("pages")
    return seen != page_stamps(catalog.project.store, [item.partition(" ")[2] for item in seen.split("\0")[1:]])


def seal(catalog: Catalog) -> None:
    """Call after a commit, so that until the next one git can vouch for the files."""
    project, listing = catalog.project, catalog.meta("listing")
    if witness.is_sealed(project, listing):
        return
    known = _known(catalog)
    paths = [path for folder, files in known.items() for path in _files(folder, files)]
    index = witness.index_state(project)
    tracked = len(paths) >= WORTH_SEALING and witness.watched_files(project).issuperset(paths)
    # The catalog saw these stamps before git looked, and they are the same after, so git saw the same files.
    if tracked and _survey(project.store, known, quick=False) == known:
        witness.seal(project, index, listing)


def refresh(
    catalog: Catalog,
    *,
    most: int | None = None,
    quick: bool = False,
    tips: tuple[str, ...] = ("HEAD",),
    asked: witness.Witness | None = None,
) -> bool:
    """Returns whether the catalog is now complete: not so if more than `most` files had changed.

    `most` is for hooks, and also keeps git's history out of it: see `Ingest`.
    `quick` looks only in folders that gained or lost a name, which is enough after dotmem's own writes.
    `tips` are the commits in whose history aged notes are. `asked` is a witness that was started earlier.
    """
    store = catalog.project.store
    layout.check_format(store)
    asked = asked or (None if quick else witness.Witness(catalog.project))
    known = _known(catalog)
    vouched = asked is not None and asked.vouches_for(catalog.meta("listing"))
    found, ledgers = _survey(store, known, quick or vouched), _ledger_stamps(store)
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
        read_again = set(postponed)
        gone = [path for path in before if path not in after]
        if changed or gone or ledgers != catalog.meta("ledgers") or catalog.meta("unresolved"):
            from dotmem.cache.ingest import Ingest

            stamps = {path: after[path] for path in changed if path not in postponed}
            ingest = Ingest(catalog, tips, use_git=not most)
            ingest.run(stamps, gone, ledgers != catalog.meta("ledgers"))
            read_again |= ingest.provisional
            catalog.set_meta("ledgers", ledgers)
        if differing:
            catalog.set_meta("listing", os.urandom(8).hex())
        for folder in differing:
            catalog.db.execute("DELETE FROM folders WHERE folder = ?", (folder,))
            if folder in found:
                files = {name: -1 if folder + name in read_again else at for name, at in _unpack(found[folder]).items()}
                listing = marshal.dumps((*found[folder][:2], _pack(files)))
                catalog.db.execute("INSERT INTO folders VALUES (?, ?)", (folder, listing))
    return not postponed
