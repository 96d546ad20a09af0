"""A source that is a folder of markdown. Its cursor is the stamp of each file, so a look costs one `stat` for each."""

import marshal
import os
import stat
from collections.abc import Container, Iterable, Iterator

from dotmem.cache.database import DamagedError, Database
from dotmem.cache.sources.source import Change, Cursor, E, Source
from dotmem.store import layout
from dotmem.store.layout import stamp

RECENT_FILES = 300  # A hasty look takes in about this many of the notes that are filed by month, the newest ones.
_BY_MONTH = ("observations/", "sessions/")
READ_AGAIN = -1  # a stamp that no file has
# The folder's stamp, its folders, and its notes with their stamps: packed, as most are only ever compared.
Listing = tuple[int, list[str], bytes]


class Files(Source[E]):
    top = ""  # the folder to read, if that is not the whole store

    def read(self, cursor: Cursor, changed: dict[str, int], gone: list[str]) -> Iterator[Change]:
        """Yield what the `changed` files hold, what becomes of those that are `gone`, and what the ledgers call for.

        `changed` has each file's stamp. To be given a file again next time, set its stamp there to READ_AGAIN.
        """
        raise NotImplementedError

    def is_read(self, path: str) -> bool:
        return layout.is_note_path(path)

    def hidden_folders(self) -> Iterable[str]:
        """Return those hidden folders that are read too, each ending in a slash."""
        return ()

    def is_unfinished(self, cursor: Cursor) -> bool:
        """Return True if `read` has more to do even though no file has changed."""
        return False

    def ledger_stamps(self) -> str:
        return str([stamp(self.store.file(ledger)) for ledger in layout.LEDGERS])

    def changes(self, cursor: Cursor) -> Iterator[Change] | None:
        layout.check_format(self.store.path)
        known = _known(cursor.database)
        trusted: Container[str] = ()
        if cursor.after_write:
            trusted = known
        elif cursor.is_hasty:
            trusted = _old_months(known)
        found = _survey(self.store.path, [self.top, *self.hidden_folders()], known, trusted)
        if found == known and self.ledger_stamps() == cursor.get("ledgers") and not self.is_unfinished(cursor):
            return None
        return self._changes(cursor, known, found)

    def _changes(self, cursor: Cursor, known: dict[str, Listing], found: dict[str, Listing]) -> Iterator[Change]:
        differing = [folder for folder in {*found, *known} if found.get(folder) != known.get(folder)]
        before, after = _files(known, differing), _files(found, differing)
        paths = sorted((path for path in after if after[path] != before.get(path) and self.is_read(path)), key=_urgency)
        postponed = set(paths[: -cursor.limit]) if cursor.limit else set()
        changed = {path: after[path] for path in paths if path not in postponed}
        gone = [path for path in before if path not in after]
        ledgers = self.ledger_stamps()
        if changed or gone or ledgers != cursor.get("ledgers") or self.is_unfinished(cursor):
            yield from self.read(cursor, changed, gone)
            cursor.set("ledgers", ledgers)
        read_again = postponed | {path for path, at in changed.items() if at == READ_AGAIN}
        for folder in differing:
            _save_listing(cursor.database, folder, found.get(folder), read_again)
        cursor.has_more = bool(postponed)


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


def _old_months(known: dict[str, Listing]) -> list[str]:
    """Return the folders of observations and sessions, less the latest, which together hold RECENT_FILES."""
    months = sorted((folder for folder in known if folder.startswith(_BY_MONTH)), key=lambda name: name.split("/")[1:])
    recent = 0
    while months and recent < RECENT_FILES:
        recent += len(_unpack(known[months.pop()]))
    return months


def _survey(store: str, tops: list[str], known: dict[str, Listing], trusted: Container[str]) -> dict[str, Listing]:
    """Return the listing of each folder in and below the `tops`, as it is now.

    The files of a `trusted` folder are looked at only if one has been added, removed or renamed there.
    """
    found, pending = {}, list(tops)
    while pending:
        folder = pending.pop()
        try:
            if folder in trusted and known[folder][0] == stamp(os.path.join(store, folder)):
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


def _urgency(path: str) -> tuple[bool, list[str]]:
    """Sort lessons and the newest notes last, since those are the ones to read if there is no time for all."""
    return not path.startswith(_BY_MONTH), path.split("/")[1:]


def _save_listing(database: Database, folder: str, listing: Listing | None, read_again: set[str]) -> None:
    database.sql.execute("DELETE FROM folders WHERE folder = ?", (folder,))
    if listing:
        files = {name: READ_AGAIN if folder + name in read_again else at for name, at in _unpack(listing).items()}
        packed = marshal.dumps((listing[0], listing[1], _pack(files)))
        database.sql.execute("INSERT INTO folders VALUES (?, ?)", (folder, packed))
