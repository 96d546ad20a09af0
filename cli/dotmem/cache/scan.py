"""Noticing which files changed, at the price of one `stat` each, and bringing the catalog up to date."""

import marshal
import os
import stat
from collections.abc import Iterable, Sequence

from dotmem import folders
from dotmem.cache import ingest, ingest_auto_memory, ingest_conversations
from dotmem.cache.database import DamagedError, Database
from dotmem.notes.note import Note
from dotmem.project.secrets import Rules
from dotmem.store import layout
from dotmem.store.layout import stamp
from dotmem.store.store import AUTO_MEMORY, CONVERSATIONS, Store

READ_AGAIN = -1  # a stamp that no file has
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


def _known(database: Database) -> dict[str, Listing]:
    try:
        return {folder: marshal.loads(listing) for folder, listing in database.rows("SELECT * FROM folders")}
    except (EOFError, ValueError, TypeError):
        raise DamagedError("damaged listing") from None


def _survey(store: str, known: dict[str, Listing], changed_folders_only: bool) -> dict[str, Listing]:
    """Return the listing of each folder, as it is now."""
    found, pending = {}, [""]
    while pending:
        folder = pending.pop()
        try:
            if changed_folders_only and folder in known and known[folder][0] == stamp(os.path.join(store, folder)):
                found[folder] = known[folder]
            elif not folder or stat.S_ISDIR(os.lstat(os.path.join(store, folder.rstrip("/"))).st_mode):
                found[folder] = _list(store, folder, known.get(folder))
            else:
                continue
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue
        pending += [f"{folder}{name}/" for name in found[folder][1]]
    return found


def _files(listings: dict[str, Listing], within: Iterable[str]) -> dict[str, int]:
    """Return the stamp of each file in some of the folders, by its path."""
    files = {}
    for folder in within:
        if folder in listings:
            files.update({folder + name: at for name, at in _unpack(listings[folder]).items() if at})
    return files


def _ledger_stamps(store: Store) -> str:
    return str([stamp(store.file(ledger)) for ledger in layout.LEDGERS])


def page_stamps(store: Store) -> str:
    """Return a text that differs after any change to a generated page."""
    topics = [f"{layout.TOPICS}/{name}" for name in folders.list_dir(store.file(layout.TOPICS))]
    return str([stamp(store.file(page)) for page in (layout.INDEX_PAGE, *topics)])


def is_current(database: Database, store: Store) -> bool:
    known = _known(database)
    return _survey(store.path, known, False) == known and _ledger_stamps(store) == database.meta("ledgers")


def refresh(
    database: Database,
    store: Store,
    rules: Rules,
    *,
    tips: Sequence[str],
    max_files: int | None,
    changed_folders_only: bool,
) -> bool:
    """Bring the catalog up to date, and return whether it is complete. `Connection` explains the options."""
    layout.check_format(store.path)
    known = _known(database)
    found, ledgers = _survey(store.path, known, changed_folders_only), _ledger_stamps(store)
    if found == known and ledgers == database.meta("ledgers") and not database.meta("unresolved"):
        return True
    with database.sql:
        database.sql.execute("BEGIN IMMEDIATE")
        latest = _known(database)
        if latest != known:  # another process was here first, and may have seen later files
            known, found = latest, _survey(store.path, latest, changed_folders_only)
        differing = [folder for folder in {*found, *known} if found.get(folder) != known.get(folder)]
        before, after = _files(known, differing), _files(found, differing)
        changed = [path for path in after if after[path] != before.get(path) and _is_read(store, path)]
        changed.sort(key=_urgency)
        postponed = set(changed[:-max_files]) if max_files else set()
        read_again = set(postponed)
        gone = [path for path in before if path not in after]
        ledgers_changed = ledgers != database.meta("ledgers")
        if changed or gone or ledgers_changed or database.meta("unresolved"):
            reader = _reader(database, store, rules, tips, use_git=not max_files)
            reader.run({path: after[path] for path in changed if path not in postponed}, gone, ledgers_changed)
            read_again |= reader.provisional
            database.set_meta("ledgers", ledgers)
        for folder in differing:
            _save_listing(database, folder, found.get(folder), read_again)
    return not postponed


def _is_read(store: Store, path: str) -> bool:
    return layout.is_note_path(path) or (store.kind == AUTO_MEMORY and path == layout.INDEX_PAGE)


def _reader(
    database: Database, store: Store, rules: Rules, tips: Sequence[str], *, use_git: bool
) -> "ingest.Ingest | ingest_conversations.ConversationIngest | ingest_auto_memory.AutoMemoryIngest":
    if store.kind == CONVERSATIONS:
        return ingest_conversations.ConversationIngest(database, store, rules, tips)
    if store.kind == AUTO_MEMORY:
        return ingest_auto_memory.AutoMemoryIngest(database, store, rules)
    return ingest.Ingest(database, store, rules, tips, use_git=use_git)


def set_pending(
    database: Database,
    store: Store,
    rules: Rules,
    notes: Sequence[Note],
    unlisted: Iterable[str],
    stamps: str,
) -> None:
    with database.sql:
        database.sql.execute("BEGIN IMMEDIATE")
        ingest.Ingest(database, store, rules, (store.revision,), use_git=True).replace_pending(notes, unlisted)
        database.set_meta("pages", stamps)


def _urgency(path: str) -> tuple[bool, list[str]]:
    """Sort lessons and the newest notes last, since those are the ones to read if there is no time for all."""
    return not path.startswith(("observations/", "sessions/")), path.split("/")[1:]


def _save_listing(database: Database, folder: str, listing: Listing | None, read_again: set[str]) -> None:
    database.sql.execute("DELETE FROM folders WHERE folder = ?", (folder,))
    if listing:
        files = {name: READ_AGAIN if folder + name in read_again else at for name, at in _unpack(listing).items()}
        packed = marshal.dumps((listing[0], listing[1], _pack(files)))
        database.sql.execute("INSERT INTO folders VALUES (?, ?)", (folder, packed))
